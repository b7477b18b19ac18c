"""The training loop, for any recipe on any number of devices and machines."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import keras
import tensorflow as tf
from tqdm import tqdm

from skepcaps.errors import UserError
from skepcaps.models import Network
from skepcaps.training.checkpoints import Progress, restore_checkpoint, save_checkpoint
from skepcaps.training.distribution import Devices
from skepcaps.training.history import History
from skepcaps.training.optimizers import make_optimizer
from skepcaps.training.pipeline import Pipeline
from skepcaps.training.run import Run

CHECKPOINT = "checkpoint.npz"


class Interrupted(KeyboardInterrupt):
    def __init__(self, message: str, signal_number: int) -> None:
        super().__init__(message)
        self.signal_number = signal_number


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Collects Ctrl-C and SIGTERM, so that the loop can finish its step and save."""
    received: list[int] = []
    kinds = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {kind: signal.signal(kind, lambda number, _: received.append(number)) for kind in kinds}
    try:
        yield received
    finally:
        for kind, handler in before.items():
            signal.signal(kind, handler)


def make_step(
    network: Network, optimizer: keras.Optimizer, strategy: tf.distribute.Strategy
) -> Callable[..., tf.Tensor]:
    """A function from an iterator of batches and a signal's number to `[loss, accuracy, any worker's signal]`."""
    replicas = strategy.num_replicas_in_sync

    def on_replica(inputs: tf.Tensor, labels: tf.Tensor, mirrored: tf.Tensor, stop: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss, values = network.training_loss(inputs, labels, mirrored)
            loss /= replicas  # The optimiser sums the replicas' gradients.
        optimizer.apply(tape.gradient(loss, network.trainable_variables), network.trainable_variables)
        hits = tf.cast(tf.argmax(values, axis=-1, output_type=tf.int32) == labels, tf.float32)
        return tf.stack([loss, tf.reduce_mean(hits) / replicas, stop])

    @tf.function(autograph=False)
    def step(batches: Iterator[Any], stop: tf.Tensor) -> tf.Tensor:
        return strategy.reduce("SUM", strategy.run(on_replica, args=(*next(batches), stop)), axis=None)

    return step


def fit(run: Run, network: Network, pipeline: Pipeline, devices: Devices) -> None:
    """Trains from the run's checkpoint, if it has one, and leaves a checkpoint of the last step."""
    settings = pipeline.recipe.settings
    steps_an_epoch, steps = pipeline.recipe.steps(len(pipeline.samples), pipeline.batch_size)
    with devices.strategy.scope():
        optimizer = make_optimizer(settings, steps)
        optimizer.build(network.trainable_variables)
    variables = network.variables + optimizer.variables
    progress = restore_checkpoint(run / CHECKPOINT, variables)
    if devices.from_chief(progress.step) != progress.step:
        raise UserError(f"{run}: this worker sees another checkpoint than the chief; all must share the run folder")
    batches = devices.iterate(lambda context: pipeline.batches(progress.step, context))
    step = make_step(network, optimizer, devices.strategy)
    resume = f"go on with `train.py --resume --out {run}`"

    def save() -> None:
        if devices.is_chief:
            save_checkpoint(run / CHECKPOINT, variables, progress)

    bar = tqdm(
        desc="Training", initial=progress.step, total=steps, unit=" steps", mininterval=1, disable=not devices.is_chief
    )
    with _deferred_signals() as signals, History(run, progress, devices.is_chief) as history, bar:
        saved_at = clock = time.monotonic()
        try:
            while progress.step < steps:
                loss, accuracy, stop = step(batches, tf.constant(float(bool(signals)))).numpy().tolist()
                if not math.isfinite(loss):
                    raise FloatingPointError
                before, clock = clock, time.monotonic()
                _count(progress, loss, accuracy, clock - before)
                bar.update()
                if progress.step % steps_an_epoch == 0 or progress.step == steps:
                    row = history.end_epoch(float(optimizer.learning_rate.numpy()))
                    bar.set_postfix_str(
                        f"epoch {row['epoch']}, loss {row['loss']:.3f}, accuracy {row['accuracy']:.1%}", False
                    )
                if stop or progress.step == steps or clock - saved_at >= settings.checkpoint_seconds:
                    save()
                    saved_at = clock = time.monotonic()
                if stop or (signals and progress.step == steps):
                    raise Interrupted(
                        f"stopped and saved at step {progress.step}; {resume}", (signals or [signal.SIGTERM])[0]
                    )
        except FloatingPointError:
            raise UserError(
                f"the loss or a weight is not finite at step {progress.step + 1}; any earlier checkpoint is kept. "
                "Train again with a lower --set learning_rate"
            ) from None
        except tf.errors.ResourceExhaustedError:
            raise UserError(f"out of memory or disk; use a smaller --batch-size, or free space and {resume}") from None
        except tf.errors.OpError as error:
            if devices.workers == 1:
                raise
            raise UserError(f"a worker was lost ({type(error).__name__}); on every worker, {resume}") from None


def _count(progress: Progress, loss: float, accuracy: float, seconds: float) -> None:
    progress.step += 1
    progress.sums = [total + value for total, value in zip(progress.sums, (loss, accuracy, seconds, 1), strict=True)]
