import functools
import http.server
import json
import shutil
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import tensorflow_datasets as tfds

import tfds_builders
from skepcaps import UserError
from skepcaps.datasets.plan import Plan
from skepcaps.datasets.prepared import DataSource
from skepcaps.datasets.splits import SplitSettings
from skepcaps.readers import sources
from skepcaps.skeleton.synthetic_ntu import ntu_sample
from tests.helpers import ROOT, as_layout, performed
from tests.readers.samples import written


def plan(protocol, folder, manual_dir=None, skip_bad=False, **settings):
    source = DataSource(
        protocol=protocol,
        manual_dir=str(manual_dir or folder / "raw"),
        data_dir=str(folder / "data"),
        skip_bad=skip_bad,
    )
    return Plan.make(source, SplitSettings.parse(settings)).splits[0]


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves a folder on loopback, in place of every dataset's own address."""
    (folder := tmp_path / "served").mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{running.server_port}/"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(tfds_builders.UtdMhad, "URL", address + "Skeleton.zip")
        monkeypatch.setattr(tfds_builders.Ntu, "URL", address)
        yield folder
        running.shutdown()


def test_tfds_build_and_load(tmp_path, ntu_dir):
    command = [
        Path(sys.executable).with_name("tfds"),
        "build",
        "tfds_builders/ntu",
        "--manual_dir",
        ntu_dir,
        "--data_dir",
        tmp_path,
    ]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    clips, info = tfds.load("ntu", split="clips", data_dir=tmp_path, with_info=True)
    pair = next(c for c in tfds.as_numpy(clips) if c["id"] == b"S001C002P003R001A055")
    assert (pair["joints"].shape[1:], pair["subject"], pair["view"]) == ((2, 25, 3), 3, 2)
    assert info.features["label"].int2str(pair["label"]) == "hugging"


@pytest.mark.parametrize(("protocol", "sizes"), [("cs60", (16, 8)), ("cv60", (12, 12)), ("cs120", (16, 8))])
def test_ntu_protocols_do_not_overlap_and_state_their_coverage(tmp_path, ntu_dir, protocol, sizes):
    split = plan(protocol, tmp_path, ntu_dir)
    assert (len(split.train), len(split.test)) == sizes
    assert not {item.id for item in split.train} & {item.id for item in split.test}
    assert "Partial data" in " ".join(split.facts["notes"])
    assert 0 < split.facts["coverage"]["train"] < 0.001


def test_changed_bad_and_ignored_files(tmp_path, ntu_dir, monkeypatch):
    raw = shutil.copytree(ntu_dir, tmp_path / "raw")
    assert len(plan("cs60", tmp_path).train) == 16
    (extra := raw / "deep" / "S001C001P004R001A001.skeleton").parent.mkdir()
    extra.write_text(ntu_sample(extra.stem, 20)[:-500])
    with pytest.raises(UserError, match=rf"{extra.name}: line \d+.*--skip-bad"):
        plan("cs60", tmp_path)
    with pytest.raises(UserError, match="no NTU files"):
        plan("cs60", tmp_path, tmp_path / "another")
    raw.rename(tmp_path / "away")
    assert len(plan("cs60", tmp_path).train) == 16, "a failed rebuild keeps the old data"
    (tmp_path / "away").rename(raw)
    assert plan("cs60", tmp_path, skip_bad=True).facts["skipped_files"] == 1
    with pytest.raises(UserError, match=extra.name):
        plan("cs60", tmp_path)

    extra.write_text(ntu_sample(extra.stem, 20))
    monkeypatch.setattr(sources, "_PARALLEL_BYTES", 0)
    assert len(plan("cs60", tmp_path).train) == 17
    (raw / tfds_builders.Ntu.IGNORED).write_text(f"Header\n\n{extra.stem}\n")
    assert len(plan("cs60", tmp_path).train) == 16


def test_missing_data_says_what_to_put_where(tmp_path, ntu_dir, server):
    with pytest.raises(UserError, match=r"raw\. Request nturgbd_skeletons_s001_to_s017\.zip"):
        plan("cs60", tmp_path)
    with pytest.raises(UserError, match=r"put Skeleton\.zip in .*raw"):
        plan("utd", tmp_path)
    shutil.copytree(ntu_dir, tmp_path / "raw", ignore=shutil.ignore_patterns("*.txt"))
    with pytest.raises(UserError, match=f"put {tfds_builders.Ntu.IGNORED} in"):
        plan("cs60", tmp_path)
    shutil.copy(ntu_dir / tfds_builders.Ntu.IGNORED, server)
    assert len(plan("cs60", tmp_path).test) == 8


def test_a_download_is_verified_by_its_content(tmp_path, server, monkeypatch):
    with zipfile.ZipFile(server / "Skeleton.zip", "w") as archive:
        for subject in (1, 2):
            joints = as_layout(performed(subject=subject), "utd").transpose(1, 2, 0)
            archive.writestr(
                f"Skeleton/a27_s{subject}_t1_skeleton.mat",
                written(functools.partial(scipy.io.savemat, mdict={"d_skel": joints})),
            )
    with pytest.raises(UserError, match="gave 2 of 861 clips"):
        plan("utd", tmp_path)
    monkeypatch.setattr(tfds_builders.UtdMhad, "CLIPS", 2)
    [item] = plan("utd", tmp_path).test
    assert (item.id, item.label, item.subject) == ("a27_s2_t1", 26, "2")


def test_nucla_copies_are_never_on_both_sides_by_default(tmp_path):
    (raw := tmp_path / "raw").mkdir()
    for name, take in {"a02_s01_e00_v01": 0, "a02_s01_e00_v02": 1, "a02_s01_e00_v03": 1, "a12_s01_e00_v03": 2}.items():
        (raw / f"{name}.json").write_text(
            json.dumps({"skeletons": as_layout(performed(take=take), "kinect1").tolist()})
        )
    clean, published = plan("nucla-v3", tmp_path), plan("nucla-v3", tmp_path, split="published")
    assert [item.id for item in clean.train] == ["a02_s01_e00_v01"]
    assert clean.test == published.test
    assert (len(published.train), published.facts["overlap"]) == (2, 1)
    assert np.array_equal(sorted(item.label for item in clean.test), [1, 9])


def test_validation_comes_from_the_training_subjects(tmp_path, ntu_dir):
    split = plan("cs60", tmp_path, ntu_dir, validation="2")
    assert ({item.subject for item in split.train}, {item.subject for item in split.test}) == ({"1"}, {"2"})
    with pytest.raises(UserError, match="1, 2, view1, view2"):
        plan("cs60", tmp_path, ntu_dir, validation="3")


def test_prepared_data_may_be_read_only(tmp_path, ntu_dir, monkeypatch):
    raw = shutil.copytree(ntu_dir, tmp_path / "raw")
    plan("cs60", tmp_path)
    (lock := tmp_path / "data" / "ntu" / ".lock").unlink(missing_ok=True)
    lock.mkdir()  # Permissions would not stop a test that runs as root.
    monkeypatch.setattr("os.access", lambda *_: False)
    assert len(plan("cs60", tmp_path).train) == 16
    (raw / "S001C001P004R001A001.skeleton").write_text(ntu_sample("S001C001P004R001A001", 20))
    with pytest.raises(UserError, match="read-only and was made from other files"):
        plan("cs60", tmp_path)
