"""Skeletons as line segments, seen from the camera."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from skepcaps.atomic import replacing
from skepcaps.skeleton import Clip, Layout
from skepcaps.skeleton.geometry import mix_joints

SIDE_COLOURS = {"left": "#0072b2", "right": "#d55e00", "": "#444444"}
# A dollar sign in a class or file name must not start a formula.
STYLE = {"text.parse_math": False, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False}


def nodes_of(clip: Clip, frames: np.ndarray) -> np.ndarray:
    """`[frames, bodies, nodes, 3]`, with the layout's derived joints."""
    return mix_joints(clip.joints[frames], clip.layout.weights_onto(clip.layout))


def spread_frames(clip: Clip, most: int) -> np.ndarray:
    busy = np.flatnonzero(clip.present.any(axis=1))
    return busy[np.linspace(0, len(busy) - 1, min(most, len(busy))).round().astype(int)]


def segments(nodes: np.ndarray, layout: Layout) -> np.ndarray:
    """`[..., nodes, 3]` -> `[..., nodes, 2 ends, (across, up)]`. Seen from the camera, +x is on the left."""
    flat = nodes[..., :2] * (-1, 1)
    return np.stack([flat[..., layout.bone_starts, :], flat], axis=-2)


def sides(layout: Layout) -> list[str]:
    return [next(side for side in SIDE_COLOURS if side in name) for name in layout.nodes]


def draw_bones(axes: Axes, bones: np.ndarray, layout: Layout, widths: np.ndarray | float = 2.0) -> LineCollection:
    lines = LineCollection(
        list(bones.reshape(-1, 2, 2)),
        colors=[SIDE_COLOURS[side] for side in sides(layout)],
        linewidths=widths,
        capstyle="round",
    )
    axes.add_collection(lines)
    axes.set_aspect("equal")
    axes.autoscale_view()
    axes.set_axis_off()
    return lines


def draw_strip(
    axes: Axes, nodes: np.ndarray, layout: Layout, captions: list[str], widths: np.ndarray | float = 2.0
) -> None:
    """`[poses, bodies, nodes, 3]` side by side."""
    bones = segments(nodes, layout)
    across = bones[..., 0].reshape(len(bones), -1)
    left, right = np.nanmin(across, axis=1), np.nanmax(across, axis=1)
    bottom, top = np.nanmin(bones[..., 1]), np.nanmax(bones[..., 1])
    places = np.arange(len(bones)) * max(1.1 * (right - left).max(), 0.45 * (top - bottom))
    bones[..., 0] += (places - (left + right) / 2)[:, None, None, None]
    draw_bones(axes, bones, layout, widths)
    for place, caption in zip(places, captions, strict=True):
        axes.annotate(caption, (place, bottom), (0, -12), textcoords="offset points", ha="center", color="#666666")


@contextmanager
def picture(path: Path, width: float, height: float) -> Iterator[Figure]:
    """A figure that is saved to `path` as the block ends."""
    with matplotlib.rc_context(STYLE), replacing(path) as partial:  # type: ignore[arg-type]
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        figure.savefig(partial, dpi=100)
