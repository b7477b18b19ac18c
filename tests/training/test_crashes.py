import errno
import json
import os
import shutil
import signal

import numpy as np
import pytest

import skepcaps
from skepcaps import UserError
from skepcaps.training import loop
from skepcaps.training.history import read_history
from skepcaps.training.run import Run, open_run
from tests.helpers import ROOT, TINY, python, tiny_options

SETTINGS = {"max_steps": 12, "batch_size": 6, "checkpoint_seconds": 0}


@pytest.fixture(scope="module")
def unbroken(shared, ntu_dir):
    options = {"manual_dir": ntu_dir, "export": False, **SETTINGS, **TINY["compact"]}
    return open_run(shared("unbroken", lambda out: skepcaps.train(protocol="cs60", out=out, **options)))


def assert_same_run(folder, unbroken):
    for ours, theirs in zip(
        open_run(folder).load_network().get_weights(), unbroken.load_network().get_weights(), strict=True
    ):
        np.testing.assert_array_equal(ours, theirs)
    histories = [
        [(row["step"], row["loss"]) for row in read_history(run / "history.csv")] for run in (folder, unbroken)
    ]
    assert histories[0] == histories[1]
    assert not list(folder.glob("*checkpoint*")) + list(folder.glob(".partial*"))


def command(ntu_dir, out, **settings):
    return [
        "train",
        "--protocol",
        "cs60",
        "--manual-dir",
        ntu_dir,
        "--out",
        out,
        *tiny_options("compact", **SETTINGS | settings),
    ]


def test_kills_in_a_build_in_training_in_a_save_and_in_an_export(tmp_path, ntu_dir, unbroken, cli):
    arguments = [*command(ntu_dir, run := tmp_path / "run"), "--data-dir", tmp_path / "data", "--resume"]
    for place in (
        ("tfds_builders.base", "ClipBuilder.example", 9),
        ("skepcaps.training.loop", "_count", 5),
        ("numpy.lib.format", "write_array", 150),
        ("tensorflow", "saved_model.save", 1),
    ):
        python("-m", "tests.training.crashing_script", *place, "SIGKILL", *arguments, cwd=ROOT, status=-signal.SIGKILL)
    assert not (run / "saved_model").exists()
    cli("train", "--resume", "--out", run)
    assert_same_run(run, unbroken)
    assert (run / "saved_model").exists()
    assert not list((tmp_path / "data").glob("*/incomplete*"))


def after_step(monkeypatch, step, action):
    count = loop._count

    def counting(progress, *values):
        count(progress, *values)
        if progress.step == step:
            action()

    monkeypatch.setattr(loop, "_count", counting)


def saved_step(run):
    with np.load(run / loop.CHECKPOINT) as archive:
        return json.loads(archive["progress.json"])["step"]


def test_signals_save_first_and_a_full_disk_keeps_the_checkpoint(tmp_path, ntu_dir, unbroken, cli, monkeypatch):
    arguments = [*command(ntu_dir, run := tmp_path / "run", checkpoint_seconds=1000), "--resume", "--no-export"]
    for step, number in ((2, signal.SIGINT), (6, signal.SIGTERM)):
        after_step(monkeypatch, step, lambda number=number: os.kill(os.getpid(), number))
        assert "--resume" in cli(*arguments, status=128 + number)[1]
        assert saved_step(run) == step + 1

    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(np.lib.format, "write_array", full)
        assert "free some space" in cli(*arguments, status=2)[1]
    assert saved_step(run) == 7
    assert "started with seed=0" in cli(*arguments, "--seed", 1, status=2)[1]
    cli(*arguments)
    assert_same_run(run, unbroken)


def test_a_transfer_resumes_without_its_origin(tmp_path, ntu_dir, unbroken, cli, monkeypatch):
    origin = shutil.copytree(unbroken, tmp_path / "origin")
    options = ["--init-from", origin, "--no-export", "--no-evaluate"]
    cli(*command(ntu_dir, tmp_path / "whole"), *options)
    after_step(monkeypatch, 2, lambda: os.kill(os.getpid(), signal.SIGINT))
    cli(*command(ntu_dir, tmp_path / "run"), *options, status=128 + signal.SIGINT)
    shutil.rmtree(origin)
    cli("train", "--resume", "--out", tmp_path / "run", *options[2:])
    resumed, whole = (Run(tmp_path / name).load_network().get_weights() for name in ("run", "whole"))
    assert all(map(np.array_equal, resumed, whole))


def test_a_loss_that_is_not_finite_stops_the_run(tmp_path, ntu_dir, cli):
    arguments = command(ntu_dir, tmp_path, optimizer="sgd", learning_rate=1e30, schedule="constant")
    assert "not finite" in cli(*arguments, status=2)[1]
    with np.load(tmp_path / loop.CHECKPOINT) as archive:
        assert all(np.isfinite(archive[name]).all() for name in archive if name.isdecimal())


def test_a_run_is_never_overwritten_or_shared(tmp_path, ntu_dir, unbroken):
    with pytest.raises(UserError, match="already exists"):
        skepcaps.train(protocol="cs60", manual_dir=ntu_dir, out=unbroken)
    with Run(tmp_path).locked(), pytest.raises(UserError, match="another process"):
        skepcaps.train(protocol="cs60", manual_dir=ntu_dir, out=tmp_path, resume=True)
