"""Stretches of time."""

import numpy as np


def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union of `[..., (start, end)]` spans."""
    shared = np.minimum(first[..., 1], second[..., 1]) - np.maximum(first[..., 0], second[..., 0])
    return np.maximum(shared, 0) / (
        np.maximum(first[..., 1], second[..., 1]) - np.minimum(first[..., 0], second[..., 0])
    )
