"""MMPose's output: a JSON list of frames, each a list of people or `{"instances": people}`."""

from typing import Any

import numpy as np

from skepcaps.errors import UserError, located
from skepcaps.readers.detections import clip_from_keypoints, numbers, stack_detections
from skepcaps.readers.options import ReadOptions, Recording


def from_mmpose(frames: list[Any], options: ReadOptions) -> Recording:
    detections = []
    for index, frame in enumerate(frames):
        with located(f"frame {index}"):
            try:
                people = frame["instances"] if isinstance(frame, dict) else frame
                detections += [(index, _keypoints(person)) for person in people if person["keypoints"]]
            except (KeyError, TypeError, AttributeError):
                raise UserError('expected a list of people, each with "keypoints"') from None
    stacked = stack_detections(detections, len(frames))
    if stacked.shape[-1] == 3:
        return Recording(clip_from_keypoints(stacked, ["coco17", "halpe26"], options))
    return Recording(options.clip(stacked[..., :3], options.layout_for(stacked.shape[2], [])))


def _keypoints(person: dict[str, Any]) -> np.ndarray:
    points = numbers(person["keypoints"])
    scores = numbers(person.get("keypoint_scores", person.get("scores", np.ones(points.shape[:1]))))
    if points.ndim != 2 or points.shape[1] not in (2, 3) or scores.shape != points.shape[:1]:
        raise UserError("expected 2 or 3 coordinates and one score for each keypoint")
    return np.column_stack([points, scores])
