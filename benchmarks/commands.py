"""Each command from start to finish, at a usual size and at ten times that or more."""

import shutil
from itertools import cycle

import numpy as np

from benchmarks.common import Options, Table, command
from skepcaps.skeleton import synthetic
from skepcaps.skeleton.synthetic_ntu import ntu_sample


def commands(options: Options) -> Table:
    """With the demo's model, on NTU-format files of 66 frames."""
    folder, rng = options.out / "commands", np.random.default_rng(0)
    shutil.rmtree(folder, ignore_errors=True)
    (files := folder / "files").mkdir(parents=True)
    for number, text in zip(range(1000), cycle([ntu_sample(f"S001C001P001R001A00{n}", 66) for n in range(1, 9)])):
        (files / f"{number}.skeleton").write_text(text)
    for minutes in (1, 10):
        clips = [
            synthetic.perform(action, 60, 1, rng) for action, _ in zip(cycle(synthetic.ACTIONS), range(30 * minutes))
        ]
        np.save(folder / f"{minutes}.npy", np.concatenate([clip - clip[0, 0] + (0, 0, 3) for clip in clips]))
    run, one = folder / "run", files / "0.skeleton"
    jobs: dict[str, list[object]] = {
        "--help": ["--help"],
        "check, 1 file": ["check", one],
        "check, 1,000 files": ["check", files],
        "train (the demo)": ["train", "--out", run, *options.places],
        "evaluate": ["evaluate", run],
        "predict, 1 file": ["predict", run, one],
        "predict, 1,000 files": ["predict", run, files],
        "predict --timeline, 1 minute": ["predict", run, folder / "1.npy", "--timeline"],
        "predict --timeline, 10 minutes": ["predict", run, folder / "10.npy", "--timeline"],
        "export": ["export", run],
        "export --format litert": ["export", run, "--format", "litert"],
        "show": ["show", one, "--out", folder / "show.gif"],
        "explain": ["explain", run, one, "--out", folder / "explain.png"],
    }
    return [
        dict(zip(("command", "seconds", "GB"), (name, *command(*words)), strict=True)) for name, words in jobs.items()
    ]
