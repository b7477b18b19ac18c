"""The capsule network on TSSI images (Llopis-Ibor et al.)."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import Field

from skepcaps.encoders import TssiEncoder
from skepcaps.errors import UserError
from skepcaps.models import CapsuleNetwork
from skepcaps.recipes.recipe import Recipe, TrainingSettings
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
    frames: int = Field(23, ge=3, le=512, description="rows of the image")
    features: int = Field(236, ge=1, description="3x3 kernels of the first convolution")
    groups: int = Field(18, ge=1, description="primary capsules at each place")
    primary_dimensions: int = Field(11, ge=1)
    kernel_size: int = Field(13, ge=1, description="of the primary capsules")
    class_dimensions: int = Field(21, ge=1)
    iterations: int = Field(3, ge=1, description="of dynamic routing")
    decoder_units: Sizes = (3072, 6144)


class CapsnetRecipe(Recipe[CapsnetSettings]):
    SETTINGS = CapsnetSettings
    PRESETS: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "default": {
            "batch_size": 36, "learning_rate": 5e-4, "sharpness": 16,
            "crop": 0.08, "warp": 0.5, "yaw": 0.4, "tilt": 0.2, "stretch": 0.1, "limbs": 0.1,
        },
        "paper": {"batch_size": 36, "learning_rate": 1e-5, "sharpness": 16, "schedule": "step", "epochs": 100},
    }  # fmt: skip
    BODY_SETTINGS = ("frames", *_NETWORK_SETTINGS[:4])
    MOST_PEOPLE = 1
    WINDOWS_AT_ONCE = 64

    def make_encoder(self, **common: Any) -> TssiEncoder:
        encoder = TssiEncoder(frames=self.settings.frames, **common)
        if self.settings.kernel_size > (largest := min(encoder.shape[:2]) - 2):
            height, width, _ = encoder.shape
            raise UserError(
                f"the image is {height} x {width}, so --set kernel_size must be at most {largest}"
            )
        return encoder

    def make_network(self) -> CapsuleNetwork:
        sizes = {name: getattr(self.settings, name) for name in _NETWORK_SETTINGS}
        return CapsuleNetwork(
            self.encoder.shape, len(self.task.classes), **sizes, dtype=self.settings.precision
        )

    def default_steps(self, steps_an_epoch: int) -> int:
        return max(20 * steps_an_epoch, min(1000, 100 * steps_an_epoch))
