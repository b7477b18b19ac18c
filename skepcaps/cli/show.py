"""Draw a clip, moving (GIF) or as a strip of frames (PNG), with its TSSI and Skepxel images."""

import argparse
from pathlib import Path

import skepcaps
from skepcaps.cli.common import add_reading_options, import_tensorflow_quietly, picture_path, reading_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument(
        "--out", type=Path, metavar="PICTURE", help="a .gif or .png (default: a new GIF named after FILE, here)"
    )
    add_reading_options(parser)


def run(options: argparse.Namespace) -> None:
    out = picture_path(options.out, options.file.stem, (".gif", ".png"))
    clip = skepcaps.read(options.file, **reading_options(options))
    import_tensorflow_quietly()
    from skepcaps.report.show import show

    show(clip, options.file.name, out)
    print(out)
