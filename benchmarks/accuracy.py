"""Training runs and their scores. Each goes on where it stopped, and a finished one is not run again."""

import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.common import Options, Table, command
from skepcaps.report.drawing import picture


class Job(NamedTuple):
    """`{out}` in the arguments is the folder of all runs, and `{data}` the manual folder."""

    name: str
    arguments: str
    paper: float | None = None


def run_all(jobs: Iterable[Job], options: Options) -> Table:
    table = []
    for job in (job for job in jobs if options.wants(job.name)):
        metrics, row = options.out / job.name / "metrics.json", dict[str, Any](run=job.name)
        if not metrics.exists():
            arguments = [word.format(out=options.out, data=options.manual_dir) for word in job.arguments.split()]
            settings = ["--set", *options.settings] if options.settings else []
            row["seconds"] = command(
                "train", *arguments, *settings, *options.places, "--out", metrics.parent, "--resume"
            )[0]
        found = json.loads(metrics.read_bytes())
        row |= {
            name: 100 * value for name, value in found.items() if name.startswith("top1") and isinstance(value, float)
        }
        table.append(row | {"clips": found["clips"], "calibration": found.get("calibration_error"), "paper": job.paper})
    return table


def accuracy(options: Options) -> Table:
    """The default presets on UTD-MHAD and NUCLA."""
    compact = {"utd": "utd", "nucla-v3": "nucla-v3", "nucla-v3-published": "nucla-v3 --set split=published"}
    jobs = [
        *(
            Job(f"compact-{name}-{seed}", f"--protocol {protocol} --seed {seed}")
            for name, protocol in compact.items()
            for seed in range(3)
        ),
        *(
            Job(f"compact-nucla-v{view}-published", f"--protocol nucla-v{view} --set split=published")
            for view in (1, 2)
        ),
        *(Job(f"capsnet-{protocol}", f"--model capsnet --protocol {protocol}") for protocol in ("utd", "nucla-v3")),
        Job("skepxel-utd-location", "--model skepxel --protocol utd --set velocity=false", 96.5),
        Job("skepxel-utd", "--model skepxel --protocol utd", 97.2),
        Job(
            "skepxel-nucla-v3-frozen",
            "--protocol nucla-v3 --init-from {out}/skepxel-utd --set frozen=true split=published",
            89.9,
        ),
    ]
    return run_all(jobs, options)


def recordings(options: Options) -> Table:
    """Four labelled sets of users' recordings, from `recordings/` in the manual folder."""
    sets = {
        "kinect2_gait": "--layout kinect2 --up z --pattern human{{subject}}_{{label}}{{take}}/*",
        "openpose18_exercises": "",
        "mediapipe_fencing": "--skip-bad",
        "mediapipe_long_tables": "",
    }
    return run_all((Job(name, f"--data {{data}}/recordings/{name}.zip {more}") for name, more in sets.items()), options)


def papers(options: Options) -> Table:
    """Every row of both papers' tables, by the paper presets. Needs NTU, and days of GPU time."""
    small = ("nucla-v3", "nucla-v2", "nucla-v1", "utd")
    jobs = [
        Job(f"paper-capsnet-{protocol}", f"--model capsnet --preset paper --protocol {protocol}", figure)
        for protocol, figure in {"cs60": 74.2, "cv60": 77.1, "cs120": 63.2, "cst120": 64.6}.items()
    ]
    rows = {
        "location": ("velocity=false", "location", [77.4, 87.0, 88.8, 85.3, 81.6, 96.5]),
        "velocity": ("velocity=true", "velocity", [81.3, 89.2, 91.5, 85.5, 79.2, 97.2]),
        "frozen": ("frozen=true max_steps=1", "location", [None, None, 89.9, 83.9, 75.2, 94.7]),
    }
    for name, (settings, origin, figures) in rows.items():
        for protocol, figure in zip(("cs60", "cv60", *small), figures, strict=True):  # type: ignore[call-overload]
            start = f"--init-from {{out}}/paper-skepxel-{origin}-cv60" * (protocol in small)
            arguments = f"--model skepxel --preset paper --protocol {protocol} {start} --set split=published {settings}"
            jobs += [Job(f"paper-skepxel-{name}-{protocol}", arguments, figure)] * bool(figure)
    return run_all(jobs, options)


ABLATIONS = {
    "size": [f"image_size={size}" for size in range(120, 301, 20)],
    "joints": [f"grid={side}x{side}" for side in (3, 4, 5, 6)],
    "shape": [f"grid={grid}" for grid in ("2x18", "3x12", "4x9", "6x6")],
    "frames": [f"frames={frames}" for frames in (9, 18, 27, 36, 45)],
    "channels": ["velocity=false", "velocity=true"],
    "2d": ["depth=false", "depth=true"],
    "arrangement": ["arrangement=random", "arrangement=search"],
}


def ablations(options: Options) -> Table:
    """The Skepxel paper's ablations on UTD-MHAD, each plotted to `ablation-NAME.png`. Choose one with --only."""
    table = []
    for name, settings in ABLATIONS.items():
        jobs = [
            Job(f"ablation-{name}-{s.partition('=')[2]}", f"--model skepxel --protocol utd --no-export --set {s}")
            for s in settings
        ]
        if rows := run_all(jobs, options):
            _plot(rows, settings[0].partition("=")[0], options.out / f"ablation-{name}.png")
        table += rows
    return table


def _plot(rows: Table, setting: str, path: Path) -> None:
    with picture(path, 6, 3.5) as figure:
        axes, values = figure.subplots(), [row["run"].rpartition("-")[2] for row in rows]
        for key, label in (("top1", "pyramid and SVM"), ("top1_without_pyramid", "mean softmax")):
            axes.plot(values, [row.get(key, math.nan) for row in rows], "o-", label=label)
        axes.set(xlabel=setting, ylabel="top-1 (%)")
        axes.legend()
