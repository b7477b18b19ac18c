"""Each command and Python entry from start to finish, at a usual size and at ten times that or more."""

import shutil
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

import numpy as np

import skepcaps
from benchmarks.common import Options, Table, alternate, command
from benchmarks.data import ntu_samples, write_quickly
from skepcaps.skeleton import synthetic
from skepcaps.skeleton.synthetic_ntu import ntu_sample


def _write_inputs(folder: Path) -> None:
    """`files/` holds 1,000 NTU-format clips of 66 frames; `1.npy` and `10.npy` are recordings of so many minutes."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "files").mkdir(parents=True)
    for number, text in zip(range(1000), cycle([ntu_sample(f"S001C001P001R001A00{n}", 66) for n in range(1, 9)])):
        (folder / "files" / f"{number}.skeleton").write_text(text)
    rng = np.random.default_rng(0)
    for minutes in (1, 10):
        actions = zip(cycle(synthetic.ACTIONS), range(30 * minutes))
        clips = [synthetic.perform(action, 60, 1, rng) for action, _ in actions]
        np.save(folder / f"{minutes}.npy", np.concatenate([clip - clip[0, 0] + (0, 0, 3) for clip in clips]))


def commands(options: Options) -> Table:
    """Each command in a new process, with the demo's model unless another is named."""
    _write_inputs(folder := options.out / "commands")
    run, files, one = folder / "demo", folder / "files", folder / "files" / "0.skeleton"
    raw = write_quickly(folder / "raw", ntu_samples(options.manual_dir)[:56_578:23])
    brief = ["train", "--max-steps", 2, "--no-evaluate", "--no-export", "--data-dir", folder / "data"]
    command(*brief, "--protocol", "cs60", "--manual-dir", raw, "--out", folder / "ntu")
    for model in ("capsnet", "skepxel"):
        command(*brief, "--model", model, "--out", folder / model)
    jobs: dict[str, list[object]] = {
        "--help": ["--help"],
        "check, 1 file": ["check", one],
        "check, 1,000 files": ["check", files],
        "train (the demo)": ["train", "--out", run, "--data-dir", folder / "data"],
        "evaluate, 72 clips": ["evaluate", run],
        "evaluate, about 720 clips of 60 classes": ["evaluate", folder / "ntu"],
        "predict, 1 file": ["predict", run, one],
        "predict, 1,000 files": ["predict", run, files],
        "predict, capsnet, 1 file": ["predict", folder / "capsnet", one],
        "predict, skepxel, 1 file": ["predict", folder / "skepxel", one],
        "predict --timeline, 1 minute": ["predict", run, folder / "1.npy", "--timeline"],
        "predict --timeline, 10 minutes": ["predict", run, folder / "10.npy", "--timeline"],
        "export": ["export", run],
        "export, capsnet": ["export", folder / "capsnet"],
        "export, skepxel": ["export", folder / "skepxel"],
        "export --format litert": ["export", run, "--format", "litert"],
        "show": ["show", one, "--out", folder / "show.gif"],
        "explain": ["explain", run, one, "--out", folder / "explain.png"],
    }
    table: Table = [
        dict(zip(("job", "seconds", "GB"), (name, *command(*words)), strict=True)) for name, words in jobs.items()
    ]
    return table + _python_entries(folder)


def _python_entries(folder: Path) -> Table:
    """In this process, so without the imports."""
    recognizer, paths = skepcaps.load(folder / "demo"), sorted((folder / "files").iterdir())

    def pushing(minutes: int) -> Callable[[], object]:
        frames = np.load(folder / f"{minutes}.npy")
        return lambda: list(map(recognizer.stream().push, frames))

    jobs: dict[str, Callable[[], object]] = {
        "load(), then the first predict()": lambda: skepcaps.load(folder / "demo").predict(paths[0]),
        "predict(), 1 file": lambda: recognizer.predict(paths[0]),
        "predict_many(), 1,000 files": lambda: recognizer.predict_many(paths),
        "push(), 1 minute": pushing(1),
        "push(), 10 minutes": pushing(10),
        "evaluate(), 72 clips": lambda: skepcaps.evaluate(folder / "demo"),
        "evaluate(), about 720 clips": lambda: skepcaps.evaluate(folder / "ntu"),
        "export()": lambda: skepcaps.export(folder / "demo"),
    }
    return [{"job": name, "seconds": seconds} for name, seconds in alternate(jobs, rounds=1, warm_up=1).items()]
