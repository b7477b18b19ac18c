"""Events in long recordings staged from UTD-MHAD, with idle stretches and actions that the model never saw."""

import csv
import resource
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import skepcaps
from benchmarks.common import Options, Table
from skepcaps.datasets.prepared import DataSource, Prepared

# Every fourth action is left out of training.
_UNKNOWN = range(2, 27, 4)
_ACTIONS_A_RECORDING = 18
_BLEND_FRAMES = 12
Clips = Sequence[tuple[str, np.ndarray]]


def _idle(pose: np.ndarray, frames: int, rng: np.random.Generator) -> np.ndarray:
    """Standing about: a slow sway of a centimetre or two, and sensor noise."""
    time = np.arange(frames)[:, None, None] / 30
    sway = 0.012 * rng.normal(size=pose.shape) * np.sin(rng.uniform(0.5, 2, (len(pose), 1)) * time)
    return pose + sway + rng.normal(0, 0.003, (frames, *pose.shape))


def stage(clips: Clips, rng: np.random.Generator) -> tuple[np.ndarray, list[tuple[str, int, int]]]:
    """One person's clips as a recording; a third follow at once, the others after up to 5 idle seconds."""
    parts, ranges = [_idle(clips[0][1][0], 60, rng)], []
    for label, joints in clips:
        last = parts[-1][-1]
        joints = joints + (last - joints[0]).mean(axis=0) * (1, 0, 1)
        parts.append(np.linspace(last, joints[0], _BLEND_FRAMES))
        start = sum(map(len, parts))
        ranges.append((label, start, start + len(joints)))
        parts.append(joints)
        if rng.random() < 2 / 3:
            parts.append(_idle(joints[-1], int(rng.integers(15, 150)), rng))
    return np.concatenate([*parts, _idle(parts[-1][-1], 60, rng)]).astype(np.float32), ranges


def write_data(options: Options, folder: Path, trained: set[str], tested: set[str]) -> None:
    """`clips/` to train on, and recordings with their `ranges.csv`."""
    prepared = Prepared.open(DataSource(protocol="utd", manual_dir=options.manual_dir, data_dir=options.data_dir))
    classes, by_subject = prepared.metadata["classes"], dict[str, list[tuple[str, np.ndarray]]]()
    for item, joints in sorted(
        zip(prepared.items, prepared.joints(prepared.items), strict=True), key=lambda pair: pair[0]
    ):
        by_subject.setdefault(item.subject, []).append((classes[item.label], joints[:, 0]))
        if item.subject in trained and item.label not in _UNKNOWN:
            (place := folder / "clips" / classes[item.label]).mkdir(parents=True, exist_ok=True)
            np.save(place / f"{item.id}.npy", joints)
    rng = np.random.default_rng(0)
    with (folder / "ranges.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["path", "label", "start", "end"])
        for subject in sorted(tested):
            clips = [by_subject[subject][index] for index in rng.permutation(len(by_subject[subject]))]
            for first in range(0, len(clips), _ACTIONS_A_RECORDING):
                recording, ranges = stage(clips[first : first + _ACTIONS_A_RECORDING], rng)
                np.save(folder / (name := f"subject{subject}_from{first}.npy"), recording)
                table.writerows((name, *span) for span in ranges)


def _recognizer(options: Options, name: str, trained: set[str], tested: set[str]) -> Any:
    folder = options.out / name
    write_data(options, folder, trained, tested)
    skepcaps.train(
        data=folder / "clips", layout="utd", fps=30, out=folder / "run", data_dir=options.data_dir,
        final_fit=True, evaluate=False, export=False, resume=True,
    )  # fmt: skip
    return skepcaps.load(folder / "run")


def _row(metrics: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in metrics.items() if name != "unknown_labels"}


def live_thresholds(options: Options) -> Table:
    """The choice of threshold, within the training subjects: 1 and 3 train, 5 and 7 are scored."""
    recognizer = _recognizer(options, "live-validation", {"1", "3"}, {"5", "7"})
    ranges = options.out / "live-validation" / "ranges.csv"
    return [
        {"threshold": t, **_row(skepcaps.evaluate_timeline(recognizer, ranges, t))} for t in (0.3, 0.4, 0.5, 0.6, 0.7)
    ]


def live(options: Options) -> Table:
    """Event F1 on the test subjects; then the speed and memory of a stream over an hour of frames."""
    recognizer = _recognizer(options, "live", {"1", "3", "5", "7"}, {"2", "4", "6", "8"})
    row = _row(skepcaps.evaluate_timeline(recognizer, options.out / "live" / "ranges.csv"))
    frames = np.concatenate([np.load(path) for path in sorted((options.out / "live").glob("*.npy"))])
    stream, hour, sizes = recognizer.stream(), 30 * 3600, []
    began = time.perf_counter()
    for number in range(hour):
        stream.push(frames[number % len(frames)])
        if (number + 1) % (hour // 10) == 0:
            sizes.append(int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6)
    return [
        row | {"frames/s": hour / (time.perf_counter() - began), "MB at 6 min": sizes[0], "MB at 60 min": sizes[-1]}
    ]
