"""Builders of published datasets, whose file names carry the action, subject, view and setup."""

import http.client
import re
import shutil
import urllib.request
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from tqdm import tqdm

from skepcaps.atomic import replacing
from skepcaps.errors import UserError
from skepcaps.readers import ReadOptions, Source
from skepcaps.readers.files import RawFile, list_files
from skepcaps.readers.sources import as_sources
from tfds_builders.base import ClipBuilder, Example, Inputs

_MOST_BODIES = 2


def download(url: str, target: Path, manual_dir: Path) -> Path:
    if target.exists():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with (
            replacing(target) as partial,
            urllib.request.urlopen(url, timeout=30) as response,
            tqdm.wrapattr(response, "read", response.length, desc=f"Downloading {target.name}") as stream,
            partial.open("wb") as file,
        ):
            shutil.copyfileobj(stream, file)
    except (OSError, http.client.HTTPException) as error:
        raise UserError(f"could not download {url} ({error}); {_put(target, manual_dir)}") from None
    return target


def _put(file: Path, manual_dir: Path) -> str:
    return f"fetch it yourself and put {file.name} in {manual_dir}, or name its folder with --manual-dir"


class PublishedBuilder(ClipBuilder, skip_registration=True):
    """Attributes:
    NAME: finds a clip's id, action, subject and perhaps view and setup in its path.
    ACTIONS: the action number of each class, where they do not simply count from 1.
    ARCHIVE, URL, CLIPS: what to download, and how many clips prove the download whole.
    """

    NAME: ClassVar[re.Pattern[str]]
    ACTIONS: ClassVar[Sequence[int]] = ()
    ARCHIVE: ClassVar[str]
    URL: ClassVar[str]
    CLIPS: ClassVar[int]

    def _fields(self, source: Source) -> tuple[str, dict[str, int]]:
        match = self.NAME.search(source.files[0].name)
        assert match is not None
        found = {name: int(digits) for name, digits in match.groupdict().items() if digits and name != "id"}
        return self.clip_id(match), {"view": 1, "setup": 1} | found

    def clip_id(self, match: re.Match[str]) -> str:
        return match["id"].lower()

    def _actions(self) -> Sequence[int]:
        return self.ACTIONS or range(1, len(self.CLASSES) + 1)

    def clips_among(self, files: Sequence[RawFile]) -> dict[str, Source]:
        """By id. A clip that is both in an archive and unpacked beside it counts once."""
        found: dict[str, Source] = {}
        for source in as_sources(file for file in files if self.NAME.search(file.name)):
            key, fields = self._fields(source)
            if fields["action"] in self._actions():
                first = found.setdefault(key, source)
                if first.reader is source.reader and first.files[0].size != source.files[0].size:
                    raise UserError(f"{first} and {source} are the same clip but differ; remove the bad one")
        return found

    def find_inputs(self, manual_dir: Path, download_dir: Path, may_be_gone: bool) -> Inputs | None:
        files = list(list_files(manual_dir, open_archives=True)) if manual_dir.exists() else []
        clips = self.clips_among(files)
        if not clips and may_be_gone:
            return None
        return self.complete(clips, files, manual_dir, download_dir)

    def complete(self, clips: dict[str, Source], files: list[RawFile], manual_dir: Path, download_dir: Path) -> Inputs:
        """The inputs, with whatever has to be downloaded."""
        if not clips:
            archive = download(self.URL, download_dir / self.ARCHIVE, manual_dir)
            try:
                clips = self.clips_among(list(list_files(archive)))
            except UserError:
                clips = {}
            if len(clips) != self.CLIPS:
                archive.unlink()
                raise UserError(f"{self.URL} gave {len(clips)} of {self.CLIPS} clips; {_put(archive, manual_dir)}")
        return Inputs(list(clips.values()))

    def _generate_examples(self) -> Iterator[Example]:
        for source, recording in self.recordings(ReadOptions()):
            key, fields = self._fields(source)
            clip = recording.clip
            clip = replace(clip, joints=clip.joints[clip.present[:, :_MOST_BODIES].any(axis=1), :_MOST_BODIES])
            yield self.example(key, clip, label=self._actions().index(fields.pop("action")), **fields)
