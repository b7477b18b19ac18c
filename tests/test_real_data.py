"""These run when SKEPCAPS_REAL_DATA names a folder with the datasets' archives."""

import json
import os
from pathlib import Path

import pytest

import skepcaps
from benchmarks.data import ntu_samples
from skepcaps.datasets.plan import Plan
from skepcaps.datasets.prepared import DataSource, Item
from skepcaps.datasets.protocols import PROTOCOLS
from skepcaps.datasets.splits import SplitSettings, protocol_split
from skepcaps.readers import ReadOptions, read_recordings

FOLDER = os.environ.get("SKEPCAPS_REAL_DATA", "")
pytestmark = pytest.mark.skipif(not FOLDER, reason="SKEPCAPS_REAL_DATA is not set")


def needing(name):
    if not (path := Path(FOLDER) / name).exists():
        pytest.skip(f"{name} is not there")
    return path


@pytest.mark.parametrize(
    ("protocol", "split", "sizes"),
    [("utd", "clean", (431, 430)), ("nucla-v3", "published", (1020, 464)), ("nucla-v3", "clean", (925, 464))],
)
def test_split_sizes(protocol, split, sizes):
    needing("Skeleton.zip" if protocol == "utd" else "all_sqe.zip")
    [made] = Plan.make(DataSource(protocol=protocol, manual_dir=FOLDER), SplitSettings(split=split)).splits
    assert (len(made.train), len(made.test)) == sizes


@pytest.mark.parametrize(
    ("name", "sizes"),
    {"cs60": (40_091, 16_487), "cv60": (37_646, 18_932), "cs120": (63_026, 50_919), "cst120": (54_468, 59_477)}.items(),
)
def test_ntu_protocols_on_the_real_names(name, sizes):
    needing("ntu_sample_names.zip")
    names = [n for n, _ in ntu_samples(FOLDER) if name.endswith("120") or int(n[17:]) <= 60]
    items = [Item(n, n, 0, 1, n, subject=n[9:12], view=n[5:8], setup=n[1:4]) for n in names]
    split = protocol_split(items, name, PROTOCOLS[name], SplitSettings())
    assert (len(split.train), len(split.test)) == sizes
    assert split.facts["coverage"] == {"train": 1, "test": 1}


@pytest.mark.parametrize(
    ("archive", "options", "clips", "layout"),
    [
        ("openpose_body25", {}, 2, "openpose25"),
        ("alphapose_halpe26", {}, 1, "halpe26"),
        ("mmpose_coco17", {}, 1, "coco17"),
        ("mmaction2_annotations", {}, 81, "coco17"),
        ("azure_kinect", {}, 1, "azure"),
        ("kinect2_gestures", {"layout": "kinect2"}, 2, "kinect2"),
        ("kinect2_gait", {"layout": "kinect2", "up": "z"}, 120, "kinect2"),
        ("openpose18_exercises", {}, 112, "openpose18"),
        ("mediapipe_fencing", {}, 148, "mediapipe33"),
        ("mediapipe_long_tables", {}, 3, "mediapipe33"),
    ],
)
def test_users_recordings_read_upright(archive, options, clips, layout):
    errors = []
    found = [
        r.clip
        for _, r in read_recordings(needing(f"recordings/{archive}.zip"), ReadOptions.given(**options), errors.append)
    ]
    assert (len(found), len(errors)) == (clips, 2 * (archive == "mediapipe_fencing"))
    assert {clip.layout.name for clip in found} == {layout}
    assert sum(clip.standing_axis() == clip.source_up for clip in found) >= clips / 2


def test_a_short_compact_run_learns_utd(tmp_path):
    needing("Skeleton.zip")
    run = skepcaps.train(
        protocol="utd", manual_dir=FOLDER, out=tmp_path, validation=7, members=1, max_steps=400, export=False
    )
    assert json.loads((run / "metrics.json").read_bytes())["top1"] > 0.88
