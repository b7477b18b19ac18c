"""A few small temporal convolution networks, trained side by side and averaged."""

from typing import Any

import keras
from keras import ops

from skepcaps.models.conv_unit import ConvUnit
from skepcaps.models.losses import cross_entropy
from skepcaps.models.network import Network, Tensor, built, serializable
from skepcaps.models.replicas import BatchNorm, ReplicaDropout


def _member(frames: Tensor, width: int, depth: int, kernel_size: int, dropout: float) -> Tensor:
    x = ConvUnit(width)(ReplicaDropout(dropout)(frames))
    for _ in range(depth):
        x = ops.relu(x + ConvUnit(width, (1, kernel_size), activation=None)(ConvUnit(width, (1, kernel_size))(x)))
    return ops.concatenate([ops.mean(x, axis=2), ops.max(x, axis=2)], axis=-1)


@serializable
class CompactNetwork(Network):
    """`[batch, frames, features]` -> the members' mean logits. `detector` finds actions in streams."""

    def __init__(
        self,
        window_shape: tuple[int, ...],
        classes: int,
        members: int = 4,
        width: int = 96,
        depth: int = 3,
        kernel_size: int = 5,
        dropout: float = 0.2,
        smoothing: float = 0.1,
        **kwargs: Any,
    ) -> None:
        super().__init__(window_shape, classes, **kwargs)
        self.sizes = {
            "members": members,
            "width": width,
            "depth": depth,
            "kernel_size": kernel_size,
            "dropout": dropout,
        }
        self.smoothing = smoothing
        with self.making_layers():
            inputs = keras.Input(self.window_shape)
            frames = BatchNorm(momentum=0.9)(ops.expand_dims(inputs, 1))
            pooled = [_member(frames, width, depth, kernel_size, dropout) for _ in range(members)]
            self.body = keras.Model(inputs, ops.cast(ops.concatenate(pooled, axis=-1), "float32")[:, 0], name="body")
            self.dropout = ReplicaDropout(0.3, dtype="float32")
            start = keras.initializers.RandomNormal(stddev=width**-0.5 / 2)
            self.kernel = self.add_weight(
                name="kernel", shape=(members, 2 * width, classes), initializer=start, autocast=False
            )
            self.bias = self.add_weight(name="bias", shape=(members, classes), initializer="zeros", autocast=False)
            self.mirror_mix = self.add_weight(
                name="mirror_mix", shape=(classes, classes), initializer="zeros", autocast=False
            )

            self.detector = built(
                keras.layers.Dense(classes, kernel_initializer="zeros", trainable=False, dtype="float32"),
                members * 2 * width,
            )

    def member_logits(self, features: Tensor) -> Tensor:
        """The body's output -> `[batch, members, classes]`."""
        by_member = ops.transpose(ops.reshape(features, (-1, *self.kernel.shape[:2])), (1, 0, 2))
        return ops.transpose(ops.matmul(by_member, self.kernel), (1, 0, 2)) + self.bias

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        return ops.mean(
            self.member_logits(self.dropout(self.body(inputs, training=training), training=training)), axis=1
        )

    def training_loss(self, inputs: Tensor, labels: Tensor, mirrored: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.member_logits(self.dropout(self.body(inputs, training=True), training=True))
        # A mirror turns "raise left arm" into "raise right arm". Mirrored windows pass through a learned
        # exchange of classes, which starts as none, so they help other classes without confusing such pairs.
        logits += ops.cast(mirrored, "float32")[:, None, None] * ops.matmul(logits, self.mirror_mix)
        return cross_entropy(labels, logits, self.smoothing), ops.mean(logits, axis=1)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self.sizes | {"smoothing": self.smoothing}
