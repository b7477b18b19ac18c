"""A linear SVM, one class against the rest, with squared hinge loss and no bias, for features of any size."""

from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import IO

import numpy as np
from scipy.optimize import minimize
from sklearn.svm import LinearSVC

# LinearSVC copies its input at 16 bytes a value, so this many take 1.6 GB.
IN_MEMORY_VALUES = 80_000_000
_VALUES_A_BLOCK = 4_000_000


def fit_svm(
    batches: Iterable[np.ndarray],
    labels: np.ndarray,
    classes: int,
    cost: float = 4.0,
    scratch: str | None = None,
    in_memory_values: int = IN_MEMORY_VALUES,
) -> np.ndarray:
    """The `[features, classes]` weights, from consecutive `[clips, features]` batches.

    Features go to a nameless file in the folder `scratch`; past `in_memory_values` they are fitted from there.
    """
    with TemporaryFile(dir=scratch) as file:
        for batch in batches:
            file.write(np.ascontiguousarray(batch, np.float32).data)
        width = file.tell() // 4 // len(labels)
        signs = np.where(labels[:, None] == np.arange(classes), 1, -1).astype(np.float32)
        # LinearSVC fits only the classes that it sees, and two classes as one.
        if width * len(labels) > in_memory_values or classes < 3 or len(set(labels)) < classes:
            return _fit_in_blocks(file, width, signs, cost)
        features = np.concatenate([block.copy() for _, block in _blocks(file, width)])
    svm = LinearSVC(C=cost, fit_intercept=False, max_iter=10_000, random_state=0).fit(features, labels)
    return svm.coef_.T.astype(np.float32)


def _blocks(file: IO[bytes], width: int) -> Iterator[tuple[slice, np.ndarray]]:
    file.seek(0)
    buffer = np.empty((max(1, _VALUES_A_BLOCK // width), width), np.float32)
    first = 0
    while rows := file.readinto(buffer) // (4 * width):  # type: ignore[attr-defined]
        yield slice(first, first + rows), buffer[:rows]
        first += rows


def _fit_in_blocks(file: IO[bytes], width: int, signs: np.ndarray, cost: float) -> np.ndarray:
    """Minimises LinearSVC's objective, |w|² / 2 + cost * sum(hinge²), by L-BFGS: one pass a step."""
    # Pyramid features are all positive, so their mean direction has far the most curvature. Shrinking the
    # search along it cuts the passes severalfold and leaves the minimum where it is.
    mean = np.zeros(width)
    for _, block in _blocks(file, width):
        mean += block.sum(axis=0) / len(signs)
    direction = mean / (np.linalg.norm(mean) + 1e-12)
    shrink = 1 - np.sqrt(max(1 - float(mean @ mean), 0) / 100 + 1 / (1 + 2 * cost * len(signs) * (mean @ mean)))

    def scaled(flat: np.ndarray) -> np.ndarray:
        matrix = flat.reshape(width, -1)
        return matrix - np.outer(max(shrink, 0) * direction, direction @ matrix)

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = scaled(flat)
        value, single, pull = ((weights**2).sum() / 2, weights.astype(np.float32), np.zeros(weights.shape, np.float32))
        for rows, block in _blocks(file, width):
            hinges = np.maximum(1 - signs[rows] * (block @ single), 0)
            value += cost * np.square(hinges, dtype=np.float64).sum()
            pull += block.T @ (hinges * signs[rows])
        return value, scaled(weights - 2 * cost * pull).ravel()

    options = {"maxiter": 500, "maxcor": 6, "ftol": 1e-7}
    found = minimize(objective, np.zeros(width * signs.shape[1]), jac=True, method="L-BFGS-B", options=options)
    return scaled(found.x).astype(np.float32)
