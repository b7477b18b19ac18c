"""A prepared TFDS dataset, as an index of clips whose joints are read on demand."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow_datasets as tfds

import tfds_builders
from skepcaps.datasets.protocols import PROTOCOLS
from skepcaps.errors import choose
from skepcaps.readers import ReadOptions
from skepcaps.settings import Settings
from skepcaps.skeleton import Clip, Layout
from tfds_builders.base import SPLIT, ClipBuilder

tfds.disable_progress_bar()


class DataSource(Settings):
    """Where a run's clips come from: a protocol, or a user's own `data` and how to read it."""

    protocol: str | None = None
    data: str | None = None
    manual_dir: str | None = None
    data_dir: str | None = None
    pattern: str | None = None
    layout: dict[str, Any] | None = None
    up: str | None = None
    fps: float | None = None
    columns: str | None = None
    skip_bad: bool = False


class Item(NamedTuple):
    """A clip to train on or score: `frames` frames from `first` of the stored clip `record`.

    `recording` and `start` place it in the user's file; `split` is the side that a manifest gives it.
    """

    id: str
    record: str
    label: int
    frames: int
    digest: str
    subject: str = ""
    view: str = ""
    setup: str = ""
    first: int = 0
    recording: str = ""
    start: int = 0
    split: str = ""
    is_range: bool = False


@dataclass
class Prepared:
    builder: ClipBuilder

    @classmethod
    def open(cls, source: DataSource) -> "Prepared":
        """Builds the dataset first, if it is missing or its raw files have changed."""
        common = {"data_dir": source.data_dir, "skip_bad": source.skip_bad}
        if source.data is not None:
            layout = None if source.layout is None else Layout.from_dict(source.layout)
            options = ReadOptions.given(layout, source.up, source.fps, source.columns)
            builder = tfds_builders.Recordings(
                data=Path(source.data), pattern=source.pattern, options=options, **common
            )
        else:
            builder = getattr(tfds_builders, choose("--protocol", str(source.protocol), PROTOCOLS).builder)(**common)
        config = tfds.download.DownloadConfig(manual_dir=source.manual_dir, try_download_gcs=False)
        builder.download_and_prepare(download_config=config)
        return cls(builder)

    @property
    def metadata(self) -> dict[str, Any]:
        return self.builder.info.metadata

    @cached_property
    def layout(self) -> Layout:
        return Layout.from_dict(self.metadata["layout"])

    def _examples(self, features: Sequence[str]) -> Any:
        config = tfds.ReadConfig(try_autocache=False, interleave_cycle_length=1)
        examples = self.builder.as_dataset(split=SPLIT, read_config=config)
        return examples.map(lambda example: {name: example[name] for name in features})

    @cached_property
    def items(self) -> list[Item]:
        """One for each stored clip."""
        names = [name for name in self.builder.info.features if name != "joints"]
        items = []
        for batch in self._examples(names).batch(4096).as_numpy_iterator():
            for values in zip(*(batch[name].tolist() for name in names), strict=True):
                row: dict[str, Any] = {
                    n: v.decode() if isinstance(v, bytes) else v for n, v in zip(names, values, strict=True)
                }
                row |= {name: str(row[name]) for name in ("subject", "view", "setup") if name in row}
                if isinstance(row["label"], str):
                    row["label"] = self.metadata["classes"].index(row["label"])
                items.append(Item(record=row["id"], **row))
        return items

    def in_stored_order(self, items: Sequence[Item]) -> list[Item]:
        place = {item.record: index for index, item in enumerate(self.items)}
        return sorted(items, key=lambda item: (place[item.record], item.first))

    def joints(self, items: Sequence[Item]) -> Iterator[np.ndarray]:
        """Each item's `[frames, bodies, joints, 3]`, in one pass. `items` must be `in_stored_order`."""
        wanted = defaultdict(list)
        for item in items:
            wanted[item.record].append(item)
        for example in self._examples(["id", "joints"]).as_numpy_iterator():
            for item in wanted.pop(example["id"].decode(), ()):
                yield example["joints"][item.first : item.first + item.frames]
            if not wanted:
                return

    def clip(self, joints: np.ndarray) -> Clip:
        return Clip(joints, self.layout, self.metadata["is_2d"], self.metadata["fps"], self.layout.up)
