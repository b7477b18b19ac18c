import json
import zipfile

import numpy as np
import pytest

import skepcaps
from skepcaps import UserError
from skepcaps.readers import ReadOptions, read_recordings
from tests.helpers import as_layout, in_pixels
from tests.readers.samples import COCO, JOINTS, SAMPLES, flat


def assert_same_movement(clip, layout):
    expected = as_layout(JOINTS, layout)
    assert clip.layout.name == layout
    # Pixels have x and y reversed, which the reader must undo.
    expected = (expected * 200 - 400) * [1, 1, 0] if clip.is_2d else expected
    np.testing.assert_allclose(clip.joints[:, 0], expected, atol=1e-3)


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_needs_no_option(tmp_path, name):
    layout, content = SAMPLES[name]
    (tmp_path / name.upper()).write_bytes(content)
    assert_same_movement(skepcaps.read(tmp_path / name.upper()), layout)


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("share", [0, 0.55])
def test_truncated_files_are_named(tmp_path, name, share):
    content = SAMPLES[name][1]
    (tmp_path / name).write_bytes(content[: int(len(content) * share)])
    with pytest.raises(UserError, match=name + (r": line \d+" if name.endswith(("skeleton", "json", "csv")) else "")):
        skepcaps.read(tmp_path / name)


def test_a_bad_ntu_number_gives_its_line(tmp_path):
    lines = SAMPLES["a.skeleton"][1].split(b"\r\n")
    lines[40] = b"oops" + lines[40]
    (tmp_path / "a.skeleton").write_bytes(b"\n\n".join(lines))
    with pytest.raises(UserError, match="line 81"):
        skepcaps.read(tmp_path / "a.skeleton")


def test_two_openpose_clips_in_one_archive(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "frames.zip", "w") as archive:
        archive.writestr(".DS_Store", "x")
        for clip in ("Kick 1", "Kick 2"):
            for frame, body in enumerate(flat("openpose25")):
                archive.writestr(
                    f"{clip}_{frame:012}_keypoints.json", json.dumps({"people": [{"pose_keypoints_2d": body}]})
                )
    assert [name for name, _ in read_recordings(path, ReadOptions())] == [f"{path}/Kick 1", f"{path}/Kick 2"]
    assert_same_movement(skepcaps.read(path / "Kick 2"), "openpose25")
    with pytest.raises(UserError, match="holds 2 clips"):
        skepcaps.read(path)


def test_a_frame_a_file_is_ordered_by_number(tmp_path):
    points = as_layout(JOINTS, "mediapipe33") * [-1, -1, 1]
    for frame, pose in enumerate(points):
        np.save(tmp_path / f"{frame + 7}.npy", np.column_stack([pose, np.ones(33)]).ravel())
    assert_same_movement(skepcaps.read(tmp_path), "mediapipe33")


def test_nucla_original_frames(tmp_path):
    for frame, pose in enumerate(as_layout(JOINTS, "kinect1")):
        lines = ["1", *(f"{x},{y},{z},1" for x, y, z in pose)]
        (tmp_path / f"frame_{frame + 8}_tc_{900 + frame}_skeletons.txt").write_text("\n".join(lines))
    assert_same_movement(skepcaps.read(tmp_path), "kinect1")


def test_ambiguous_arrays_name_the_option(tmp_path):
    np.save(path := tmp_path / "a.npy", in_pixels(JOINTS, "openpose25"))
    with pytest.raises(UserError, match="--layout kinect2 or --layout openpose25"):
        skepcaps.read(path)
    np.save(path, COCO / [800, 800, 1])
    with pytest.raises(UserError, match="--columns x,y,z or --columns x,y,confidence"):
        skepcaps.read(path)
    assert skepcaps.read(path, columns="x,y,confidence").is_2d


def test_zeros_are_missing_joints(tmp_path):
    points = COCO.copy()
    points[2, 5] = 0
    np.save(tmp_path / "a.npy", points)
    assert np.argwhere(np.isnan(skepcaps.read(tmp_path / "a.npy").joints).all(axis=-1)).tolist() == [[2, 0, 5]]
