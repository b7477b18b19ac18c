"""What the trainer needs of every network."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import keras

Tensor = Any
serializable = keras.saving.register_keras_serializable(package="skepcaps")


class Network(keras.Model):
    """Calling it gives one value a class for each encoded window.

    Attributes:
        body: the layers that do not depend on the classes, and so transfer to another task.
    """

    body: keras.Model

    def __init__(self, window_shape: tuple[int, ...], classes: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.window_shape = tuple(window_shape)
        self.classes = classes

    def training_loss(self, inputs: Tensor, labels: Tensor, mirrored: Tensor) -> tuple[Tensor, Tensor]:
        """The batch's mean loss and its class values. Gradient-free state is updated on the way.

        Args:
            mirrored: `[batch]`, whether augmentation exchanged the window's left and right.
        """
        raise NotImplementedError

    def folded_body(self) -> Callable[[Tensor], Tensor]:
        """A faster body for inference, which no longer follows changes to the weights."""
        return folded(self.body)

    @contextmanager
    def making_layers(self) -> Iterator[None]:
        """Layers made inside take this network's precision."""
        before = keras.config.dtype_policy()
        keras.config.set_dtype_policy(self.dtype_policy)
        try:
            yield
        finally:
            keras.config.set_dtype_policy(before)
        self.built = True

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"window_shape": self.window_shape, "classes": self.classes}


def folded(model: keras.Model) -> keras.Model:
    """The model with each layer in its form for inference, where it has one."""
    return keras.models.clone_model(
        model, clone_function=lambda layer: layer.folded() if hasattr(layer, "folded") else layer
    )


def is_on_cpu() -> bool:
    """The fast forms of convolution were measured on CPUs; other devices keep the stock one."""
    return all(device.startswith("cpu") for device in keras.distribution.list_devices())


def built(layer: keras.Layer, *shape: int) -> keras.Layer:
    """The layer with its weights made, for inputs of `[batch, *shape]`."""
    layer.build((None, *shape))
    return layer
