"""An exact strided convolution with about a sixth of the multiplications, for large kernels on a CPU.

Along each axis, each phase of the stride is a circular correlation, which a discrete Fourier transform turns
into one complex product a frequency: three real ones. All the transforms are small matrices.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from keras import ops

from skepcaps.models.network import Tensor

# Longer tiles need fewer multiplications but more transformed weights, which must come from memory.
_LONGEST_TILE = 9


class Transforms(NamedTuple):
    """Along one axis: `image` is `[products, tiles, size]`, `kernel` `[products, taps]`, and `outputs`
    `[outputs, products, tiles]`."""

    image: np.ndarray
    kernel: np.ndarray
    outputs: np.ndarray


def _one_tile(outputs: int, kernel_size: int, stride: int) -> list[np.ndarray]:
    """`[x, w, y]`, such that the outputs are `((x @ image) * (w @ kernel)) @ y`."""
    products = []
    for phase in range(min(stride, kernel_size)):
        taps = np.eye(kernel_size)[phase::stride]
        length = outputs + len(taps) - 1
        image = np.fft.rfft(np.eye((outputs - 1) * stride + kernel_size)[phase::stride][:length], axis=0)
        kernel = np.fft.rfft(taps, n=length, axis=0).conj()
        unit = np.eye(len(image))
        real, imaginary = (np.fft.irfft(spectrum, n=length)[:, :outputs] for spectrum in (unit, 1j * unit))
        for frequency, (x, w, re, im) in enumerate(zip(image, kernel, real, imaginary, strict=True)):
            if 2 * frequency % length == 0:
                products.append((x.real, w.real, re))
            else:
                products += [
                    (x.real, w.real, re - im),
                    (x.imag, w.imag, -re - im),
                    (x.real + x.imag, w.real + w.imag, im),
                ]
    return [np.array(rows, np.float32) for rows in zip(*products, strict=True)]


@cache
def _transforms(size: int, kernel_size: int, stride: int) -> Transforms:
    count = (size - kernel_size) // stride + 1
    tiles = math.ceil(count / _LONGEST_TILE)
    length = math.ceil(count / tiles)
    x, kernel, y = _one_tile(length, kernel_size, stride)
    image = [x @ np.eye(x.shape[1], size, tile * length * stride, np.float32) for tile in range(tiles)]
    outputs = [np.eye(count, length, -tile * length, np.float32) @ y.T for tile in range(tiles)]
    return Transforms(np.stack(image, axis=1), kernel, np.stack(outputs, axis=2))


def _times(matrix: np.ndarray, values: Tensor) -> Tensor:
    """The product with `values`, whose leading axes are the matrix's columns; the others are flattened."""
    return ops.matmul(ops.cast(matrix, values.dtype), ops.reshape(values, (matrix.shape[1], -1)))


def kernel_spectra(kernel: Tensor, image_size: tuple[int, ...], stride: int) -> list[Tensor]:
    """`[size, size, channels, filters]` -> for each product down, `[products across, channels, filters]`."""
    down, across = (_transforms(size, kernel.shape[0], stride).kernel for size in image_size)
    return [ops.reshape(_times(across, row), (-1, *kernel.shape[2:])) for row in ops.unstack(_times(down, kernel))]


def spectral_convolution(images: Tensor, spectra: list[Tensor], kernel_size: int, stride: int) -> Tensor:
    """The valid convolution of `[batch, height, width, channels]` with a kernel given as `kernel_spectra`."""
    _, height, width, channels = images.shape
    down, across = (_transforms(size, kernel_size, stride) for size in (height, width))
    (rows, _, tiles), columns = down.outputs.shape, len(across.outputs)

    def convolved_across(row: Tensor, spectrum: Tensor) -> Tensor:
        values = ops.reshape(_times(across.image.reshape(-1, width), row), (spectrum.shape[0], -1, channels))
        return _times(across.outputs.reshape(columns, -1), ops.matmul(values, spectrum))

    values = _times(down.image.reshape(-1, height), ops.transpose(images, (1, 2, 0, 3)))
    values = ops.swapaxes(ops.reshape(values, (len(spectra), tiles, width, -1)), 1, 2)
    # One product down at a time stays small enough for the cache.
    results = ops.stack([convolved_across(*pair) for pair in zip(ops.unstack(values), spectra, strict=True)])
    results = ops.swapaxes(ops.reshape(results, (len(spectra), columns, tiles, -1)), 1, 2)
    outputs = _times(down.outputs.reshape(rows, -1), results)
    return ops.transpose(ops.reshape(outputs, (rows, columns, -1, spectra[0].shape[-1])), (2, 0, 1, 3))
