"""Prepare, fit, score, export, report."""

import itertools
import logging
from collections.abc import Mapping
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import Any

from skepcaps.datasets.plan import Plan
from skepcaps.datasets.prepared import DataSource
from skepcaps.datasets.protocols import PROTOCOLS
from skepcaps.errors import UserError, choose
from skepcaps.inference.graph import Classifier
from skepcaps.inference.saved_model import export_saved_model
from skepcaps.readers import ReadOptions
from skepcaps.skeleton import Layout
from skepcaps.training.distribution import find_devices
from skepcaps.training.run import Run, open_run
from skepcaps.workflows.configure import Choices, resumed_choices
from skepcaps.workflows.evaluate import evaluate_run
from skepcaps.workflows.fit import fit_run

log = logging.getLogger(__name__)
PathArgument = str | PathLike[str] | None
_RUNS = Path("runs")


def train(
    model: str | None = None,
    protocol: str | None = None,
    *,
    data: PathArgument = None,
    out: PathArgument = None,
    manual_dir: PathArgument = None,
    data_dir: PathArgument = None,
    layout: str | Path | Layout | None = None,
    pattern: str | None = None,
    up: str | None = None,
    fps: float | None = None,
    columns: str | None = None,
    skip_bad: bool = False,
    preset: str | None = None,
    init_from: PathArgument = None,
    resume: bool = False,
    evaluate: bool = True,
    export: bool = True,
    settings: Mapping[str, Any] | None = None,
    **more_settings: Any,
) -> Run:
    """Trains a model and returns its run folder. The arguments are the options of `train.py`.

    Settings such as `epochs=20` may be given by keyword or in `settings`. With no arguments, runs the demo.
    """
    devices = find_devices()
    if protocol is not None and data is not None:
        raise UserError("give either --protocol or --data, not both")
    if protocol is not None:
        choose("--protocol", protocol, PROTOCOLS)
    options = ReadOptions.given(layout, up, fps, columns)
    reading = {
        "layout": options.layout and options.layout.to_dict(),
        "pattern": pattern,
        "up": options.up,
        "fps": fps,
        "columns": columns,
    }
    places = {"data": data, "manual_dir": manual_dir, "data_dir": data_dir}
    source: dict[str, Any] = {
        name: str(Path(path).expanduser().resolve()) for name, path in places.items() if path is not None
    }
    source |= {
        name: value
        for name, value in (reading | {"protocol": protocol, "skip_bad": skip_bad or None}).items()
        if value is not None
    }
    values = {name: value for name, value in {**(settings or {}), **more_settings}.items() if value is not None}
    if out is None and (resume or devices.workers > 1):
        raise UserError("give the run folder with --out, to resume or to train on several machines")

    if resume and out is not None and (Path(out) / "config.json").exists():
        choices = resumed_choices(open_run(out), model, preset, source, values)
    else:
        if data is None and any(value is not None for value in reading.values()):
            raise UserError("--layout, --pattern, --up, --fps and --columns describe your own files; give --data")
        if data is None and protocol is None and manual_dir is not None:
            raise UserError(f"--manual-dir needs a --protocol: {', '.join(PROTOCOLS)}")
        origin = None if init_from is None else open_run(init_from)
        source = source if data is not None else {"protocol": "demo"} | source
        model = model or (origin.config.model if origin else "compact")
        choices = Choices(model, preset or "default", DataSource.parse(source), values, origin)
        if out is not None:
            _refuse_existing(Path(out))
    if manual_dir is not None and not Path(manual_dir).expanduser().exists():
        raise UserError(f"--manual-dir {manual_dir}: no such folder")

    plan = Plan.make(choices.source, choices.split)
    log.info("Devices: %s", devices)
    for note in plan.splits[0].facts["notes"]:
        log.info("%s", note)
    devices.from_chief(0)  # Every worker has looked at the folder before the chief writes to it.
    run = _new_run(choices) if out is None else Run(Path(out))
    run.path.mkdir(parents=True, exist_ok=True)
    with run.locked() if devices.is_chief else nullcontext():
        if devices.is_chief and not resume:
            _refuse_existing(run.path)
        clips, held_out = (plan.final, []) if plan.final else (plan.splits[0].train, plan.splits[0].test)
        fit_run(run, choices, plan, clips, held_out, devices)
        for number, split in enumerate(plan.splits if plan.final and evaluate else []):
            fit_run(run.fold(number), choices, plan, split.train, split.test, devices, number)
        if devices.is_chief and (evaluate or export):
            classifier = Classifier(run.recipe, run.load_network())
            if export:
                export_saved_model(classifier, run / "saved_model")
            if evaluate:
                evaluate_run(run, plan, classifier)
    return run


def _refuse_existing(folder: Path) -> None:
    if folder.exists() and (
        folder.is_file() or any(not p.name.startswith((".lock", ".partial-")) for p in folder.iterdir())
    ):
        raise UserError(f"{folder} already exists; choose another --out, or go on with an unfinished run by --resume")


def _new_run(choices: Choices) -> Run:
    name = f"{choices.model}-{choices.source.protocol or Path(str(choices.source.data)).stem}"
    _RUNS.mkdir(exist_ok=True)
    for number in itertools.count(1):
        try:
            (folder := _RUNS / f"{name}-{number}").mkdir()
            break
        except FileExistsError:
            continue
    return Run(folder)
