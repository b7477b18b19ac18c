"""Train a model, score it and export it. With no options: a demo on synthetic data."""

import argparse
import json

import skepcaps
from skepcaps.cli.common import add_place_options, add_reading_options, import_tensorflow_quietly, print_metrics
from skepcaps.datasets.protocols import PROTOCOLS
from skepcaps.recipes import RECIPES


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected key=value; received {text!r}")
    return name.replace("-", "_"), value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", choices=RECIPES, help="default: compact")
    parser.add_argument("--protocol", choices=PROTOCOLS, help="default: demo")
    parser.add_argument("--data", metavar="FOLDER|MANIFEST.csv", help="your own recordings, in place of a protocol")
    parser.add_argument(
        "--pattern", metavar="P", help="reads {label} and {subject} from paths, as in '{subject}/{label}_*'"
    )
    add_place_options(parser)
    parser.add_argument("--out", metavar="RUN", help="the run folder (default: a new one in runs/)")
    for name in ("--epochs", "--max-steps", "--batch-size", "--seed"):
        parser.add_argument(name, type=int, metavar="N")
    parser.add_argument("--preset", help="default, or paper for the recipe as published")
    parser.add_argument(
        "--set", type=_setting, nargs="+", action="extend", default=[], metavar="key=value", help="see docs/settings.md"
    )
    parser.add_argument("--init-from", metavar="RUN", help="start from another run's network, with a new head")
    parser.add_argument("--resume", action="store_true", help="go on with the run in --out")
    parser.add_argument(
        "--skip-bad", action="store_true", help="go on without files that cannot be read, and count them"
    )
    parser.add_argument("--no-evaluate", dest="evaluate", action="store_false")
    parser.add_argument("--no-export", dest="export", action="store_false")
    add_reading_options(parser)


def run(options: argparse.Namespace) -> None:
    import_tensorflow_quietly()
    from skepcaps.training.distribution import find_devices

    arguments = {name: value for name, value in vars(options).items() if name not in ("command", "set")}
    flags = {name: arguments.pop(name) for name in ("epochs", "max_steps", "batch_size", "seed")}
    settings = dict(options.set) | {name: value for name, value in flags.items() if value is not None}
    folder = skepcaps.train(**arguments, settings=settings)
    if find_devices().is_chief:
        if options.evaluate:
            print_metrics(json.loads((folder / "metrics.json").read_bytes()))
        print(f"Run: {folder}")
