"""The built-in layouts, and users' own from JSON."""

import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from skepcaps.errors import UserError, located
from skepcaps.skeleton.layout import Layout
from skepcaps.skeleton.names import SIDES, STAND_INS

MAX_LAYOUT_BYTES = 1 << 20


def _sided(side: str, parts: str) -> list[str]:
    return [f"{side}_{part}" for part in parts.split()]


def _left_then_right(parts: str) -> list[str]:
    return _sided("left", parts) + _sided("right", parts)


def _in_pairs(parts: str) -> list[str]:
    return [f"{side}_{part}" for part in parts.split() for side in SIDES]


def _layout(name: str, joints: Sequence[str], chains: str, up: str, **aliases: str) -> Layout:
    """`chains` are comma-separated paths away from the spine; `*` stands for each side."""
    parent_of = {
        child: parent
        for side in SIDES
        for chain in chains.replace("*", f"{side}_").split(",")
        for parent, child in pairwise(chain.split())
    }
    derived = {node: STAND_INS[node] for node in ("pelvis", "shoulder_centre", "spine") if node not in joints}
    nodes = [*joints, *derived]
    parents = tuple(-1 if node == "spine" else nodes.index(parent_of[node]) for node in nodes)
    return Layout(name, tuple(joints), parents, derived, up, aliases)


_LEGS = "spine pelvis *hip *knee *ankle"
_BODY = f"{_LEGS}, spine shoulder_centre *shoulder *elbow *wrist"
_FACE = "shoulder_centre nose *eye *ear"
_TOES = "*ankle *foot *small_toe, *ankle *heel"
_KINECT = f"{_BODY}, *wrist *hand, *ankle *foot"

_KINECT_LIMBS = _left_then_right("shoulder elbow wrist hand") + _left_then_right("hip knee ankle foot")
_KINECT1_TRUNK = ["pelvis", "spine", "shoulder_centre", "head"]
_COCO = ["nose", *_in_pairs("eye ear shoulder elbow wrist hip knee ankle")]
_OPENPOSE_TOP = [
    "nose",
    "shoulder_centre",
    *_sided("right", "shoulder elbow wrist"),
    *_sided("left", "shoulder elbow wrist"),
]
_OPENPOSE_REST = [
    *_sided("right", "hip knee ankle"),
    *_sided("left", "hip knee ankle"),
    "right_eye",
    "left_eye",
    "right_ear",
    "left_ear",
]

_BUILT_IN = [
    _layout("kinect1", _KINECT1_TRUNK + _KINECT_LIMBS, f"{_KINECT}, shoulder_centre head", "y"),
    _layout("utd", _KINECT1_TRUNK[::-1] + _KINECT_LIMBS, f"{_KINECT}, shoulder_centre head", "y"),
    _layout(
        "kinect2",
        ["pelvis", "spine", "neck", "head", *_KINECT_LIMBS, "shoulder_centre", *_left_then_right("hand_tip thumb")],
        f"{_KINECT}, shoulder_centre neck head, *hand *hand_tip *thumb",
        "y",
    ),
    _layout(
        "azure",
        [
            *["pelvis", "spine", "chest", "neck"],
            *_left_then_right("clavicle shoulder elbow wrist hand hand_tip thumb"),
            *_left_then_right("hip knee ankle foot"),
            *["head", "nose", *_left_then_right("eye ear")],
        ],
        f"{_LEGS} *foot, spine chest shoulder_centre neck head nose *eye *ear,"
        "shoulder_centre *clavicle *shoulder *elbow *wrist *hand *hand_tip, *wrist *thumb",
        "-y",
    ),
    _layout("coco17", _COCO, f"{_BODY}, {_FACE}", "-y"),
    _layout("openpose18", _OPENPOSE_TOP + _OPENPOSE_REST, f"{_BODY}, {_FACE}", "-y", neck="shoulder_centre"),
    _layout(
        "openpose25",
        [*_OPENPOSE_TOP, "pelvis", *_OPENPOSE_REST, *_left_then_right("foot small_toe heel")],
        f"{_BODY}, {_FACE}, {_TOES}",
        "-y",
        neck="shoulder_centre",
    ),
    _layout(
        "halpe26",
        [*_COCO, "head_top", "neck", "pelvis", *_in_pairs("foot small_toe heel")],
        f"{_BODY}, shoulder_centre neck nose *eye *ear, nose head_top, {_TOES}",
        "-y",
        head="head_top",
    ),
    _layout(
        "mediapipe33",
        [
            *["nose", *_left_then_right("eye_inner eye eye_outer")],
            *_in_pairs("ear mouth shoulder elbow wrist pinky index thumb hip knee ankle heel foot"),
        ],
        f"{_BODY}, shoulder_centre nose *eye_inner *eye *eye_outer *ear, nose *mouth,"
        "*wrist *pinky, *wrist *index, *wrist *thumb, *ankle *heel, *ankle *foot",
        "-y",
    ),
]
LAYOUTS = {layout.name: layout for layout in _BUILT_IN}

_OTHER_NAMES = {
    "ntu": "kinect2", "kinectv2": "kinect2", "kinectv1": "kinect1", "nucla": "kinect1", "azurekinect": "azure",
    "coco": "coco17", "body25": "openpose25", "halpe": "halpe26", "mediapipe": "mediapipe33",
}  # fmt: skip


def find_layout(layout: str | Path | Layout) -> Layout:
    """A built-in layout by name, or a user's own from a JSON file."""
    if isinstance(layout, Layout):
        return layout
    key = "".join(filter(str.isalnum, str(layout).lower()))
    if (name := _OTHER_NAMES.get(key, key)) in LAYOUTS:
        return LAYOUTS[name]
    path = Path(layout)
    if not path.is_file() or path.stat().st_size > MAX_LAYOUT_BYTES:
        raise UserError(f"--layout must be a JSON file or one of {', '.join(LAYOUTS)}; received {str(layout)!r}")
    with located(path):
        try:
            fields = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise UserError(f"not valid JSON: {error}") from None
        return Layout.from_dict({"name": path.stem} | fields if isinstance(fields, dict) else fields)
