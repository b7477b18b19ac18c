"""The Skepxel network of Liu, Akhtar and Mian, with the weights of the SVM that follows it."""

from collections.abc import Callable
from typing import Any

import joblib
import keras
import tensorflow as tf
from keras import ops

from skepcaps.models.inception_resnet import END_OF_STEM, inception_resnet_v1
from skepcaps.models.losses import CentreLoss, cross_entropy
from skepcaps.models.network import Network, Tensor, built, folded, is_on_cpu, serializable
from skepcaps.models.pyramid import COEFFICIENTS
from skepcaps.models.replicas import BatchNorm, ReplicaDropout

_BOTTLENECK = 128


@serializable
class SkepxelNetwork(Network):
    """Skepxel images -> logits. `body` gives the features that the temporal pyramid and `svm` take."""

    def __init__(
        self,
        window_shape: tuple[int, ...],
        classes: int,
        momentum: float = 0.995,
        deviation: float | None = 0.1,
        blocks: tuple[int, ...] = (5, 10, 5),
        width: float = 1.0,
        centre_weight: float = 0.01,
        l2: float = 5e-5,
        **kwargs: Any,
    ) -> None:
        super().__init__(window_shape, classes, **kwargs)
        self.architecture = {"momentum": momentum, "deviation": deviation, "blocks": tuple(blocks), "width": width}
        self.centre_weight = centre_weight
        self.l2 = l2

        def dense(units: int, **options: Any) -> keras.Layer:
            start = keras.initializers.TruncatedNormal(stddev=deviation) if deviation else "glorot_uniform"
            return keras.layers.Dense(units, kernel_initializer=start, dtype="float32", **options)

        with self.making_layers():
            self.body = inception_resnet_v1(self.window_shape, momentum, deviation, blocks, width)
            features = self.body.output_shape[-1]
            self.bottleneck = keras.Sequential(
                [
                    keras.Input((features,)),
                    ReplicaDropout(0.2, dtype="float32"),
                    dense(_BOTTLENECK, use_bias=False),
                    BatchNorm(momentum=momentum, scale=False, dtype="float32"),
                ],
                name="bottleneck",
            )
            self.logits = built(dense(classes), _BOTTLENECK)
            self.centre_loss = built(CentreLoss(classes, dtype="float32"), _BOTTLENECK)
            self.svm = built(
                keras.layers.Dense(
                    classes, use_bias=False, kernel_initializer="zeros", trainable=False, dtype="float32"
                ),
                COEFFICIENTS * features,
            )

    def call(self, images: Tensor, training: bool = False) -> Tensor:
        return self.logits(self.bottleneck(self.body(images, training=training), training=training))

    def folded_body(self) -> Callable[[Tensor], Tensor]:
        """Each core takes the stem of one image, so that Winograd's large transforms stay in the cache."""
        body = folded(self.body)
        if not is_on_cpu() or self.compute_dtype != "float32":
            return body
        maps = body.get_layer(END_OF_STEM).output
        stem, rest = keras.Model(body.input, maps), keras.Model(maps, body.output)
        options = {"parallel_iterations": joblib.cpu_count(), "fn_output_signature": maps.dtype}
        return lambda images: rest(tf.map_fn(lambda image: stem(image[None])[0], images, **options))

    def training_loss(self, inputs: Tensor, labels: Tensor, mirrored: Tensor) -> tuple[Tensor, Tensor]:
        embeddings = self.bottleneck(self.body(inputs, training=True), training=True)
        logits = self.logits(embeddings)
        loss = cross_entropy(labels, logits) + self.centre_weight * self.centre_loss(embeddings, labels, training=True)
        if self.l2:
            loss += self.l2 / 2 * sum(ops.sum(ops.square(w)) for w in self.trainable_weights if w.ndim > 1)
        return loss, logits

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self.architecture | {"centre_weight": self.centre_weight, "l2": self.l2}
