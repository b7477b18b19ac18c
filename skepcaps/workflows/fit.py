"""One model, from the training clips to `model.keras`."""

import logging
from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from skepcaps.atomic import remove
from skepcaps.datasets.plan import Plan, fingerprint
from skepcaps.datasets.prepared import Item
from skepcaps.encoders import ClipBatch
from skepcaps.errors import UserError
from skepcaps.recipes import find_recipe
from skepcaps.training.distribution import Devices
from skepcaps.training.loop import CHECKPOINT, fit
from skepcaps.training.pipeline import Pipeline
from skepcaps.training.run import Run
from skepcaps.workflows.configure import Choices

log = logging.getLogger(__name__)


def fit_run(
    run: Run,
    choices: Choices,
    plan: Plan,
    train: Sequence[Item],
    test: Sequence[Item],
    devices: Devices,
    fold: int | None = None,
) -> None:
    """Begins the run, goes on with it, or finds it finished."""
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
        del clips  # Packed again, so that passers-by count for as little as they will in inference.
        clips = ClipBatch.pack(plan.prepared.joints(train), recipe.task.people)

    keras.utils.set_random_seed(recipe.settings.seed)
    if tf.config.list_logical_devices("GPU"):
        tf.config.experimental.enable_op_determinism()
    with devices.strategy.scope():
        network = recipe.make_network()
    if choices.origin and not (run / CHECKPOINT).exists():
        network.body.set_weights(choices.origin.load_network().body.get_weights())
    network.body.trainable = not recipe.settings.frozen
    batch_size = devices.full_batch(recipe.settings.batch_size)
    if batch_size != recipe.settings.batch_size:
        log.info("The batch of %d does not divide among the devices; using %d.", recipe.settings.batch_size, batch_size)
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
