"""An explanation as a picture."""

from pathlib import Path

import numpy as np

from skepcaps.inference.explanation import Explanation
from skepcaps.report.drawing import SIDE_COLOURS, draw_strip, nodes_of, picture, sides, spread_frames

_JOINTS_LISTED = 10
_WEIGHT = "fall in the label's log-odds"


def _widths(weights: np.ndarray, count: int) -> np.ndarray:
    shares = np.maximum(weights, 0) / max(weights.max(), 1e-9)
    return 1 + 6 * np.pad(shares, (0, count - len(shares)))


def draw_explanation(found: Explanation, name: str, path: Path) -> None:
    clip, layout, variation = found.clip, found.clip.layout, found.variation
    with picture(path, 11, 9.5 if variation else 6.5) as figure:
        panels = figure.subplot_mosaic("ss;jm;vv" if variation else "ss;jm")
        figure.suptitle(f"{name}: {found.prediction.label} ({found.prediction.score:.1%})", fontsize=12)

        frames = spread_frames(clip, 10)
        draw_strip(
            panels["s"],
            nodes_of(clip, frames),
            layout,
            [str(f) for f in frames],
            _widths(found.joint_weights, len(layout.nodes)),
        )
        panels["s"].set_title("Thicker bones end in joints that mattered more")

        joints = np.argsort(found.joint_weights)[-_JOINTS_LISTED:]
        colours = [SIDE_COLOURS[sides(layout)[joint]] for joint in joints]
        panels["j"].barh([layout.joints[joint] for joint in joints], found.joint_weights[joints], color=colours)
        panels["j"].set(title="Holding one joint still", xlabel=_WEIGHT)
        panels["m"].bar(
            found.edges[:-1],
            found.moment_weights,
            np.diff(found.edges),
            align="edge",
            color="#444444",
            edgecolor="white",
        )
        panels["m"].set(title="Replacing one stretch by the mean pose", xlabel="frame", ylabel=_WEIGHT)

        if variation:
            widths = _widths(variation.change, len(variation.layout.nodes))
            draw_strip(
                panels["v"], variation.poses[:, None], variation.layout, [f"{s:+.2f}" for s in variation.shifts], widths
            )
            panels["v"].set_title(
                f"Decoded with capsule dimension {variation.dimension} shifted; thicker bones change most"
            )
