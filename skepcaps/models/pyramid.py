"""The Fourier Temporal Pyramid: a clip's window features, as one vector of fixed length."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import tensorflow as tf
from sklearn.base import BaseEstimator, TransformerMixin

_SEGMENTS = np.array([(0, 4), (0, 2), (2, 4), (0, 1), (1, 2), (2, 3), (3, 4)], np.int32)  # in quarters
_POINTS, _BINS = 16, 4
COEFFICIENTS = len(_SEGMENTS) * _BINS


def temporal_pyramid(features: tf.Tensor, counts: tf.Tensor) -> tf.Tensor:
    """`[windows, features]`, of clips with `counts` windows each -> `[clips, 28 * features]`, unit length.

    The whole clip, its halves and its quarters each give the magnitudes of the 4 lowest bins of a 16-point
    transform. A shorter segment is padded with zeros and a longer one resampled; none is empty.
    """
    firsts = counts[:, None] * _SEGMENTS[:, 0] // 4
    sizes = tf.maximum(counts[:, None] * _SEGMENTS[:, 1] // 4 - firsts, 1)[..., None]
    point = tf.range(_POINTS)
    places = tf.where(sizes > _POINTS, (2 * point + 1) * sizes // (2 * _POINTS), tf.minimum(point, sizes - 1))
    rows = tf.cumsum(counts, exclusive=True)[:, None, None] + firsts[..., None] + places
    segments = tf.gather(features, rows) * tf.cast(point < sizes, tf.float32)[..., None]

    waves = np.fft.rfft(np.eye(_POINTS), axis=0)[:_BINS] * np.where(np.arange(_BINS), 2, 1)[:, None]
    real, imaginary = (tf.matmul(part.astype(np.float32), segments) for part in (waves.real, waves.imag))
    magnitudes = tf.sqrt(real * real + imaginary * imaginary)
    return tf.math.l2_normalize(tf.reshape(magnitudes, [-1, COEFFICIENTS * features.shape[-1]]), axis=1)


class FourierTemporalPyramid(TransformerMixin, BaseEstimator):
    """`temporal_pyramid` for scikit-learn: each sample is one clip's `[windows, features]` array."""

    def fit(self, X: Iterable[np.ndarray], y: object = None) -> "FourierTemporalPyramid":
        return self

    def transform(self, X: Iterable[np.ndarray]) -> np.ndarray:
        return np.concatenate([temporal_pyramid(tf.constant(x, tf.float32), tf.constant([len(x)])) for x in X])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
