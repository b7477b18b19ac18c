"""OpenPose's output: a JSON file a frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skepcaps.errors import UserError, located
from skepcaps.readers.detections import clip_from_keypoints, frame_indices, stack_detections, triples
from skepcaps.readers.files import RawFile
from skepcaps.readers.options import ReadOptions, Recording
from skepcaps.readers.series import frame_number


def openpose_people(content: Any) -> list[np.ndarray]:
    try:
        # Releases before 1.3 leave out the "_2d".
        return [triples(person.get("pose_keypoints_2d") or person["pose_keypoints"]) for person in content["people"]]
    except (KeyError, TypeError, AttributeError):
        raise UserError('expected OpenPose\'s "people", each with "pose_keypoints_2d"') from None


def read_openpose(files: Sequence[RawFile], options: ReadOptions) -> list[Recording]:
    frames = frame_indices([frame_number(file) for file in files])
    detections = []
    for frame, file in zip(frames, files, strict=True):
        with located(file.base_name):
            detections += [(frame, body) for body in openpose_people(file.json())]
    keypoints = stack_detections(detections, frames[-1] + 1)
    return [Recording(clip_from_keypoints(keypoints, ["openpose18", "openpose25"], options))]
