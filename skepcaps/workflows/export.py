"""Writing a trained run in a format for deployment."""

import logging
from os import PathLike
from pathlib import Path

from skepcaps.atomic import write_text
from skepcaps.errors import UserError, choose
from skepcaps.inference.graph import Classifier
from skepcaps.inference.litert import export_litert
from skepcaps.inference.saved_model import export_saved_model
from skepcaps.training.run import open_run

log = logging.getLogger(__name__)
_FILES = {"saved_model": "saved_model", "litert": "model.tflite"}


def export(run: str | PathLike[str], format: str = "saved_model", out: str | PathLike[str] | None = None) -> Path:
    """Returns the path written: by default `RUN/saved_model`, or `RUN/model.tflite` with `model.labels.txt`."""
    folder = open_run(run)
    usual = folder / choose("--format", format, _FILES)
    target = usual if out is None else Path(out)
    if out is not None and target.exists():
        raise UserError(f"{target} already exists; choose another --out")
    if format == "litert" and not folder.recipe.RUNS_ON_DEVICES:
        raise UserError(f"--format litert is for the compact model; {folder} is a {folder.config.model} run")
    classifier = Classifier(folder.recipe, folder.load_network())
    target.parent.mkdir(parents=True, exist_ok=True)
    with folder.locked():
        if format == "saved_model":
            export_saved_model(classifier, target)
            return target
        if not (folder / "saved_model").exists():
            export_saved_model(classifier, folder / "saved_model")
        gap = export_litert(classifier, folder / "saved_model", target)
        write_text(target.with_suffix(".labels.txt"), "".join(f"{name}\n" for name in classifier.task.classes))
    log.info("Its scores are within %.1e of the SavedModel's.", gap)
    return target
