"""`report.html`: one page with no script and nothing to fetch."""

import base64
import io
from typing import Any

import jinja2
import matplotlib
import numpy as np
from matplotlib.figure import Figure

from skepcaps.atomic import write_text
from skepcaps.datasets.prepared import Prepared
from skepcaps.evaluation.predictions import Predictions
from skepcaps.report.drawing import SIDE_COLOURS, STYLE, nodes_of, segments, sides, spread_frames
from skepcaps.skeleton import Clip
from skepcaps.skeleton.clip import ASSUMED_FPS
from skepcaps.training.history import read_history
from skepcaps.training.run import Run

_MISTAKES = 12
_CONFUSIONS = 10
_ANIMATION_FRAMES = 40
_BOX = 200


def _curves(history: list[dict[str, float]]) -> str:
    """A PNG, in base 64."""
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(10, 2.4), layout="constrained")
        for axes, name in zip(figure.subplots(1, 3), ("loss", "accuracy", "learning_rate"), strict=True):
            axes.plot(
                [row["epoch"] for row in history],
                [row[name] for row in history],
                ".-",
                markersize=3,
                color=SIDE_COLOURS["left"],
            )
            axes.set(title=name.replace("_", " "), xlabel="epoch")
        figure.savefig(image := io.BytesIO(), format="png", dpi=130)
    return base64.b64encode(image.getvalue()).decode()


def _animation(clip: Clip) -> dict[str, Any]:
    """SVG paths for each side of the body, frame by frame."""
    bones = segments(nodes_of(clip, spread_frames(clip, _ANIMATION_FRAMES)), clip.layout) * (1, -1)
    low, high = np.nanmin(bones, axis=(0, 1, 2, 3)), np.nanmax(bones, axis=(0, 1, 2, 3))
    bones = (bones - (low + high) / 2) * (0.9 * _BOX / max((high - low).max(), 1e-9)) + _BOX / 2

    def path(pose: np.ndarray) -> str:
        return (
            "".join(
                "M{:.0f} {:.0f}L{:.0f} {:.0f}".format(*bone) for bone in pose.reshape(-1, 4) if np.isfinite(bone).all()
            )
            or "M0 0"
        )

    of_side = np.array(sides(clip.layout))
    paths = {colour: [path(pose[:, of_side == side]) for pose in bones] for side, colour in SIDE_COLOURS.items()}
    return {"paths": paths, "seconds": round(min(max(clip.frames / (clip.fps or ASSUMED_FPS), 1), 8), 2)}


def _mistakes(predictions: Predictions, prepared: Prepared) -> list[dict[str, Any]]:
    guesses, confidences = predictions.scores.argmax(axis=1), predictions.scores.max(axis=1)
    wrong = sorted(np.flatnonzero(guesses != predictions.labels), key=lambda index: -confidences[index])[:_MISTAKES]
    items = prepared.in_stored_order([predictions.items[index] for index in wrong])
    animations = {
        item: _animation(prepared.clip(joints)) for item, joints in zip(items, prepared.joints(items), strict=True)
    }
    return [
        {
            "item": (item := predictions.items[index]),
            "guess": guesses[index],
            "score": confidences[index],
            **animations[item],
        }
        for index in wrong
    ]


def _confusions(matrix: np.ndarray) -> list[tuple[int, int, int]]:
    pairs = [
        (int(matrix[true, guess]), true, guess) for true, guess in zip(*matrix.nonzero(), strict=True) if true != guess
    ]
    return sorted(pairs, key=lambda pair: -pair[0])[:_CONFUSIONS]


def write_report(run: Run, metrics: dict[str, Any], predictions: Predictions, prepared: Prepared) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("skepcaps", "report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["percent"] = "{:.1%}".format
    page = environment.get_template("report.html.jinja").render(
        name=run.path.resolve().name,
        config=run.config,
        classes=predictions.classes,
        metrics=metrics,
        curves=_curves(read_history(run / "history.csv")),
        confusions=_confusions(np.array(metrics.get("confusion", [[]]))),
        mistakes=_mistakes(predictions, prepared),
    )
    write_text(run / "report.html", page)
