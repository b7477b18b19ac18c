"""What the readers make of a user's files, with every bad file found in one pass."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from skepcaps.errors import UserError
from skepcaps.readers import ReadOptions, Recording, Source, read_sources
from skepcaps.readers.labelling import Labelled, is_manifest
from skepcaps.skeleton import Clip
from skepcaps.skeleton.axes import axis_warning


@dataclass
class Check:
    """Collects totals while `clips` yields a description of each clip."""

    options: ReadOptions
    pattern: str | None = None
    errors: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    classes: Counter[str] = field(default_factory=Counter)
    _copies: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _standing: Counter[tuple[str | None, str]] = field(default_factory=Counter)

    def clips(self, path: Path) -> Iterator[dict[str, Any]]:
        try:
            labelled = Labelled(path, self.pattern, as_manifest=is_manifest(path))
        except UserError as error:
            self.errors.append(str(error))
            return
        self.errors += labelled.errors
        for source, result in zip(labelled.sources, read_sources(labelled.sources, self.options), strict=True):
            if isinstance(result, UserError):
                (self.ignored if labelled.is_stray(source, result) else self.errors).append(str(result))
                continue
            for recording in result:
                yield from self._described(labelled, source, recording)

    def _described(self, labelled: Labelled, source: Source, recording: Recording) -> Iterator[dict[str, Any]]:
        title = source.title(recording)
        try:
            parts = [
                (note.label, note.subject, note.part_of(recording.clip))
                for note in labelled.annotations(source, recording)
            ]
        except UserError as error:
            if labelled.listed or self.pattern:
                self.errors.append(str(error))
                return
            parts = [("", "", recording.clip)]  # A file needs no class to be checked.
        for label, subject, clip in parts:
            self._copies[clip.digest].append(title)
            self._standing[clip.standing_axis(), clip.source_up] += 1
            if label := label if len(labelled.sources) > 1 or labelled.listed or recording.label else "":
                self.classes[label] += 1
            yield {"file": title, **_facts(clip), "label": label or None, "subject": subject or None}

    @property
    def duplicates(self) -> list[list[str]]:
        return [names for names in self._copies.values() if len(names) > 1]

    @property
    def axis_warning(self) -> str | None:
        (standing, up), _ = next(iter(self._standing.most_common(1)), ((None, ""), 0))
        return axis_warning(standing, up)


def _facts(clip: Clip) -> dict[str, Any]:
    return {
        "frames": clip.frames,
        "bodies": clip.bodies,
        "layout": clip.layout.name,
        "is_2d": clip.is_2d,
        "fps": clip.fps,
        "up": clip.source_up,
        "empty_frames": int((~clip.present.any(axis=1)).sum()),
        "missing_joints": round(float(np.isnan(clip.joints[clip.present][..., 0]).mean()), 4),
    }
