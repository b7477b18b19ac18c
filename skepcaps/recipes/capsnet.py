"""The capsule network on TSSI images (Llopis-Ibor et al.)."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import tensorflow as tf
from pydantic import Field

from skepcaps.encoders import ClipBatch, TssiEncoder
from skepcaps.encoders.poses import directions, lengths
from skepcaps.errors import UserError
from skepcaps.models import CapsuleNetwork, Network, capsule_lengths
from skepcaps.recipes.recipe import Recipe, Task, TrainingSettings, Variation, WindowFunction
from skepcaps.settings import Sizes

_NETWORK_SETTINGS = (
    "features",
    "groups",
    "primary_dimensions",
    "kernel_size",
    "class_dimensions",
    "iterations",
    "decoder_units",
)


class CapsnetSettings(TrainingSettings):
    frames: int = Field(default=23, ge=3, le=512, description="rows of the image")
    features: int = Field(default=236, ge=1, description="3x3 kernels of the first convolution")
    groups: int = Field(default=18, ge=1, description="primary capsules at each place")
    primary_dimensions: int = Field(default=11, ge=1)
    kernel_size: int = Field(default=13, ge=1, description="of the primary capsules")
    class_dimensions: int = Field(default=21, ge=1)
    iterations: int = Field(default=3, ge=1, description="of dynamic routing")
    decoder_units: Sizes = (3072, 6144)


class CapsnetRecipe(Recipe[CapsnetSettings]):
    SETTINGS = CapsnetSettings
    PRESETS: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "default": {
            "batch_size": 36, "learning_rate": 5e-4, "sharpness": 22,
            "crop": 0.08, "warp": 0.5, "yaw": 0.4, "tilt": 0.2, "stretch": 0.1, "limbs": 0.1,
        },
        "paper": {"batch_size": 36, "learning_rate": 1e-5, "sharpness": 22, "schedule": "step", "epochs": 100},
    }  # fmt: skip
    BODY_SETTINGS = ("frames", *_NETWORK_SETTINGS[:4])
    MOST_PEOPLE = 1
    WINDOWS_AT_ONCE = 32

    @classmethod
    def defaults_for(cls, task: Task) -> dict[str, Any]:
        """A skeleton of few joints makes an image narrower than the paper's kernel."""
        return {"kernel_size": min(CapsnetSettings().kernel_size, len(task.skeleton.walk) - 2)}

    def make_encoder(self, **common: Any) -> TssiEncoder:
        encoder = TssiEncoder(frames=self.settings.frames, **common)
        if self.settings.kernel_size > (largest := min(encoder.shape[:2]) - 2):
            height, width, _ = encoder.shape
            raise UserError(f"the image is {height} x {width}, so --set kernel_size must be at most {largest}")
        return encoder

    def make_network(self) -> CapsuleNetwork:
        sizes = {name: getattr(self.settings, name) for name in _NETWORK_SETTINGS}
        return CapsuleNetwork(self.encoder.shape, len(self.task.classes), **sizes, dtype=self.settings.precision)

    def default_steps(self, steps_an_epoch: int) -> int:
        return max(15 * steps_an_epoch, min(800, 100 * steps_an_epoch))

    def window_function(self, network: Network) -> WindowFunction:
        body, routing = network.folded_body(), network.routing.folded()
        return lambda images: capsule_lengths(routing(body(images)))

    def variation(self, network: Network, clip: ClipBatch, label: int, dimension: int | None) -> Variation:
        """The paper's Figure 3. By default, for the dimension that changes the skeleton most."""
        size, layout, first_window = self.settings.class_dimensions, self.layout, tf.zeros([1], tf.int32)
        if dimension is not None and not 0 <= dimension < size:
            raise UserError(f"--dimension must be from 0 to {size - 1}; received {dimension}")
        shifts = np.linspace(-0.25, 0.25, 6, dtype=np.float32)
        nudges = (np.eye(size, dtype=np.float32)[:, None] * shifts[:, None]).reshape(-1, 1, size)
        capsules = network.class_capsules(self.encoder(clip, first_window)) + nudges
        images = network.reconstruct(capsules, np.full(len(nudges), label)).numpy()
        columns = [layout.walk.index(node) for node in range(len(layout.nodes))]
        bones = directions(2 * images[:, :, columns] - 1).numpy()
        bones *= tf.reduce_mean(lengths(self.encoder.poses(clip, first_window).bones(layout)), axis=(0, 1, 2)).numpy()
        bones = bones.reshape(size, len(shifts), *bones.shape[1:])
        changes = np.linalg.norm(bones[:, -1] - bones[:, 0], axis=-1)
        dimension = int(changes.sum(axis=(1, 2)).argmax()) if dimension is None else dimension
        frame = changes[dimension].sum(axis=1).argmax()
        return Variation(
            layout, dimension, shifts, layout.ancestry @ bones[dimension, :, frame], changes[dimension, frame]
        )
