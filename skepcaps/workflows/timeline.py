"""Scoring a run on long recordings with labelled ranges."""

from collections import defaultdict
from os import PathLike
from pathlib import Path
from typing import Any

from skepcaps.evaluation.timeline import Span, TimelineScore
from skepcaps.inference.recognizer import Recognizer
from skepcaps.readers.labelling import read_manifest


def evaluate_timeline(
    recognizer: Recognizer, manifest: str | PathLike[str], threshold: float | None = None
) -> dict[str, Any]:
    """`manifest` has the columns path, label, start and end. Ranges of classes that the model lacks count as idle."""
    by_file = defaultdict(list)
    for path, annotation in read_manifest(Path(manifest)):
        by_file[path].append(annotation)
    classes = {name.casefold(): name for name in recognizer.classes}
    score, unknown = TimelineScore(), set()
    for path, annotations in by_file.items():
        clip, ranges = recognizer.clip(path), []
        for annotation in annotations:
            start = annotation.start or 0
            if label := classes.get(annotation.label.casefold()):
                ranges.append(Span(label, start, start + annotation.part_of(clip).frames))
            else:
                unknown.add(annotation.label)
        events = [
            Span(e.label, e.start_frame, e.end_frame, e.reported_frame) for e in recognizer.timeline(clip, threshold)
        ]
        score.add(events, ranges, clip.frames, recognizer.stream(clip.fps).fps)
    return score.metrics() | {"unknown_labels": sorted(unknown)}
