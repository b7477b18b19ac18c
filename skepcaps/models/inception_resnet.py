"""Inception-ResNet-v1 (Szegedy et al., 2017) with the Skepxel paper's stems. `keras.applications` has only v2."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import keras
from keras import ops

from skepcaps.models.conv_unit import ConvUnit, ScaledProjection
from skepcaps.models.network import Tensor

SMALLEST_IMAGE = 75
END_OF_STEM = "end_of_stem"

# A branch is the width of its opening 1x1 convolution, then the (filters, kernel) of those that follow.
Branch = tuple[int, Sequence[tuple[int, Any]]]
_BLOCK_A: list[Branch] = [(32, []), (32, [(32, 3)]), (32, [(32, 3), (32, 3)])]
_BLOCK_B: list[Branch] = [(128, []), (128, [(128, (1, 7)), (128, (7, 1))])]
_BLOCK_C: list[Branch] = [(192, []), (192, [(192, (1, 3)), (192, (3, 1))])]
_STEMS = {3: (32, 32, 64, 80, 192, 256), 6: (64, 64, 96, 112, 224, 256)}


def inception_resnet_v1(
    image_shape: tuple[int, ...],
    momentum: float = 0.995,
    deviation: float | None = 0.1,
    blocks: tuple[int, ...] = (5, 10, 5),
    width: float = 1.0,
) -> keras.Model:
    """Images of 3 or 6 channels -> the 1,792 averaged features.

    Args:
        deviation: of the truncated normal that weights start from; None scales it to each layer's fan-in.
        blocks, width: the numbers of A, B and C blocks, and a factor on all widths, for smaller networks.
    """

    def initializer() -> Any:
        return keras.initializers.TruncatedNormal(stddev=deviation) if deviation else "lecun_normal"

    def scaled(filters: int) -> int:
        return max(1, round(filters * width))

    def conv_unit(filters: int, **options: Any) -> ConvUnit:
        return ConvUnit(filters, momentum=momentum, scale=False, kernel_initializer=initializer(), **options)

    def unit(x: Tensor, filters: int, kernel: Any = 1, strides: int = 1, padding: str = "same") -> Tensor:
        return conv_unit(scaled(filters), kernel_size=kernel, strides=strides, padding=padding)(x)

    def openings(x: Tensor, widths: Sequence[int]) -> list[Tensor]:
        """Sibling 1x1 convolutions, computed as one."""
        *ends, total = accumulate(map(scaled, widths))
        return ops.split(conv_unit(total)(x), ends, axis=-1)

    def reduce(x: Tensor, filters: int) -> Tensor:
        return unit(x, filters, 3, strides=2, padding="valid")

    def block(x: Tensor, branches: list[Branch], scale: float, activation: Callable[..., Tensor] = ops.relu) -> Tensor:
        ends = []
        for end, (_, layers) in zip(openings(x, [first for first, _ in branches]), branches, strict=True):
            for filters, kernel in layers:
                end = unit(end, filters, kernel)
            ends.append(end)
        residual = ScaledProjection(x.shape[-1], scale, kernel_initializer=initializer())
        return activation(x + residual(ops.concatenate(ends, axis=-1)))

    images = keras.Input(image_shape)
    stem = _STEMS[image_shape[-1]]
    x = unit(unit(reduce(images, stem[0]), stem[1], 3, padding="valid"), stem[2], 3)
    x = unit(unit(ops.max_pool(x, 3, 2), stem[3]), stem[4], 3, padding="valid")
    x = conv_unit(scaled(stem[5]), kernel_size=3, strides=2, padding="valid", name=END_OF_STEM)(x)
    for _ in range(blocks[0]):
        x = block(x, _BLOCK_A, 0.17)
    x = ops.concatenate([reduce(x, 384), reduce(unit(unit(x, 192), 192, 3), 256), ops.max_pool(x, 3, 2)], axis=-1)
    for _ in range(blocks[1]):
        x = block(x, _BLOCK_B, 0.10)
    a, b, c = openings(x, [256, 256, 256])
    x = ops.concatenate([reduce(a, 384), reduce(b, 256), reduce(unit(c, 256, 3), 256), ops.max_pool(x, 3, 2)], axis=-1)
    for _ in range(blocks[2]):
        x = block(x, _BLOCK_C, 0.20)
    x = block(x, _BLOCK_C, 1.0, activation=lambda linear: linear)
    return keras.Model(images, keras.layers.GlobalAveragePooling2D(dtype="float32")(x), name="body")
