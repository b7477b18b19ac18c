import hashlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow_datasets as tfds

from skepcaps.errors import UserError, located
from skepcaps.readers import ReadOptions, Source
from skepcaps.readers.labelling import Labelled, is_table
from skepcaps.skeleton import Clip
from tfds_builders.base import ClipBuilder, Example, Inputs, joints_feature


class Recordings(ClipBuilder):
    """A user's own recordings: a folder, an archive or a manifest. `tfds build` takes it as `--manual_dir`."""

    MANUAL_DOWNLOAD_INSTRUCTIONS = "Put your recordings in the manual folder, in a folder for each class."

    def __init__(
        self, *, data: Path | None = None, pattern: str | None = None, options: ReadOptions | None = None, **kwargs: Any
    ) -> None:
        self.data, self.pattern, self.options = data, pattern, options or ReadOptions()
        if data is not None:
            # Each place and way of reading gets a folder of its own.
            key = hashlib.sha256(repr((data.resolve(), pattern, self.options)).encode()).hexdigest()[:16]
            kwargs["config"] = tfds.core.BuilderConfig(name=f"r{key}", version=self.VERSION)
        super().__init__(**kwargs)

    def features(self) -> dict[str, Any]:
        text = {name: tfds.features.Text() for name in ("label", "subject", "split", "recording")}
        return {"joints": joints_feature(None), "start": np.int32, "is_range": np.bool_, **text}

    def find_inputs(self, manual_dir: Path, download_dir: Path, may_be_gone: bool) -> Inputs | None:
        if self.data is None and not manual_dir.exists() and may_be_gone:
            return None
        data = self.data or manual_dir
        self._labelled = Labelled(data, self.pattern, as_manifest=is_table(data))
        return Inputs(self._labelled.sources, [self._labelled.listed], self._labelled.errors)

    def is_stray(self, source: Source, error: UserError) -> bool:
        return self._labelled.is_stray(source, error)

    def _generate_examples(self) -> Iterator[Example]:
        first: Clip | None = None
        classes: dict[str, str] = {}
        keys, standing = Counter[str](), Counter[str | None]()
        for source, recording in self.recordings(self.options):
            first = first or recording.clip
            name = "/".join(filter(None, [source.name, recording.name]))
            annotations = self._labelled.annotations(source, recording)
            with located(source):
                if recording.clip.is_2d != first.is_2d:
                    raise UserError("2D and 3D recordings cannot be mixed")
                clip = recording.clip.as_layout(first.layout, first.is_2d)
            standing[clip.standing_axis()] += 1
            for annotation in annotations:
                part = annotation.part_of(clip)
                start = annotation.start or 0
                is_range = annotation.start is not None or annotation.end is not None
                key = f"{name}[{start}:{start + part.frames}]" if is_range else name
                keys[key] += 1
                subject = annotation.subject.casefold()
                yield self.example(
                    key if keys[key] == 1 else f"{key}#{keys[key]}",
                    part,
                    label=classes.setdefault(annotation.label.casefold(), annotation.label),
                    subject=str(int(subject)) if subject.isdecimal() else subject,
                    split=annotation.split,
                    recording=name,
                    start=start,
                    is_range=is_range,
                )
        names = sorted(classes.values(), key=lambda name: name.zfill(20) if name.isdecimal() else name.casefold())
        self.info.metadata.update(classes=names, standing=standing.most_common(1)[0][0])
