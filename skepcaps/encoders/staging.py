"""Stretches of untrimmed recordings, staged from trimmed clips: some hold a whole action, most do not."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from skepcaps.encoders.batch import ClipBatch, pad_clips
from skepcaps.skeleton.spans import overlap
from skepcaps.skeleton.tracking import movement, radius

_STRETCHES_A_SCENE = 8
# An action with less movement than this is a held pose, so holding it longer is still the action.
_HELD_POSE = 0.04


def _scene(clips: list[np.ndarray], longest_pause: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Three clips with pauses around the middle one, whose body performs them all; and their spans."""
    before, middle, after = clips

    def continuing(clip: np.ndarray, at: int, pose: np.ndarray) -> np.ndarray:
        moves = np.nan_to_num(clip[:, :1] - clip[at, :1])
        return pose + moves * (radius(pose).max() / max(radius(clip[at]).max(), 1e-12))

    def pause(pose: np.ndarray) -> np.ndarray:
        frames = int(longest_pause * rng.random() ** 2)
        shake = rng.normal(0, rng.uniform(0, 0.01) * radius(pose).max(), (frames, *pose.shape)).astype(np.float32)
        return pose + shake

    parts = [
        continuing(before, -1, middle[0]),
        pause(middle[0]),
        middle,
        pause(middle[-1]),
        continuing(after, 0, middle[-1]),
    ]
    edges = np.cumsum([0, *map(len, parts)])
    own = edges[[1, 4]] if movement(middle[:, 0]) < _HELD_POSE else edges[2:4]
    return np.concatenate(parts), np.array([edges[:2], own, edges[4:]])


def staged_stretches(
    clips: ClipBatch, count: int, durations: Sequence[float], rng: np.random.Generator
) -> tuple[ClipBatch, np.ndarray, np.ndarray]:
    """`count` stretches, the `[count, 3]` clips that each was staged from, and how much it overlaps them."""
    actions = rng.integers(len(clips.starts), size=(count // _STRETCHES_A_SCENE, 3))
    stretches, overlaps = [], []
    for chosen in actions:
        scene, spans = _scene([clips.joints_of(clip) for clip in chosen], 1.5 * durations[-1], rng)
        for number in range(_STRETCHES_A_SCENE):
            if number % 2:
                length = rng.uniform(durations[0], durations[-1])
                span = rng.uniform(0, max(len(scene) - length, 0)) + np.array([0, length])
            else:
                span = spans[1] + rng.normal(0, 0.15 * np.ptp(spans[1]), 2)
            start = int(np.clip(span[0], 0, len(scene) - 1))
            end = int(np.clip(span[1], start + 1, len(scene)))
            stretches.append(scene[start:end])
            overlaps.append(overlap(np.array([start, end]), spans))
    joints, lengths = pad_clips(stretches)
    batch = ClipBatch.from_padded(tf.constant(joints), tf.constant(lengths), joints.shape[2])
    return batch, np.repeat(actions, _STRETCHES_A_SCENE, axis=0), np.array(overlaps)
