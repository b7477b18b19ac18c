"""Timed events against labelled ranges."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from skepcaps.skeleton.spans import overlap

LEAST_OVERLAP = 0.5


class Span(NamedTuple):
    """In frames. `reported` is when an event became known."""

    label: str
    start: int
    end: int
    reported: int = 0


@dataclass
class TimelineScore:
    """An event is right if it has a range's label and an intersection over union of 0.5; each range counts once."""

    events: int = 0
    ranges: int = 0
    minutes: float = 0.0
    delays: list[float] = field(default_factory=list)

    def add(self, events: Sequence[Span], ranges: Sequence[Span], frames: int, fps: float) -> None:
        self.events += len(events)
        self.ranges += len(ranges)
        self.minutes += frames / fps / 60
        for label in {span.label for span in events} & {span.label for span in ranges}:
            found, true = (np.array([span[1:] for span in spans if span.label == label]) for spans in (events, ranges))
            fits = overlap(found[:, None], true[None]) >= LEAST_OVERLAP
            pairs = zip(*linear_sum_assignment(fits, maximize=True), strict=True)
            self.delays += [float(found[f, 2] - true[t, 1]) / fps for f, t in pairs if fits[f, t]]

    def metrics(self) -> dict[str, Any]:
        right = len(self.delays)
        return {
            "event_f1": 2 * right / max(self.events + self.ranges, 1),
            "precision": right / max(self.events, 1),
            "recall": right / max(self.ranges, 1),
            "false_alarms_a_minute": (self.events - right) / self.minutes,
            "median_delay_seconds": float(np.median(self.delays)) if right else None,
            "events": self.events,
            "ranges": self.ranges,
            "minutes": self.minutes,
        }
