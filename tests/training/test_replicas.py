import json
import socket
import time

import numpy as np
import pytest

import skepcaps
from skepcaps.training.run import open_run
from tests.helpers import ROOT, TINY, python, start, tiny_options
from tests.training.replicas_script import train_all


def learned(run):
    """Without the stages fitted afterwards, whose solvers stop at their own tolerance."""
    network = open_run(run).load_network()
    fitted = [id(w) for name in ("svm", "detector") if hasattr(network, name) for w in getattr(network, name).weights]
    return np.concatenate([weight.numpy().ravel() for weight in network.weights if id(weight) not in fitted])


@pytest.mark.parametrize("count", [2, 4])
def test_several_devices_agree_with_one(tmp_path, shared, ntu_dir, count):
    alone = shared("one-device", lambda out: train_all(1, ntu_dir, out))
    python("-m", "tests.training.replicas_script", count, ntu_dir, tmp_path, cwd=ROOT)
    for model in TINY:
        np.testing.assert_allclose(learned(tmp_path / model), learned(alone / model), atol=1e-4, err_msg=model)
        one, several = (json.loads((folder / model / "metrics.json").read_bytes()) for folder in (alone, tmp_path))
        assert (several["clips"], several["confusion"]) == (8, one["confusion"])


def test_two_workers_survive_the_loss_of_one(tmp_path, ntu_dir):
    settings = {"optimizer": "sgd", "learning_rate": 1e-3, "max_steps": 60, "batch_size": 8, "checkpoint_seconds": 0}
    arguments = [
        ROOT / "train.py",
        "--protocol",
        "cs60",
        "--manual-dir",
        ntu_dir,
        "--out",
        tmp_path / "two",
        "--no-export",
        "--resume",
    ]

    def workers():
        with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
            cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (first, second)]}
        configs = [json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}}) for index in (0, 1)]
        return [
            start(*arguments, *tiny_options("capsnet", **settings), env={"TF_CONFIG": c, "no_proxy": "127.0.0.1"})
            for c in configs
        ]

    running = workers()
    try:
        deadline = time.monotonic() + 200
        while not (tmp_path / "two" / "checkpoint.npz").exists():
            assert running[0].poll() is None, running[0].communicate()[1]
            assert time.monotonic() < deadline
            time.sleep(0.01)
        running[1].kill()
        assert "--resume" in running[0].communicate(timeout=200)[1]
        assert running[0].returncode == 2

        running += workers()
        (chief_out, chief_err), (other_out, _) = (worker.communicate(timeout=200) for worker in running[2:])
        assert [worker.returncode for worker in running[2:]] == [0, 0], chief_err
        assert ("top-1" in chief_out, other_out) == (True, "")
    finally:
        for worker in running:
            worker.kill()
    alone = skepcaps.train(
        "capsnet", "cs60", manual_dir=ntu_dir, out=tmp_path / "one", export=False, **settings, **TINY["capsnet"]
    )
    np.testing.assert_allclose(learned(tmp_path / "two"), learned(alone), atol=1e-4)
