"""Runs SavedModels with TensorFlow alone: `cases.npz run...`."""

import json
import sys

import numpy as np
import tensorflow as tf

clips = list(np.load(sys.argv[1]).values())
padded = np.full((len(clips), *np.max([clip.shape for clip in clips], axis=0)), 7, np.float32)
for row, clip in zip(padded, clips, strict=True):
    row[: len(clip)] = 0
    row[: len(clip), : clip.shape[1]] = clip
for run in sys.argv[2:]:
    model = tf.saved_model.load(f"{run}/saved_model")
    alone = [model.classify(clip) for clip in clips]
    batch = model.signatures["serving_default"](joints=padded, lengths=np.int32([len(clip) for clip in clips]))
    labels = [each["label"].numpy().decode() for each in alone]
    print(
        json.dumps(
            {
                "labels": labels,
                "alone": [each["scores"].numpy().tolist() for each in alone],
                "batch": batch["scores"].numpy().tolist(),
            }
        )
    )
assert "skepcaps" not in sys.modules
