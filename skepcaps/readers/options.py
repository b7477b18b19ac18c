"""What a user tells the readers, and what they give back."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from skepcaps.errors import UserError
from skepcaps.skeleton import LAYOUTS, Clip, Layout, find_layout
from skepcaps.skeleton.axes import standard_axis
from skepcaps.skeleton.clip import check_fps
from skepcaps.skeleton.tracking import follow_people


@dataclass(frozen=True)
class Usual:
    """How a model's training files were read: this settles what a new file leaves open, and nothing more."""

    layout: Layout
    is_2d: bool
    columns: str | None = None


@dataclass(frozen=True)
class ReadOptions:
    """The options `--layout`, `--up`, `--fps` and `--columns`."""

    layout: Layout | None = None
    up: str | None = None
    fps: float | None = None
    columns: str | None = None
    usual: Usual | None = None

    @classmethod
    def given(
        cls,
        layout: str | Path | Layout | None = None,
        up: str | None = None,
        fps: float | None = None,
        columns: str | None = None,
    ) -> "ReadOptions":
        """From a user's words, checked before any file is read."""
        check_fps(fps)
        return cls(None if layout is None else find_layout(layout), up and standard_axis(up), fps, columns)

    def layout_for(self, joints: int, candidates: Sequence[str] = tuple(LAYOUTS)) -> Layout:
        """The layout of a file with this many joints, in a format that may hold the `candidates`."""
        if self.layout is not None:
            if len(self.layout.joints) != joints:
                raise UserError(f"{joints} joints, but --layout {self.layout.name} has {len(self.layout.joints)}")
            return self.layout
        fitting = [name for name in candidates if len(LAYOUTS[name].joints) == joints]
        usual = self.usual.layout if self.usual else None
        if usual and len(usual.joints) == joints and (usual.name in fitting or len(fitting) != 1):
            return usual
        if len(fitting) != 1:
            choices = " or ".join(f"--layout {name}" for name in fitting) or "--layout FILE.json"
            raise UserError(f"{joints} joints do not tell the skeleton; give {choices}")
        return LAYOUTS[fitting[0]]

    def clip(
        self,
        joints: np.ndarray,
        layout: Layout,
        *,
        is_2d: bool = False,
        fps: float | None = None,
        ids: np.ndarray | None = None,
    ) -> Clip:
        """The last step of every reader: axes, validation, and one slot a person."""
        return follow_people(Clip.from_source(joints, layout, is_2d=is_2d, up=self.up, fps=self.fps or fps), ids)


@dataclass(frozen=True)
class Recording:
    """A clip, with what its file says of it. `name` tells apart the clips of a file that holds several."""

    clip: Clip
    name: str = ""
    label: str | None = None
    split: str | None = None
