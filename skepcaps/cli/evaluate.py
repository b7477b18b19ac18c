"""Score a run on its held-out clips; for several runs, their fused score."""

import argparse
import json

import skepcaps
from skepcaps.cli.common import add_place_options, import_tensorflow_quietly, print_metrics


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN")
    parser.add_argument(
        "--data", metavar="FOLDER|MANIFEST.csv", help="the run's own recordings, if they have moved"
    )
    add_place_options(parser)
    parser.add_argument("--json", action="store_true", help="print all the metrics as JSON")


def run(options: argparse.Namespace) -> None:
    import_tensorflow_quietly()
    metrics = skepcaps.evaluate(
        *options.runs, data=options.data, manual_dir=options.manual_dir, data_dir=options.data_dir
    )
    if options.json:
        print(json.dumps(metrics))
    else:
        print_metrics(metrics)
