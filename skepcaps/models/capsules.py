"""Capsule layers with dynamic routing (Sabour, Frosst and Hinton, 2017)."""

from typing import Any

import keras
from keras import ops

from skepcaps.models.network import Tensor, is_on_cpu, serializable
from skepcaps.models.spectral import kernel_spectra, spectral_convolution

# Below this width the transforms cost more than they save.
_SMALLEST_SPECTRAL_KERNEL = 7


def capsule_lengths(capsules: Tensor, keepdims: bool = False) -> Tensor:
    """Along the last axis, in float32, with a finite gradient at zero."""
    return ops.sqrt(ops.sum(ops.square(ops.cast(capsules, "float32")), axis=-1, keepdims=keepdims) + 1e-12)


def squash(capsules: Tensor) -> Tensor:
    """Shrinks each vector's length l to l² / (1 + l²). The result is float32."""
    length = capsule_lengths(capsules, keepdims=True)
    return ops.cast(capsules, "float32") * (length / (1 + length * length))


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
        spectra = kernel_spectra(kernel, inputs.shape[2], self.strides)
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
        self.spectra = list(map(fixed, kernel_spectra(original.kernel, original.input.shape[2], self.strides)))

    def build(self, input_shape: tuple[int, ...]) -> None:
        """The weights are made already."""

    def _convolved(self, inputs: Tensor) -> Tensor:
        return spectral_convolution(inputs, self.spectra, self.kernel_size, self.strides)


@serializable
class CapsuleLayer(keras.layers.Layer):
    """`[batch, inputs, input dimensions]` -> `[batch, capsules, dimensions]`, by dynamic routing.

    The votes are never built. Their weighted sum is a product of (coupling x input) with the matrices, and
    their agreement with an output is the reverse product, dotted with the input.
    """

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
        # One input dimension at a time: `[batch, inputs]` and `[capsules, dimensions, inputs]`.
        parts = list(
            zip(
                ops.unstack(ops.transpose(inputs, (2, 0, 1))),
                ops.unstack(ops.cast(self.kernel, inputs.dtype)),
                strict=True,
            )
        )
        # The couplings start equal, so the first sum is a plain product.
        first = sum(ops.matmul(u, ops.transpose(ops.reshape(w, (-1, w.shape[-1])))) for u, w in parts)
        outputs = squash(
            ops.transpose(ops.reshape(first, (-1, self.capsules, self.dimensions)), (1, 0, 2)) / self.capsules
        )
        earlier = outputs
        for _ in range(self.iterations - 1):
            # The logits are linear in the outputs, so they follow from the sum of the earlier ones.
            logits = sum(ops.matmul(ops.cast(earlier, w.dtype), w) * u for u, w in parts)
            couplings = ops.cast(_softmax_over_capsules(ops.cast(logits, "float32")), inputs.dtype)
            outputs = squash(sum(ops.matmul(couplings * u, ops.swapaxes(w, 1, 2)) for u, w in parts))
            earlier = earlier + outputs
        return ops.transpose(outputs, (1, 0, 2))

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return (input_shape[0], self.capsules, self.dimensions)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {name: getattr(self, name) for name in ("capsules", "dimensions", "iterations")}


def _softmax_over_capsules(logits: Tensor) -> Tensor:
    """Along axis 0, without the two transposes that `ops.softmax` would make."""
    weights = ops.exp(logits - ops.stop_gradient(ops.max(logits, axis=0)))
    return weights * (1 / ops.sum(weights, axis=0))
