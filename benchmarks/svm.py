"""The SVM from disk, on random features as wide as the pyramid's."""

import sys
from collections.abc import Iterator

import numpy as np

from benchmarks.common import Options, Table, python
from skepcaps.models.svm import fit_svm

_FEATURES, _CLASSES, _BATCH = 50_176, 60, 120


def svm(options: Options) -> Table:
    """Time and peak memory for 60 classes, at two sizes past the point where fitting moves to disk."""
    sizes = [clips for clips in (1680, 6720) if options.wants(str(clips))]
    measured = {clips: python("-m", __name__, clips, options.out) for clips in sizes}
    return [
        {"clips": n, "features GB": n * _FEATURES * 4 / 1e9, "seconds": s, "peak GB": peak}
        for n, (s, peak) in measured.items()
    ]


def _batches(labels: np.ndarray) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(0)
    centres = rng.random((_CLASSES, _FEATURES), np.float32)
    for first in range(0, len(labels), _BATCH):
        batch = centres[labels[first : first + _BATCH]] + rng.random((_BATCH, _FEATURES), np.float32)
        yield batch / np.linalg.norm(batch, axis=1, keepdims=True)


if __name__ == "__main__":
    classes = np.arange(int(sys.argv[1])) % _CLASSES
    fit_svm(_batches(classes), classes, _CLASSES, scratch=sys.argv[2])
