"""What unnamed numbers mean: from `--columns`, or from the numbers where they leave no doubt."""

import re
from typing import NamedTuple

import numpy as np

from skepcaps.errors import UserError
from skepcaps.readers.detections import drop_unseen, frame_indices, stack_detections
from skepcaps.readers.options import ReadOptions
from skepcaps.skeleton import LAYOUTS, Clip, Layout

_ROLES = {
    **dict.fromkeys(["c", "conf", "confidence", "score", "visibility", "v", "state"], "confidence"),
    **dict.fromkeys(["time", "timestamp", "t", "times", "timems", "timestampms", "timestampus", "seconds"], "time"),
    **dict.fromkeys(["frame", "frameid", "frameidx", "frameindex", "framenumber", "frameno"], "frame"),
    **dict.fromkeys(
        ["person", "personid", "body", "bodyid", "bodyidx", "bodyindex", "trackid", "trackingid"], "person"
    ),
    **{
        word + ending: "joint"
        for word in ("joint", "landmark", "keypoint", "bodypart")
        for ending in ("", "id", "idx", "index", "name", "type")
    },
}
_SECONDS = (1, 1e-3, 1e-6, 1e-7, 1e-9)
_EXAMPLE = "--columns, such as 'time,(x,y,z,state)'"
# OpenPose's and AlphaPose's confidences pass 1 a little.
_MOST_CONFIDENCE = 1.5


def role(word: str) -> str:
    letters = re.sub(r"[\W_]", "", word).lower()
    return _ROLES.get(letters, letters)


class Columns(NamedTuple):
    """The fields before the joints, of each joint, and after them."""

    before: list[str]
    joint: list[str]
    after: list[str]

    @classmethod
    def parse(cls, text: str) -> "Columns":
        parts = re.split(r"[()]", text if "(" in text else f"({text})")
        fields = [[role(word) for word in re.findall(r"\w+", part)] for part in parts]
        if len(fields) != 3 or fields[1].count("x") != 1 or fields[1].count("y") != 1:
            raise UserError(
                f"--columns puts a joint's fields in brackets, as in 'time,(x,y,z,state)'; received {text!r}"
            )
        return cls(*fields)

    def joints_in(self, width: int) -> int:
        """0 if a row of this width cannot be described so."""
        joints, rest = divmod(width - len(self.before) - len(self.after), len(self.joint))
        return 0 if rest else max(joints, 0)


def _joint_fields(points: np.ndarray, layout: Layout, options: ReadOptions) -> list[str]:
    """Of `[..., joints, fields]`, for a file that does not say."""
    fields = points.shape[-1]
    points = np.nan_to_num(points)
    last = points[..., -1]
    is_confidence = last.min() >= 0 and last.max() <= _MOST_CONFIDENCE
    is_usual = options.usual is not None and layout is options.usual.layout
    if fields == 2:
        return ["x", "y"]
    if fields == 3:
        if options.usual and is_usual:
            return ["x", "y", "confidence" if options.usual.is_2d and is_confidence else "z"]
        if not last.any() or (is_confidence and np.abs(points[..., :2]).max() > 20):
            return ["x", "y", "confidence"]
        if is_confidence:
            raise UserError(
                "the third value may be depth or confidence; give --columns x,y,z or --columns x,y,confidence"
            )
        return ["x", "y", "z"]
    if fields == 4 and (np.diff(points[..., 0], axis=-1) == 1).mean() > 0.5:
        return ["index", "x", "y", "z"]
    if fields == 4 and (is_confidence or np.isin(last, (0, 1, 2, 3)).all()):
        return ["x", "y", "z", "confidence"]
    raise UserError(f"{fields} values a joint; say what they are with {_EXAMPLE}")


