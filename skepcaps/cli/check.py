"""Say what is read from files or folders, and list every bad file."""

import argparse
import json
import sys
from pathlib import Path

from skepcaps.cli.common import add_reading_options, complain, printable, reading_options
from skepcaps.readers import ReadOptions
from skepcaps.workflows.check import Check


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="FILE|FOLDER")
    parser.add_argument("--pattern", metavar="P", help="reads {label} and {subject} from paths")
    parser.add_argument("--json", action="store_true", help="one JSON object a clip")
    add_reading_options(parser)


def run(options: argparse.Namespace) -> int:
    check = Check(ReadOptions.given(**reading_options(options)), options.pattern)
    clips = frames = 0
    for clip in (clip for path in options.paths for clip in check.clips(path)):
        clips, frames = clips + 1, frames + clip["frames"]
        words = [
            f"{clip['frames']} frames" + (f" ({clip['empty_frames']} empty)" if clip["empty_frames"] else ""),
            f"{clip['bodies']} {'body' if clip['bodies'] == 1 else 'bodies'}",
            f"{clip['layout']} {'2D' if clip['is_2d'] else '3D'}",
            *([f"{clip['fps']:g} fps"] if clip["fps"] else []),
            f"{clip['missing_joints']:.0%} of joints missing",
            *(f"{name} {clip[name]}" for name in ("label", "subject") if clip[name]),
        ]
        print(json.dumps(clip) if options.json else printable(f"{clip['file']}: {', '.join(words)}"))

    summary = [f"{clips:,} clips, {frames:,} frames, {len(check.errors):,} bad files."] if clips else []
    if check.classes:
        summary.append("Classes: " + ", ".join(f"{name} ({count})" for name, count in sorted(check.classes.items())))
    summary += [f"Duplicates: {' = '.join(names)}" for names in check.duplicates]
    summary += [f"Ignored: {message}" for message in check.ignored]
    for line in filter(None, [*summary, check.axis_warning]):
        print(printable(line), file=sys.stderr if options.json else sys.stdout)
    for message in check.errors:
        complain(message)
    return 2 if check.errors else 0
