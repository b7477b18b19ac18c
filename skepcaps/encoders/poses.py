"""Windows of poses with gaps filled, and with position and units taken out."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf
from keras import ops

from skepcaps.skeleton import Layout
from skepcaps.skeleton.geometry import known_part, mix_joints, ratio

# One unit is this many mean bone lengths: about a metre for an adult.
_BONES_A_UNIT = 5.0


class Poses(NamedTuple):
    """Attributes:
    points: finite `[windows, people, frames, nodes, 3]`; zero for a person who is absent.
    known: `[windows, people, 1, nodes, 1]`; 1.0 where a joint was seen at some time in the window.
    """

    points: tf.Tensor
    known: tf.Tensor

    @property
    def present(self) -> tf.Tensor:
        """`[windows, people, 1, 1, 1]`"""
        return tf.reduce_max(self.known, axis=3, keepdims=True)

    def known_bones(self, layout: Layout) -> tf.Tensor:
        return self.known * tf.gather(self.known, layout.bone_starts, axis=3)

    def bones(self, layout: Layout) -> tf.Tensor:
        """Each node minus its parent; zero for the root, and where either end was never seen."""
        return (self.points - tf.gather(self.points, layout.bone_starts, axis=3)) * self.known_bones(layout)


def lengths(vectors: tf.Tensor) -> tf.Tensor:
    """Keeps the last axis, as size 1."""
    return tf.sqrt(tf.reduce_sum(vectors * vectors, axis=-1, keepdims=True))


def directions(vectors: tf.Tensor) -> tf.Tensor:
    """Unit vectors; those too short to have a direction stay near zero."""
    return vectors / tf.maximum(lengths(vectors), 1e-4)


def fill_gaps(points: tf.Tensor, layout: Layout) -> Poses:
    """A missing joint comes from the nearest frames that have it, or else from its nearest joints."""
    _, people, frames, nodes, _ = points.shape
    tracks = tf.reshape(points, [-1, frames, nodes * 3])
    values, known = known_part(tracks, ops)
    apart = np.abs(np.arange(frames)[:, None] - np.arange(frames))
    nearness = (np.maximum(apart, 1) ** -3.0).astype(np.float32)
    tracks = tf.where(known > 0, tracks, ratio(nearness @ values, nearness @ known, ops))

    points = tf.reshape(tracks, [-1, people, frames, nodes, 3])
    values, known = known_part(points, ops)
    hops = np.abs(layout.ancestry[:, None] - layout.ancestry).sum(axis=-1)
    nearest = known_part(mix_joints(points, 4.0 ** -np.minimum(hops, 20), ops), ops)[0]
    return Poses(values + (1 - known) * nearest, known[:, :, :1, :, :1])


def normalise(poses: Poses, layout: Layout) -> Poses:
    """Puts the main actor's mean root position at the origin, and takes the unit from her bones."""
    actor = Poses(poses.points[:, :1], poses.known[:, :1])
    origin = tf.reduce_mean(actor.points[:, :, :, layout.root : layout.root + 1], axis=2, keepdims=True)
    summed = tf.reduce_sum(tf.reduce_mean(lengths(actor.bones(layout)), axis=2, keepdims=True), axis=3, keepdims=True)
    unit = _BONES_A_UNIT * summed / tf.maximum(tf.reduce_sum(actor.known_bones(layout), axis=3, keepdims=True), 1.0)
    return poses._replace(points=(poses.points - origin) * (poses.present / tf.where(unit > 0, unit, 1.0)))


def frame_differences(points: tf.Tensor) -> tf.Tensor:
    """Each frame's step to the next, along axis 2; the last frame repeats the step before it."""
    steps = points[:, :, 1:] - points[:, :, :-1]
    return tf.concat([steps, steps[:, :, -1:]], axis=2)
