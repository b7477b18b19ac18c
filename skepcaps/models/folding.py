"""A trained convolution, its scale, bias and activation as one layer for inference, in its fastest exact form."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import ops

from skepcaps.models.network import Tensor, is_on_cpu
from skepcaps.models.winograd import Activation, transformed_kernel, winograd_convolution

# The CPU library rearranges a constant kernel once and a variable one at every call, but constants bloat a graph.
_LARGEST_CONSTANT_BYTES = 700_000
# Below these, Winograd's transforms cost more than they save.
_FEWEST_WINOGRAD_CHANNELS, _SMALLEST_WINOGRAD_SIDE = 64, 9


def _product(inputs: Tensor, kernel: Tensor, bias: Tensor, activation: Activation) -> Tensor:
    rows = activation(ops.add(ops.matmul(ops.reshape(inputs, (-1, kernel.shape[0])), kernel), bias))
    return ops.reshape(rows, (-1, *inputs.shape[1:3], kernel.shape[1]))


def _stock(inputs: Tensor, kernel: Tensor, bias: Tensor, activation: Activation, **geometry: Any) -> Tensor:
    return activation(ops.add(ops.conv(inputs, kernel, **geometry), bias))


class FoldedConvolution(keras.layers.Layer):
    def __init__(
        self,
        replaced: keras.Layer,
        convolution: keras.Layer,
        scale: Tensor,
        bias: Tensor,
        activation: str | None = None,
    ) -> None:
        super().__init__(dtype=replaced.dtype_policy, name=replaced.name)
        kernel = ops.convert_to_numpy(convolution.kernel * scale)
        height, width, _ = replaced.output.shape[1:]
        most_constants = _LARGEST_CONSTANT_BYTES // np.dtype(self.compute_dtype).itemsize
        self.convolve: Callable[..., Tensor]
        if self._suits_winograd(convolution) and height == width >= _SMALLEST_WINOGRAD_SIDE:
            kernel, self.convolve = transformed_kernel(kernel, height), partial(winograd_convolution, outputs=height)
        elif convolution.kernel_size == convolution.strides == (1, 1) and kernel.size > most_constants:
            # A matrix product needs no rearranged kernel.
            kernel, self.convolve = kernel[0, 0], _product
        else:
            self.convolve = partial(_stock, strides=convolution.strides, padding=convolution.padding)
        kernel = kernel.astype(self.compute_dtype)
        self.kernel = kernel if kernel.size <= most_constants else keras.Variable(kernel, trainable=False)
        # TensorFlow does not fuse a constant bias into the convolution.
        self.bias = keras.Variable(ops.cast(bias, self.compute_dtype), trainable=False)
        self.activation = keras.activations.get(activation)
        self.compute_output_shape = convolution.compute_output_shape

    def _suits_winograd(self, convolution: keras.Layer) -> bool:
        is_plain = (convolution.kernel_size, convolution.strides) == ((3, 3), (1, 1))
        is_wide = convolution.kernel.shape[2] >= _FEWEST_WINOGRAD_CHANNELS
        return is_plain and is_wide and self.compute_dtype == "float32" and is_on_cpu()

    def call(self, inputs: Tensor) -> Tensor:
        return self.convolve(inputs, self.kernel, self.bias, self.activation)
