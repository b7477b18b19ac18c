"""An exact strided convolution with about a third of the multiplications, for large kernels on a CPU.

Along the width, each phase of the stride is a circular correlation, which a discrete Fourier transform turns
into one complex product a frequency: three real ones. All the transforms are small matrices.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from keras import ops

from skepcaps.models.network import Tensor


class Transforms(NamedTuple):
    """`output = outputs @ ((image @ x) * (kernel @ w))` for one row x and one kernel row w."""

    image: np.ndarray
    kernel: np.ndarray
    outputs: np.ndarray


@cache
def transforms(width: int, kernel_width: int, stride: int) -> Transforms:
    columns = (width - kernel_width) // stride + 1
    products = []
    for phase in range(min(stride, kernel_width)):
        taps = np.eye(kernel_width)[phase::stride]
        length = columns + len(taps) - 1
        image = np.fft.rfft(np.eye(width)[phase::stride][:length], axis=0)
        kernel = np.fft.rfft(taps, n=length, axis=0).conj()
        unit = np.eye(len(image))
        real, imaginary = (np.fft.irfft(spectrum, n=length)[:, :columns] for spectrum in (unit, 1j * unit))
        for frequency, (x, w, re, im) in enumerate(zip(image, kernel, real, imaginary, strict=True)):
            if 2 * frequency % length == 0:
                products.append((x.real, w.real, re))
            else:
                products += [
                    (x.real, w.real, re - im),
                    (x.imag, w.imag, -re - im),
                    (x.real + x.imag, w.real + w.imag, im),
                ]
    return Transforms(*(np.array(rows, np.float32) for rows in zip(*products, strict=True)))


def kernel_spectra(kernel: Tensor, width: int, stride: int) -> list[Tensor]:
    """`[height, width, channels, filters]` -> for each kernel row, `[products, channels, filters]`."""
    _, kernel_width, channels, filters = kernel.shape
    matrix = ops.cast(transforms(width, kernel_width, stride).kernel, kernel.dtype)
    return [
        ops.reshape(ops.matmul(matrix, ops.reshape(row, (kernel_width, -1))), (-1, channels, filters))
        for row in ops.unstack(kernel)
    ]


def spectral_convolution(images: Tensor, spectra: list[Tensor], kernel_width: int, stride: int) -> Tensor:
    """The valid convolution of `[batch, height, width, channels]` with a kernel given as `kernel_spectra`."""
    _, height, width, channels = images.shape
    to_products, _, to_columns = (ops.cast(m, images.dtype) for m in transforms(width, kernel_width, stride))
    products, columns = to_columns.shape
    rows = (height - len(spectra)) // stride + 1
    # Row by row, each product stays small enough for the cache.
    image_rows = [
        ops.reshape(ops.matmul(to_products, ops.reshape(row, (width, -1))), (products, -1, channels))
        for row in ops.unstack(ops.transpose(images, (1, 2, 0, 3)))
    ]
    summed = sum(
        ops.matmul(ops.concatenate(image_rows[first::stride][:rows], axis=1), spectrum)
        for first, spectrum in enumerate(spectra)
    )
    outputs = ops.matmul(ops.transpose(to_columns), ops.reshape(summed, (products, -1)))
    return ops.transpose(ops.reshape(outputs, (columns, rows, -1, spectra[0].shape[-1])), (2, 1, 0, 3))
