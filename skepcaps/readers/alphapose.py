"""AlphaPose's output: one JSON list of detections. Its `idx` is no track id, so people are followed anew."""

import re
from typing import Any

from skepcaps.errors import UserError, located
from skepcaps.readers.detections import clip_from_keypoints, frame_indices, stack_detections, triples
from skepcaps.readers.options import ReadOptions, Recording


def from_alphapose(content: list[Any], options: ReadOptions) -> Recording:
    images, bodies = [], []
    for index, detection in enumerate(content):
        with located(f"detection {index}"):
            try:
                images.append(int(re.findall(r"\d{1,18}", str(detection["image_id"]))[-1]))
                bodies.append(triples(detection["keypoints"]))
            except (KeyError, TypeError, IndexError):
                raise UserError('expected "keypoints", and a frame number in "image_id"') from None
    keypoints = stack_detections(list(zip(frame_indices(images), bodies, strict=True)))
    return Recording(clip_from_keypoints(keypoints, ["coco17", "openpose18", "halpe26"], options))
