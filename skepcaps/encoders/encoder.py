"""What all encoders share: cut windows, map the skeleton, fill gaps, normalise, augment."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np
import tensorflow as tf
from keras import ops

from skepcaps.encoders.augmentation import Augmentation, augment
from skepcaps.encoders.batch import ClipBatch, numbered_parts
from skepcaps.encoders.draws import Draws
from skepcaps.encoders.poses import Poses, fill_gaps, normalise
from skepcaps.skeleton import Layout
from skepcaps.skeleton.geometry import mix_joints


@dataclass(frozen=True, eq=False)
class Encoder(ABC):
    """Attributes:
    layout: the skeleton that the network sees.
    source_layout: the skeleton of the clips, where it is another one; joints are mapped by name.
    people: how many people of a clip are encoded.
    """

    layout: Layout
    source_layout: Layout | None = None
    is_2d: bool = False
    people: int = 1
    augmentation: Augmentation = field(default_factory=Augmentation)

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """Of one encoded window."""

    @abstractmethod
    def window_counts(self, clips: ClipBatch) -> tf.Tensor:
        """`[clips]`: how many windows, at least one, make up each clip's score."""

    @abstractmethod
    def positions(self, clips: ClipBatch, windows: tf.Tensor, draws: Draws | None) -> tf.Tensor:
        """`[clips, frames]`: the fractional frames of one window of each clip; `draws` in training."""

    @abstractmethod
    def encode(self, poses: Poses, clips: ClipBatch) -> tf.Tensor:
        """`[windows, *shape]`"""

    def training_counts(self, clips: ClipBatch) -> tf.Tensor:
        """`[clips]`: how many windows of each clip an epoch visits."""
        return tf.ones_like(clips.lengths)

    def __call__(self, clips: ClipBatch, windows: tf.Tensor, draws: Draws | None = None) -> tf.Tensor:
        """Encodes window `windows[c]` of each clip c, augmented if `draws` is given."""
        return self.encode(self.poses(clips, windows, draws), clips)

    def poses(self, clips: ClipBatch, windows: tf.Tensor, draws: Draws | None = None) -> Poses:
        points = clips.sample(self.positions(clips, windows, draws), self.people)
        if self.is_2d:
            points *= [1.0, 1.0, 0.0]
        weights = (self.source_layout or self.layout).weights_onto(self.layout)
        if not np.array_equal(weights, np.eye(len(weights))):
            points = mix_joints(points, weights, ops)
        poses = normalise(fill_gaps(points, self.layout), self.layout)
        return poses if draws is None else augment(poses, self.layout, self.is_2d, self.augmentation, draws)

    def encode_clip(self, joints: tf.Tensor) -> tf.Tensor:
        """A `tf.data` map function: a clip's `[frames, bodies, joints, 3]` -> `[windows, *shape]`."""
        joints = tf.ensure_shape(joints, [None, None, len((self.source_layout or self.layout).joints), 3])
        clip = ClipBatch.from_padded(joints[None], tf.shape(joints)[:1], self.people)
        owners, windows = numbered_parts(self.window_counts(clip))
        return self(clip.take(owners), windows)
