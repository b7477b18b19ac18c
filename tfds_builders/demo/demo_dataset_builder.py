from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from skepcaps.skeleton import Clip, synthetic
from tfds_builders.base import ClipBuilder, Example, Inputs


class Demo(ClipBuilder):
    """Synthetic actions, generated in code: 8 actions by 10 bodies from 3 views. Not a measure of accuracy."""

    LAYOUT = synthetic.LAYOUT
    CLASSES = tuple(synthetic.ACTIONS)

    def find_inputs(self, manual_dir: Path, download_dir: Path, may_be_gone: bool) -> Inputs:
        return Inputs()

    def _generate_examples(self) -> Iterator[Example]:
        for (label, action), subject, view in product(enumerate(self.CLASSES), range(1, 11), range(1, 4)):
            rng = np.random.default_rng([label, subject, view])
            joints = synthetic.perform(action, int(rng.integers(40, 90)), subject, rng, turn=0.6 * (view - 2))
            clip = Clip(joints[:, None], self.LAYOUT, fps=30.0)
            key = f"synthetic_a{label + 1}_s{subject}_v{view}"
            yield self.example(key, clip, label=label, subject=subject, view=view, setup=1)
