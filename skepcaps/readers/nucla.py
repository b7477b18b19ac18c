"""Northwestern-UCLA: the JSON release, and the original's text file a frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skepcaps.errors import UserError, located
from skepcaps.readers.detections import numbers, stack_detections
from skepcaps.readers.files import RawFile
from skepcaps.readers.options import ReadOptions, Recording
from skepcaps.skeleton import LAYOUTS

_LAYOUT = LAYOUTS["kinect1"]


def from_nucla_json(content: dict[str, Any], options: ReadOptions) -> Recording:
    joints = numbers(content["skeletons"])
    if joints.shape[1:] != (20, 3):
        raise UserError(f'"skeletons" must be frames x 20 x 3; received {list(joints.shape)}')
    return Recording(options.clip(joints[:, None], _LAYOUT))


def read_nucla_frames(files: Sequence[RawFile], options: ReadOptions) -> list[Recording]:
    detections = []
    for frame, file in enumerate(files):
        with located(file.base_name):
            # Frames without a body are empty files; a line of one field opens each body.
            rows = [line.split(",")[:3] for line in (file.text() if file.size else "").splitlines() if "," in line]
            if len(rows) % 20 or any(len(row) < 3 for row in rows):
                raise UserError(f"line {len(rows) + 1}: expected 20 lines of x,y,z,confidence a body")
            detections += [(frame, body) for body in np.reshape(numbers(rows), (-1, 20, 3))]
    return [Recording(options.clip(stack_detections(detections, len(files)), _LAYOUT))]
