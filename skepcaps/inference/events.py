"""From the evidence of overlapping stretches to timed events, for one person."""

from collections import deque
from dataclasses import dataclass, replace

# Stretches whose evidence comes this near a candidate's own form its plateau.
_NEAR_PEAK = 0.85
# A plateau this many times as long as its best stretch is an action that goes on.
_GOING_ON = 1.9
# Of two candidates that share this much of the shorter one, only the stronger is an event.
_RIVALS = 0.25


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


@dataclass(frozen=True)
class Candidate:
    label: int
    start: int
    end: int
    score: float

    def rivals(self, other: "Candidate") -> bool:
        shared = min(self.end, other.end) - max(self.start, other.start)
        return shared > _RIVALS * min(self.end - self.start, other.end - other.start)


@dataclass
class _Plateau:
    best: Candidate
    start: int
    end: int

    @property
    def event(self) -> Candidate:
        goes_on = self.end - self.start > _GOING_ON * (self.best.end - self.best.start)
        return replace(self.best, start=self.start, end=self.end) if goes_on else self.best

    def absorbs(self, new: Candidate) -> bool:
        if new.label != self.best.label or not new.rivals(replace(self.best, end=self.end)):
            return False
        if not _NEAR_PEAK <= new.score / self.best.score <= 1 / _NEAR_PEAK:
            return False
        self.best = max(self.best, new, key=lambda candidate: candidate.score)
        self.start, self.end = min(self.start, new.start), new.end
        return True


class EventFinder:
    """Takes the best stretch ending at each moment, and gives each event up once no rival can follow.

    Args:
        wait: frames after its end for which a candidate can still be beaten.
    """

    def __init__(self, wait: int) -> None:
        self._wait = wait
        self._pending: list[_Plateau] = []
        self._reported: deque[Candidate] = deque(maxlen=4)

    def add(self, new: Candidate) -> None:
        if any(new.rivals(old) for old in self._reported):
            return
        own = next((old for old in self._pending if old.absorbs(new)), None)
        if own is None:
            self._pending.append(own := _Plateau(new, new.start, new.end))
        rivals = [old for old in self._pending if old is not own and old.event.rivals(own.event)]
        losers = rivals if all(own.best.score > old.best.score for old in rivals) else [own]
        self._pending = [old for old in self._pending if old not in losers]

    def settled(self, frame: float) -> list[Candidate]:
        done = [
            old for old in self._pending if frame - old.event.end >= self._wait and frame - old.end >= self._wait / 2
        ]
        self._pending = [old for old in self._pending if old not in done]
        self._reported += (old.event for old in done)
        return [old.event for old in done]
