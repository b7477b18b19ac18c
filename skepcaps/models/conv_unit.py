"""Convolutions with what follows them, as layers that fold into a single operation for inference."""

from typing import Any

import keras

from skepcaps.models.folding import FoldedConvolution
from skepcaps.models.network import Tensor, serializable
from skepcaps.models.replicas import BatchNorm


@serializable
class ConvUnit(keras.layers.Layer):
    """Convolution, batch norm and activation."""

    def __init__(
        self,
        filters: int,
        kernel_size: int | tuple[int, int] = 1,
        strides: int = 1,
        padding: str = "same",
        activation: str | None = "relu",
        momentum: float = 0.9,
        scale: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.geometry = {"filters": filters, "kernel_size": kernel_size, "strides": strides, "padding": padding}
        self.activation = activation
        self.convolution = keras.layers.Conv2D(
            **self.geometry, use_bias=False, kernel_initializer=kernel_initializer, dtype=self.dtype_policy
        )
        self.norm = BatchNorm(momentum=momentum, scale=scale, dtype=self.dtype_policy)

    def build(self, input_shape: tuple[int, ...]) -> None:
        self.convolution.build(input_shape)
        self.norm.build(self.compute_output_shape(input_shape))

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        return keras.activations.get(self.activation)(self.norm(self.convolution(inputs), training=training))

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return self.convolution.compute_output_shape(input_shape)

    def folded(self) -> keras.Layer:
        return FoldedConvolution(self, self.convolution, *self.norm.as_affine(), self.activation)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            **self.geometry,
            "activation": self.activation,
            "momentum": self.norm.momentum,
            "scale": self.norm.scale,
            "kernel_initializer": keras.initializers.serialize(self.convolution.kernel_initializer),
        }


@serializable
class ScaledProjection(keras.layers.Conv2D):
    """A 1x1 convolution times a constant, as ends a residual branch."""

    def __init__(self, filters: int, scale: float, **kwargs: Any) -> None:
        super().__init__(filters, **kwargs | {"kernel_size": 1})
        self.scale = scale

    def call(self, inputs: Tensor) -> Tensor:
        return super().call(inputs) * self.scale

    def folded(self) -> keras.Layer:
        return FoldedConvolution(self, self, self.scale, self.bias * self.scale)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"scale": self.scale}
