"""The run folder: its files, its format and its lock."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import Field

import skepcaps
from skepcaps.atomic import replacing, write_text
from skepcaps.datasets.prepared import DataSource
from skepcaps.datasets.splits import SplitSettings
from skepcaps.errors import UserError, located
from skepcaps.models import Network
from skepcaps.readers.files import plain_file
from skepcaps.recipes import find_recipe
from skepcaps.recipes.recipe import Recipe, Task
from skepcaps.settings import Settings

FORMAT_VERSION = 1


def _versions() -> dict[str, str]:
    packages = ("keras", "tensorflow", "tensorflow-datasets", "numpy", "scikit-learn")
    return {"skepcaps": skepcaps.__version__} | {name: version(name) for name in packages}


class RunConfig(Settings):
    """`config.json`. `fold` is set in the runs below `folds/`, which score a run that was fitted on all the data."""

    format_version: int = FORMAT_VERSION
    model: str
    preset: str
    settings: dict[str, Any]
    split: SplitSettings
    source: DataSource
    init_from: str | None = None
    fold: int | None = None
    task: Task
    state: dict[str, Any]
    data_fingerprint: str
    test_fingerprint: str
    versions: dict[str, str] = Field(default_factory=_versions)


@dataclass
class Run(PathLike[str]):
    """A run folder. Usable wherever a path is."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return str(self.path)

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    @cached_property
    def config(self) -> RunConfig:
        if not (self / "config.json").is_file():
            raise UserError(f"{self}: not a run folder, since it has no config.json")
        with located(self / "config.json"):
            fields = plain_file(self / "config.json").json()
            if not isinstance(fields, dict) or not isinstance(fields.get("format_version"), int):
                raise UserError("not the configuration of a skepcaps run")
            if fields["format_version"] > FORMAT_VERSION:
                raise UserError(
                    f"format version {fields['format_version']} is newer than the {FORMAT_VERSION} "
                    f"that skepcaps {skepcaps.__version__} reads; upgrade skepcaps"
                )
            return RunConfig.parse(fields)

    def write_config(self, config: RunConfig) -> None:
        self.write_json("config.json", config.model_dump(mode="json"))
        self.config = config

    def write_json(self, name: str, content: dict[str, Any]) -> None:
        write_text(self / name, json.dumps(content, indent=1, ensure_ascii=False) + "\n")

    @cached_property
    def recipe(self) -> Recipe[Any]:
        kind = find_recipe(self.config.model)
        return kind(kind.SETTINGS.parse(self.config.settings), self.config.task, self.config.state)

    @property
    def is_trained(self) -> bool:
        return (self / "model.keras").exists()

    def fold(self, number: int) -> "Run":
        return Run(self / "folds" / str(number))

    def save_network(self, network: Network) -> None:
        with replacing(self / "model.keras") as partial:
            network.save(partial)

    def load_network(self) -> Network:
        """Built by this package's own code, with only the weights from the file, so no stored code can run."""
        recipe = self.recipe
        if not self.is_trained:
            raise UserError(f"{self}: training has not finished; go on with `train.py --resume --out {self}`")
        network = recipe.make_network()
        try:
            network.load_weights(self / "model.keras")
        except (ValueError, OSError, KeyError, zipfile.BadZipFile) as error:
            raise UserError(f"{self / 'model.keras'}: damaged, or from another run ({str(error)[:80]!r})") from None
        return network

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system releases the lock when its process dies, however it dies."""
        lock = FileLock(self / ".lock", blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise UserError(
                f"{self}: another process is writing this run; wait for it, or choose another --out"
            ) from None
        try:
            yield
        finally:
            lock.release()


def open_run(path: str | PathLike[str]) -> Run:
    return path if isinstance(path, Run) else Run(Path(path))
