"""Capsule layers."""

from typing import Any

import keras
import numpy as np
from keras import ops

from skepcaps.models.network import Tensor, is_on_cpu, serializable
from skepcaps.models.routing import route, squash, sums_in_blocks, sums_of_votes, sums_without_votes
from skepcaps.models.spectral import kernel_spectra, spectral_convolution

# Below this width the transforms cost more than they save.
_SMALLEST_SPECTRAL_KERNEL = 7
# A multiple of 32, or TensorFlow would copy each block to align it.
_INPUTS_A_BLOCK = 64
_MOST_WINDOWS_WITH_VOTES = 9


@serializable
class PrimaryCapsules(keras.layers.Layer):
    """`[batch, height, width, channels]` -> `[batch, capsules, dimensions]`, by one valid convolution.

    Args:
        spectral: whether to convolve by Fourier transform. By default, large kernels do without a GPU.
    """

    def __init__(
        self,
        groups: int = 18,
        dimensions: int = 11,
        kernel_size: int = 13,
        strides: int = 2,
        spectral: bool | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.groups = groups
        self.dimensions = dimensions
        self.kernel_size = kernel_size
        self.strides = strides
        self.spectral = spectral

    def build(self, input_shape: tuple[int, ...]) -> None:
        if min(input_shape[1:3]) < self.kernel_size:
            raise ValueError(f"inputs must be at least {self.kernel_size} high and wide. Received: {input_shape}")
        filters = self.groups * self.dimensions
        shape = (self.kernel_size, self.kernel_size, input_shape[-1], filters)
        self.kernel = self.add_weight(name="kernel", shape=shape, initializer="glorot_uniform")
        self.bias = self.add_weight(name="bias", shape=(filters,), initializer="zeros")

    def _is_spectral(self) -> bool:
        if self.spectral is not None:
            return self.spectral
        return is_on_cpu() and self.kernel_size >= _SMALLEST_SPECTRAL_KERNEL

    def _capsules(self, maps: Tensor) -> Tensor:
        return squash(ops.reshape(maps, (-1, maps.shape[1] * maps.shape[2] * self.groups, self.dimensions)))

    def _convolved(self, inputs: Tensor) -> Tensor:
        kernel = ops.cast(self.kernel, inputs.dtype)
        if not self._is_spectral():
            return ops.conv(inputs, kernel, strides=self.strides)
        spectra = kernel_spectra(kernel, inputs.shape[1:3], self.strides)
        return spectral_convolution(inputs, spectra, self.kernel_size, self.strides)

    def call(self, inputs: Tensor) -> Tensor:
        return self._capsules(self._convolved(inputs) + self.bias)

    def folded(self) -> keras.Layer:
        return _TransformedPrimaryCapsules(self) if self._is_spectral() else self

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        rows, columns = ((size - self.kernel_size) // self.strides + 1 for size in input_shape[1:3])
        return (input_shape[0], rows * columns * self.groups, self.dimensions)

    def get_config(self) -> dict[str, Any]:
        names = ("groups", "dimensions", "kernel_size", "strides", "spectral")
        return super().get_config() | {name: getattr(self, name) for name in names}


class _TransformedPrimaryCapsules(PrimaryCapsules):
    """For inference: the kernel is transformed once."""

    def __init__(self, original: PrimaryCapsules) -> None:
        super().__init__(**original.get_config())

        def fixed(values: Tensor) -> keras.Variable:
            return keras.Variable(ops.cast(values, self.compute_dtype), trainable=False)

        self.bias = fixed(original.bias)
        self.spectra = list(map(fixed, kernel_spectra(original.kernel, original.input.shape[1:3], self.strides)))

    def build(self, input_shape: tuple[int, ...]) -> None:
        """The weights are made already."""

    def _convolved(self, inputs: Tensor) -> Tensor:
        return spectral_convolution(inputs, self.spectra, self.kernel_size, self.strides)


@serializable
class CapsuleLayer(keras.layers.Layer):
    """`[batch, inputs, input dimensions]` -> `[batch, capsules, dimensions]`, by dynamic routing."""

    def __init__(self, capsules: int, dimensions: int = 21, iterations: int = 3, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if iterations < 1:
            raise ValueError(f"iterations must be at least 1. Received: {iterations}")
        self.capsules = capsules
        self.dimensions = dimensions
        self.iterations = iterations

    def build(self, input_shape: tuple[int, ...]) -> None:
        _, inputs, input_dimensions = input_shape
        self.kernel = self.add_weight(
            name="kernel",
            shape=(input_dimensions, self.capsules, self.dimensions, inputs),
            initializer=keras.initializers.RandomNormal(stddev=0.1),
        )

    def call(self, inputs: Tensor) -> Tensor:
        return route(sums_without_votes(inputs, ops.cast(self.kernel, inputs.dtype)), self.iterations)

    def folded(self) -> keras.Layer:
        return _FoldedCapsuleLayer(self) if is_on_cpu() else self

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return (input_shape[0], self.capsules, self.dimensions)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {name: getattr(self, name) for name in ("capsules", "dimensions", "iterations")}


class _FoldedCapsuleLayer(CapsuleLayer):
    """For inference: the kernel is laid out once for small batches and once for large ones."""

    def __init__(self, original: CapsuleLayer) -> None:
        super().__init__(**original.get_config())
        kernel = original.kernel.numpy().astype(self.compute_dtype)
        padded = np.pad(kernel, [(0, 0)] * 3 + [(0, -kernel.shape[-1] % _INPUTS_A_BLOCK)])
        by_block = padded.transpose(3, 2, 0, 1)
        self.by_input = keras.Variable(kernel.transpose(3, 0, 1, 2), trainable=False)
        self.by_block = keras.Variable(by_block.reshape(-1, _INPUTS_A_BLOCK, *by_block.shape[1:]), trainable=False)

    def build(self, input_shape: tuple[int, ...]) -> None:
        """The weights are made already."""

    def call(self, inputs: Tensor) -> Tensor:
        return ops.cond(
            ops.shape(inputs)[0] <= _MOST_WINDOWS_WITH_VOTES,
            lambda: route(sums_of_votes(inputs, self.by_input), self.iterations),
            lambda: route(sums_in_blocks(inputs, self.by_input, self.by_block), self.iterations),
        )
