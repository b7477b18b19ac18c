"""From the evidence of overlapping stretches to timed events, for one person."""

from collections import deque
from dataclasses import dataclass

# An event spans the stretches whose evidence comes this near its best.
_NEAR_PEAK = 0.9
# Of two candidates that share this much of the shorter one, only the stronger is an event.
_RIVALS = 0.4


@dataclass(frozen=True)
class Event:
    """`start` and `end` are seconds; `end_frame` is the first frame after it; `reported_frame` is when it was known."""

    person: int
    label: str
    start: float
    end: float
    score: float
    start_frame: int
    end_frame: int
    reported_frame: int


@dataclass
class Candidate:
    label: int
    start: int
    end: int
    score: float

    def rivals(self, other: "Candidate") -> bool:
        shared = min(self.end, other.end) - max(self.start, other.start)
        return shared > _RIVALS * min(self.end - self.start, other.end - other.start)


class EventFinder:
    """Takes the best stretch ending at each moment, and gives each candidate up once no rival can follow.

    Args:
        wait: frames after its end for which a candidate can still be extended or beaten.
    """

    def __init__(self, wait: int) -> None:
        self._wait = wait
        self._pending: list[Candidate] = []
        self._reported: deque[Candidate] = deque(maxlen=4)

    def add(self, new: Candidate) -> None:
        if any(new.rivals(old) for old in self._reported):
            return
        for old in self._pending:
            if old.label == new.label and old.rivals(new) and _NEAR_PEAK <= new.score / old.score <= 1 / _NEAR_PEAK:
                # An action that goes on keeps its evidence up, and so becomes one long event.
                new = Candidate(new.label, min(old.start, new.start), new.end, max(old.score, new.score))
        rivals = [old for old in self._pending if old.rivals(new)]
        if all(new.score >= old.score for old in rivals):
            self._pending = [old for old in self._pending if old not in rivals] + [new]

    def settled(self, frame: float) -> list[Candidate]:
        done = [old for old in self._pending if frame - old.end >= self._wait]
        self._pending = [old for old in self._pending if old not in done]
        self._reported += done
        return done
