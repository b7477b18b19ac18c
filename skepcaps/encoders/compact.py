"""Features of each frame for the compact model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import tensorflow as tf

from skepcaps.encoders.arrangements import main_joints
from skepcaps.encoders.augmentation import clip_times
from skepcaps.encoders.batch import ClipBatch
from skepcaps.encoders.draws import Draws
from skepcaps.encoders.encoder import Encoder
from skepcaps.encoders.poses import Poses, directions, frame_differences, lengths

_MOST_PAIRED_JOINTS = 20


@dataclass(frozen=True, eq=False)
class CompactEncoder(Encoder):
    """One window a clip: `frames` spread over it. For each person, the joints' positions in the scene and
    from the root, bone directions, velocities and speeds; then the distances between the main joints."""

    frames: int = 24

    @cached_property
    def _paired(self) -> list[int]:
        return [self.layout.find(name) for name in main_joints(self.layout, self.layout.nodes, _MOST_PAIRED_JOINTS)]

    @property
    def shape(self) -> tuple[int, ...]:
        points = self.people * len(self._paired)
        return (
            self.frames,
            self.people * len(self.layout.nodes) * (4 * (3 - self.is_2d) + 1) + points * (points - 1) // 2,
        )

    def window_counts(self, clips: ClipBatch) -> tf.Tensor:
        return tf.ones_like(clips.lengths)

    def positions(self, clips: ClipBatch, windows: tf.Tensor, draws: Draws | None) -> tf.Tensor:
        if draws is None:
            margin = self.augmentation.crop / 2
            times = margin + (1 - 2 * margin) * (np.arange(self.frames, dtype=np.float32) + 0.5) / self.frames
        else:
            times = clip_times(self.frames, self.augmentation, draws)
        return tf.cast(clips.lengths - 1, tf.float32)[:, None] * times

    def encode(self, poses: Poses, clips: ClipBatch) -> tf.Tensor:
        points, root = poses.points, self.layout.root
        steps = frame_differences(points)
        vectors = [points, points - points[:, :, :, root : root + 1], directions(poses.bones(self.layout)), steps]
        by_joint = tf.concat([*(vector[..., : 3 - self.is_2d] for vector in vectors), lengths(steps)], axis=-1)
        by_frame = tf.transpose(by_joint, [0, 2, 1, 3, 4])

        count = self.people * len(self._paired)
        joints = tf.reshape(tf.transpose(tf.gather(points, self._paired, axis=3), [0, 2, 4, 1, 3]), [-1, 3, count])
        first, second = np.triu_indices(count, 1)
        signs = (np.eye(count)[first] - np.eye(count)[second]).astype(np.float32).T
        apart = tf.square(tf.matmul(tf.reshape(joints, [-1, count]), signs))
        distances = tf.sqrt(tf.reduce_sum(tf.reshape(apart, [-1, self.frames, 3, len(first)]), axis=2))
        if self.people > 1:
            present = tf.repeat(poses.present[:, :, 0, 0, 0], len(self._paired), axis=1)
            distances *= tf.gather(present, second, axis=1)[:, None]
        return tf.concat([tf.reshape(by_frame, [-1, self.frames, self.shape[1] - len(first)]), distances], axis=-1)
