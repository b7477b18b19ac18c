"""Write a run as a SavedModel, or as a LiteRT model for devices."""

import argparse

import skepcaps
from skepcaps.cli.common import import_tensorflow_quietly


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("--format", choices=["saved_model", "litert"], default="saved_model")
    parser.add_argument("--out", metavar="PATH", help="default: in the run folder")


def run(options: argparse.Namespace) -> None:
    import_tensorflow_quietly()
    print(skepcaps.export(options.run, options.format, options.out))
