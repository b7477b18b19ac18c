"""The devices that train: every visible GPU, else the CPU; on several machines if `TF_CONFIG` is set."""

import json
import os
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import tensorflow as tf

from skepcaps.errors import UserError


class Devices(NamedTuple):
    strategy: tf.distribute.Strategy
    is_chief: bool = True
    workers: int = 1

    def __str__(self) -> str:
        names = [name.rpartition("device:")[2] for name in self.strategy.extended.worker_devices]
        return ", ".join(names) + (f" on each of {self.workers} workers" if self.workers > 1 else "")

    def full_batch(self, batch_size: int) -> int:
        """The nearest size that divides among the replicas."""
        replicas = self.strategy.num_replicas_in_sync
        return max(1, int(batch_size / replicas + 0.5)) * replicas

    def iterate(self, make_dataset: Callable[[tf.distribute.InputContext], tf.data.Dataset]) -> Iterator[Any]:
        # Fetching ahead only helps a GPU, and it makes TensorFlow change malloc's settings for the whole process.
        options = tf.distribute.InputOptions(experimental_fetch_to_device=bool(tf.config.list_logical_devices("GPU")))
        return iter(self.strategy.distribute_datasets_from_function(make_dataset, options))

    def from_chief(self, number: int) -> int:
        """The chief's number, on every worker. Each waits here for all the others."""
        if self.workers == 1:
            return number
        mine = self.strategy.run(lambda: tf.constant(int(number) if self.is_chief else 0, tf.int64))
        return int(self.strategy.reduce("SUM", mine, axis=None)) // len(self.strategy.extended.worker_devices)


@cache
def find_devices() -> Devices:
    """Call before any other TensorFlow operation: a cluster cannot be joined later."""
    try:
        cluster = json.loads(os.environ.get("TF_CONFIG") or "{}").get("cluster")
        if cluster:
            strategy = tf.distribute.MultiWorkerMirroredStrategy()
            return Devices(strategy, strategy.extended.should_checkpoint, sum(map(len, cluster.values())))
    except (ValueError, AttributeError, TypeError) as error:
        raise UserError(f"TF_CONFIG does not describe a cluster and a task: {error}") from None
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    return Devices(tf.distribute.MirroredStrategy([device.name for device in devices]))
