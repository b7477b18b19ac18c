"""One checkpoint a run, replaced atomically. Keras' own formats lose the seed generators' state."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import keras
import numpy as np

from skepcaps.atomic import replacing
from skepcaps.errors import UserError


@dataclass
class Progress:
    """`sums` are the loss, accuracy, seconds and steps of the epoch so far."""

    step: int = 0
    history: list[dict[str, float]] = field(default_factory=list)
    sums: list[float] = field(default_factory=lambda: [0.0] * 4)


def save_checkpoint(path: Path, variables: Sequence[keras.Variable], progress: Progress) -> None:
    """Raises `FloatingPointError`, and keeps the last checkpoint, if a value is not finite."""
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr("progress.json", json.dumps(asdict(progress)))
        for index, variable in enumerate(variables):
            if not np.isfinite(values := variable.numpy()).all():
                raise FloatingPointError
            with archive.open(f"{index}.npy", "w", force_zip64=True) as file:
                np.lib.format.write_array(file, np.asarray(values), allow_pickle=False)


def restore_checkpoint(path: Path, variables: Sequence[keras.Variable]) -> Progress:
    if not path.exists():
        return Progress()
    try:
        with np.load(path, allow_pickle=False) as archive:
            for index, variable in enumerate(variables):
                variable.assign(archive[str(index)])
            return Progress(**json.loads(archive["progress.json"]))
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise UserError(f"{path}: damaged, or from another run; remove it to train from the start") from None
