"""Writes the synthetic recordings that the tutorial uses, into the current folder."""

import json
from itertools import product
from pathlib import Path

import numpy as np

from skepcaps.skeleton.synthetic import perform

ACTIONS = ("wave", "kick", "squat")
rng = np.random.default_rng(0)

Path("recordings").mkdir()
for action, subject, take in product(ACTIONS, range(1, 5), range(3)):
    (folder := Path("recordings") / action).mkdir(exist_ok=True)
    np.save(folder / f"p{subject}_{take}.npy", perform(action, int(rng.integers(45, 70)), subject, rng))
np.save("new.npy", perform("kick", 55, 5, rng))

parts = []
for action in ACTIONS:
    clip = perform(action, 55, 5, rng)
    clip += (0, 0, 3) - clip[0, 0]
    parts += [clip[[0] * 40], clip, clip[[-1] * 40]]
np.save("long.npy", long := np.concatenate(parts))
Path("long.jsonl").write_text("".join(json.dumps(frame.tolist()) + "\n" for frame in long))
