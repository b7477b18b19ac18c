"""Plain, competent versions of each job, as one would write them from the papers with stock Keras.

The capsule network here is also the tests' oracle.
"""

import math
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import layers, ops


def squash(vectors: Any) -> Any:
    squared = ops.sum(vectors * vectors, axis=-1, keepdims=True)
    return squared / (1 + squared) * vectors / ops.sqrt(squared + 1e-12)


class TextbookCapsules(layers.Layer):
    def __init__(self, capsules: int, dimensions: int, iterations: int = 3) -> None:
        super().__init__()
        self.capsules, self.dimensions, self.iterations = capsules, dimensions, iterations

    def build(self, shape: tuple[int, ...]) -> None:
        start = keras.initializers.RandomNormal(stddev=0.1)
        self.kernel = self.add_weight(shape=(shape[1], self.capsules, shape[2], self.dimensions), initializer=start)

    def call(self, inputs: Any) -> Any:
        # Classes before inputs: the other order takes 1.4 times as long.
        votes = ops.einsum("bik,ijkd->bjid", inputs, self.kernel)
        logits = ops.zeros(ops.shape(votes)[:3])
        for iteration in range(self.iterations):
            outputs = squash(ops.einsum("bji,bjid->bjd", ops.softmax(logits, axis=1), votes))
            if iteration < self.iterations - 1:
                logits += ops.einsum("bjid,bjd->bji", votes, outputs)
        return outputs


class TextbookCapsnet(keras.Model):
    def __init__(
        self,
        shape: tuple[int, ...],
        classes: int,
        features: int = 236,
        groups: int = 18,
        primary_dimensions: int = 11,
        kernel_size: int = 13,
        class_dimensions: int = 21,
        iterations: int = 3,
        decoder_units: Sequence[int] = (3072, 6144),
    ) -> None:
        super().__init__()
        self.encoder = keras.Sequential(
            [
                keras.Input(shape),
                layers.Conv2D(features, 3, activation="relu"),
                layers.Conv2D(groups * primary_dimensions, kernel_size, strides=2),
                layers.Reshape((-1, primary_dimensions)),
                layers.Activation(squash),
                TextbookCapsules(classes, class_dimensions, iterations),
            ]
        )
        hidden = [layers.Dense(units, activation="relu") for units in decoder_units]
        last = [layers.Dense(math.prod(shape), activation="sigmoid"), layers.Reshape(shape)]
        self.decoder = keras.Sequential([keras.Input((classes, class_dimensions)), layers.Flatten(), *hidden, *last])
        self.balance = self.add_weight(shape=(2,), initializer="zeros")
        self.built = True

    def call(self, images: Any) -> Any:
        return ops.sqrt(ops.sum(ops.square(self.encoder(images)), axis=-1) + 1e-12)

    def loss_on(self, images: Any, labels: Any) -> Any:
        capsules = self.encoder(images)
        lengths = ops.sqrt(ops.sum(ops.square(capsules), axis=-1) + 1e-12)
        truth = ops.one_hot(labels, lengths.shape[1])
        margins = truth * ops.relu(0.7 - lengths) ** 2 + 2 * (1 - truth) * ops.relu(lengths - 0.3) ** 2
        errors = (self.decoder(capsules * truth[..., None]) - images) ** 2
        losses = ops.stack([ops.mean(ops.sum(margins, axis=1)), ops.mean(errors)])
        return ops.sum(ops.exp(-self.balance) * losses + self.balance)


def stock_inception(shape: tuple[int, ...], classes: int) -> keras.Model:
    """Inception-ResNet-v1 with the 6-channel stem: a `Conv2D`, a `BatchNormalization` and a `ReLU` for each unit."""

    def chain(x: Any, *units: tuple[Any, ...]) -> Any:
        for filters, kernel, *stride in units:
            x = layers.Conv2D(filters, kernel, *stride, padding="valid" if stride else "same", use_bias=False)(x)
            x = layers.ReLU()(layers.BatchNormalization(scale=False)(x))
        return x

    def residual(x: Any, scale: float, *branches: list[tuple[Any, ...]]) -> Any:
        return x + scale * layers.Conv2D(x.shape[-1], 1)(layers.concatenate([chain(x, *branch) for branch in branches]))

    def reduction(x: Any, *branches: list[tuple[Any, ...]]) -> Any:
        return layers.concatenate([*(chain(x, *branch) for branch in branches), layers.MaxPool2D(3, 2)(x)])

    images = keras.Input(shape)
    x = layers.MaxPool2D(3, 2)(chain(images, (64, 3, 2), (64, 3, 1), (96, 3)))
    x = chain(x, (112, 1), (224, 3, 1), (256, 3, 2))
    for _ in range(5):
        x = ops.relu(residual(x, 0.17, [(32, 1)], [(32, 1), (32, 3)], [(32, 1), (32, 3), (32, 3)]))
    x = reduction(x, [(384, 3, 2)], [(192, 1), (192, 3), (256, 3, 2)])
    for _ in range(10):
        x = ops.relu(residual(x, 0.1, [(128, 1)], [(128, 1), (128, (1, 7)), (128, (7, 1))]))
    x = reduction(x, [(256, 1), (384, 3, 2)], [(256, 1), (256, 3, 2)], [(256, 1), (256, 3), (256, 3, 2)])
    for block in range(6):
        x = residual(x, 0.2 if block < 5 else 1.0, [(192, 1)], [(192, 1), (192, (1, 3)), (192, (3, 1))])
        x = ops.relu(x) if block < 5 else x
    x = layers.Dense(128, use_bias=False)(layers.Dropout(0.2)(layers.GlobalAveragePooling2D(name="features")(x)))
    return keras.Model(images, layers.Dense(classes)(layers.BatchNormalization(scale=False)(x)))


def parse_ntu_by_line(text: str) -> dict[str, np.ndarray]:
    lines = iter(text.splitlines())
    frames = int(next(lines))
    bodies: dict[str, np.ndarray] = {}
    for frame in range(frames):
        for _ in range(int(next(lines))):
            body = next(lines).split()[0]
            if body not in bodies:
                bodies[body] = np.zeros((frames, 25, 3), np.float32)
            for joint in range(int(next(lines))):
                bodies[body][frame, joint] = [float(value) for value in next(lines).split()[:3]]
    return bodies
