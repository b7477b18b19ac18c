"""Other cameras, bodies, tempos and sensors, imitated in training."""

import math

import numpy as np
import tensorflow as tf
from keras import ops
from pydantic import Field

from skepcaps.encoders.draws import Draws
from skepcaps.encoders.poses import Poses, lengths
from skepcaps.settings import Settings
from skepcaps.skeleton import Layout
from skepcaps.skeleton.geometry import combine_joints


class Augmentation(Settings):
    """Each value is a limit or a standard deviation; 0 turns it off. Lengths are in body units."""

    crop: float = Field(default=0.0, ge=0, lt=0.5, description="share of the clip cut from each end")
    warp: float = Field(default=0.0, ge=0, le=1, description="change of tempo within the clip")
    yaw: float = Field(default=0.0, ge=0, description="radians about the up axis")
    tilt: float = Field(default=0.0, ge=0, description="radians of camera pitch")
    roll: float = Field(default=0.0, ge=0, description="radians about the line of sight")
    stretch: float = Field(default=0.0, ge=0, lt=1, description="scale of each axis")
    mirror: float = Field(default=0.0, ge=0, le=1, description="share of clips with left and right exchanged")
    limbs: float = Field(default=0.0, ge=0, lt=1, description="change of each bone's length and direction")
    offset: float = Field(default=0.0, ge=0, description="a fixed shift of each joint")
    noise: float = Field(default=0.0, ge=0, description="Gaussian noise on every joint, in half of the clips")


def clip_times(frames: int, change: Augmentation, draws: Draws) -> tf.Tensor:
    """`[clips, frames]` rising times in [0, 1]: a random part of the clip, at an uneven tempo."""
    times = (tf.range(frames, dtype=tf.float32) + draws.uniform(frames)) / frames
    times += draws.within(change.warp, 1) * tf.sin(math.pi * times) / math.pi
    first, last = draws.uniform(1, high=change.crop), 1 - draws.uniform(1, high=change.crop)
    return first + (last - first) * times


def _rotations(angles: tf.Tensor, axis: int) -> tf.Tensor:
    along = np.eye(3, dtype=np.float32)[axis]
    fixed, across = np.outer(along, along), np.cross(np.eye(3, dtype=np.float32), along)
    return fixed + tf.cos(angles) * (np.eye(3, dtype=np.float32) - fixed) + tf.sin(angles) * across


def augment(poses: Poses, layout: Layout, is_2d: bool, change: Augmentation, draws: Draws) -> Poses:
    if change.mirror:
        flip = draws.mirrored(change.mirror)[:, None, None, None, None]
        poses = Poses(
            tf.where(flip, tf.gather(poses.points, layout.mirror, axis=3) * [-1.0, 1.0, 1.0], poses.points),
            tf.where(flip, tf.gather(poses.known, layout.mirror, axis=3), poses.known),
        )
    points = poses.points
    _, people, frames, nodes, _ = points.shape
    if change.limbs:
        bones = poses.bones(layout)
        shifts = bones * draws.within(change.limbs, people, 1, nodes, 1)
        shifts += lengths(bones) * draws.normal(change.limbs, people, 1, nodes, 3)
        points += combine_joints(shifts, layout.ancestry, ops)
    if change.offset:
        points += draws.normal(change.offset, people, 1, nodes, 3)
    if change.noise:
        noisy = tf.cast(draws.uniform(1, 1, 1, 1) < 0.5, tf.float32)
        points += noisy * draws.normal(change.noise, people, frames, nodes, 3)

    flat = np.array([1, 1, not is_2d], np.float32)
    camera = np.diag(flat) * (1 + draws.within(change.stretch, 1, 3))
    # Turning a flat figure narrows it, and the data has no depth to make up for that: so turn it less.
    for axis, limit in ((1, change.yaw / (1 + is_2d)), (0, change.tilt), (2, change.roll)):
        camera @= _rotations(draws.within(limit, 1, 1), axis)
    camera *= flat
    seen = tf.reshape(tf.reshape(points, [-1, people * frames * nodes, 3]) @ camera, tf.shape(points))
    return poses._replace(points=seen * poses.present)
