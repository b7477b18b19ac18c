"""What all builders share: one split of clips, rebuilt when the raw files change."""

import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import tensorflow_datasets as tfds
from filelock import FileLock
from tqdm import tqdm

from skepcaps.atomic import remove
from skepcaps.errors import UserError
from skepcaps.readers import ReadOptions, Recording, Source, read_sources
from skepcaps.readers.files import fingerprint
from skepcaps.skeleton import Clip, Layout

SPLIT = "clips"
Example = tuple[str, dict[str, Any]]


@dataclass
class Inputs:
    """The raw files of a dataset, whatever else decides its content, and the files that are known to be bad."""

    sources: Sequence[Source] = ()
    settings: Sequence[object] = ()
    errors: Sequence[str] = ()

    @property
    def fingerprint(self) -> str:
        return fingerprint((file for source in self.sources for file in source.files), *self.settings, *self.errors)


class ClipBuilder(tfds.core.GeneratorBasedBuilder, skip_registration=True):
    """Stores each clip once, in the split `clips`; protocols choose among them by subject, view or setup.

    `info.metadata` holds the layout, whether it is 2D, the frame rate, the classes and the files skipped.
    """

    VERSION = tfds.core.Version("1.0.0")
    CLASSES: ClassVar[Sequence[str]] = ()
    LAYOUT: ClassVar[Layout]

    def __init__(self, *, skip_bad: bool = False, **kwargs: Any) -> None:
        self.skip_bad = skip_bad
        super().__init__(**kwargs)

    def find_inputs(self, manual_dir: Path, download_dir: Path, may_be_gone: bool) -> Inputs | None:
        """None if the raw files are gone and `may_be_gone`: the prepared data then stays."""
        raise NotImplementedError

    def features(self) -> dict[str, Any]:
        return {
            "joints": joints_feature(len(self.LAYOUT.joints)),
            "label": tfds.features.ClassLabel(names=self.CLASSES),
            **dict.fromkeys(["subject", "view", "setup"], np.int32),
        }

    def _info(self) -> tfds.core.DatasetInfo:
        shared = {"id": tfds.features.Text(), "digest": tfds.features.Text(), "frames": np.int32}
        return tfds.core.DatasetInfo(
            builder=self,
            description=self.__doc__,
            features=tfds.features.FeaturesDict(shared | self.features()),
            supervised_keys=("joints", "label"),
            metadata=tfds.core.MetadataDict(),
        )

    def download_and_prepare(self, *, download_dir: Any = None, download_config: Any = None, **kwargs: Any) -> None:
        """TFDS would reuse a prepared version whatever the raw files now are, so they are compared first."""
        downloads = Path(download_dir or Path(self.data_dir_root) / "downloads").expanduser()
        manual_dir = Path(getattr(download_config, "manual_dir", None) or downloads / "manual").expanduser()
        prepared = Path(self.data_dir)
        if self.is_prepared() and not os.access(prepared.parent, os.W_OK):
            if self._is_stale(manual_dir, downloads):
                raise UserError(f"{prepared} is read-only and was made from other files; give another --data-dir")
        else:
            prepared.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(prepared.parent / ".lock"), _kept_until_rebuilt(prepared) as set_aside:
                if self._is_stale(manual_dir, downloads):
                    set_aside()
                with redirect_stdout(io.StringIO()):  # TFDS prints to standard output.
                    super().download_and_prepare(download_dir=download_dir, download_config=download_config, **kwargs)
        if self.info.metadata["skipped"] and not self.skip_bad and self._inputs.sources:
            raise _bad_files(self.info.metadata["skipped"])

    def _is_stale(self, manual_dir: Path, downloads: Path) -> bool:
        """Finds the inputs, and says whether there is prepared data that was made from others."""
        if self.is_prepared():
            self.info.read_from_directory(self.data_dir)
        # Another folder that lacks the files must not quietly get the data of an earlier one.
        self._manual_dir = str(manual_dir.resolve())
        is_same = manual_dir == downloads / "manual" or self._manual_dir == self.info.metadata.get("manual_dir")
        inputs = self.find_inputs(manual_dir, downloads, may_be_gone=self.is_prepared() and is_same)
        self._inputs = inputs or Inputs()
        return bool(self.is_prepared() and inputs and inputs.fingerprint != self.info.metadata["fingerprint"])

    def _split_generators(self, dl_manager: Any) -> dict[str, Iterator[Example]]:
        self.info.metadata.clear()
        self.info.metadata.update(
            fingerprint=self._inputs.fingerprint, classes=list(self.CLASSES), skipped=[*self._inputs.errors]
        )
        self.info.metadata["manual_dir"] = self._manual_dir
        return {SPLIT: self._generate_examples()}

    def recordings(self, options: ReadOptions) -> Iterator[tuple[Source, Recording]]:
        """The good ones. A bad file ends the build, unless it is to be skipped."""
        sources, skipped, good = self._inputs.sources, self.info.metadata["skipped"], 0
        if skipped and not self.skip_bad:
            raise _bad_files(skipped)
        results = tqdm(
            read_sources(sources, options),
            f"Preparing {self.name}",
            len(sources),
            unit=" files",
            mininterval=1,
            delay=1,
        )
        for source, result in zip(sources, results, strict=True):
            if not isinstance(result, UserError):
                good += 1
                yield from ((source, recording) for recording in result)
            elif not self.is_stray(source, result):
                skipped.append(str(result))
                if not self.skip_bad:
                    results.close()
                    raise _bad_files(skipped)
        if not good:
            raise UserError(f"no file could be read. {skipped[0] if skipped else ''}")

    def is_stray(self, source: Source, error: UserError) -> bool:
        return False

    def example(self, key: str, clip: Clip, **features: Any) -> Example:
        if "layout" not in self.info.metadata:
            layout = clip.layout.to_dict() | {"up": clip.source_up}
            self.info.metadata.update(layout=layout, is_2d=clip.is_2d, fps=clip.fps)
        return key, {"id": key, "digest": clip.digest, "frames": clip.frames, "joints": clip.joints, **features}


@contextmanager
def _kept_until_rebuilt(prepared: Path) -> Iterator[Callable[[], object]]:
    """Yields a function that sets the folder aside. It comes back if the block fails, even after a kill."""
    previous = prepared.with_name(f"previous.{prepared.name}")

    def settle() -> None:
        if previous.exists() and not prepared.exists():
            previous.rename(prepared)
        for leftover in (previous, *prepared.parent.glob("incomplete.*")):
            remove(leftover)

    settle()
    try:
        yield partial(prepared.rename, previous)
    finally:
        settle()


def joints_feature(joints: int | None) -> tfds.features.Tensor:
    # Bytes are written seven times faster than TFDS's default, a list of floats.
    return tfds.features.Tensor(shape=(None, None, joints, 3), dtype=np.float32, encoding="bytes")


def _bad_files(messages: Sequence[str]) -> UserError:
    return UserError(
        f"{messages[0]}. Mend it, or go on without bad files with --skip-bad; `skepcaps check` lists them all"
    )
