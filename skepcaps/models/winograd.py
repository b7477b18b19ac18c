"""An exact 3x3 convolution with a quarter of the multiplications (Lavin and Gray, 2016), for inference on a CPU.

The image is cut into overlapping tiles. A tile and the kernel are polynomials, and their product follows from
their values at a few points: one matrix product over the channels for each point.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
import tensorflow as tf

from skepcaps.models.network import Tensor

Activation = Callable[[Tensor], Tensor]

# With the point at infinity, enough for tiles of 6 outputs. More would cost accuracy in float32.
_POINTS = (0, 1, -1, 2, -2, 0.5, -0.5)
_TAPS = 3


def _tile_size(outputs: int) -> int:
    return min(range(2, len(_POINTS)), key=lambda size: -(-outputs // size) * (size + _TAPS - 1))


@cache
def _transforms(tile: int) -> tuple[np.ndarray, ...]:
    """For flattened tiles: `outputs = c @ ((a @ inputs) * (b @ kernel))`."""
    span = tile + _TAPS - 1

    def values_at_points(terms: int) -> np.ndarray:
        return np.vstack([np.vander(_POINTS[: span - 1], terms, increasing=True), np.eye(terms)[-1]])

    along_one_axis = (np.linalg.inv(values_at_points(span)).T, values_at_points(_TAPS), values_at_points(tile).T)
    return tuple(np.kron(matrix, matrix) for matrix in along_one_axis)


def transformed_kernel(kernel: np.ndarray, outputs: int) -> np.ndarray:
    """`[3, 3, channels, filters]` -> `[points, channels, filters]`, for a square output of this side."""
    return np.tensordot(_transforms(_tile_size(outputs))[1], kernel.reshape(-1, *kernel.shape[2:]), 1)


def winograd_convolution(images: Tensor, kernel: Tensor, bias: Tensor, activation: Activation, outputs: int) -> Tensor:
    """Of square `[batch, side, side, channels]`, padded with zeros to give `outputs`, with a `transformed_kernel`."""
    _, side, _, channels = images.shape
    tile, (points, _, filters) = _tile_size(outputs), kernel.shape
    tiles, margin = -(-outputs // tile), (outputs + _TAPS - 1 - side) // 2
    to_points, _, to_outputs = (matrix.astype(np.float32) for matrix in _transforms(tile))
    count = tf.shape(images)[0]
    image = tf.range(count)[:, None]

    # Pixels outside the image are read from a first row of zeros, or from any row if no output depends on them.
    pixels, first = tf.reshape(images, (-1, channels)), int(margin > 0)
    pixels = tf.concat([tf.zeros((1, channels)), pixels], axis=0) if first else pixels
    numbers = first + np.arange(side * side, dtype=np.int32).reshape(side, side)
    numbers = np.pad(numbers, (margin, tile + _TAPS), "constant" if first else "edge")
    windows = np.lib.stride_tricks.sliding_window_view(numbers, (tile + _TAPS - 1,) * 2)[::tile, ::tile]
    places = windows[:tiles, :tiles].reshape(1, -1, points).transpose(2, 0, 1)
    tiled = tf.gather(pixels, places + image * np.int32(side * side * (places >= first)))

    values = tf.reshape(tf.matmul(to_points, tf.reshape(tiled, (points, -1))), (points, -1, channels))
    results = tf.matmul(to_outputs, tf.reshape(tf.matmul(values, kernel), (points, -1)))
    # Here, they fuse with that product.
    results = activation(tf.nn.bias_add(results, tf.tile(bias, [count * tiles**2])))

    (tile_row, tile_column), (row, column) = np.divmod(np.indices((outputs, outputs), np.int32), tile)
    rows = (count * (row * tile + column) + image[..., None]) * tiles**2 + (tile_row * tiles + tile_column)
    return tf.gather(tf.reshape(results, (-1, filters)), rows)
