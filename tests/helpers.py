"""Generated data and tiny settings that the tests share."""

import os
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np

from skepcaps.skeleton import LAYOUTS, synthetic
from skepcaps.skeleton.geometry import mix_joints

ROOT = Path(__file__).parent.parent
TINY = {
    "compact": {"members": 1, "width": 24, "depth": 1, "frames": 12},
    "capsnet": {
        "features": 8,
        "groups": 2,
        "primary_dimensions": 4,
        "class_dimensions": 6,
        "kernel_size": 7,
        "frames": 11,
        "decoder_units": "8",
    },
    "skepxel": {"image_size": 80, "width": 0.03, "blocks": "1,1,1", "max_windows": 2},
}
ACTIONS = ("wave", "kick", "squat")


def tiny_options(model, **more):
    return ["--model", model, "--set", *(f"{key}={value}" for key, value in (TINY[model] | more).items())]


def performed(action="wave", frames=40, subject=1, take=0):
    return synthetic.perform(action, frames, subject, np.random.default_rng([subject, take, *action.encode()]))


def as_layout(joints, name):
    """Kinect v2 joints in another layout; joints that it lacks sit at the head."""
    names = [joint if synthetic.LAYOUT.can_make(joint) else "head" for joint in LAYOUTS[name].joints]
    return mix_joints(joints, synthetic.LAYOUT.weights_for(names))


def in_pixels(joints, name="coco17"):
    """`[frames, joints, (x, y, confidence)]` as an estimator sees a person: y down."""
    points = as_layout(joints, name)
    return np.concatenate([400 - 200 * points[..., :2], np.full_like(points[..., :1], 0.9)], axis=-1)


def write_recordings(folder, subjects=4, takes=2):
    """A folder a class of COCO-17 arrays, with an ear missing throughout and a wrist for a while."""
    for action, subject, take in product(ACTIONS, range(1, subjects + 1), range(takes)):
        points = in_pixels(performed(action, 36 + 4 * take + subject, subject, take))
        points[:, 3] = points[5:9, 9] = 0
        (folder / action).mkdir(parents=True, exist_ok=True)
        np.save(folder / action / f"p{subject}_{take}.npy", points)
    return folder


def start(*arguments, env=(), **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, *map(str, arguments)], env=os.environ | dict(env), **pipes | options)


def python(*arguments, status=0, **options):
    process = start(*arguments, **options)
    out, err = process.communicate(timeout=300)
    assert process.returncode == status, err
    return out, err
