"""Convolutions with what follows them, as layers that fold into a single operation for inference."""

from typing import Any

import keras

from skepcaps.models.network import Tensor, serializable
from skepcaps.models.replicas import BatchNorm


def _fixed_convolution(replaced: keras.Layer, kernel: Tensor, bias: Tensor, **options: Any) -> keras.Layer:
    layer = keras.layers.Conv2D(**options, kernel_initializer="zeros", dtype=replaced.dtype_policy, name=replaced.name)
    layer.build((None, None, None, kernel.shape[2]))
    layer.set_weights([kernel, bias])
    return layer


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
        self.geometry = {
            "filters": filters,
            "kernel_size": kernel_size,
            "strides": strides,
            "padding": padding,
        }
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
        scale, shift = self.norm.as_affine()
        return _fixed_convolution(
            self, self.convolution.kernel * scale, shift, activation=self.activation, **self.geometry
        )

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
        return _fixed_convolution(
            self, self.kernel * self.scale, self.bias * self.scale, filters=self.filters, kernel_size=1
        )

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"scale": self.scale}
