import json
import shutil

import pytest

from tests.helpers import python


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "--model", "resnet"], "capsnet"),
        (["train", "--protocol", "ucf"], "nucla-v3"),
        (["train", "--preset", "paper"], "one of default"),
        (["train", "--set", "wdith=3"], "width"),
        (["train", "--set", "split=random"], "'clean' or 'published'"),
        (["train", "--epochs", "0"], "epochs"),
        (["train", "--data", "nowhere"], "nowhere: no such file"),
        (["train", "--resume"], "--out"),
        (["evaluate", "nowhere"], "not a run folder"),
        (["check", "x", "--up", "w"], "y, -y, z"),
        (["check", "x", "--layout", "human"], "coco17"),
    ],
)
def test_a_mistake_gives_one_line(cli, arguments, cause):
    out, err = cli(*arguments, status=2)
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err


def test_light_commands_do_not_import_tensorflow(recordings):
    code = "import sys, skepcaps.cli; skepcaps.cli.main(sys.argv[1:]); assert 'tensorflow' not in sys.modules"
    assert "24 clips" in python("-c", code, "check", recordings, "--up", "-y")[0]


def test_check_reports_every_bad_file_in_one_pass(tmp_path, recordings, cli):
    data = shutil.copytree(recordings, tmp_path / "data")
    shutil.copy(data / "wave" / "p1_0.npy", data / "wave" / "again.npy")
    (data / "kick" / "empty.npy").touch()
    (data / "squat" / "cut.json").write_text("[[")
    out, err = cli("check", data, "--json", status=2)
    clips = [json.loads(line) for line in out.splitlines()]
    assert (len(clips), clips[0]["frames"], clips[0]["bodies"], clips[0]["layout"]) == (25, 37, 1, "coco17")
    assert all(words in err for words in ("empty.npy", "cut.json", "wave (9)", "Duplicates"))


def test_predict_goes_on_past_a_bad_file(recordings, own_run, cli):
    out, err = cli("predict", own_run, "missing.npy", recordings / "kick" / "p1_0.npy", "--json", status=2)
    assert "missing.npy" in err
    found = json.loads(out)
    assert (found["file"], found["label"]) == (str(recordings / "kick" / "p1_0.npy"), "kick")
    assert found["score"] > 0.5
