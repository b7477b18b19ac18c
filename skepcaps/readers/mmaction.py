"""MMAction2 and PYSKL annotation files: many labelled clips in one pickle."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skepcaps.errors import UserError, located
from skepcaps.readers.detections import clip_from_keypoints
from skepcaps.readers.files import RawFile
from skepcaps.readers.options import ReadOptions, Recording
from skepcaps.readers.unpickling import PickledArray, load_plain
from skepcaps.skeleton import Clip
from skepcaps.skeleton.clip import check_size

_EXPECTED = 'expected "keypoint" as an array of [bodies, frames, joints, 2 or 3]'


def read_mmaction(files: Sequence[RawFile], options: ReadOptions) -> list[Recording]:
    content = load_plain(files[0].read())
    annotations = content.get("annotations", [content]) if isinstance(content, dict) else content
    if not isinstance(annotations, list) or not annotations or not all(isinstance(a, dict) for a in annotations):
        raise UserError("expected a list of MMAction2 annotations")
    splits = _splits(content.get("split") if isinstance(content, dict) else None)
    recordings: dict[str, Recording] = {}
    # A pickle can list one array any number of times at no cost in size.
    allowance = 4 * files[0].size
    for index, annotation in enumerate(annotations):
        with located(f"annotation {index}"):
            points = _array(annotation.get("keypoint"))
            if (allowance := allowance - points.size) < 0:
                raise UserError("the file repeats its arrays past any use")
            name = _word(annotation.get("frame_dir")) or str(index)
            recording = Recording(
                _clip(points, annotation.get("keypoint_score"), options),
                f"{name}#{index}" if name in recordings else name,
                _word(annotation.get("label")),
                splits.get(name),
            )
            recordings[recording.name] = recording
    return list(recordings.values())


def _word(value: Any) -> str | None:
    return str(value) if isinstance(value, str) or (isinstance(value, int) and abs(value) < 1 << 63) else None


def _array(value: Any) -> np.ndarray:
    if not isinstance(array := value.array if isinstance(value, PickledArray) else value, np.ndarray):
        raise UserError(_EXPECTED)
    return array


def _splits(lists: Any) -> dict[str, str]:
    """Only where the file has one protocol: a list to train on and one to test on."""
    if not isinstance(lists, dict) or len(lists) != 2 or not all(isinstance(names, list) for names in lists.values()):
        return {}
    sides = {"train" if "train" in str(_word(key)) else "test": names for key, names in lists.items()}
    return {str(_word(name)): side for side, names in sides.items() for name in names} if len(sides) == 2 else {}


def _clip(points: np.ndarray, scores: Any, options: ReadOptions) -> Clip:
    if points.ndim != 4 or points.shape[-1] not in (2, 3):
        raise UserError(_EXPECTED)
    points = points.swapaxes(0, 1)
    check_size(*points.shape[:3])
    if points.shape[-1] == 3:
        return options.clip(points, options.layout_for(points.shape[2], ["kinect2"]))
    scores = np.ones(points.shape[1::-1] + points.shape[2:3]) if scores is None else _array(scores)
    if scores.ndim != 3 or scores.swapaxes(0, 1).shape != points.shape[:3]:
        raise UserError('"keypoint_score" must have one value for each keypoint')
    keypoints = np.concatenate([points, scores.swapaxes(0, 1)[..., None]], axis=-1, dtype=np.float32)
    return clip_from_keypoints(keypoints, ["coco17", "openpose18", "halpe26"], options)
