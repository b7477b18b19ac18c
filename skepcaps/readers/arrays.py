"""NumPy's `.npy` and `.npz`: a clip a file, or a frame a file."""

import io
import tokenize
from collections.abc import Sequence

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike

from skepcaps.errors import UserError, located, some
from skepcaps.readers.columns import clip_from_points, clip_from_unnamed
from skepcaps.readers.detections import numbers
from skepcaps.readers.files import RawFile, open_archive, read_member
from skepcaps.readers.options import ReadOptions, Recording
from skepcaps.skeleton import Clip
from skepcaps.skeleton.clip import check_size
from skepcaps.skeleton.tracking import MAX_PEOPLE

_JOINT_KEYS = ("joints", "keypoints", "keypoint", "skeleton", "skeletons", "landmarks", "poses", "pose")


def _array(content: bytes) -> np.ndarray:
    """A view of the bytes, since `np.load` allocates whatever size the header claims."""
    file = io.BytesIO(content)
    try:
        is_short = npy.read_magic(file) == (1, 0)
        shape, is_fortran, dtype = (npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0)(file)
        if dtype.kind not in "fiu":
            raise ValueError(f"it holds {dtype}")
        return np.frombuffer(content, dtype, offset=file.tell()).reshape(shape, order="F" if is_fortran else "C")
    except (ValueError, TypeError, SyntaxError, OverflowError, tokenize.TokenError) as error:
        raise UserError(f"truncated, or not an array of numbers ({str(error)[:80]})") from None


def _load(file: RawFile) -> np.ndarray:
    if not file.name.lower().endswith(".npz"):
        return _array(file.read())
    archive = open_archive(io.BytesIO(file.read()))
    members = {name.removesuffix(".npy").lower(): name for name in archive.namelist()}
    keys = [key for key in _JOINT_KEYS if key in members][:1] or list(members)
    if len(keys) != 1:
        raise UserError(f"holds {some(members) or 'nothing'}; save the joints alone, or under the name 'joints'")
    return _array(read_member(archive, members[keys[0]]))


def holds_one_frame(file: RawFile) -> bool | None:
    """None if the file is too damaged to tell."""
    if file.size > 1 << 16:
        return False
    try:
        shape = _load(file).shape
    except UserError:
        return None
    return len(shape) == 1 or (len(shape) == 2 and shape[1] <= 4) or (len(shape) == 3 and shape[0] == 1)


def clip_from_array(values: ArrayLike, options: ReadOptions) -> Clip:
    """`[frames, values]`, `[frames, joints, fields]` or `[frames, bodies, joints, fields]`."""
    array = values if isinstance(values, np.ndarray) and values.dtype.kind in "fiu" else numbers(values)
    if array.ndim not in (2, 3, 4):
        raise UserError(f"expected [frames, joints, 3] or [frames, bodies, joints, 3]; received {list(array.shape)}")
    if array.ndim == 4 and len(array) <= 4 and array.shape[1] > MAX_PEOPLE:
        array = array.swapaxes(0, 1)  # Bodies first, as MMAction2 has them.
    check_size(*array.shape[: 2 if array.ndim == 4 else 1])
    if array.ndim == 2:
        return clip_from_unnamed(array, options)
    return clip_from_points(array if array.ndim == 4 else array[:, None], options)


def read_array(files: Sequence[RawFile], options: ReadOptions) -> list[Recording]:
    return [Recording(clip_from_array(_load(files[0]), options))]


def read_frame_arrays(files: Sequence[RawFile], options: ReadOptions) -> list[Recording]:
    check_size(len(files))
    frames: list[np.ndarray] = []
    for file in files:
        with located(file.base_name):
            frames.append(_load(file))
            if frames[-1].shape != frames[0].shape:
                raise UserError(f"shape {list(frames[-1].shape)}, after frames of {list(frames[0].shape)}")
    return [Recording(clip_from_array(np.stack(frames), options))]
