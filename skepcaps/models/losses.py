"""The two papers' losses."""

from typing import Any

import keras
from keras import ops

from skepcaps.models.network import Tensor, serializable
from skepcaps.models.replicas import sum_over_replicas


def margin_loss(
    labels: Tensor, lengths: Tensor, present: float = 0.7, absent: float = 0.3, weight: float = 2.0
) -> Tensor:
    """`[batch]`: the true class's capsule must be longer than `present`, the others shorter than `absent`."""
    truth = ops.one_hot(labels, lengths.shape[-1], dtype=lengths.dtype)
    too_short, too_long = ops.relu(present - lengths), ops.relu(lengths - absent)
    return ops.sum(truth * ops.square(too_short) + weight * (1 - truth) * ops.square(too_long), axis=-1)


def cross_entropy(labels: Tensor, logits: Tensor, smoothing: float = 0.0) -> Tensor:
    """The mean over `[batch, ..., classes]` logits."""
    truth = ops.one_hot(labels, logits.shape[-1]) * (1 - smoothing) + smoothing / logits.shape[-1]
    truth = ops.reshape(truth, (-1, *[1] * (len(logits.shape) - 2), logits.shape[-1]))
    return -ops.mean(ops.sum(truth * ops.log_softmax(logits), axis=-1))


@serializable
class LossBalance(keras.layers.Layer):
    """Sums `[losses]` as exp(-s) L + s, each with its own trainable s. The total can be negative."""

    def build(self, input_shape: tuple[int, ...]) -> None:
        self.log_variances = self.add_weight(name="log_variances", shape=input_shape[-1:], initializer="zeros")

    def call(self, losses: Tensor) -> Tensor:
        return ops.sum(ops.exp(-self.log_variances) * losses + self.log_variances)


@serializable
class CentreLoss(keras.layers.Layer):
    """The mean squared distance of features from their class's centre (Wen et al., 2016).

    The centres are state, not trained: in training each moves `rate` of the way to its samples' mean.
    """

    def __init__(self, classes: int, rate: float = 0.1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.classes = classes
        self.rate = rate

    def build(self, features_shape: tuple[int, ...]) -> None:
        self.centres = self.add_weight(
            name="centres",
            shape=(self.classes, features_shape[-1]),
            initializer="zeros",
            trainable=False,
            aggregation="only_first_replica",
        )

    def call(self, features: Tensor, labels: Tensor, training: bool = False) -> Tensor:
        members = ops.one_hot(labels, self.classes, dtype=features.dtype)
        gaps = features - ops.matmul(members, self.centres)
        if training:
            pulls = sum_over_replicas(ops.matmul(ops.transpose(members), ops.stop_gradient(gaps)))
            counts = sum_over_replicas(ops.sum(members, axis=0))
            self.centres.assign(self.centres + self.rate * pulls / ops.maximum(counts, 1)[:, None])
        return ops.mean(ops.square(gaps))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"classes": self.classes, "rate": self.rate}
