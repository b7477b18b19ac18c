"""Where a user's labels come from: folders, a pattern over paths, or a manifest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path, PurePosixPath

from skepcaps.errors import UserError, located
from skepcaps.readers.delimited import rows
from skepcaps.readers.files import plain_file
from skepcaps.readers.options import Recording
from skepcaps.readers.sources import Source, find_sources

_SPLITS = {"": "", "train": "train", "training": "train"} | dict.fromkeys(
    ["test", "testing", "val", "valid", "validation"], "test"
)
_MANIFEST_NAMES = {"file": "path", "filename": "path", "class": "label", "person": "subject"}


@dataclass(frozen=True)
class Annotation:
    """What is known of a recording, or of its frames from `start` up to but not including `end`."""

    label: str = ""
    subject: str = ""
    split: str = ""
    start: int | None = None
    end: int | None = None
    line: int = 0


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
            text = (
                r"\d+" if previous.endswith("}") else r"[^/\d]+" if following[:1] in ("{", "*") else "[^/]+?"
            )
            parts.append(
                f"(?P<{token[1:-1]}>{text})" if token[1:-1] in ("label", "subject", "split") else text
            )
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


def is_manifest(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in (".csv", ".tsv", ".txt")


def _frame(cell: str) -> int | None:
    if cell and not re.fullmatch(r"\d{1,9}([.,]0*)?", cell):
        raise UserError(f"start and end are whole frame numbers, from 0; received {cell!r}")
    return int(re.split("[.,]", cell)[0]) if cell else None


def read_manifest(path: Path) -> list[tuple[Path, Annotation]]:
    file = plain_file(path)
    with located(path):
        text = file.text()
        for delimiter in ",;\t|":
            table = rows(text, delimiter)
            headers = (
                [_MANIFEST_NAMES.get(c.lower(), c.lower()) for c in cells] for _, cells in islice(table, 100)
            )
            if header := next((names for names in headers if {"path", "label"} <= set(names)), None):
                break
        else:
            raise UserError("a manifest needs a header with the columns path and label")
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
                annotation = Annotation(row["label"], row["subject"], _split(row["split"]), start, end, line)
            entries.append((path.parent / row["path"].replace("\\", "/"), annotation))
        if not entries:
            raise UserError("the manifest lists no recording")
    return entries


class Labelled:
    """The sources in a folder, archive or manifest, and the labels of their recordings."""

    def __init__(self, data: Path, pattern: str | None = None) -> None:
        self.data, self.pattern = data, pattern
        self._compiled = compile_pattern(pattern) if pattern else None
        self.listed: dict[str, list[Annotation]] = {}
        self.sources = self._listed_sources() if is_manifest(data) else find_sources(data)
        folders = [PurePosixPath(source.name).parts[:-1] for source in self.sources]
        self._shared = next(
            (n for n, names in enumerate(zip(*folders, strict=False)) if len(set(names)) > 1),
            min(map(len, folders)),
        )
        self._in_folders = any(len(parts) > self._shared for parts in folders)

    def _listed_sources(self) -> list[Source]:
        found: dict[Path, list[Source]] = {}
        for path, annotation in read_manifest(self.data):
            with located(f"{self.data}: line {annotation.line}"):
                if (place := path.resolve()) not in found:
                    base = self.data.parent
                    found[place] = [
                        s._replace(name=str(s).removeprefix(f"{base}/")) for s in find_sources(path)
                    ]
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
            path = "/".join(filter(None, [source.name, recording.name]))
            if not (
                match := self._compiled.search(path) or self._compiled.search(f"{self.data.name}/{path}")
            ):
                raise UserError(f"{source}: its path does not match --pattern {self.pattern!r}")
            fields = {name: text.strip(" _-") for name, text in match.groupdict().items()}
        label = fields.get("label") or recording.label or self._label_by_place(source, parts)
        return [
            replace(
                found,
                label=label,
                subject=fields.get("subject", ""),
                split=_split(fields.get("split", found.split)),
            )
        ]

    def _label_by_place(self, source: Source, parts: Sequence[str]) -> str:
        """The top folder; or the file's own name, where each class is one file or one folder of frames."""
        if len(parts) > 1:
            return parts[0]
        name = parts[0] if len(source.files) > 1 else PurePosixPath(parts[0]).stem
        if (self._in_folders and len(source.files) == 1) or re.search(r"\d", name):
            raise UserError(
                f"{source}: has no class; put it in a folder named for its class, or give --pattern"
            )
        return name

    def is_beside_classes(self, source: Source) -> bool:
        """Whether a file lies next to the class folders, as a manifest or a layout may."""
        return (
            not self.listed and self._in_folders and len(PurePosixPath(source.name).parts) == self._shared + 1
        )
