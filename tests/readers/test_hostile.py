"""Whatever a file holds, the answer is a clip or a `UserError`, quickly and in little memory."""

import contextlib
import io
import json
import pickle
import time
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

import skepcaps
from skepcaps import UserError
from skepcaps.readers.json_lines import frames_from_lines
from skepcaps.readers.labelling import read_manifest
from skepcaps.skeleton import LAYOUTS, find_layout
from tests.readers.samples import ANNOTATION, SAMPLES, flat, written


@contextlib.contextmanager
def capped():
    tracemalloc.start()
    began = time.process_time()
    try:
        yield
        assert time.process_time() - began < 20
        assert tracemalloc.get_traced_memory()[1] < 300e6
    finally:
        tracemalloc.stop()


def zipped(name, content, method=zipfile.ZIP_DEFLATED):
    def save(file):
        with zipfile.ZipFile(file, "w", method) as archive:
            archive.writestr(name, content)

    return written(save)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def huge_array(file):
    np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (10**13, 17, 3)})


BODY = flat("coco17")[0]
HOSTILE = {
    "frames.skeleton": lambda: b"999999999999\n1\n",
    "bodies.skeleton": lambda: b"1\n999999999\n",
    "frames.json": lambda: json.dumps([{"image_id": n, "keypoints": BODY} for n in (0, 1, 2, 10**15)]).encode(),
    "crowd.json": lambda: json.dumps([{"image_id": 0, "keypoints": BODY}] * 500).encode(),
    "deep.json": lambda: b"[" * 200_000,
    "size.mat": lambda: SAMPLES["a.mat"][1][:188] + b"\xff\xff\xff\xf0" + SAMPLES["a.mat"][1][192:],
    "bomb.mat": lambda: written(lambda file: savemat(file, {"d_skel": np.zeros((20, 3, 99_999))}, do_compression=1)),
    "shape.npy": lambda: written(huge_array),
    "objects.npy": lambda: written(lambda file: np.save(file, np.array([{}], object))),
    "bomb.zip": lambda: zipped("a.skeleton", bytes(40_000_000)),
    "bomb.npz": lambda: zipped("joints.npy", bytes(40_000_000)),
    "bzip.zip": lambda: zipped("a.skeleton", b"1", zipfile.ZIP_BZIP2),
    "outside.zip": lambda: zipped("../a.skeleton", SAMPLES["a.skeleton"][1]),
    "length.pkl": lambda: b"\x80\x05\x96" + (10**11).to_bytes(8, "little"),
    "hash.pkl": lambda: b"\x80\x04}K\x01" + b"2\x86" * 200 + b"K\x01s.",
    "repeats.pkl": lambda: pickle.dumps([ANNOTATION] * 20_000),
    "objects.pkl": lambda: pickle.dumps([{"keypoint": np.array([{}], object)}]),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_files_are_refused(tmp_path, name):
    (tmp_path / name).write_bytes(HOSTILE[name]())
    with capped(), pytest.raises(UserError, match=name):
        skepcaps.read(tmp_path / name)


def test_a_pickle_never_runs_code(tmp_path):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps([{"keypoint": Touch(tmp_path / "ran")}]))
    with pytest.raises(UserError, match="only arrays"):
        skepcaps.read(tmp_path / "a.pkl")
    assert not (tmp_path / "ran").exists()


PARSERS = {name: (content, skepcaps.read) for name, (_, content) in SAMPLES.items()} | {
    "a_0_keypoints.json": (
        json.dumps({"people": [{"pose_keypoints_2d": flat("openpose18")[0]}]}).encode(),
        skepcaps.read,
    ),
    "frame_1_tc_1_skeletons.txt": (b"1\n" + b"0.1,0.2,0.3,1\n" * 20, skepcaps.read),
    "unnamed.csv": (b"".join(b"%d," % n + b"0.5," * 132 + b"\n" for n in range(4)), skepcaps.read),
    "a.zip": (zipped("a.npy", SAMPLES["a.npy"][1]), skepcaps.read),
    "manifest.csv": (b"path,label,split,start,end\na.npy,wave,test,1,20\n", read_manifest),
    "layout.json": (json.dumps(LAYOUTS["coco17"].to_dict()).encode(), find_layout),
    "lines": (
        b'[[1, 2]]\n{"people": []}\n{"joints": []}\n',
        lambda path: list(frames_from_lines(io.BytesIO(path.read_bytes()))),
    ),
}
JUNK = st.binary(max_size=4) | st.sampled_from(
    [b"-1", b"1e999", b"9" * 30, b"nan", b"null", b"[]", b"{}", b'"', b"\n", b","]
)


@pytest.mark.parametrize("name", PARSERS)
@given(
    edits=st.lists(
        st.tuples(st.integers(0, 300) | st.integers(0, 30_000), st.integers(0, 12), JUNK), min_size=1, max_size=3
    )
)
def test_damaged_files_never_crash(tmp_path_factory, name, edits):
    content, parse = PARSERS[name]
    for place, removed, junk in edits:
        place %= len(content) + 1
        content = content[:place] + junk + content[place + removed :]
    (path := tmp_path_factory.getbasetemp() / name).write_bytes(content)
    with capped(), contextlib.suppress(UserError):
        assert parse(path) is not None
