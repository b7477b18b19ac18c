import shutil

import numpy as np
import pytest

from skepcaps import UserError
from skepcaps.datasets.plan import Plan
from skepcaps.datasets.prepared import DataSource
from skepcaps.datasets.splits import SplitSettings
from skepcaps.skeleton import LAYOUTS
from tests.helpers import ACTIONS, in_pixels, performed

PATTERN = "{label}/p{subject}_*"


def plan(data, pattern=None, **settings):
    return Plan.make(DataSource(data=str(data), pattern=pattern), SplitSettings.parse(settings))


def values(items, name):
    return {getattr(item, name) for item in items}


def test_folds_test_each_subject_once(recordings):
    made = plan(recordings, PATTERN, folds=4)
    assert sorted(subject for split in made.splits for subject in values(split.test, "subject")) == ["1", "2", "3", "4"]
    for split in made.splits:
        assert not values(split.train, "subject") & values(split.test, "subject")
        assert (split.facts["split_by"], split.facts["same_person"]) == ("subject", False)
    assert len(made.final) == 24


def test_copies_and_overlapping_cuts_stay_on_one_side(tmp_path, recordings):
    data = shutil.copytree(recordings, tmp_path / "data")
    for path in list(data.glob("*/*.npy")):
        np.save(path.with_stem(f"{path.stem}_cut"), np.load(path)[10:])
        shutil.copy(path, path.with_stem(f"{path.stem}_copy"))
    (data / "wave" / "notes.txt").write_text("Recorded on a Tuesday.")
    (data / "wave" / ".DS_Store").write_bytes(b"\0")
    [split] = plan(data).splits
    originals = [
        {item.id.replace("_cut", "").replace("_copy", "") for item in side} for side in (split.train, split.test)
    ]
    assert originals[1]
    assert not originals[0] & originals[1]
    assert "same-person" in " ".join(split.facts["notes"])


def test_one_recording_a_class_is_split_in_time_with_a_gap(tmp_path):
    for action, frames in zip(ACTIONS, (600, 600, 50), strict=True):
        np.save(tmp_path / f"{action}.npy", in_pixels(performed(action, frames)))
    [split] = plan(tmp_path).splits
    assert (split.facts["split_by"], split.facts["unscored_classes"]) == ("time", ["squat"])
    assert values(split.train, "label") == {0, 1, 2}
    for label in values(split.test, "label"):
        end = max(item.start + item.frames for item in split.train if item.label == label)
        assert min(item.start for item in split.test if item.label == label) - end >= 30


def test_a_manifest_gives_ranges_and_the_split(tmp_path, recordings):
    rows = [
        f"{recordings}/{a}/p{s}_0.npy,{a.upper() if s == 2 else a},{s},{side},5,30"
        for a in ACTIONS
        for s, side in ((1, "train"), (2, "Test"))
    ]
    (manifest := tmp_path / "m.csv").write_text("\n".join(["path,label,subject,split,start,end", *rows]))
    made = plan(manifest)
    assert made.prepared.metadata["classes"] == ["kick", "squat", "wave"]
    assert (values(made.splits[0].test, "subject"), values(made.splits[0].test, "frames")) == ({"2"}, {25})

    manifest.write_text(manifest.read_text().replace(",2,Test", ",1,Test"))
    with pytest.raises(UserError, match="subject 1 is in both"):
        plan(manifest)
    manifest.write_text(manifest.read_text().replace(",30", ",300"))
    with pytest.raises(UserError, match="line 2: frames 5 to 300"):
        plan(manifest)


def test_bodies_along_another_axis_are_pointed_out(tmp_path):
    for action in ACTIONS:
        np.save(tmp_path / f"{action}.npy", performed(action)[..., [0, 2, 1]] * [1, -1, 1])
    made = Plan.make(DataSource(data=str(tmp_path), layout=LAYOUTS["kinect2"].to_dict()), SplitSettings())
    assert "--up z" in " ".join(made.splits[0].facts["notes"])
