"""Synthetic actions by forward kinematics, for the demo, tests and benchmarks. Never a measure of accuracy."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from skepcaps.skeleton.layouts import LAYOUTS
from skepcaps.skeleton.names import opposite

LAYOUT = LAYOUTS["kinect2"]

# Metres from the parent, standing at rest and facing the camera (-z). The left side mirrors the right.
_REST = {
    "spine": (0, 0, 0), "shoulder_centre": (0, 0.23, 0), "neck": (0, 0.07, 0), "head": (0, 0.14, 0),
    "pelvis": (0, -0.28, 0), "right_shoulder": (0.18, -0.03, 0), "right_elbow": (0.04, -0.27, 0),
    "right_wrist": (0.01, -0.24, -0.03), "right_hand": (0, -0.07, 0), "right_hand_tip": (0, -0.07, 0),
    "right_thumb": (-0.03, 0.04, -0.03), "right_hip": (0.08, -0.02, 0), "right_knee": (0.02, -0.41, 0),
    "right_ankle": (0, -0.39, 0.03), "right_foot": (0, -0.05, -0.12),
}  # fmt: skip

# Radians about x (positive swings a limb forwards) and z (outwards), for the bones below a joint.
Angles = dict[str, tuple[np.ndarray | float, np.ndarray | float]]


def _both(part: str, forwards: np.ndarray | float, outwards: np.ndarray | float = 0.0) -> Angles:
    return {f"left_{part}": (forwards, outwards), f"right_{part}": (forwards, outwards)}


def _legs_bent(depth: np.ndarray) -> Angles:
    return _both("hip", 1.4 * depth) | _both("knee", -1.9 * depth)


# Each takes `rise`, which goes from 0 to 1 and back, and `beat`, a few oscillations.
ACTIONS: dict[str, Callable[[np.ndarray, np.ndarray], Angles]] = {
    "wave": lambda rise, beat: {"right_shoulder": (0, 1.5 * rise), "right_elbow": (0, (1.3 + 0.5 * beat) * rise)},
    "clap": lambda rise, beat: _both("shoulder", 0.8 * rise) | _both("elbow", rise, (0.4 * beat - 0.4) * rise),
    "punch": lambda rise, beat: {"right_shoulder": ((1 + 0.5 * beat) * rise, 0), "right_elbow": ((1 - beat) * rise, 0)},
    "kick": lambda rise, beat: {"right_hip": (1.2 * rise**3, 0), "right_knee": (-3 * rise * (1 - rise), 0)},
    "squat": lambda rise, beat: _legs_bent(rise) | _both("shoulder", 1.4 * rise),
    "bow": lambda rise, beat: {"spine": (-1.1 * rise, 0)} | _both("hip", 1.1 * rise),
    "jumping jack": lambda rise, beat: (
        _both("shoulder", 0, 1.3 * (1 + beat) * rise) | _both("hip", 0, 0.2 * (1 + beat) * rise)
    ),
    "march": lambda rise, beat: {
        "right_hip": (np.maximum(beat, 0) * rise, 0), "right_knee": (-np.maximum(beat, 0) * rise, 0),
        "left_hip": (np.maximum(-beat, 0) * rise, 0), "left_knee": (-np.maximum(-beat, 0) * rise, 0),
        "right_shoulder": (-0.5 * beat * rise, 0), "left_shoulder": (0.5 * beat * rise, 0),
    },
}  # fmt: skip


def perform(action: str, frames: int, subject: int, rng: np.random.Generator, turn: float = 0.0) -> np.ndarray:
    """One person's `[frames, 25, 3]` joints in metres, seen from `turn` radians to the side."""
    body = np.random.default_rng(subject)
    stature = body.uniform(0.85, 1.12) * body.uniform(0.93, 1.07, len(LAYOUT.joints))
    time = np.linspace(0, 1, frames) ** rng.uniform(0.75, 1.3)
    rise = np.clip(1.5 * np.sin(np.pi * time) ** 2, 0, 1) * rng.uniform(0.8, 1.1)
    angles = ACTIONS[action](rise, np.sin(2 * np.pi * (rng.uniform(2, 4) * time + rng.random())))

    joints = np.zeros((frames, len(LAYOUT.joints), 3))
    turned = {-1: Rotation.from_rotvec([0, turn + rng.normal(0, 0.1), 0]).as_matrix()}
    for joint in dict.fromkeys(LAYOUT.walk):
        name, parent = LAYOUT.joints[joint], LAYOUT.parents[joint]
        side = 1 if name in _REST else -1
        bone = np.multiply(_REST[name if side > 0 else opposite(name)], (side, 1, 1)) * stature[joint]
        joints[:, joint] = joints[:, parent] + turned[parent] @ bone
        rotation = np.tile(rng.normal(0, 0.03, 3), (frames, 1))
        rotation[:, 0] += angles.get(name, (0, 0))[0]
        rotation[:, 2] += angles.get(name, (0, 0))[1] * side
        turned[joint] = turned[parent] @ Rotation.from_rotvec(rotation).as_matrix()
    joints[..., 1] -= joints[..., 1].min(axis=1, keepdims=True)
    place = np.array([rng.uniform(-0.5, 0.5), -0.9, rng.uniform(2.5, 3.5)])
    return (joints + place + rng.normal(0, 0.004, joints.shape)).astype(np.float32)
