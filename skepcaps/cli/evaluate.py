"""Score a run on its held-out clips; for several runs, their fused score."""

import argparse
import json

import skepcaps
from skepcaps.cli.common import (
    add_place_options,
    add_reading_options,
    import_tensorflow_quietly,
    print_metrics,
    printable,
    reading_options,
)
from skepcaps.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN")
    parser.add_argument("--data", metavar="FOLDER|MANIFEST.csv", help="the run's own recordings, if they have moved")
    add_place_options(parser)
    parser.add_argument("--json", action="store_true", help="print all the metrics as JSON")
    parser.add_argument(
        "--timeline", metavar="RANGES.csv", help="score events in long recordings: path,label,start,end"
    )
    parser.add_argument(
        "--threshold", type=float, metavar="X", help="with --timeline: from 0 to 1; higher reports less"
    )
    add_reading_options(parser)


def run(options: argparse.Namespace) -> None:
    if options.timeline and len(options.runs) > 1:
        raise UserError("--timeline scores one run")
    import_tensorflow_quietly()
    if options.timeline:
        recognizer = skepcaps.load(options.runs[0], **reading_options(options))
        metrics = skepcaps.evaluate_timeline(recognizer, options.timeline, options.threshold)
    else:
        metrics = skepcaps.evaluate(
            *options.runs, data=options.data, manual_dir=options.manual_dir, data_dir=options.data_dir
        )
    if options.json:
        print(json.dumps(metrics))
    elif options.timeline:
        for name, value in metrics.items():
            print(printable(f"{name.replace('_', ' ')}: {round(value, 3) if isinstance(value, float) else value}"))
    else:
        print_metrics(metrics)
