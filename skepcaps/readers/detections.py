"""From a pose estimator's people, frame by frame, to one array."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from skepcaps.errors import UserError
from skepcaps.readers.options import ReadOptions
from skepcaps.skeleton import Clip
from skepcaps.skeleton.clip import check_size

# Whole-body models list the body first, then face and hands.
_BODY_JOINTS = {133: 17, 136: 26}


def numbers(values: Any) -> np.ndarray:
    try:
        with np.errstate(over="ignore"):
            return np.array(values, np.float32)
    except (ValueError, TypeError, OverflowError):
        raise UserError("expected numbers, in lists of equal length") from None


def frame_indices(labels: Sequence[float] | np.ndarray) -> np.ndarray:
    """Frame numbers or times -> indices from 0. Skipped frames keep their place, as empty ones."""
    distinct, order = np.unique(np.asarray(labels, np.float64), return_inverse=True)
    gaps = np.diff(distinct)
    steps = np.maximum(np.floor(gaps / np.quantile(gaps, 0.5, method="lower") + 0.25), 1) if len(gaps) else gaps
    check_size(int(np.nan_to_num(steps.sum(), nan=np.inf)) + 1)
    return np.concatenate([[0], np.cumsum(steps)]).astype(np.int64)[order]


def stack_detections(detections: Sequence[tuple[int, np.ndarray]], frames: int = 0) -> np.ndarray:
    """`(frame, [joints, fields])` pairs -> `[frames, bodies, joints, fields]`, zero where there is nobody."""
    if not detections:
        raise UserError("no frame holds a body")
    counts = Counter(frame for frame, _ in detections)
    shape = (max(frames, max(counts) + 1), max(counts.values()), *detections[0][1].shape)
    check_size(*shape[:3])
    stacked, filled = np.zeros(shape, np.float32), Counter[int]()
    for frame, body in detections:
        if body.shape != shape[2:]:
            raise UserError(f"frame {frame}: a body of shape {list(body.shape)}, after {list(shape[2:])}")
        stacked[frame, filled[frame]] = body
        filled[frame] += 1
    return stacked


def triples(flat: Any) -> np.ndarray:
    values = numbers(flat)
    if values.ndim != 1 or not values.size or values.size % 3:
        raise UserError("expected a flat list of x, y, confidence for each joint")
    return values.reshape(-1, 3)


def drop_unseen(points: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """Joints of confidence 0 are missing, unless the source left every confidence at 0."""
    return np.where(confidence[..., None] <= 0, 0, points) if (confidence > 0).any() else points


def clip_from_keypoints(keypoints: np.ndarray, layouts: Sequence[str], options: ReadOptions) -> Clip:
    """From `[frames, bodies, joints, (x, y, confidence)]` in an image."""
    if options.layout is None or len(options.layout.joints) != keypoints.shape[2]:
        keypoints = keypoints[:, :, : _BODY_JOINTS.get(keypoints.shape[2])]
    layout = options.layout_for(keypoints.shape[2], layouts)
    return options.clip(drop_unseen(keypoints[..., :2], keypoints[..., 2]), layout, is_2d=True)
