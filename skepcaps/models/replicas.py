"""Layers that give the same result however a batch is divided among replicas."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from skepcaps.models.network import Tensor, serializable


def replica_count() -> int:
    return tf.distribute.get_strategy().num_replicas_in_sync


def sum_over_replicas(values: Tensor) -> Tensor:
    return tf.distribute.get_replica_context().all_reduce("SUM", values) if replica_count() > 1 else values


@serializable
class ReplicaDropout(keras.layers.Layer):
    """Dropout in which each replica takes its own rows of one draw; Keras' gives all the same mask.

    The mask is shared along the axes between the batch and the channels.
    """

    def __init__(self, rate: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rate = rate
        self.seed_generator = keras.random.SeedGenerator()

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        if not training or not self.rate:
            return inputs
        shape = (ops.shape(inputs)[0], *[1] * (len(inputs.shape) - 2), inputs.shape[-1])
        draws = keras.random.uniform((replica_count(), *shape), seed=self.seed_generator, dtype="float32")
        replica = tf.distribute.get_replica_context().replica_id_in_sync_group if replica_count() > 1 else 0
        return inputs * ops.cast(ops.where(draws[replica] < self.rate, 0.0, 1 / (1 - self.rate)), inputs.dtype)

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return input_shape

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"rate": self.rate}


@serializable
class BatchNorm(keras.layers.BatchNormalization):
    """Over the last axis: synchronised among replicas, and one fused kernel where there is one replica."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"synchronized": True})

    def call(self, inputs: Tensor, training: bool | None = None, mask: Tensor = None) -> Tensor:
        if not (training and self.trainable) or replica_count() > 1 or keras.backend.backend() != "tensorflow":
            return super().call(inputs, training=training, mask=mask)
        channels = inputs.shape[-1]
        rows = tf.reshape(inputs, [-1, 1, 1, channels])
        scale = ops.cast(self.gamma, "float32") if self.scale else tf.ones([channels])
        outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            rows, scale, ops.cast(self.beta, "float32"), epsilon=self.epsilon
        )
        # The fused kernel applies Bessel's correction, and the synchronised path does not.
        variance *= 1 - 1 / tf.cast(tf.shape(rows)[0], tf.float32)
        for moving, current in ((self.moving_mean, mean), (self.moving_variance, variance)):
            moving.assign(moving * self.momentum + current * (1 - self.momentum))
        return tf.reshape(outputs, tf.shape(inputs))

    def as_affine(self) -> tuple[Tensor, Tensor]:
        """The scale and shift that this layer applies in inference."""
        scale = (self.gamma if self.scale else 1.0) * ops.rsqrt(self.moving_variance + self.epsilon)
        return scale, self.beta - self.moving_mean * scale
