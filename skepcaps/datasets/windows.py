"""Cutting long recordings into clips."""

from collections.abc import Sequence

import numpy as np

from skepcaps.datasets.prepared import Item
from skepcaps.settings import Settings

_LONG_SECONDS = 10
_WINDOW_SECONDS = 2


class Cutting(Settings):
    """A clip of more than `longest` frames becomes windows of `frames`, overlapping by half; the last ends with it."""

    frames: int = 0
    longest: int = 0

    @classmethod
    def suiting(cls, items: Sequence[Item], fps: float, frames: int | None) -> "Cutting":
        """Cuts everything where most footage is long, and otherwise only what is far longer than the rest."""
        lengths = np.array([item.frames for item in items])
        is_long = (lengths > _LONG_SECONDS * fps) & [not item.is_range for item in items]
        one_a_class = len(items) == len({item.label for item in items})
        if frames is None and (lengths[is_long].sum() > 2 / 3 * lengths.sum() or one_a_class):
            frames = round(_WINDOW_SECONDS * fps)
        if frames is not None:
            return cls(frames=frames, longest=frames * 3 // 2)
        typical = int(np.median(lengths))
        longest = max(3 * typical, round(_LONG_SECONDS * fps))
        return cls(frames=typical, longest=longest) if (lengths[is_long] > longest).any() else cls()

    @property
    def hop(self) -> int:
        return max(self.frames // 2, 1)

    def windows(self, item: Item) -> list[Item]:
        if not self.frames or item.frames <= self.longest:
            return [item]
        slack = item.frames - self.frames
        return [
            item._replace(
                id=f"{item.id}@{first}",
                first=first,
                start=item.start + first,
                frames=self.frames,
                digest=f"{item.digest}@{first}",
            )
            for first in [*range(0, slack, self.hop), slack]
        ]
