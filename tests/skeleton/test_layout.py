import json

import numpy as np
import pytest

from skepcaps import Clip, UserError
from skepcaps.skeleton import LAYOUTS, find_layout
from skepcaps.skeleton.axes import AXES, rotation_to_y_up
from skepcaps.skeleton.names import standard_name
from tests.helpers import performed

KINECT2 = LAYOUTS["kinect2"]


def test_ntu_walk_is_the_published_one():
    walk = "1 20 2 3 2 20 4 5 6 7 21 22 21 7 6 5 4 20 8 9 10 11 23 24 23 11 10 9 8 20 1"
    walk += " 0 12 13 14 15 14 13 12 0 16 17 18 19 18 17 16 0 1"
    assert KINECT2.walk == [int(joint) for joint in walk.split()]


def test_two_orders_of_one_skeleton_walk_alike():
    utd, nucla = LAYOUTS["utd"], LAYOUTS["kinect1"]
    assert [utd.nodes[n] for n in utd.walk] == [nucla.nodes[n] for n in nucla.walk]
    assert len(utd.walk) == 39


@pytest.mark.parametrize(
    ("name", "joints"),
    {
        "kinect1": 20,
        "kinect2": 25,
        "azure": 32,
        "coco17": 17,
        "openpose18": 18,
        "openpose25": 25,
        "halpe26": 26,
        "mediapipe33": 33,
    }.items(),
)
def test_built_in_layouts_are_symmetric_trees(name, joints):
    layout = LAYOUTS[name]
    assert len(layout.joints) == joints
    mirror = np.array(layout.mirror)
    assert list(mirror[mirror]) == list(range(len(layout.nodes)))
    assert list(mirror[layout.bone_starts]) == [layout.bone_starts[twin] for twin in mirror]
    assert type(layout).from_dict(json.loads(json.dumps(layout.to_dict()))) == layout


@pytest.mark.parametrize("spelling", ["LShoulder", "SHOULDER_LEFT", "left shoulder", "ShoulderLeft", "shoulder.l"])
def test_spellings_of_a_joint(spelling):
    assert standard_name(spelling) == "left_shoulder"


def test_twenty_joints_map_onto_ntu_by_name():
    utd = LAYOUTS["utd"]
    weights = dict(zip(KINECT2.joints, utd.weights_onto(KINECT2), strict=True))
    assert weights["left_thumb"][utd.find("left_hand")] == 1
    assert weights["neck"][[utd.find("head"), utd.find("shoulder_centre")]].tolist() == [0.5, 0.5]


def test_joints_that_cannot_be_mapped_are_named():
    with pytest.raises(UserError, match="nose"):
        KINECT2.weights_onto(LAYOUTS["coco17"])


@pytest.mark.parametrize("up", AXES)
def test_every_axis_is_a_rotation_and_is_recognised(up):
    rotation, joints = rotation_to_y_up(up), performed()[:, None]
    assert np.linalg.det(rotation) == pytest.approx(1)
    np.testing.assert_array_equal(Clip.from_source(joints @ rotation.T, KINECT2, up=up).joints, joints)
    assert Clip.from_source(joints @ rotation.T, KINECT2).standing_axis() == up


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"joints": ["a", "b"], "parents": [1, 0]}, "one tree"),
        ({"joints": ["a", "b", "c"], "parents": [-1, 2, 1]}, "one tree"),
        ({"joints": ["a", "A"], "parents": [-1, 0]}, "must differ"),
        ({"joints": ["a", "b"], "parents": [-1]}, "each of 2"),
        ([1], "a layout is"),
    ],
)
def test_bad_layout_files(tmp_path, content, cause):
    (path := tmp_path / "own.json").write_text(json.dumps(content))
    with pytest.raises(UserError, match=f"own.json.*{cause}"):
        find_layout(path)
