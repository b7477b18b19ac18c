"""Training batches. A step's batch depends on the seed and the step alone, so a resumed run sees the same."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import tensorflow as tf

from skepcaps.encoders import ClipBatch, Draws
from skepcaps.encoders.batch import numbered_parts
from skepcaps.recipes.recipe import Recipe

_MOST_REPEATS = 20


@dataclass
class Pipeline:
    recipe: Recipe[Any]
    clips: ClipBatch
    labels: np.ndarray
    batch_size: int

    @cached_property
    def samples(self) -> np.ndarray:
        """`[samples, (clip, window)]`: what one epoch visits."""
        samples = np.stack(numbered_parts(self.recipe.encoder.training_counts(self.clips)), axis=1)
        labels = self.labels[samples[:, 0]]
        sizes = np.bincount(labels)
        repeats = np.minimum((sizes.max() / sizes[labels]) ** self.recipe.settings.balance, _MOST_REPEATS)
        return np.repeat(samples, np.round(repeats).astype(int), axis=0)

    def order(self, first_step: int) -> tf.data.Dataset:
        """Full batches of sample numbers, from an endless chain of shuffles of them all."""
        count = len(self.samples)
        first_pass, skipped = divmod(first_step * self.batch_size, count)

        def shuffled(number: tf.Tensor) -> tf.Tensor:
            key = tf.stack([tf.constant(self.recipe.settings.seed << 16, tf.int64), number])
            order = tf.argsort(tf.random.stateless_uniform([count], key, dtype=tf.float64), stable=True)
            return order[tf.where(number == first_pass, skipped, 0) :]

        return tf.data.Dataset.counter(first_pass).map(shuffled).rebatch(self.batch_size, drop_remainder=True)

    def batches(self, first_step: int = 0, context: tf.distribute.InputContext | None = None) -> tf.data.Dataset:
        """`(inputs, labels, mirrored)` for each replica of this worker in turn. A worker encodes only its own rows."""
        context = context or tf.distribute.InputContext()
        share = self.batch_size // context.num_input_pipelines
        rows = slice(context.input_pipeline_id * share, (context.input_pipeline_id + 1) * share)
        samples, labels = tf.constant(self.samples), tf.constant(self.labels, tf.int32)
        with tf.device("CPU"):  # A variable shares the poses' memory; `tf.data` would copy a constant.
            packed = self.clips._replace(poses=tf.Variable(self.clips.poses, trainable=False))

        def encoded(step: tf.Tensor, numbers: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
            clips, windows = tf.unstack(tf.gather(samples, numbers[rows]), axis=1)
            draws = Draws(self.recipe.settings.seed, step, self.batch_size, rows)
            inputs = self.recipe.encoder(packed.take(clips), windows, draws)
            return inputs, tf.gather(labels, clips), draws.mirrored(self.recipe.settings.mirror)

        batches = self.order(first_step).enumerate(first_step).map(encoded, num_parallel_calls=tf.data.AUTOTUNE)
        return batches.rebatch(context.get_per_replica_batch_size(self.batch_size), drop_remainder=True).prefetch(4)
