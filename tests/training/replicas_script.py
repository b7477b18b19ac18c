"""Trains each model for a few SGD steps on logical devices: `count manual_dir out`."""

import sys

import tensorflow as tf

import skepcaps
from tests.helpers import TINY


def train_all(count, manual_dir, out):
    # 7 does not divide among 2 or 4 devices, and is rounded to 8.
    settings = {"optimizer": "sgd", "learning_rate": 1e-3, "max_steps": 3, "batch_size": 7 if count > 1 else 8}
    for model, sizes in TINY.items():
        skepcaps.train(model, "cs60", manual_dir=manual_dir, out=f"{out}/{model}", export=False, **settings, **sizes)


if __name__ == "__main__":
    devices = [tf.config.LogicalDeviceConfiguration()] * int(sys.argv[1])
    tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], devices)
    train_all(len(devices), *sys.argv[2:])
