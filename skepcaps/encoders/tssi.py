"""Tree Structure Skeleton Images: rows are frames, columns a walk over the bones."""

from dataclasses import dataclass

import tensorflow as tf

from skepcaps.encoders.augmentation import clip_times
from skepcaps.encoders.batch import ClipBatch
from skepcaps.encoders.draws import Draws
from skepcaps.encoders.encoder import Encoder
from skepcaps.encoders.poses import Poses, directions


@dataclass(frozen=True, eq=False)
class TssiEncoder(Encoder):
    """A clip of T frames gives `ceil(T / frames)` interleaved sub-sequences, each an image in [0, 1]."""

    frames: int = 23

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.frames, len(self.layout.walk), 3)

    def window_counts(self, clips: ClipBatch) -> tf.Tensor:
        return tf.maximum((clips.lengths + self.frames - 1) // self.frames, 1)

    def training_counts(self, clips: ClipBatch) -> tf.Tensor:
        return self.window_counts(clips)

    def positions(self, clips: ClipBatch, windows: tf.Tensor, draws: Draws | None) -> tf.Tensor:
        lengths = clips.lengths[:, None]
        if draws is not None and (self.augmentation.crop or self.augmentation.warp):
            return tf.floor(clip_times(self.frames, self.augmentation, draws) * tf.cast(lengths, tf.float32))
        return tf.cast(windows[:, None] + tf.range(self.frames) * lengths // self.frames, tf.float32)

    def encode(self, poses: Poses, clips: ClipBatch) -> tf.Tensor:
        bones = directions(poses.bones(self.layout)[:, 0])
        return tf.gather((bones + 1) / 2, self.layout.walk, axis=2)
