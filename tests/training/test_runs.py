import json
import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf

import skepcaps
from skepcaps import UserError
from skepcaps.encoders import ClipBatch
from skepcaps.recipes import find_recipe
from skepcaps.recipes.recipe import Task
from skepcaps.skeleton import LAYOUTS
from skepcaps.training.history import read_history
from skepcaps.training.pipeline import Pipeline
from skepcaps.training.run import open_run
from tests.helpers import ACTIONS, ROOT, TINY, as_layout, performed

STORED = ROOT / "tests" / "stored"
TASK = Task(classes=tuple(map(str, range(60))), layout=LAYOUTS["kinect2"].to_dict())


def recipe(model, preset="default", task=TASK, **settings):
    kind = find_recipe(model)
    return kind(kind.SETTINGS.parse({**kind.defaults_for(task), **kind.PRESETS[preset], **settings}), task)


@pytest.mark.parametrize("folder", sorted(STORED.glob("*/*")), ids=lambda path: f"{path.parent.name}-{path.name}")
def test_stored_runs_open_and_score_the_same(folder):
    expected = json.loads((folder / "expected.json").read_bytes())
    scores = skepcaps.load(folder).predict(np.array(expected["joints"])).scores
    assert scores == pytest.approx(expected["scores"], abs=1e-4)


def test_a_moved_run_works_and_a_newer_one_is_refused(tmp_path, own_run):
    moved = shutil.copytree(own_run, tmp_path / "moved")
    assert skepcaps.evaluate(moved) == json.loads((own_run / "metrics.json").read_bytes())
    (moved / "config.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(UserError, match="format version 99 is newer"):
        skepcaps.load(moved)


@pytest.mark.parametrize("model", TINY)
def test_model_keras_loads_in_plain_keras(ntu_run, model):
    run = open_run(ntu_run(model))
    windows = run.recipe.encoder.encode_clip(tf.constant(performed()[:, None]))
    np.testing.assert_allclose(
        keras.saving.load_model(run / "model.keras")(windows), run.load_network()(windows), atol=1e-6
    )


@pytest.mark.parametrize(("model", "frozen"), [("skepxel", True), ("capsnet", False), ("compact", True)])
def test_transfer_from_25_joints_to_20(tmp_path, ntu_run, model, frozen):
    for action in ACTIONS:
        (tmp_path / "data" / action).mkdir(parents=True)
        for subject in range(4):
            np.save(tmp_path / "data" / action / f"{subject}.npy", as_layout(performed(action, subject=subject), "utd"))
    origin = open_run(ntu_run(model))
    run = skepcaps.train(
        data=tmp_path / "data",
        layout="utd",
        init_from=origin,
        frozen=frozen,
        max_steps=2,
        out=tmp_path / "run",
        export=False,
        evaluate=False,
    )
    gap = max(
        np.abs(a - b).max() for a, b in zip(*(r.load_network().body.get_weights() for r in (run, origin)), strict=True)
    )
    assert gap == 0 if frozen else 0 < gap < 0.01
    assert set(skepcaps.load(run).predict(tmp_path / "data" / "kick" / "0.npy").scores) == set(ACTIONS)


def test_cross_validation_scores_every_clip_and_then_fits_on_all(tmp_path, recordings):
    run = skepcaps.train(
        data=recordings, out=tmp_path, folds=2, max_steps=2, export=False, **TINY["capsnet"], model="capsnet"
    )
    assert json.loads((run / "metrics.json").read_bytes())["clips"] == run.config.task.training_clips == 24
    assert run.fold(0).config.task.training_clips == 12


def test_mirroring_does_not_confuse_left_with_right(tmp_path):
    kinect = LAYOUTS["kinect2"]
    for side in ("left", "right"):
        (tmp_path / "data" / side).mkdir(parents=True)
        for subject in range(12):
            joints = performed("wave", subject=subject, take=len(side))
            np.save(
                tmp_path / "data" / side / f"{subject}.npy",
                joints if side == "right" else joints[:, kinect.mirror] * [-1, 1, 1],
            )
    run = skepcaps.train(data=tmp_path / "data", layout=kinect, out=tmp_path / "run", export=False, **TINY["compact"])
    metrics = json.loads((run / "metrics.json").read_bytes())
    assert (metrics["top1"], metrics["calibration_error"] < 0.1) == (1, True)


def test_the_paper_presets():
    capsnet, skepxel = recipe("capsnet", "paper"), recipe("skepxel", "paper")
    assert (capsnet.settings.learning_rate, capsnet.settings.batch_size, capsnet.steps(360, 36)) == (
        1e-5,
        36,
        (10, 1000),
    )
    assert (skepxel.encoder.shape, skepxel.settings.batch_size, skepxel.steps(900, 90)[1]) == (
        (180, 180, 6),
        90,
        10_000,
    )
    assert (capsnet.settings.yaw, skepxel.settings.yaw, skepxel.settings.noise) == (0, 0, 0.02)


@pytest.mark.parametrize(("model", "last_rate"), [("capsnet", 1e-6), ("skepxel", 0.1)])
def test_a_paper_preset_trains_to_the_end(tmp_path, ntu_dir, model, last_rate):
    options = {"manual_dir": ntu_dir, "max_steps": 4, "batch_size": 8, "export": False, **TINY[model]}
    skepcaps.train(model, "cs60", preset="paper", out=tmp_path / "run", **options)
    assert read_history(tmp_path / "run" / "history.csv")[-1]["learning_rate"] == pytest.approx(last_rate)
    assert json.loads((tmp_path / "run" / "metrics.json").read_bytes())["clips"] == 8


def test_a_grid_that_cannot_fit_says_what_can():
    with pytest.raises(UserError, match="image_size can be 75, 80, 85"):
        recipe("skepxel", image_size=123, grid="5x5")


@pytest.mark.parametrize("clips", [500, 60_000])
def test_the_compact_model_stays_compact(clips):
    task = Task(classes=tuple(map(str, range(120))), layout=TASK.layout, people=2, training_clips=clips)
    assert recipe("compact", task=task).make_network().count_params() < 2.1e6


def test_the_shuffle_mixes_visits_each_clip_once_and_resumes():
    clips = ClipBatch.pack([performed(frames=2)[:, None]], 1).take(tf.zeros(6000, tf.int32))
    pipeline = Pipeline(recipe("compact"), clips, labels := np.arange(6000) // 100, 60)
    batches = np.array(list(pipeline.order(0).take(200).as_numpy_iterator()))
    assert sorted(batches[:100].ravel()) == sorted(batches[100:].ravel()) == list(range(6000))
    assert not np.array_equal(batches[:100], batches[100:])
    assert min(len(set(labels[batch])) for batch in batches) > 28
    np.testing.assert_array_equal(next(iter(pipeline.order(137))), batches[137])
