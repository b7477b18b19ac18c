import re
import shutil

import numpy as np
import pytest
from PIL import Image

import skepcaps
from skepcaps.inference.explanation import explain
from tests.helpers import TINY, in_pixels, performed


def test_the_report_is_self_contained_and_names_stay_text(tmp_path, recordings):
    data = shutil.copytree(recordings, tmp_path / "data")
    (data / "wave").rename(data / '<img src=x onerror="alert(1)">')
    run = skepcaps.train("capsnet", data=data, out=tmp_path / "run", max_steps=1, export=False, **TINY["capsnet"])
    page = (run / "report.html").read_text()
    assert "&lt;img src=x" in page
    assert "<img src=x" not in page
    assert "<animate" in page
    assert not re.search(r"https?:|<script", page)


@pytest.mark.parametrize(("name", "frames"), [("a.png", 1), ("a.gif", 37)])
def test_show(tmp_path, recordings, cli, name, frames):
    cli("show", recordings / "wave" / "p1_0.npy", "--out", tmp_path / name)
    with Image.open(tmp_path / name) as picture:
        assert frames * 0.8 <= picture.n_frames <= frames


def test_a_wave_is_explained_by_the_arm(own_run):
    recognizer = skepcaps.load(own_run)
    found = explain(recognizer, recognizer.clip(in_pixels(performed("wave"))))
    assert found.deciding_joints[0] in ("right_wrist", "right_elbow")


def test_a_capsule_dimension_changes_the_decoded_skeleton(tmp_path, ntu_run, cli):
    np.save(path := tmp_path / "a$x$.npy", performed())
    recognizer = skepcaps.load(ntu_run("capsnet"))
    variation = explain(recognizer, recognizer.clip(path), dimension=2).variation
    assert variation.poses.shape == (6, 25, 3)
    assert np.abs(variation.poses[0] - variation.poses[-1]).max() > 0
    assert "Joints:" in cli("explain", ntu_run("capsnet"), path, "--out", tmp_path / "a.png")[0]
    assert (tmp_path / "a.png").exists()
