"""The one structure that every reader returns."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from skepcaps.errors import UserError
from skepcaps.skeleton.axes import AXES, rotation_to_y_up, standard_axis
from skepcaps.skeleton.geometry import known_part, mark_missing, mix_joints
from skepcaps.skeleton.layout import Layout

MAX_FRAMES = 1_000_000
MAX_BODIES = 64
MAX_VALUES = 500_000_000
MAX_COORDINATE = 1e12
ASSUMED_FPS = 30.0


def check_size(frames: int, bodies: int = 1, joints: int = 1) -> None:
    """Call before allocating a clip whose size a file merely claims."""
    if frames > MAX_FRAMES:
        raise UserError(f"{frames:,} frames is past the limit of {MAX_FRAMES:,}; cut the recording")
    if bodies > MAX_BODIES:
        raise UserError(f"{bodies:,} bodies in one frame is past the limit of {MAX_BODIES}")
    if frames * bodies * joints * 3 > MAX_VALUES:
        raise UserError(f"more than {MAX_VALUES:,} coordinates in one clip; cut the recording")


def check_fps(fps: float | None) -> None:
    if fps is not None and not 1 <= fps <= 1000:
        raise UserError(f"--fps must be from 1 to 1,000; received {fps}")


def from_source(joints: ArrayLike, up: str, is_2d: bool) -> np.ndarray:
    """`[..., 2 or 3]` in a source's convention -> `[..., 3]` float32, y up, NaN where missing."""
    with np.errstate(over="ignore", invalid="ignore"):
        points = mark_missing(np.asarray(joints, np.float32), is_2d)
    rotation = rotation_to_y_up(up, is_2d)
    axes = np.abs(rotation).argmax(axis=0)
    return points if standard_axis(up) == "y" else points[..., axes] * rotation.sum(axis=0)


@dataclass(frozen=True, eq=False)
class Clip:
    """A recording of one or more people.

    Attributes:
        joints: float32 `[frames, bodies, joints, 3]`; y up, right-handed, z zero in 2D, NaN where missing.
            Each person keeps one body slot throughout.
        fps: frames a second, where the source says.
        source_up: the axis that pointed up in the source.
    """

    joints: np.ndarray
    layout: Layout
    is_2d: bool = False
    fps: float | None = None
    source_up: str = "y"

    def __post_init__(self) -> None:
        object.__setattr__(self, "joints", np.ascontiguousarray(self.joints, np.float32))
        count = len(self.layout.joints)
        if self.joints.shape[2:] != (count, 3):
            raise UserError(
                f"layout {self.layout.name} needs joints of shape [frames, bodies, {count}, 3]; "
                f"received {list(self.joints.shape)}"
            )
        check_size(*self.joints.shape[:3])
        check_fps(self.fps)
        if np.isnan(self.joints).all():
            raise UserError("no frame holds a body")
        if np.nanmax(np.abs(self.joints)) > MAX_COORDINATE:
            raise UserError(f"a coordinate is past the limit of {MAX_COORDINATE:g}")

    @classmethod
    def from_source(
        cls, joints: ArrayLike, layout: Layout, *, is_2d: bool = False, up: str | None = None, fps: float | None = None
    ) -> "Clip":
        """From `[frames, bodies, joints, 2 or 3]` as a source gives it: its own axes, zeros for missing."""
        up = standard_axis(up or layout.up)
        return cls(from_source(joints, up, is_2d), layout, is_2d, fps, up)

    @property
    def frames(self) -> int:
        return self.joints.shape[0]

    @property
    def bodies(self) -> int:
        return self.joints.shape[1]

    @property
    def present(self) -> np.ndarray:
        """`[frames, bodies]`: whether any joint of the body was seen."""
        return presence(self.joints)

    @property
    def digest(self) -> str:
        """Equal for exact copies, whatever their files are called."""
        return hashlib.sha256(known_part(self.joints)[0] + np.float32(0)).hexdigest()[:24]

    def cut(self, start: int, end: int) -> "Clip":
        return replace(self, joints=self.joints[start:end])

    def as_layout(self, layout: Layout, is_2d: bool) -> "Clip":
        """The clip as a model trained on another skeleton needs it."""
        if self.is_2d and not is_2d:
            raise UserError("the clip is 2D but the model was trained on 3D joints")
        joints = self.joints
        if layout.joints != self.layout.joints:
            joints = mix_joints(joints, self.layout.weights_for(layout.joints))
        if is_2d and not self.is_2d:
            joints = joints * np.array([1, 1, 0], np.float32)
        return replace(self, joints=joints, layout=layout, is_2d=is_2d)

    def standing_axis(self) -> str | None:
        """The source axis along which the main actor's trunk mostly points, if the layout has a trunk."""
        if not self.layout.can_make("pelvis", "shoulder_centre"):
            return None
        ends = mix_joints(self.joints[:, 0], self.layout.weights_for(["pelvis", "shoulder_centre"]))
        trunk = np.nansum(ends[:, 1] - ends[:, 0], axis=0) @ rotation_to_y_up(self.source_up).T
        heights = {up: trunk @ rotation_to_y_up(up)[:, 1] for up in AXES}
        # A tilted camera or a bent back is no reason to doubt the axis.
        is_plausible = heights[self.source_up] >= 0.5 * np.linalg.norm(trunk)
        return self.source_up if is_plausible else max(heights, key=heights.__getitem__)


def presence(joints: np.ndarray) -> np.ndarray:
    """`[..., joints, 3]` -> `[...]`: whether any joint is known."""
    return ~np.isnan(joints[..., 0]).all(axis=-1)