def clip_from_points(
    points: np.ndarray,
    options: ReadOptions,
    fields: list[str] | None = None,
    layout: Layout | None = None,
    fps: float | None = None,
) -> Clip:
    """From `[frames, bodies, joints, fields]`."""
    if not points.size:
        raise UserError("no frame holds a body")
    is_named = layout is not None or options.layout is not None
    layout = layout or options.layout_for(points.shape[2])
    if fields is None and options.columns:
        fields = Columns.parse(options.columns).joint
        if len(fields) != points.shape[-1]:
            raise UserError(f"{points.shape[-1]} values a joint, but --columns names {len(fields)}")
    fields = fields or _joint_fields(points, layout, options)
    joints = points[..., [fields.index(axis) for axis in "xyz" if axis in fields]]
    if "confidence" in fields:
        joints = drop_unseen(joints, points[..., fields.index("confidence")])
    is_2d = not np.nan_to_num(joints[..., 2:]).any()
    if not is_2d and layout is LAYOUTS["coco17"] and not is_named:
        raise UserError("17 joints in 3D may be COCO's or Human3.6M's; give --layout coco17 or --layout FILE.json")
    return options.clip(joints, layout, is_2d=is_2d, fps=fps)


def frame_rate(times: np.ndarray) -> float | None:
    """From a time column in any usual unit: the one that gives a camera's rate."""
    steps = np.diff(np.unique(times[np.isfinite(times)]))
    rates = (1 / (np.median(steps) * unit) for unit in _SECONDS if len(steps))
    return next((round(float(rate), 1) for rate in rates if 5 <= rate <= 250), None)


def clip_from_rows(
    points: np.ndarray,
    others: dict[str, np.ndarray],
    options: ReadOptions,
    fields: list[str] | None,
    layout: Layout | None = None,
) -> Clip:
    """From `[rows, joints, fields]` and the other columns by role. With a person column, rows share frames."""
    moments = others.get("frame", others.get("time"))
    several = "person" in others and len(np.unique(others["person"][np.isfinite(others["person"])])) > 1
    if several and moments is not None:
        if not np.isfinite(moments).all():
            raise UserError("a row has no frame number or time")
        stacked = stack_detections(list(zip(frame_indices(moments), points, strict=True)))
    elif several and (np.diff(others["person"]) != 0).mean() > 0.2:
        raise UserError("rows of several people need a frame or time column")
    else:
        stacked = points[:, None]
    return clip_from_points(stacked, options, fields, layout, frame_rate(others["time"]) if "time" in others else None)


def _rises(column: np.ndarray) -> bool:
    """Like a clock, which may wrap round now and then."""
    return (np.diff(column) < 0).mean() < 0.1


def _describe(values: np.ndarray, options: ReadOptions) -> tuple[int, int, int]:
    """The leading columns, the joints and the fields a joint, if only one reading fits the width."""
    width = values.shape[1]
    rising = 0
    while rising < min(2, width) and len(values) > 1 and _rises(values[:, rising]):
        rising += 1
    known = [options.usual.layout] if options.usual else []
    for layouts in ([options.layout],) if options.layout else (known, LAYOUTS.values()):
        fits = {
            (leading, len(layout.joints), fields)
            for layout in layouts
            for leading in range(rising + 1)
            for fields in (2, 3, 4)
            if leading + len(layout.joints) * fields == width
        }
        if len(fits) == 1:
            return fits.pop()
    raise UserError(f"{width} columns without names; describe them with --layout and {_EXAMPLE}")


def clip_from_unnamed(values: np.ndarray, options: ReadOptions) -> Clip:
    """From `[rows, columns]`."""
    rows, width = values.shape
    if not values.size:
        raise UserError("no frame holds a body")
    text = options.columns
    if text is None and options.usual and options.usual.columns and options.layout is None:
        fits = Columns.parse(options.usual.columns).joints_in(width) == len(options.usual.layout.joints)
        text = options.usual.columns if fits else None
    if text is None:
        leading, joints, fields = _describe(values, options)
        others = {"time": values[:, leading - 1]} if leading else {}
        return clip_from_rows(values[:, leading:].reshape(rows, joints, fields), others, options, None)
    columns = Columns.parse(text)
    if not (joints := columns.joints_in(width)):
        raise UserError(f"{width} columns do not fit --columns {text!r}")
    first, end = len(columns.before), width - len(columns.after)
    others = dict(zip(columns.before + columns.after, [*values[:, :first].T, *values[:, end:].T], strict=True))
    return clip_from_rows(values[:, first:end].reshape(rows, joints, -1), others, options, columns.joint)
