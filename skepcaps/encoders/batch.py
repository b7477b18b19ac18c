"""Clips of any lengths, packed so that windows are cut from all of them at once."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from keras import ops

from skepcaps.skeleton.geometry import motion

_PADDED_VALUES_AT_ONCE = 500_000


class ClipBatch(NamedTuple):
    """Attributes:
    poses: `[rows, joints, 3]`; clip c's person p in frame f is row `starts[c] + f * people[c] + p`.
    starts, lengths, people: int32 `[clips]`. A clip with nobody in it has no people and length 0.
    """

    poses: tf.Tensor
    starts: tf.Tensor
    lengths: tf.Tensor
    people: tf.Tensor

    @classmethod
    def from_padded(cls, joints: tf.Tensor, lengths: tf.Tensor, most_people: int) -> "ClipBatch":
        """Keeps the people who move most, in that order, and the frames in which one of them is seen.

        Args:
            joints: `[clips, frames, bodies, joints, 3]`, NaN where missing.
        """
        count, joint_count = tf.shape(joints)[0], joints.shape[3]
        frames, bodies = tf.shape(joints)[1], tf.shape(joints)[2]
        tracks = tf.reshape(joints, [count, frames, bodies, joint_count * 3])
        tracks = tf.where(tf.sequence_mask(lengths, frames)[:, :, None, None], tracks, np.nan)
        actors = tf.math.top_k(motion(tracks, ops), tf.minimum(bodies, most_people)).indices
        tracks = tf.gather(tracks, actors, axis=2, batch_dims=1)

        seen = tf.reduce_any(tracks == tracks, axis=3)
        busy_frames, real_people = tf.reduce_any(seen, axis=2), tf.reduce_any(seen, axis=1)
        kept = tf.boolean_mask(tracks, busy_frames[:, :, None] & real_people[:, None, :])
        # One spare row, so that a batch of empty clips can be sampled like any other.
        poses = tf.reshape(tf.pad(kept, [[0, 1], [0, 0]]), [-1, joint_count, 3])
        lengths, people = (tf.reduce_sum(tf.cast(marks, tf.int32), axis=1) for marks in (busy_frames, real_people))
        return cls(poses, tf.cumsum(lengths * people, exclusive=True), lengths, people)

    @classmethod
    def pack(cls, clips: Iterable[np.ndarray], most_people: int) -> "ClipBatch":
        """All of `clips` (`[frames, bodies, joints, 3]` each), in main memory."""
        with tf.device("CPU"):
            parts = [cls.from_padded(tf.constant(j), tf.constant(n), most_people) for j, n in padded_batches(clips)]
            offsets = np.cumsum([0] + [len(part.poses) for part in parts])
            parts = [part._replace(starts=part.starts + int(offsets[n])) for n, part in enumerate(parts)]
            return cls(*(tf.concat(column, axis=0) for column in zip(*parts, strict=True)))

    def take(self, clips: tf.Tensor) -> "ClipBatch":
        """The given clips, which may repeat. No pose is copied."""
        return ClipBatch(self.poses, *(tf.gather(column, clips) for column in self[1:]))

    def joints_of(self, clip: int) -> np.ndarray:
        """`[frames, people, joints, 3]`"""
        start, length, people = (int(column[clip]) for column in self[1:])
        return self.poses[start : start + length * people].numpy().reshape(length, people, -1, 3)

    def cut(self, firsts: tf.Tensor, lengths: tf.Tensor) -> "ClipBatch":
        return self._replace(starts=self.starts + firsts * self.people, lengths=lengths)

    def sample(self, positions: tf.Tensor, slots: int) -> tf.Tensor:
        """Frames at fractional `[clips, frames]` positions -> `[clips, slots, frames, joints, 3]`."""
        last = tf.cast(tf.maximum(self.lengths - 1, 0), tf.float32)[:, None]
        positions = tf.maximum(tf.minimum(positions, last), 0.0)[:, None, :]
        people, slot = self.people[:, None, None], tf.range(slots)[None, :, None]
        firsts = self.starts[:, None, None] + tf.where(slot < people, slot, 0)
        flat = tf.reshape(self.poses, [-1, self.poses.shape[1] * 3])
        before, after = (
            tf.gather(flat, firsts + tf.cast(rounded(positions), tf.int32) * people)
            for rounded in (tf.floor, tf.math.ceil)
        )
        share = tf.where(slot < people, positions - tf.floor(positions), np.nan)[..., None]
        return tf.reshape(before + share * (after - before), [-1, slots, positions.shape[-1], *self.poses.shape[1:]])


def numbered_parts(counts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Counts `[2, 1]` give each part's owner, `[0, 0, 1]`, and its number there, `[0, 1, 0]`."""
    most = tf.reduce_max(tf.concat([counts, [0]], axis=0))
    pairs = tf.cast(tf.where(tf.sequence_mask(counts, most)), tf.int32)
    return pairs[:, 0], pairs[:, 1]


def pad_clips(clips: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """`[clips, frames, bodies, joints, 3]` padded with NaN, and the lengths."""
    padded = np.full((len(clips), *np.max([clip.shape for clip in clips], axis=0)), np.nan, np.float32)
    for row, clip in zip(padded, clips, strict=True):
        row[: clip.shape[0], : clip.shape[1]] = clip
    return padded, np.array([len(clip) for clip in clips], np.int32)


def padded_batches(clips: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Consecutive clips, padded in batches of bounded size however their lengths differ."""
    batch: list[np.ndarray] = []
    largest = np.zeros(4, np.int64)
    for clip in clips:
        largest = np.maximum(largest, clip.shape)
        if batch and (len(batch) + 1) * largest.prod() > _PADDED_VALUES_AT_ONCE:
            yield pad_clips(batch)
            batch, largest = [], np.array(clip.shape)
        batch.append(clip)
    if batch:
        yield pad_clips(batch)
