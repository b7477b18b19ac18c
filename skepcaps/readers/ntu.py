"""NTU RGB+D's `.skeleton` text files."""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from skepcaps.errors import UserError
from skepcaps.readers.files import RawFile
from skepcaps.readers.options import ReadOptions, Recording
from skepcaps.skeleton import LAYOUTS
from skepcaps.skeleton.clip import MAX_BODIES, MAX_FRAMES, check_size

_JOINTS, _BODY_FIELDS, _JOINT_FIELDS = 25, 10, 12


def read_ntu(files: Sequence[RawFile], options: ReadOptions) -> list[Recording]:
    all_lines = files[0].read().removeprefix(b"\xef\xbb\xbf").splitlines()
    lines = list(filter(bytes.strip, all_lines))

    def fail(at: int, cause: str) -> NoReturn:
        if at >= len(lines):
            raise UserError(f"line {len(all_lines) + 1}: the file ends early; it is truncated")
        numbers = [number for number, line in enumerate(all_lines, 1) if line.strip()]
        raise UserError(f"line {numbers[at]}: {cause}")

    def count(at: int, what: str, most: int) -> int:
        try:
            if 0 <= (value := int(lines[at])) <= most:
                return value
        except (ValueError, IndexError):
            pass
        fail(at, f"expected the number of {what}, at most {most:,}")

    frames = count(0, "frames", MAX_FRAMES)
    at, joint_lines, sightings = 1, [], []
    body_numbers: dict[bytes, int] = {}  # The ids have 17 digits, more than a float holds.
    for frame in range(frames):
        at += 1
        for slot in range(count(at - 1, "bodies", MAX_BODIES)):
            if count(at + 1, "joints", _JOINTS) != _JOINTS or len(fields := lines[at].split()) != _BODY_FIELDS:
                fail(at, f"expected a body's {_BODY_FIELDS} fields, then {_JOINTS} joints")
            sightings.append((frame, slot, body_numbers.setdefault(fields[0], len(body_numbers)), at + 2))
            joint_lines += lines[at + 2 : at + 2 + _JOINTS]
            at += 2 + _JOINTS
    if at != len(lines):
        fail(at, f"more lines than {frames} frames need")
    if not sightings:
        raise UserError("line 1: no frame holds a body")

    in_frame, in_slot, numbers, first_lines = np.array(sightings).T
    try:
        points = np.loadtxt(joint_lines, np.float32, comments=None, usecols=(0, 1, 2), encoding="latin-1")
    except ValueError:
        points = None
    if points is None or len(points) != len(joint_lines) or len(joint_lines[-1].split()) != _JOINT_FIELDS:
        places = (first_lines[:, None] + np.arange(_JOINTS)).ravel()
        fail(next((p for p in places if not _is_joint(lines[p])), places[0]), f"expected {_JOINT_FIELDS} numbers")

    check_size(frames, in_slot.max() + 1, _JOINTS)
    joints = np.zeros((frames, in_slot.max() + 1, _JOINTS, 3), np.float32)
    ids = np.zeros(joints.shape[:2], np.int64)
    joints[in_frame, in_slot], ids[in_frame, in_slot] = points.reshape(-1, _JOINTS, 3), numbers
    return [Recording(options.clip(joints, LAYOUTS["kinect2"], fps=30.0, ids=ids))]


def _is_joint(line: bytes) -> bool:
    try:
        return len([float(field) for field in line.split()]) == _JOINT_FIELDS
    except ValueError:
        return False
