"""Label clips, or with --timeline find the actions in a long recording or a stream."""

import argparse
import dataclasses
import json
import sys
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import skepcaps
from skepcaps.cli.common import add_reading_options, complain, import_tensorflow_quietly, printable, reading_options
from skepcaps.errors import UserError
from skepcaps.readers.json_lines import frames_from_lines
from skepcaps.spreadsheet import TextSafeWriter

if TYPE_CHECKING:
    from skepcaps.inference.events import Event
    from skepcaps.inference.recognizer import Recognizer
    from skepcaps.skeleton import Clip

_CLIPS_AT_ONCE = 64
_EVENT_COLUMNS = ("person", "label", "start", "end", "score", "start_frame", "end_frame", "file")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN")
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="files, folders or archives; with --timeline, - or none reads JSON lines from standard input",
    )
    parser.add_argument("--json", action="store_true", help="one JSON object a line")
    parser.add_argument("--timeline", action="store_true", help="timed events as CSV, each written as it ends")
    parser.add_argument(
        "--threshold", type=float, metavar="X", help="with --timeline: from 0 to 1; higher reports less"
    )
    add_reading_options(parser)


def run(options: argparse.Namespace) -> int:
    if not options.timeline and (not options.files or options.threshold is not None):
        raise UserError("give a FILE to label; standard input and --threshold are for --timeline")
    import_tensorflow_quietly()
    recognizer = skepcaps.load(options.run, **reading_options(options))
    errors: list[bool] = []

    def report(error: object) -> None:
        errors[:] = [True]
        complain(str(error))

    def clips(paths: list[str]) -> Iterator[tuple[str, "Clip"]]:
        for path in paths:
            yield from recognizer.clips_at(path, on_error=report)

    if not options.timeline:
        _print_labels(recognizer, clips(options.files), options.json)
        return 2 * bool(errors)

    def events() -> Iterator[tuple[str, "Event"]]:
        for path in options.files or ["-"]:
            if path != "-":
                yield from (
                    (name, e) for name, clip in clips([path]) for e in recognizer.timeline(clip, options.threshold)
                )
                continue
            stream = recognizer.stream(threshold=options.threshold)
            for number, frame in frames_from_lines(sys.stdin.buffer):
                try:
                    if isinstance(frame, UserError):
                        raise frame
                    update = stream.push(frame)
                except UserError as error:
                    report(f"standard input, line {number}: {error}")
                    update = stream.push(None)  # Its time has passed all the same.
                yield from ((path, event) for event in update.events)
            yield from ((path, event) for event in stream.close())

    _print_events(events(), options.json)
    return 2 * bool(errors)


def _print_labels(recognizer: "Recognizer", clips: Iterator[tuple[str, "Clip"]], as_json: bool) -> None:
    while batch := list(islice(clips, _CLIPS_AT_ONCE)):
        for (name, _), found in zip(batch, recognizer.predict_many(clip for _, clip in batch), strict=True):
            line = printable(f"{name}: {found.label} ({found.score:.1%})")
            print(json.dumps({"file": name, **dataclasses.asdict(found)}) if as_json else line)


def _print_events(events: Iterator[tuple[str, "Event"]], as_json: bool) -> None:
    table = TextSafeWriter(sys.stdout)
    if not as_json:
        table.writerow(_EVENT_COLUMNS)
        sys.stdout.flush()
    for name, event in events:
        values = dataclasses.asdict(event)
        values["file"] = "stdin" if name == "-" else name
        row = {key: round(values[key], 3) if isinstance(values[key], float) else values[key] for key in _EVENT_COLUMNS}
        if as_json:
            print(json.dumps(row))
        else:
            table.writerow(row.values())
        sys.stdout.flush()
