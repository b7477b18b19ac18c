"""Preparing NTU-format data, and training at NTU 120's size. The clips are synthetic."""

import shutil
import zipfile
from collections.abc import Sequence
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.baselines import parse_ntu_by_line
from benchmarks.common import Options, Table, alternate, command, python
from skepcaps.datasets.plan import Plan
from skepcaps.datasets.prepared import DataSource, Prepared
from skepcaps.encoders import ClipBatch
from skepcaps.skeleton.synthetic_ntu import TWO_PERSON_ACTIONS, ntu_sample, write_ntu
from skepcaps.training.history import read_history
from skepcaps.training.pipeline import Pipeline
from skepcaps.training.run import Run

_NTU120_CLIPS = 113_945
_PREPARE = """
import sys
from skepcaps.datasets.prepared import DataSource, Prepared
Prepared.open(DataSource(protocol="cs120", data_dir=sys.argv[1], manual_dir=sys.argv[2]))
"""


def ntu_samples(manual_dir: str | None) -> list[tuple[str, int]]:
    """NTU 120's real names and lengths from `ntu_sample_names.zip`, if it is there; else made-up ones like them."""
    if manual_dir and (path := Path(manual_dir) / "ntu_sample_names.zip").exists():
        with zipfile.ZipFile(path) as lists:
            names = lists.read("ntu120/skes_available_name.txt").decode().split()
            lengths = [int(n) for part in ("ntu60", "ntu120") for n in lists.read(f"{part}/frames_cnt.txt").split()]
        return list(zip(names, lengths, strict=True))
    rng = np.random.default_rng(0)
    fields = product(range(1, 33), range(1, 4), range(10), range(1, 121))
    names = [f"S{s:03}C{c:03}P{(s * 10 + p) % 106 + 1:03}R001A{a:03}" for s, c, p, a in fields][:_NTU120_CLIPS]
    return [(name, int(min(300, rng.lognormal(4.2, 0.4)))) for name in names]


def write_quickly(folder: Path, samples: Sequence[tuple[str, int]]) -> Path:
    """Like `write_ntu`, but clips of one length and number of people share their text, save for one value."""

    @cache
    def text(frames: int, is_pair: bool) -> bytes:
        return ntu_sample(f"S001C001P001R001A0{55 if is_pair else 1 + frames % 8:02}", frames).encode()

    write_ntu(folder, [])
    with zipfile.ZipFile(folder / "synthetic_ntu.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, (name, frames) in enumerate(samples):
            head, rest = text(frames, int(name[-3:]) in TWO_PERSON_ACTIONS).split(b"\r\n25\r\n", 1)
            # Each clip differs from the others, or it would be dropped as a copy.
            archive.writestr(f"{name}.skeleton", b"%s\r\n25\r\n%.6f %s" % (head, number * 1e-6, rest.split(b" ", 1)[1]))
    return folder


def preparation(options: Options) -> Table:
    """An archive to prepared TFDS data, against unzipping and parsing it line by line on one core."""
    samples = ntu_samples(options.manual_dir)[::19]
    raw, prepared = write_quickly(options.out / "raw", samples), options.out / "prepared"

    def baseline() -> None:
        with zipfile.ZipFile(raw / "synthetic_ntu.zip") as archive:
            for name in archive.namelist():
                parse_ntu_by_line(archive.read(name).decode())

    def ours() -> None:
        shutil.rmtree(prepared, ignore_errors=True)
        Prepared.open(DataSource(protocol="cs120", manual_dir=str(raw), data_dir=str(prepared)))

    seconds = alternate({"baseline": baseline, "ours": ours}, rounds=3, warm_up=0)
    shutil.rmtree(raw)
    shutil.rmtree(prepared)
    rates = {f"{name} files/s": len(samples) / value for name, value in seconds.items()}
    return [{"files": len(samples), **rates, "speed-up": seconds["baseline"] / seconds["ours"]}]


def _mixing(run: Run) -> dict[str, str]:
    """The mean number of classes and of subjects in the run's batches, and in truly random ones."""
    train, size = Plan.make(run.config.source, run.config.split).splits[0].train, run.recipe.settings.batch_size
    clips = ClipBatch.pack([np.ones((1, 1, 25, 3), np.float32)], 1).take(np.zeros(len(train), np.int32))
    pipeline = Pipeline(run.recipe, clips, np.array([item.label for item in train]), size)
    ours = pipeline.samples[list(pipeline.order(0).take(len(train) // size).as_numpy_iterator()), 0]
    random = np.random.default_rng(0).permutation(pipeline.samples[:, 0])[: ours.size].reshape(ours.shape)

    def distinct(batches: np.ndarray, field: str) -> str:
        return f"{np.mean([len({getattr(train[n], field) for n in batch}) for batch in batches]):.1f}"

    return {f"{f}s a batch": f"{distinct(ours, f)} (random {distinct(random, f)})" for f in ("label", "subject")}


def scale(options: Options) -> Table:
    """Builds a tenth of NTU 120, then all of it, and trains the compact model for an epoch. Needs 20 GB of disk."""
    table = []
    for name, step in (("tenth", 10), ("full", 1)):
        if options.wants(name):
            everything, folder = ntu_samples(options.manual_dir), options.out / name
            samples = [everything[i] for i in sorted(np.random.default_rng(0).permutation(len(everything))[::step])]
            raw = write_quickly(folder / "raw", samples)
            build = python("-c", _PREPARE, folder / "prepared", raw)
            places = ["--manual-dir", raw, "--data-dir", folder / "prepared", "--out", folder / "run"]
            train = command("train", "--protocol", "cs120", "--epochs", 1, *places)
            epoch = read_history(folder / "run" / "history.csv")[0]["seconds"]
            names = ("clips", "build s", "build GB", "train, score and export s", "train GB", "epoch s")
            row = dict(zip(names, (len(samples), *build, *train, epoch), strict=True))
            table.append(row | _mixing(Run(folder / "run")))
            shutil.rmtree(folder)
    return table
