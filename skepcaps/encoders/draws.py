"""Stateless randomness for one training batch."""

import itertools
from functools import cached_property

import tensorflow as tf


class Draws:
    """Random values with one row a clip, keyed by seed, step and the clip's place in the global batch.

    A worker takes its `rows` of the whole batch's draw, so the number of workers changes nothing.
    """

    def __init__(self, seed: int, step: tf.Tensor | int, batch_size: int, rows: slice = slice(None)) -> None:
        self._seed, self._step, self._batch_size, self._rows = seed, step, batch_size, rows
        self._streams = itertools.count(1)

    def _key(self) -> tf.Tensor:
        return tf.stack([tf.constant(self._seed << 16 | next(self._streams), tf.int64), tf.cast(self._step, tf.int64)])

    def uniform(self, *shape: int, low: float = 0.0, high: float = 1.0) -> tf.Tensor:
        return tf.random.stateless_uniform([self._batch_size, *shape], self._key(), low, high)[self._rows]

    def mirrored(self, share: float) -> tf.Tensor:
        """Which clips are mirrored. Every call gives the same answer, since the loss needs it too."""
        return self._mirror_draw < share

    @cached_property
    def _mirror_draw(self) -> tf.Tensor:
        return self.uniform()

    def within(self, limit: float, *shape: int) -> tf.Tensor:
        return self.uniform(*shape, low=-limit, high=limit)

    def normal(self, deviation: float, *shape: int) -> tf.Tensor:
        return tf.random.stateless_normal([self._batch_size, *shape], self._key(), stddev=deviation)[self._rows]
