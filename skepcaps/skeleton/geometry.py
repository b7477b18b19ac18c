"""Arithmetic that the readers and the exported graph must do alike.

Each function takes `ops`: NumPy for the readers, `keras.ops` in a graph.
"""

from typing import Any

import numpy as np


def mark_missing(joints: Any, is_2d: bool, ops: Any = np) -> Any:
    """NaN for joints that a source left at zero or not finite; in 2D the third column is dropped."""
    if is_2d:
        joints = ops.concatenate([joints[..., :2], ops.zeros_like(joints[..., :1])], axis=-1)
    size = ops.abs(joints)
    size = size[..., :1] + size[..., 1:2] + size[..., 2:]
    return ops.where(ops.logical_and(size > 0, size < np.inf), joints, np.nan)


def known_part(values: Any, ops: Any = np) -> tuple[Any, Any]:
    """The values with zero for NaN, and 1.0 where they were known."""
    known = ops.equal(values, values)
    return ops.where(known, values, 0.0), ops.where(known, np.float32(1), np.float32(0))


def ratio(total: Any, weight: Any, ops: Any = np) -> Any:
    """`total / weight`, NaN where there was nothing to average."""
    return total / ops.where(weight > 0, weight, np.nan)


def combine_joints(joints: Any, weights: np.ndarray, ops: Any = np) -> Any:
    """`[..., joints, n]` -> `[..., rows of weights, n]`, as one large product rather than many tiny ones."""
    fields = joints.shape[-1]
    matrix = np.kron(weights.T, np.eye(fields)).astype(np.float32)
    rows = ops.matmul(ops.reshape(joints, (-1, len(matrix))), matrix)
    return ops.reshape(rows, (*ops.shape(joints)[:-2], len(weights), fields))


def mix_joints(joints: Any, weights: np.ndarray, ops: Any = np) -> Any:
    """`combine_joints` as weighted means over the joints that are known."""
    values, known = known_part(joints, ops)
    return ratio(combine_joints(values, weights, ops), combine_joints(known, weights, ops), ops)


def motion(tracks: Any, ops: Any = np) -> Any:
    """How much each body moves: `[..., frames, bodies, coordinates]` -> `[..., bodies]`, -inf if absent.

    This is the covariance of consecutive frames, summed over the frames where the body is present.
    Unlike path length or variance it gains nothing from dropouts, nor from a ghost's jitter.
    """
    values, known = known_part(tracks, ops)
    count = ops.sum(known, axis=-3, keepdims=True)
    offsets = (values - ops.sum(values, axis=-3, keepdims=True) / ops.maximum(count, 1.0)) * known
    moved = ops.sum(offsets[..., 1:, :, :] * offsets[..., :-1, :, :], axis=(-3, -1))
    return ops.where(ops.sum(count, axis=(-3, -1)) > 0, moved, -np.inf)
