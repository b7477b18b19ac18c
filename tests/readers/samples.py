"""One small file of each format, all holding the same movement."""

import io
import json
import pickle

import numpy as np
import scipy.io

from skepcaps.skeleton import LAYOUTS
from skepcaps.skeleton.synthetic_ntu import FIRST_BODY_ID, ntu_text
from tests.helpers import as_layout, in_pixels, performed

JOINTS = performed(frames=6)


def written(save):
    save(file := io.BytesIO())
    return file.getvalue()


def table(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def named_table():
    header = ["time"] + [f"{joint}_{axis}" for joint in LAYOUTS["kinect2"].joints for axis in "xyz"]
    return table([header, *([frame / 25, *pose.ravel()] for frame, pose in enumerate(JOINTS))])


def long_table(names=LAYOUTS["kinect2"].joints):
    rows = ([name, frame, *pose[joint], 1] for joint, name in enumerate(names) for frame, pose in enumerate(JOINTS))
    return table([["Landmark", "frame_id", *"xyz", "visibility"], *rows])


def flat(name):
    return in_pixels(JOINTS, name).reshape(len(JOINTS), -1).tolist()


COCO = in_pixels(JOINTS)
ANNOTATION = {
    "frame_dir": "a",
    "label": np.int64(3),
    "keypoint": COCO[None, ..., :2],
    "keypoint_score": COCO[None, ..., 2],
}

# name: (layout, content)
SAMPLES = {
    "a.skeleton": ("kinect2", ntu_text([[(FIRST_BODY_ID, pose)] for pose in JOINTS]).encode()),
    "a.mat": ("utd", written(lambda f: scipy.io.savemat(f, {"d_skel": as_layout(JOINTS, "utd").transpose(1, 2, 0)}))),
    "nucla.json": ("kinect1", json.dumps({"skeletons": as_layout(JOINTS, "kinect1").tolist()}).encode()),
    "alphapose.json": (
        "halpe26",
        json.dumps([{"image_id": f"{n}.jpg", "keypoints": k} for n, k in enumerate(flat("halpe26"))][::-1]).encode(),
    ),
    "mmpose.json": (
        "coco17",
        json.dumps([[{"keypoints": p[:, :2].tolist(), "scores": p[:, 2].tolist()}] for p in COCO]).encode(),
    ),
    "instances.json": (
        "coco17",
        json.dumps({"instance_info": [{"instances": [{"keypoints": p[:, :2].tolist()}]} for p in COCO]}).encode(),
    ),
    "a.npy": ("openpose18", written(lambda f: np.save(f, in_pixels(JOINTS, "openpose18")))),
    "a.npz": ("coco17", written(lambda f: np.savez_compressed(f, keypoints=COCO[..., :2], other=[1]))),
    **{f"protocol{n}.pkl": ("coco17", pickle.dumps([ANNOTATION], n)) for n in (2, 4, 5)},
    "long.csv": ("kinect2", long_table().encode()),
    "named.csv": ("kinect2", named_table().encode()),
}
