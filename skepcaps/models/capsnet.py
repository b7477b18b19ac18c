"""The capsule network of Llopis-Ibor et al. The defaults are the paper's sizes."""

import math
from typing import Any

import keras
from keras import ops

from skepcaps.models.capsules import CapsuleLayer, PrimaryCapsules
from skepcaps.models.losses import LossBalance, margin_loss
from skepcaps.models.network import Network, Tensor, built, serializable
from skepcaps.models.routing import capsule_lengths


@serializable
class CapsuleNetwork(Network):
    """TSSI images -> the length of each class's capsule."""

    def __init__(
        self,
        window_shape: tuple[int, ...],
        classes: int,
        features: int = 236,
        groups: int = 18,
        primary_dimensions: int = 11,
        kernel_size: int = 13,
        class_dimensions: int = 21,
        iterations: int = 3,
        decoder_units: tuple[int, ...] = (3072, 6144),
        **kwargs: Any,
    ) -> None:
        super().__init__(window_shape, classes, **kwargs)
        self.sizes = {
            "features": features,
            "groups": groups,
            "primary_dimensions": primary_dimensions,
            "kernel_size": kernel_size,
            "class_dimensions": class_dimensions,
            "iterations": iterations,
            "decoder_units": tuple(decoder_units),
        }
        with self.making_layers():
            images = keras.Input(self.window_shape)
            maps = keras.layers.Conv2D(features, 3, activation="relu")(images)
            self.body = keras.Model(images, PrimaryCapsules(groups, primary_dimensions, kernel_size)(maps), name="body")
            self.routing = built(CapsuleLayer(classes, class_dimensions, iterations), *self.body.output_shape[1:])
            self.decoder = keras.Sequential(
                [
                    keras.Input((classes * class_dimensions,)),
                    *(keras.layers.Dense(units, activation="relu") for units in decoder_units),
                    keras.layers.Dense(math.prod(self.window_shape), activation="sigmoid"),
                    keras.layers.Reshape(self.window_shape, dtype="float32"),
                ],
                name="decoder",
            )
            self.balance = built(LossBalance(dtype="float32"), 2)

    def class_capsules(self, images: Tensor) -> Tensor:
        return self.routing(self.body(images))

    def call(self, images: Tensor) -> Tensor:
        return capsule_lengths(self.class_capsules(images))

    def reconstruct(self, capsules: Tensor, labels: Tensor = None) -> Tensor:
        """The image, decoded from the capsule of the given class, or else from the longest."""
        labels = ops.argmax(capsule_lengths(capsules), axis=-1) if labels is None else labels
        masked = capsules * ops.one_hot(labels, self.classes)[..., None]
        return self.decoder(ops.reshape(masked, (-1, self.decoder.input_shape[1])))

    def training_loss(self, inputs: Tensor, labels: Tensor, mirrored: Tensor) -> tuple[Tensor, Tensor]:
        capsules = self.class_capsules(inputs)
        lengths = capsule_lengths(capsules)
        error = ops.mean(ops.square(self.reconstruct(capsules, labels) - inputs))
        return self.balance(ops.stack([ops.mean(margin_loss(labels, lengths)), error])), lengths

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self.sizes
