"""Trains each model for a few SGD steps on 1, 2 and 4 logical devices, and prints how the results differ."""

import json
import sys

import numpy as np
import tensorflow as tf

tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 4
)

import skepcaps.workflows.train as workflow  # noqa: E402
from skepcaps.training.distribution import Devices  # noqa: E402
from tests.helpers import TINY  # noqa: E402

model, manual_dir, out = sys.argv[1:]
results = []
for count in (1, 2, 4):
    devices = Devices(tf.distribute.MirroredStrategy([f"CPU:{n}" for n in range(count)]))
    workflow.find_devices = lambda devices=devices: devices
    # 7 does not divide among 2 or 4 devices, and is rounded to 8.
    settings = {
        "optimizer": "sgd",
        "learning_rate": 1e-3,
        "max_steps": 3,
        "batch_size": 7 if count > 1 else 8,
    }
    run = workflow.train(
        model, "cs60", manual_dir=manual_dir, out=f"{out}/{count}", export=False, **settings, **TINY[model]
    )
    results.append((run.load_network(), json.loads((run / "metrics.json").read_bytes())["confusion"]))


def learned(network):
    """Without the stages fitted afterwards, whose solvers stop at their own tolerance."""
    fitted = [id(w) for name in ("svm", "detector") if hasattr(network, name) for w in getattr(network, name).weights]
    return np.concatenate([w.numpy().ravel() for w in network.weights if id(w) not in fitted])


gaps = [float(np.abs(learned(network) - learned(results[0][0])).max()) for network, _ in results[1:]]
print(json.dumps({"gaps": gaps, "confusions": [confusion for _, confusion in results]}))
