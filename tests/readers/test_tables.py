import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import skepcaps
from skepcaps import UserError
from skepcaps.readers.labelling import compile_pattern, read_manifest
from skepcaps.skeleton import LAYOUTS
from tests.readers.samples import COCO, JOINTS, long_table, named_table, table

NAMED = named_table()
UNNAMED = table([frame * 33, *np.column_stack([pose, np.full(25, 2)]).ravel(), ""] for frame, pose in enumerate(JOINTS))


def read(folder, text, **options):
    (folder / "a.csv").write_text(text, encoding="utf-8", newline="")
    return skepcaps.read(folder / "a.csv", **options)


@given(
    text=st.sampled_from([NAMED, UNNAMED]),
    marks=st.sampled_from(
        [(",", "."), (", ", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ","), (" ", "."), ("|", ".")]
    ),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    start=st.sampled_from(["", "\ufeff", "Session 3, 2027\n\n"]),
    upper=st.booleans(),
)
def test_tables_as_people_save_them(tmp_path_factory, text, marks, line_end, start, upper):
    text = re.sub("[,.]", lambda mark: marks[mark[0] == "."], text.upper() if upper else text)
    clip = read(tmp_path_factory.mktemp("table"), start + text.replace("\n", line_end), layout="kinect2")
    np.testing.assert_allclose(clip.joints[:, 0], JOINTS, atol=1e-6)
    assert round(clip.fps) in (25, 30)


def test_a_subset_of_named_columns_in_any_order(tmp_path):
    coco = LAYOUTS["coco17"]
    columns = [
        ("y", "RWrist", 10),
        ("x", "LShoulder", 5),
        ("x", "RWrist", 10),
        ("y", "nose", 0),
        ("y", "LShoulder", 5),
        ("x", "nose", 0),
    ]
    rows = [["note", *(f"{axis}_{name}" for axis, name, _ in columns)]]
    rows += [["hello", *(pose[joint, "xy".index(axis)] for axis, _, joint in columns)] for pose in COCO]
    clip = read(tmp_path, table(rows))
    assert clip.layout == coco
    assert np.flatnonzero(~np.isnan(clip.joints[0, 0, :, 0])).tolist() == [0, 5, 10]
    np.testing.assert_allclose(clip.joints[:, 0, 10, :2], -COCO[:, 10, :2])


def test_a_pandas_index_is_not_data(tmp_path):
    values = np.random.default_rng(0).random((5, 132))
    clip = read(tmp_path, table([["", *range(132)], *([n, *row] for n, row in enumerate(values))]))
    assert (clip.layout.name, clip.frames) == ("mediapipe33", 5)
    np.testing.assert_allclose(clip.joints[:, 0, :, 2], values[:, 2::4], atol=1e-6)


def test_rows_of_two_people(tmp_path):
    header = ["frame", "body_id", *NAMED.split("\n")[0].split(",")[1:]]
    rows = [[frame, body, *(pose + 3 * body).ravel()] for frame, pose in enumerate(JOINTS) for body in (0, 1)]
    assert read(tmp_path, table([header, *rows])).joints.shape == (6, 2, 25, 3)


@pytest.mark.parametrize("names", [range(25), range(1, 26), [f"Joint.{n.upper()}" for n in LAYOUTS["kinect2"].joints]])
def test_a_row_a_joint(tmp_path, names):
    header, _, *rows = long_table(names).splitlines(keepends=True)
    expected = JOINTS.copy()
    expected[0, 0] = np.nan
    np.testing.assert_allclose(read(tmp_path, "".join([header, *rows]), layout="kinect2").joints[:, 0], expected)
    with pytest.raises(UserError, match=r"line 3: joint .* comes twice"):
        read(tmp_path, header + 2 * rows[0])
    with pytest.raises(UserError, match="line 2, column 3"):
        read(tmp_path, header + "1,1,left,2,3,1")


@pytest.mark.parametrize("spelling", ["PELVIS", "pelvis.", "SpineBase"])
def test_a_joints_rows_may_spell_it_differently(tmp_path, spelling):
    text = long_table()
    assert "pelvis" in text
    np.testing.assert_allclose(read(tmp_path, text.replace("pelvis", spelling, 1)).joints[:, 0], JOINTS)


def test_repeated_joint_columns_are_a_row_a_frame(tmp_path):
    rows = ([frame, *np.column_stack([range(25), pose]).ravel()] for frame, pose in enumerate(JOINTS))
    clip = read(
        tmp_path, table([["frame", *25 * ["joint", *"xyz"]], *rows]), layout="kinect2", columns="frame,(n,x,y,z)"
    )
    np.testing.assert_allclose(clip.joints[:, 0], JOINTS)


def test_a_description_of_unnamed_columns(tmp_path):
    text = table([7, 8, 9, *pose[:, ::-1].ravel(), 1] for pose in JOINTS)
    with pytest.raises(UserError, match="--columns"):
        read(tmp_path, text, layout="kinect2")
    np.testing.assert_allclose(
        read(tmp_path, text, layout="kinect2", columns="_,_,_,(z,y,x),label").joints[:, 0], JOINTS
    )


def test_a_bad_cell_gives_its_line_and_column(tmp_path):
    rows = [line.split(",") for line in NAMED.splitlines()]
    rows[3][4] = "1.2.3"
    with pytest.raises(UserError, match="line 4, column 5"):
        read(tmp_path, table(rows))


def test_a_manifest_from_a_spreadsheet(tmp_path):
    (path := tmp_path / "m.csv").write_text(
        '\ufeffMy clips;;\r\n;;\r\nLabel;PATH;End\r\n"a; b";x\\1.npy;30\r\n', encoding="utf-8"
    )
    [(file, note)] = read_manifest(path)
    assert (file, note.label, note.start, note.end) == (tmp_path / "x" / "1.npy", "a; b", None, 30)


@pytest.mark.parametrize(
    "pattern", ["human{subject}_{label}{take}/*", "human{subject}_{label}[0-9]/*.csv", "human{subject}_{label}?/"]
)
def test_patterns(pattern):
    found = compile_pattern(pattern).search("all/human10_stiff_legged2/human10_stiff_legged2_Data1.csv")
    assert found.groupdict() == {"subject": "10", "label": "stiff_legged"}


@pytest.mark.parametrize(("delimiter", "mark"), [(";", ","), ("\t", ","), (";", "."), (",", ".")])
def test_a_thousands_separator_is_never_taken_for_a_decimal_mark(tmp_path, delimiter, mark):
    def saved(values, style):
        return "".join(
            delimiter.join(re.sub("[,.]", mark, format(value, style)) for value in pose.ravel()) + "\n"
            for pose in values
        )

    with pytest.raises(UserError, match=rf"line 1: '-?\d\{mark}\d{{3}}' may have a thousands separator"):
        read(tmp_path, saved(JOINTS * 1000, ",.0f"), layout="kinect2")
    pixels = 300 + 100 * JOINTS
    np.testing.assert_allclose(read(tmp_path, saved(pixels, ".3f"), layout="kinect2").joints[:, 0], pixels, atol=1e-3)
