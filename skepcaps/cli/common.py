"""Options and output that several commands share."""

import argparse
import gc
import itertools
import logging
import os
import sys
from pathlib import Path
from typing import Any

from skepcaps.errors import UserError
from skepcaps.skeleton.layouts import LAYOUTS


def import_tensorflow_quietly() -> None:
    """No setting silences TensorFlow's start-up lines, so descriptor 2 is closed to them for the import."""
    if "tensorflow" in sys.modules:
        return
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    sys.stderr.flush()
    kept, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    # Searching the import's objects for garbage, then and ever after, takes a quarter of a short command's time.
    gc.disable()
    try:
        import tensorflow as tf

        tf.config.list_physical_devices()
    finally:
        gc.freeze()
        gc.enable()
        os.dup2(kept, 2)
        os.close(kept)
        os.close(nowhere)
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.CRITICAL)


def printable(text: str) -> str:
    """Control characters in a file's or a class's name must not reach the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def complain(message: str) -> None:
    print("skepcaps:", printable(message), file=sys.stderr)


def picture_path(given: Path | None, stem: str, kinds: tuple[str, ...]) -> Path:
    """The given path, or a new name in the current folder."""
    if given is None:
        names = (Path(f"{stem}{f'-{number}' * (number > 1)}{kinds[0]}") for number in itertools.count(1))
        return next(name for name in names if not name.exists())
    if given.suffix.lower() not in kinds:
        raise UserError(f"--out must end in {' or '.join(kinds)}; received {given}")
    given.parent.mkdir(parents=True, exist_ok=True)
    return given


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading your own files")
    group.add_argument("--layout", metavar="NAME|FILE.json", help=f"the skeleton: {', '.join(LAYOUTS)}, or your own")
    group.add_argument("--up", metavar="AXIS", help="the axis that points up: y, -y, z, -z, x or -x")
    group.add_argument("--fps", type=float, metavar="N", help="frames a second")
    group.add_argument("--columns", metavar="TEXT", help="what unnamed columns hold, as in 'time,(x,y,z,state)'")


def reading_options(options: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in ("layout", "up", "fps", "columns")}


def add_place_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--manual-dir", metavar="DIR", help="a dataset's archives as distributed, or their unpacked folders"
    )
    parser.add_argument("--data-dir", metavar="DIR", help="prepared TFDS data (default: ~/tensorflow_datasets)")


def print_metrics(metrics: dict[str, Any]) -> None:
    for name, top1 in metrics.get("runs", {}).items():
        print(f"{name}: top-1 {top1 or 0:.1%}")
    if metrics["clips"]:
        low, high = metrics["top1_interval"]
        print(
            f"top-1 {metrics['top1']:.1%} (95% interval {low:.1%} to {high:.1%}) on {metrics['clips']:,} clips; "
            f"top-5 {metrics['top5']:.1%}; mean class accuracy {metrics['mean_class_accuracy']:.1%}; "
            f"calibration error {metrics['calibration_error']:.3f}"
        )
    else:
        print("No clip could be held out, so there is no score.")
    for name, value in metrics.items():
        if name.startswith("top1_") and isinstance(value, float):
            print(f"top-1 {name.removeprefix('top1_').replace('_', ' ')}: {value:.1%}")
    for note in metrics["notes"]:
        print(printable(note))
