"""Tells the JSON formats apart by their shape."""

from collections.abc import Sequence

from skepcaps.errors import UserError
from skepcaps.readers.alphapose import from_alphapose
from skepcaps.readers.files import NotSkeletons, RawFile
from skepcaps.readers.mmpose import from_mmpose
from skepcaps.readers.nucla import from_nucla_json
from skepcaps.readers.options import ReadOptions, Recording


def read_json(files: Sequence[RawFile], options: ReadOptions) -> list[Recording]:
    match content := files[0].json():
        case {"skeletons": _}:
            return [from_nucla_json(content, options)]
        case [{"image_id": _}, *_]:
            return [from_alphapose(content, options)]
        case {"instance_info": list(frames)} | ([] | [list() | dict(), *_] as frames):
            return [from_mmpose(frames, options)]
        case {"people": _}:
            raise UserError("one frame of OpenPose; its name must end in a frame number and _keypoints.json")
    raise NotSkeletons("not OpenPose, AlphaPose, MMPose or NUCLA JSON")
