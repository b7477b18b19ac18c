"""A source's axis convention, as the rotation that brings its up direction onto +y."""

import numpy as np

from skepcaps.errors import UserError, choose

# Rotations, never reflections: left must stay left. Row i is where the source's axis i goes.
_ROTATIONS = {
    "y": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "-y": [[-1, 0, 0], [0, -1, 0], [0, 0, 1]],
    "z": [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
    "-z": [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
    "x": [[0, 1, 0], [-1, 0, 0], [0, 0, 1]],
    "-x": [[0, -1, 0], [1, 0, 0], [0, 0, 1]],
}
AXES = tuple(_ROTATIONS)


def standard_axis(up: str) -> str:
    name = up.lower().removeprefix("+")
    choose("--up", name, _ROTATIONS)
    return name


def rotation_to_y_up(up: str, is_2d: bool = False) -> np.ndarray:
    """The `[3, 3]` matrix that multiplies a source's row vectors from the right."""
    name = standard_axis(up)
    if is_2d and "z" in name:
        raise UserError(f"2D data has no z axis, so --up must be y, -y, x or -x; received {up!r}")
    return np.array(_ROTATIONS[name], np.float32)


def axis_warning(standing: str | None, up: str) -> str | None:
    if standing in (None, up):
        return None
    return f"Most bodies stand along {standing}, not {up}: unless they are lying down, give --up {standing}."
