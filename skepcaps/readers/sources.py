"""Which files form a clip, and which reader takes them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from skepcaps.errors import UserError, located, some
from skepcaps.readers.arrays import holds_one_frame, read_array, read_frame_arrays
from skepcaps.readers.files import NotSkeletons, RawFile, list_files, plain_file
from skepcaps.readers.json_files import read_json
from skepcaps.readers.mmaction import read_mmaction
from skepcaps.readers.ntu import read_ntu
from skepcaps.readers.nucla import read_nucla_frames
from skepcaps.readers.openpose import read_openpose
from skepcaps.readers.options import ReadOptions, Recording
from skepcaps.readers.series import in_series
from skepcaps.readers.tables import read_table
from skepcaps.readers.utd import read_utd
from skepcaps.skeleton import Clip, Layout

Reader = Callable[[Sequence[RawFile], ReadOptions], list[Recording]]

# By the end of the file's name; the first that fits takes it.
READERS: dict[str, Reader] = {
    "_keypoints.json": read_openpose,
    "_skeletons.txt": read_nucla_frames,
    ".skeleton": read_ntu,
    ".mat": read_utd,
    ".json": read_json,
    **dict.fromkeys([".npy", ".npz"], read_array),
    **dict.fromkeys([".pkl", ".pickle"], read_mmaction),
    **dict.fromkeys([".csv", ".tsv", ".txt"], read_table),
}
_A_FILE_A_FRAME = (read_openpose, read_nucla_frames)
_NOTES = re.compile(r"(readme|licen[cs]e|.*missing_skeletons)\b.*", re.IGNORECASE)

# Starting other processes pays off from about here.
_PARALLEL_BYTES = 200 << 20
_BYTES_A_TASK = 16 << 20


class Source(NamedTuple):
    """A file, or a series of frames' files. `name` is its path below the folder that was searched."""

    name: str
    files: Sequence[RawFile]
    reader: Reader

    def __str__(self) -> str:
        first = self.files[0]
        return str(first) if first.name == self.name else (str(first).removesuffix(first.name) + self.name).rstrip("/")

    def read(self, options: ReadOptions) -> list[Recording]:
        with located(self):
            return self.reader(self.files, options)

    def title(self, recording: Recording) -> str:
        return f"{self}/{recording.name}" if recording.name else str(self)


def as_sources(files: Iterable[RawFile]) -> list[Source]:
    """Files of no known format are left out."""
    by_reader: dict[Reader, list[RawFile]] = {}
    for file in files:
        name = file.base_name.lower()
        reader = next((reader for ending, reader in READERS.items() if name.endswith(ending)), None)
        if reader and not _NOTES.fullmatch(name):
            by_reader.setdefault(reader, []).append(file)
    sources = []
    for reader, taken in by_reader.items():
        if reader not in (*_A_FILE_A_FRAME, read_array):
            sources += [Source(file.name, [file], reader) for file in taken]
            continue
        for name, series in in_series(taken).items():
            if reader is not read_array:
                sources.append(Source(name, series, reader))
            elif next((answer for answer in map(holds_one_frame, series) if answer is not None), False):
                sources.append(Source(name, series, read_frame_arrays))
            else:
                sources += [Source(file.name, [file], reader) for file in series]
    return sorted(sources, key=lambda source: source.name)


def _read_one(reader: Reader, name: str, files: Sequence[RawFile], options: ReadOptions) -> list[Recording]:
    if not (found := [recording for recording in reader(files, options) if recording.name == name]):
        raise UserError(f"holds no clip named {name!r}")
    return found


def find_sources(path: str | PathLike[str]) -> list[Source]:
    """The recordings in a file, an archive or a folder."""
    path = Path(path)
    # A path may go on into an archive, or into a file of several clips, or name one series of frames.
    if not path.exists() and (outer := next((p for p in path.parents if p.exists()), None)):
        inner = path.relative_to(outer).as_posix()
        if outer.is_dir():
            near = [plain_file(entry) for entry in outer.iterdir() if entry.name.startswith(inner) and entry.is_file()]
        else:
            near = [file for file in list_files(outer) if file.name.startswith(inner)]
        if found := [source for source in as_sources(near) if f"{source.name}/".startswith(f"{inner}/")]:
            return found
        if outer.suffix.lower() in (".pkl", ".pickle"):
            return [Source(outer.name, [plain_file(outer)], partial(_read_one, read_mmaction, inner))]
    if not (sources := as_sources(list_files(path))):
        kinds = ", ".join(ending for ending in READERS if ending.startswith("."))
        raise UserError(f"{path}: no skeleton files; the known kinds are {kinds}")
    return sources


def _attempt(sources: Sequence[Source], options: ReadOptions) -> list[list[Recording] | UserError]:
    results: list[list[Recording] | UserError] = []
    for source in sources:
        try:
            results.append(source.reader(source.files, options))
        except UserError as error:
            results.append(type(error)(f"{source}: {error}"))
    return results


def read_sources(sources: Sequence[Source], options: ReadOptions) -> Iterator[list[Recording] | UserError]:
    """For each source in turn, its recordings or what is wrong with it. Large sets use every core."""
    size = sum(file.size for source in sources for file in source.files)
    if size < _PARALLEL_BYTES or len(sources) == 1:
        for source in sources:
            yield from _attempt([source], options)
        return
    from joblib import Parallel, cpu_count, delayed

    step = max(1, len(sources) * _BYTES_A_TASK // size)
    tasks = [delayed(_attempt)(sources[first : first + step], options) for first in range(0, len(sources), step)]
    # In rounds, so that results cannot pile up ahead of a slower consumer.
    round_size = 32 * cpu_count()
    with Parallel(n_jobs=-1, return_as="generator") as parallel:
        for first in range(0, len(tasks), round_size):
            yield from chain.from_iterable(parallel(tasks[first : first + round_size]))


def reraise(error: UserError) -> None:
    raise error


def read_recordings(
    path: str | PathLike[str], options: ReadOptions, on_error: Callable[[UserError], None] = reraise
) -> Iterator[tuple[str, Recording]]:
    """Every clip at `path`, with its name for people to read. Stray files in a folder are passed over."""
    try:
        sources = find_sources(path)
    except UserError as error:
        return on_error(error)
    for source, result in zip(sources, read_sources(sources, options), strict=True):
        if not isinstance(result, UserError):
            yield from ((source.title(recording), recording) for recording in result)
        elif not isinstance(result, NotSkeletons) or len(sources) == 1:
            on_error(result)


def read_clip(path: str | PathLike[str], options: ReadOptions) -> Clip:
    found = dict(read_recordings(path, options))
    if len(found) != 1:
        raise UserError(f"{path}: holds {len(found)} clips; name one of {some(found, 3)}")
    return next(iter(found.values())).clip


def read(
    path: str | PathLike[str],
    *,
    layout: str | Path | Layout | None = None,
    up: str | None = None,
    fps: float | None = None,
    columns: str | None = None,
) -> Clip:
    """The one clip in a file, or in a folder of frames."""
    return read_clip(path, ReadOptions.given(layout, up, fps, columns))
