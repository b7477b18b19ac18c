"""Skepxel images: arrangements of the joints down, frames across."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import tensorflow as tf
from keras import ops

from skepcaps.encoders.arrangements import Grid, cell_weights
from skepcaps.encoders.batch import ClipBatch
from skepcaps.encoders.draws import Draws
from skepcaps.encoders.encoder import Encoder
from skepcaps.encoders.poses import Poses, directions, lengths
from skepcaps.skeleton.geometry import combine_joints

Alignment = Literal["hip", "shoulders", "spine"]


@dataclass(frozen=True, eq=False, kw_only=True)
class SkepxelEncoder(Encoder):
    """Attributes:
    arrangements: `[Skepxels down, cells]`.
    frames: Skepxels across. Two people take turns, so their window covers half as many frames.
    size: the image is resized to this square, if it is not that already.
    alignment: "hip" centres each frame; "shoulders" also turns them onto x; "spine" also turns it onto y.
    window_share: a window covers this share of its clip; 0 takes consecutive frames, as the paper does.
    max_windows: a clip's windows, evenly spread; 0 takes one for every start frame.
    """

    arrangements: np.ndarray
    grid: Grid = (5, 5)
    frames: int = 36
    size: int = 180
    velocity: bool = True
    alignment: Alignment = "spine"
    window_share: float = 0.0
    max_windows: int = 0

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.size, self.size, 6 if self.velocity else 3)

    def _steps(self, clips: ClipBatch) -> tf.Tensor:
        """`[clips]`: the steps in time from a window's first Skepxel to its last."""
        return tf.where(clips.people > 1, float((self.frames - 1) // 2), float(self.frames - 1))

    def _extent(self, clips: ClipBatch) -> tuple[tf.Tensor, tf.Tensor]:
        """The frames that a window spans, and those left over."""
        last = tf.cast(tf.maximum(clips.lengths - 1, 0), tf.float32)
        span = last * self.window_share if self.window_share else tf.minimum(last, self._steps(clips))
        return span, last - span

    def window_counts(self, clips: ClipBatch) -> tf.Tensor:
        counts = tf.cast(self._extent(clips)[1], tf.int32) + 1
        if self.window_share and self.max_windows:
            return tf.fill(tf.shape(counts), self.max_windows)
        return tf.minimum(counts, self.max_windows) if self.max_windows else counts

    def positions(self, clips: ClipBatch, windows: tf.Tensor, draws: Draws | None) -> tf.Tensor:
        """One frame more than the image holds, for the last velocity."""
        span, slack = self._extent(clips)
        counts = tf.cast(self.window_counts(clips), tf.float32)
        if draws is None:
            first = slack * tf.cast(windows, tf.float32) / tf.maximum(counts - 1, 1.0)
        else:
            first = slack * draws.uniform() if self.window_share else tf.floor((slack + 1) * draws.uniform())
        times = tf.range(self.frames + 1, dtype=tf.float32)
        if draws is not None and self.augmentation.warp:
            times *= 1 + draws.within(self.augmentation.warp / 2, 1)
        return first[:, None] + times * (span / tf.maximum(self._steps(clips), 1.0))[:, None]

    def _anchor(self, points: tf.Tensor, name: str) -> tf.Tensor:
        weights = self.layout.weights_for([name])
        return combine_joints(points, np.pad(weights, [(0, 0), (0, len(self.layout.derived))]), ops)

    def _aligned(self, points: tf.Tensor) -> tf.Tensor:
        if not self.layout.can_make("pelvis"):
            return points - points[:, :, :, self.layout.root, None]
        points -= self._anchor(points, "pelvis")
        if self.is_2d or self.alignment == "hip" or not self.layout.can_make("left_shoulder", "right_shoulder"):
            return points

        def direction_or(vectors: tf.Tensor, otherwise: list[float]) -> tf.Tensor:
            return tf.where(lengths(vectors) > 1e-3, directions(vectors), otherwise)

        across = self._anchor(points, "right_shoulder") - self._anchor(points, "left_shoulder")
        spine = self._anchor(points, "spine") if self.alignment == "spine" else tf.zeros_like(across)
        y = direction_or(spine, [0.0, 1.0, 0.0])
        x = direction_or(across - y * tf.reduce_sum(across * y, axis=-1, keepdims=True), [1.0, 0.0, 0.0])
        return tf.matmul(points, tf.concat([x, y, tf.linalg.cross(x, y)], axis=-2), transpose_b=True)

    def encode(self, poses: Poses, clips: ClipBatch) -> tf.Tensor:
        channels = self._aligned(poses.points[:, :, :-1])
        if self.velocity:
            channels = tf.concat([channels, poses.points[:, :, 1:] - poses.points[:, :, :-1]], axis=-1)
        columns = channels[:, 0]
        if self.people > 1:
            turns = tf.reshape(tf.transpose(channels, [0, 2, 1, 3, 4]), [-1, 2 * self.frames, *channels.shape[3:]])
            columns = tf.where((clips.people > 1)[:, None, None, None], turns[:, : self.frames], columns)
        # Every row of Skepxels holds the same values, so one row's statistics are the image's.
        cells = combine_joints(columns, cell_weights(self.layout, self.arrangements.shape[1]), ops)
        return self._tiled(_standardised(cells))

    def _tiled(self, cells: tf.Tensor) -> tf.Tensor:
        """`[windows, frames, cells, channels]` -> images."""
        _, frames, count, channels = cells.shape
        height, width = self.grid
        joints = self.arrangements.reshape(-1, 1, width)
        pixels = (np.arange(frames)[:, None] * count + joints).reshape(len(self.arrangements) * height, -1)
        images = tf.gather(tf.reshape(cells, [-1, frames * count, channels]), pixels.astype(np.int32), axis=1)
        return images if pixels.shape == self.shape[:2] else tf.image.resize(images, self.shape[:2], antialias=True)


def _standardised(values: tf.Tensor) -> tf.Tensor:
    """Each channel onto [0, 1] (the paper's 255 cancels), then the image to mean 0 and deviation 1."""
    low = tf.reduce_min(values, axis=(1, 2), keepdims=True)
    # The floor keeps a motionless body's rounding errors from filling the whole range.
    values = (values - low) / tf.maximum(tf.reduce_max(values, axis=(1, 2), keepdims=True) - low, 1e-3)
    mean, variance = tf.nn.moments(values, axes=(1, 2, 3), keepdims=True)
    return (values - mean) / tf.maximum(tf.sqrt(variance), 1e-2)
