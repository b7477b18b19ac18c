"""Draw which joints and moments decided a clip's label; for the capsule network, what a capsule encodes."""

import argparse
from pathlib import Path

import skepcaps
from skepcaps.cli.common import add_reading_options, import_tensorflow_quietly, picture_path, printable, reading_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument(
        "--out", type=Path, metavar="PICTURE", help="a .png (default: a new one named after FILE, here)"
    )
    parser.add_argument(
        "--dimension", type=int, metavar="N", help="the capsule dimension to vary, from 0 (default: the strongest)"
    )
    add_reading_options(parser)


def run(options: argparse.Namespace) -> None:
    out = picture_path(options.out, f"{options.file.stem}-explained", (".png",))
    import_tensorflow_quietly()
    from skepcaps.inference.explanation import explain
    from skepcaps.report.explain import draw_explanation

    recognizer = skepcaps.load(options.run, **reading_options(options))
    found = explain(recognizer, recognizer.clip(options.file), options.dimension)
    draw_explanation(found, options.file.name, out)
    print(printable(f"{options.file}: {found.prediction.label} ({found.prediction.score:.1%})"))
    print(printable(f"Joints: {', '.join(found.deciding_joints)}"))
    print("Frames: {} to {}".format(*found.deciding_frames))
    print(out)
