"""Where a user's labels come from: folders, a pattern over paths, or a manifest."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from skepcaps.errors import UserError, located
from skepcaps.readers.delimited import Row, find_header
from skepcaps.readers.files import NotSkeletons, plain_file
from skepcaps.readers.options import Recording
from skepcaps.readers.sources import Source, find_sources
from skepcaps.skeleton import Clip

_SPLITS = {"": "", "train": "train", "training": "train"} | dict.fromkeys(
    ["test", "testing", "val", "valid", "validation"], "test"
)
_MOST_MANIFEST_COLUMNS = 30
_MANIFEST_NAMES = {"file": "path", "filename": "path", "class": "label", "person": "subject"}


@dataclass(frozen=True)
class Annotation:
    """What is known of a recording, or of its frames from `start` up to but not including `end`."""

    label: str = ""
    subject: str = ""
    split: str = ""
    start: int | None = None
    end: int | None = None
    place: str = ""

    def part_of(self, clip: Clip) -> Clip:
        start, end = self.start or 0, self.end or clip.frames
        with located(self.place):
            if not start < end <= clip.frames:
                raise UserError(f"frames {start} to {end} are not within the recording's {clip.frames}")
            return clip.cut(start, end)


def _split(word: str) -> str:
    if word.lower() not in _SPLITS:
        raise UserError(f"split must be train or test; received {word!r}")
    return _SPLITS[word.lower()]


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """`{label}`, `{subject}` and `{split}` capture; `*`, `?`, `[0-9]` and other `{names}` only match."""
    tokens = re.findall(r"\{\w*\}|\*+|\[[\w-]+\]|.", pattern.replace("\\", "/").strip("/"))
    parts = []
    for previous, token, following in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token.startswith("{") and len(token) > 1:
            # Two fields that touch part where digits begin: `{label}{take}` reads `lurch2`.
            text = r"\d+" if previous.endswith("}") else r"[^/\d]+" if following[:1] in ("{", "*") else "[^/]+?"
            parts.append(f"(?P<{token[1:-1]}>{text})" if token[1:-1] in ("label", "subject", "split") else text)
        elif token.startswith("[") and len(token) > 1:
            parts.append(token)
        else:
            parts.append({"*": "[^/]*", "**": ".*", "?": "[^/]"}.get(token[:2], re.escape(token)))
    try:
        compiled = re.compile(rf"(?:^|/){''.join(parts)}(?:\.\w+)?(?:/|$)", re.IGNORECASE)
    except re.error as error:
        raise UserError(f"--pattern {pattern!r} is not valid: {error.msg}") from None
    if not compiled.groupindex:
        raise UserError(f"--pattern needs {{label}} or {{subject}}; received {pattern!r}")
    return compiled


def _manifest_header(text: str) -> tuple[list[str], Iterator[Row]] | None:
    return find_header(text, lambda cell: _MANIFEST_NAMES.get(cell.lower(), cell.lower()), {"path", "label"})


def is_table(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in (".csv", ".tsv", ".txt")


def is_manifest(path: Path) -> bool:
    """As opposed to a table of joints, which has far more columns."""
    if not is_table(path):
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        found = _manifest_header(file.read(1 << 16))
    return found is not None and len(found[0]) < _MOST_MANIFEST_COLUMNS


def _frame(cell: str) -> int | None:
    if cell and not re.fullmatch(r"\d{1,9}([.,]0*)?", cell):
        raise UserError(f"start and end are whole frame numbers, from 0; received {cell!r}")
    return int(re.split("[.,]", cell)[0]) if cell else None


def read_manifest(path: Path) -> list[tuple[Path, Annotation]]:
    file = plain_file(path)
    with located(path):
        if not (found := _manifest_header(file.text())):
            raise UserError("a manifest needs a header with the columns path and label")
        header, table = found
        entries = []
        for line, cells in table:
            row = dict.fromkeys(["path", "label", "subject", "split", "start", "end"], "") | dict(
                zip(header, cells, strict=False)
            )
            if row["path"].lower() == "path" or (cells[0].startswith("#") and not row["label"]):
                continue
            with located(f"line {line}"):
                if not row["path"] or not row["label"] or any(cells[len(header) :]) or "\0" in row["path"]:
                    raise UserError(f"expected a path and a label in {len(header)} columns")
                start, end = _frame(row["start"]), _frame(row["end"])
                if end is not None and end <= (start or 0):
                    raise UserError(f"end must be after start; received {start or 0} and {end}")
                annotation = Annotation(
                    row["label"], row["subject"], _split(row["split"]), start, end, f"{path}: line {line}"
                )
            entries.append((path.parent / row["path"].replace("\\", "/"), annotation))
        if not entries:
            raise UserError("the manifest lists no recording")
    return entries


class Labelled:
    """The sources in a folder, archive or manifest, and the labels of their recordings."""

    def __init__(self, data: Path, pattern: str | None, as_manifest: bool) -> None:
        self.data, self.pattern = data, pattern
        self._compiled = compile_pattern(pattern) if pattern else None
        self.listed: dict[str, list[Annotation]] = {}
        self.errors: list[str] = []
        self.sources = self._listed_sources() if as_manifest else find_sources(data)
        folders = [PurePosixPath(source.name).parts[:-1] for source in self.sources]
        self._shared = next(
            (n for n, names in enumerate(zip(*folders, strict=False)) if len(set(names)) > 1),
            min(map(len, folders), default=0),
        )
        self._in_folders = any(len(parts) > self._shared for parts in folders)

    def _listed_sources(self) -> list[Source]:
        found: dict[Path, list[Source]] = {}
        for path, annotation in read_manifest(self.data):
            if (place := path.resolve()) not in found:
                try:
                    sources = find_sources(path)
                except UserError as error:
                    sources = []
                    self.errors.append(f"{annotation.place}: {error}")
                found[place] = [s._replace(name=str(s).removeprefix(f"{self.data.parent}/")) for s in sources]
            for source in found[place]:
                self.listed.setdefault(source.name, []).append(annotation)
        return list({source.name: source for sources in found.values() for source in sources}.values())

    def annotations(self, source: Source, recording: Recording) -> Sequence[Annotation]:
        if self.listed:
            return self.listed[source.name]
        parts = PurePosixPath(source.name).parts[self._shared :] or (self.data.name,)
        found = Annotation(split=recording.split or "")
        if (top := PurePosixPath(parts[0]).stem.lower()) in _SPLITS and (len(parts) > 1 or recording.label):
            found, parts = replace(found, split=found.split or _SPLITS[top]), parts[1:]
        fields = {}
        if self._compiled:
            path = PurePosixPath(self.data.name, source.name, recording.name).parts
            # Folders that all the files share come into it only if the pattern needs them.
            tails = ("/".join(path[first:]) for first in range(self._shared + 1, -1, -1))
            if not (match := next(filter(None, map(self._compiled.search, tails)), None)):
                raise UserError(f"{source}: its path does not match --pattern {self.pattern!r}")
            fields = {name: text.strip(" _-") for name, text in match.groupdict().items()}
        label = fields.get("label") or recording.label or self._label_by_place(source, parts)
        return [
            replace(
                found, label=label, subject=fields.get("subject", ""), split=_split(fields.get("split", found.split))
            )
        ]

    def _label_by_place(self, source: Source, parts: Sequence[str]) -> str:
        """The top folder; or the file's own name, where each class is one file or one folder of frames."""
        if len(parts) > 1:
            return parts[0]
        name = parts[0] if len(source.files) > 1 else PurePosixPath(parts[0]).stem
        if (self._in_folders and len(source.files) == 1) or re.search(r"\d", name):
            raise UserError(f"{source}: has no class; put it in a folder named for its class, or give --pattern")
        return name

    def is_stray(self, source: Source, error: UserError) -> bool:
        """Whether an unreadable file is notes, or lies beside the class folders as a manifest may."""
        beside_classes = self._in_folders and len(PurePosixPath(source.name).parts) == self._shared + 1
        is_unlisted = not self.listed and len(self.sources) > 1
        return is_unlisted and (
            isinstance(error, NotSkeletons) or (beside_classes and len(source.files) == 1 and not self.pattern)
        )
