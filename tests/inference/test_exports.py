import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

import skepcaps
from tests.helpers import ACTIONS, TINY, as_layout, in_pixels, performed, python


def evaluated(run):
    with (run / "predictions.csv").open() as file:
        return {
            row["id"]: (row["predicted"], [float(v) for k, v in row.items() if k.startswith("score ")])
            for row in csv.DictReader(file)
        }


def test_saved_models_need_only_tensorflow_and_agree_with_evaluation(tmp_path, ntu_dir, ntu_run):
    runs = [ntu_run(model) for model in TINY]
    names = list(evaluated(runs[0]))
    # The main actor comes last here, so the graph has to find her.
    clips = [skepcaps.read(ntu_dir / "synthetic_ntu.zip" / f"{name}.skeleton").joints[:, ::-1] for name in names]
    clips += [performed(frames=frames)[:, None] for frames in (1, 2, 3, 22, 23, 24, 46, 47, 1000)]
    clips.append(np.zeros((5, 1, 25, 3), np.float32))
    np.savez(tmp_path / "cases.npz", *clips)
    out, _ = python(Path(__file__).with_name("saved_model_script.py"), tmp_path / "cases.npz", *runs)
    for run, found in zip(runs, map(json.loads, out.splitlines()), strict=True):
        labels, scores = zip(*evaluated(run).values(), strict=True)
        assert found["labels"][: len(names)] == list(labels)
        assert found["labels"][-1] == ""
        np.testing.assert_allclose(found["alone"][: len(names)], scores, atol=1e-4)
        np.testing.assert_allclose(found["alone"], found["batch"], atol=1e-4)
        np.testing.assert_allclose(np.sum(found["alone"], axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("model", TINY)
def test_2d_coco_clips_with_missing_joints_pass_through(tmp_path, recordings, own_run, model):
    run = (
        own_run
        if model == "compact"
        else skepcaps.train(model, data=recordings, out=tmp_path, max_steps=2, **TINY[model])
    )
    saved = tf.saved_model.load(str(run / "saved_model"))
    for name, (_, scores) in evaluated(run).items():
        raw = np.load(recordings / name)[:, None].astype(np.float32)
        np.testing.assert_allclose(saved.classify(raw)["scores"], scores, atol=1e-4)


def test_a_recognizer_takes_paths_clips_arrays_and_other_layouts(tmp_path, own_run):
    recognizer, joints = skepcaps.load(own_run), performed("kick", subject=9)
    np.save(path := tmp_path / "new.npy", in_pixels(joints))
    first = recognizer.predict(path)
    assert first.label == "kick"
    mediapipe = skepcaps.Clip(as_layout(joints, "mediapipe33")[:, None], skepcaps.skeleton.LAYOUTS["mediapipe33"])
    for same in (skepcaps.read(path), in_pixels(joints)[..., :2] * 3, in_pixels(joints, "openpose18"), mediapipe):
        assert recognizer.predict(same).scores == pytest.approx(first.scores, abs=1e-3)
    with pytest.raises(skepcaps.UserError, match=r"lacks joints.*nose"):
        recognizer.predict(skepcaps.Clip(joints[:, None], skepcaps.skeleton.LAYOUTS["kinect2"]))


def test_long_clips_are_cut_as_in_training_also_on_devices(tmp_path):
    (data := tmp_path / "data").mkdir()
    for action in ACTIONS:
        np.save(
            data / f"{action}.npy", np.concatenate([in_pixels(performed(action, 40, take=take)) for take in range(10)])
        )
    run = skepcaps.train(data=data, out=tmp_path / "run", max_steps=20, evaluate=False, **TINY["compact"])
    recognizer, joints = skepcaps.load(run), np.load(data / "kick.npy")[:120]
    windows = [list(recognizer.predict(joints[first : first + 60]).scores.values()) for first in (0, 30, 60)]
    np.testing.assert_allclose(list(recognizer.predict(joints).scores.values()), np.mean(windows, axis=0), atol=1e-5)
    device = Interpreter(str(skepcaps.export(run, "litert"))).get_signature_runner()
    np.testing.assert_allclose(
        device(joints=joints[:, None].astype(np.float32))["scores"], np.mean(windows, axis=0), atol=1e-3
    )


def test_litert_is_for_the_compact_model(tmp_path, ntu_run, cli):
    run = shutil.copytree(ntu_run("compact"), tmp_path / "run")
    cli("export", run, "--format", "litert")
    assert (run / "model.labels.txt").read_text().splitlines()[0] == "drink water"
    assert "compact" in cli("export", ntu_run("capsnet"), "--format", "litert", status=2)[1]


def test_runs_of_different_models_fuse(ntu_run, own_run, cli):
    fused = json.loads(cli("evaluate", ntu_run("compact"), ntu_run("capsnet"), "--json")[0])
    assert (fused["clips"], len(fused["runs"])) == (8, 2)
    assert "different classes" in cli("evaluate", ntu_run("compact"), own_run, status=2)[1]
