"""Skepxels, Inception-ResNet, the Fourier Temporal Pyramid and an SVM (Liu, Akhtar and Mian)."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import tensorflow as tf
from pydantic import Field
from tqdm import tqdm

from skepcaps.encoders import ClipBatch, SkepxelEncoder
from skepcaps.encoders.arrangements import (
    Grid,
    draw_arrangements,
    natural_joints,
    near_square_grid,
    scatter,
    search_arrangements,
)
from skepcaps.encoders.skepxel import Alignment
from skepcaps.errors import UserError, some
from skepcaps.models import Network, SkepxelNetwork
from skepcaps.models.inception_resnet import SMALLEST_IMAGE
from skepcaps.models.pyramid import temporal_pyramid
from skepcaps.models.svm import fit_svm
from skepcaps.recipes.recipe import (
    Recipe,
    Scores,
    TrainingSettings,
    WindowFunction,
    batches_of,
    in_chunks,
    mean_by_owner,
)
from skepcaps.settings import Sizes

_LARGEST_IMAGE = 300
_CLIPS_AT_ONCE = 16
_NETWORK_SETTINGS = ("blocks", "width", "momentum", "deviation", "centre_weight", "l2")


class SkepxelSettings(TrainingSettings):
    image_size: int = Field(default=180, ge=SMALLEST_IMAGE, le=_LARGEST_IMAGE)
    grid: str | None = Field(
        default=None, pattern=r"^[1-9]\d?x[1-9]\d?$", description="a Skepxel's cells, as `5x5`; by default near square"
    )
    frames: int | None = Field(
        default=None, ge=2, le=1000, description="Skepxels across, if not as many as fit; the image is then resized"
    )
    velocity: bool = Field(default=True, description="6 channels, or location alone in 3")
    depth: bool = Field(default=True, description="false sets z to 0")
    alignment: Alignment = Field(
        default="spine", description="centre on the `hip`; also turn the `shoulders`; also the `spine`"
    )
    arrangement: Literal["search", "random"] = Field(default="search", description="swap search, or the paper's draws")
    scatter_threshold: int | None = Field(
        default=None, ge=0, description="for `random`; by default the top hundredth of draws"
    )
    window_share: float = Field(
        default=0.0, ge=0, le=1, description="of its clip that a window spans; 0 takes consecutive frames"
    )
    max_windows: int = Field(default=0, ge=0, description="of a clip; 0 takes every start frame")
    blocks: Sizes = Field(default=(5, 10, 5), min_length=3, max_length=3, description="A, B and C blocks")
    width: float = Field(default=1.0, gt=0, le=4, description="a factor on every layer's width")
    momentum: float = Field(default=0.995, ge=0, lt=1, description="of batch norm")
    deviation: float = Field(default=0.1, ge=0, description="of the initial weights; 0 scales it by fan-in")
    centre_weight: float = Field(default=0.01, ge=0)
    l2: float = Field(default=5e-5, ge=0)
    svm_cost: float = Field(default=4.0, gt=0, description="the SVM's C")
    svm_sharpness: float = Field(default=6.0, gt=0, description="multiplies the SVM's margins before the softmax")


class SkepxelRecipe(Recipe[SkepxelSettings]):
    SETTINGS = SkepxelSettings
    PRESETS: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "default": {
            "batch_size": 16, "learning_rate": 7e-4, "l2": 0, "momentum": 0.9, "deviation": 0,
            "alignment": "hip", "window_share": 0.85, "max_windows": 4,
            "warp": 0.3, "yaw": 0.4, "tilt": 0.2, "limbs": 0.1, "noise": 0.005,
        },
        "paper": {"batch_size": 90, "optimizer": "rmsprop", "learning_rate": 0.1, "schedule": "constant",
                  "noise": 0.02},
    }  # fmt: skip
    BODY_SETTINGS = ("image_size", "grid", "frames", "velocity", "depth", "alignment", "blocks", "width")
    WINDOWS_AT_ONCE = 32

    def _grid(self) -> Grid:
        size = self.settings.image_size
        sides = [n for n in range(1, size // 2 + 1) if size % n == 0]
        if self.settings.grid:
            height, width = map(int, self.settings.grid.split("x"))
        else:
            joints = len(natural_joints(self.layout))
            fitting = [(h, w) for h in sides for w in sides if h <= w <= 2 * h and joints <= h * w <= 2 * joints]
            height, width = min(fitting, key=lambda grid: (math.prod(grid), grid[1]), default=near_square_grid(joints))
        if size % height or size % width or max(height, width) * 2 > size or height * width > 400:
            step = math.lcm(height, width)
            sizes = [n for n in range(step, _LARGEST_IMAGE + 1, step) if n >= SMALLEST_IMAGE]
            raise UserError(
                f"a {height}x{width} grid does not tile an image of {size}: "
                f"image_size can be {some(sizes, 50) or 'nothing'}, "
                f"or each side of a grid of at most 400 cells can be {some(sides, 50)}"
            )
        return height, width

    def make_state(self) -> dict[str, Any]:
        grid, settings = self._grid(), self.settings
        count = settings.image_size // grid[0]
        if settings.arrangement == "search":
            arrangements = search_arrangements(count, grid, settings.seed)
        else:
            arrangements = draw_arrangements(count, grid, settings.seed, settings.scatter_threshold)
        return {"grid": grid, "scatter": scatter(arrangements, grid), "arrangements": arrangements.tolist()}

    def make_encoder(self, **common: Any) -> SkepxelEncoder:
        settings, (height, width) = self.settings, self.state["grid"]
        common["is_2d"] |= not settings.depth
        return SkepxelEncoder(
            arrangements=np.array(self.state["arrangements"]),
            grid=(height, width),
            frames=settings.frames or settings.image_size // width,
            size=settings.image_size,
            **settings.model_dump(include={"velocity", "alignment", "window_share", "max_windows"}),
            **common,
        )

    def make_network(self) -> SkepxelNetwork:
        sizes = {name: getattr(self.settings, name) for name in _NETWORK_SETTINGS}
        return SkepxelNetwork(self.encoder.shape, len(self.task.classes), **sizes, dtype=self.settings.precision)

    def default_steps(self, steps_an_epoch: int) -> int:
        if self.settings.optimizer == "rmsprop":
            return 2_000 if self.task.network_layout else 10_000
        return 2 * steps_an_epoch if self.settings.frozen else max(20 * steps_an_epoch, min(1000, 100 * steps_an_epoch))

    def window_function(self, network: Network) -> WindowFunction:
        return network.folded_body()

    def fit_afterwards(self, network: Network, clips: ClipBatch, labels: np.ndarray, scratch: Path) -> None:
        body = self.window_function(network)
        pyramids = tf.function(lambda batch: temporal_pyramid(*self.window_values(body, batch)), autograph=False)
        batches = tqdm(
            batches_of(clips, _CLIPS_AT_ONCE),
            "Pyramid features",
            math.ceil(len(labels) / _CLIPS_AT_ONCE),
            unit=" batches",
            mininterval=1,
        )
        features = (pyramids(batch).numpy() for batch in batches)
        network.svm.set_weights([fit_svm(features, labels, network.classes, self.settings.svm_cost, str(scratch))])

    def clip_scores(self, network: Network, values: tf.Tensor, counts: tf.Tensor) -> Scores:
        windows = tf.nn.softmax(self.settings.sharpness * network.logits(network.bottleneck(values)))
        starts = tf.cumsum(counts, exclusive=True)

        def margins(part: slice) -> tf.Tensor:
            return network.svm(temporal_pyramid(values[starts[part.start] :], counts[part]))

        return {
            "scores": tf.nn.softmax(self.settings.svm_sharpness * in_chunks(margins, tf.size(counts), _CLIPS_AT_ONCE)),
            "without_pyramid": mean_by_owner(windows, counts),
        }
