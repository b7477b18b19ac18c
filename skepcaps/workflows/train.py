"""Prepare, fit, score, export, report."""

import itertools
import logging
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from skepcaps.atomic import remove
from skepcaps.datasets.plan import Plan, fingerprint
from skepcaps.datasets.prepared import DataSource, Item
from skepcaps.datasets.protocols import PROTOCOLS
from skepcaps.encoders import ClipBatch
from skepcaps.errors import UserError, choose
from skepcaps.inference.graph import Classifier
from skepcaps.inference.saved_model import export_saved_model
from skepcaps.readers import ReadOptions
from skepcaps.recipes import find_recipe
from skepcaps.skeleton import Layout
from skepcaps.training.distribution import Devices, find_devices
from skepcaps.training.loop import CHECKPOINT, fit
from skepcaps.training.pipeline import Pipeline
from skepcaps.training.run import Run, open_run
from skepcaps.workflows.configure import Choices
from skepcaps.workflows.evaluate import evaluate_run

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
        choices = _resumed_choices(open_run(out), model, preset, source, values)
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
        _fit(
            run,
            choices,
            plan,
            plan.final or plan.splits[0].train,
            [] if plan.final else plan.splits[0].test,
            devices,
        )
        for number, split in enumerate(plan.splits if plan.final and evaluate else []):
            _fit(run.fold(number), choices, plan, split.train, split.test, devices, number)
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


def _resumed_choices(
    run: Run, model: str | None, preset: str | None, source: dict[str, Any], values: dict[str, Any]
) -> Choices:
    """The stored choices. Whatever is given again must agree with them, though the data may have moved."""
    config = run.config
    stored = config.settings | config.split.model_dump(mode="json")
    origin = None if config.init_from is None else open_run(config.init_from)
    choices = Choices(
        config.model, config.preset, DataSource.parse(config.source.model_dump() | source), stored | values, origin
    )
    now = find_recipe(config.model).SETTINGS.parse(choices.chosen).model_dump(mode="json") | choices.split.model_dump(
        mode="json"
    )
    compared = [
        ("model", model, config.model),
        ("preset", preset, config.preset),
        ("protocol", source.get("protocol"), config.source.protocol),
    ]
    for name, given, before in compared + [(name, now[name], stored[name]) for name in values]:
        if given is not None and given != before:
            raise UserError(f"{run} was started with {name}={before}, not {given}; leave it out to resume")
    return choices


def _fit(
    run: Run,
    choices: Choices,
    plan: Plan,
    train: Sequence[Item],
    test: Sequence[Item],
    devices: Devices,
    fold: int | None = None,
) -> None:
    is_new = devices.from_chief(not (run / "config.json").exists())
    if not is_new and run.config.data_fingerprint != fingerprint(train):
        raise UserError(f"{run}: the training data has changed since this run began; start a new run")
    if devices.from_chief(run.is_trained):
        return
    clips = ClipBatch.pack(plan.prepared.joints(train), find_recipe(choices.model).MOST_PEOPLE)
    if is_new:
        run.config = choices.configuration(plan, train, test, clips, fold)
        if devices.is_chief:
            run.path.mkdir(parents=True, exist_ok=True)
            run.write_config(run.config)
    recipe = run.recipe
    if recipe.task.people < recipe.MOST_PEOPLE and np.any(clips.people > 1):
        del clips
        clips = ClipBatch.pack(plan.prepared.joints(train), recipe.task.people)

    keras.utils.set_random_seed(recipe.settings.seed)
    if tf.config.list_logical_devices("GPU"):
        tf.config.experimental.enable_op_determinism()
    with devices.strategy.scope():
        network = recipe.make_network()
    if choices.origin:
        network.body.set_weights(choices.origin.load_network().body.get_weights())
    network.body.trainable = not recipe.settings.frozen
    batch_size = devices.full_batch(recipe.settings.batch_size)
    if batch_size != recipe.settings.batch_size:
        log.info(
            "The batch of %d does not divide among the devices; using %d.",
            recipe.settings.batch_size,
            batch_size,
        )
    log.info(
        "%s: %s with %s weights; %s training and %s test clips.",
        run,
        choices.model,
        *(f"{n:,}" for n in (network.count_params(), len(train), len(test))),
    )
    labels = np.array([item.label for item in train])
    fit(run, network, Pipeline(recipe, clips, labels, batch_size), devices)

    if devices.is_chief:
        plain = recipe.make_network()  # Outside the strategy, so that no other worker is needed from here on.
        network.body.trainable = True
        plain.set_weights(network.get_weights())
        recipe.fit_afterwards(plain, clips, labels, run.path)
        run.save_network(plain)
        remove(run / CHECKPOINT)
