"""Live recognition, a frame at a time, in constant memory."""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from skepcaps.encoders.batch import pad_clips
from skepcaps.errors import UserError, located
from skepcaps.inference.events import Candidate, Event, EventFinder
from skepcaps.inference.graph import Classifier
from skepcaps.readers import ReadOptions
from skepcaps.readers.detections import numbers
from skepcaps.skeleton import Clip
from skepcaps.skeleton.clip import ASSUMED_FPS, check_fps, from_source, presence
from skepcaps.skeleton.tracking import Tracker, movement

THRESHOLD = 0.4
_SECONDS_BETWEEN_LOOKS = 0.13
_SECONDS_UNTIL_GONE = 1.0
_LENGTH_RATIO = 1.25
_MOST_LENGTHS = 6
_LABEL_MEMORY = 0.6


@dataclass(frozen=True)
class Verdict:
    """What one person is doing. `label` is None for none of the known actions."""

    person: int
    label: str | None
    score: float


@dataclass(frozen=True)
class Update:
    """`people` holds those who have been watched for long enough; `events` those that have just been settled."""

    frame: int
    people: list[Verdict]
    events: list[Event]


@dataclass
class _Person:
    poses: deque[np.ndarray]
    finder: EventFinder
    smoothed: np.ndarray | None = field(default=None)


class Stream:
    """Follows each person, and several times a second scores the stretches of a few lengths that end now."""

    def __init__(
        self, classifier: Classifier, options: ReadOptions, fps: float | None = None, threshold: float | None = None
    ) -> None:
        check_fps(fps)
        self._task = task = classifier.task
        self._evidence, self._options = classifier.compiled_evidence, options
        self.threshold = THRESHOLD if threshold is None else threshold
        if not 0 < self.threshold < 1:
            raise UserError(f"--threshold must be between 0 and 1; received {threshold}")
        self.fps = fps or task.fps or ASSUMED_FPS
        self.frames = 0
        self._tempo = self.fps / (task.fps or ASSUMED_FPS)
        shortest, longest = (max(2.0, self._tempo * task.durations[at]) for at in (0, -1))
        count = min(_MOST_LENGTHS, 1 + math.ceil(math.log(longest / shortest, _LENGTH_RATIO)))
        self._lengths = sorted({round(length) for length in np.geomspace(shortest, longest, count)})
        self._hop = max(1, round(self.fps * _SECONDS_BETWEEN_LOOKS))
        self._wait = max(2 * self._hop, round(self._tempo * task.durations[2] / 2))
        self._tracker = Tracker(patience=round(self.fps * _SECONDS_UNTIL_GONE))
        self._people: dict[int, _Person] = {}
        self._unseen = np.full((len(task.skeleton.joints), 3), np.nan, np.float32)

    def push(self, frame: ArrayLike | None) -> Update:
        """Takes `[bodies, joints, 3]` or `[joints, 3]` as the source gives it; None or `[]` is an empty scene.

        2D joints may have 2 columns. A bad frame raises `UserError` and leaves the stream as it was.
        """
        with located(f"frame {self.frames}"):
            bodies = self._standard(numbers([] if frame is None else frame))
        return self.advance(bodies)

    def _standard(self, points: np.ndarray) -> np.ndarray:
        nobody, task = self._unseen[None][:0], self._task
        if not points.size:
            return nobody
        layout = self._options.layout or task.skeleton
        count = len(layout.joints)
        if points.ndim not in (2, 3) or points.shape[-2] != count or not 3 - task.is_2d <= points.shape[-1] <= 4:
            raise UserError(f"expected [bodies, {count}, 3] or [{count}, 3]; received {list(points.shape)}")
        joints = from_source(
            points.reshape(1, -1, *points.shape[-2:])[..., :3], self._options.up or layout.up, task.is_2d
        )
        return (
            Clip(joints, layout, task.is_2d).as_layout(task.skeleton, task.is_2d).joints[0]
            if presence(joints).any()
            else nobody
        )

    def advance(self, bodies: np.ndarray) -> Update:
        """`push` for one frame of a `Clip`'s joints."""
        bodies = bodies[presence(bodies)]
        seen = dict(zip(self._tracker.assign(bodies, self.frames), bodies, strict=True))
        for number in seen.keys() - self._people.keys():
            self._people[number] = _Person(deque(maxlen=self._lengths[-1]), EventFinder(self._wait))
        for number, person in self._people.items():
            person.poses.append(seen.get(number, self._unseen))
        self.frames += 1
        if self.frames % self._hop == 0:
            self._look()
        events = self._settle(gone=[number for number in self._people if number not in self._tracker.tracks])
        verdicts = [
            self._verdict(number, p.smoothed) for number, p in sorted(self._people.items()) if p.smoothed is not None
        ]
        return Update(self.frames - 1, verdicts, events)

    def close(self) -> list[Event]:
        """The events that were still open when the stream ended."""
        if self.frames % self._hop:
            self._look()
        return self._settle(gone=list(self._people))

    def _verdict(self, person: int, evidence: np.ndarray) -> Verdict:
        score = float(evidence.max())
        return Verdict(person, self._task.classes[evidence.argmax()] if score >= self.threshold else None, score)

    def _settle(self, gone: list[int]) -> list[Event]:
        events = [
            Event(
                number,
                self._task.classes[c.label],
                c.start / self.fps,
                c.end / self.fps,
                c.score,
                c.start,
                c.end,
                self.frames,
            )
            for number, person in self._people.items()
            for c in person.finder.settled(math.inf if number in gone else self.frames)
        ]
        for number in gone:
            del self._people[number]
        return events

    def _stretches(self, number: int, tracks: dict[int, np.ndarray]) -> list[np.ndarray]:
        """Her recent past at each length, `[frames, bodies, joints, 3]`; for interactions, also with her neighbour."""
        own = tracks[number]
        stretches = [own[-length:, None] for length in self._lengths if length <= len(own)]
        stretches = [
            s for s in stretches if presence(s).mean() > 0.5 and movement(s[:, 0]) >= self._task.least_movement
        ]
        others = [other for other in tracks if other != number]
        if self._task.interactions and others:
            places = {n: np.nanmean(self._tracker.tracks[n].pose, axis=0) for n in tracks}
            nearest = tracks[min(others, key=lambda other: float(np.linalg.norm(places[other] - places[number])))]
            stretches += [
                np.concatenate([s, nearest[-len(s) :, None]], axis=1) for s in stretches if len(s) <= len(nearest)
            ]
        return stretches

    def _look(self) -> None:
        ready = [
            n
            for n, person in self._people.items()
            if len(person.poses) >= self._lengths[0] and n in self._tracker.tracks
        ]
        tracks = {number: np.stack(self._people[number].poses) for number in ready}
        for number in ready:
            person, best = self._people[number], np.zeros(len(self._task.classes))
            if stretches := self._stretches(number, tracks):
                evidence = self._score(stretches)
                row, label = np.unravel_index(evidence.argmax(), evidence.shape)
                best = evidence.max(axis=0)
                if best[label] >= self.threshold:
                    person.finder.add(
                        Candidate(int(label), self.frames - len(stretches[row]), self.frames, float(best[label]))
                    )
            before = best if person.smoothed is None else person.smoothed
            person.smoothed = _LABEL_MEMORY * before + (1 - _LABEL_MEMORY) * best

    def _score(self, stretches: list[np.ndarray]) -> np.ndarray:
        at_training_rate = [
            s[np.linspace(0, len(s) - 1, max(2, round(len(s) / self._tempo))).round().astype(int)] for s in stretches
        ]
        evidence = self._evidence(*map(tf.constant, pad_clips(at_training_rate))).numpy()
        is_interaction = np.isin(np.arange(evidence.shape[1]), self._task.interactions)
        return evidence * (np.array([s.shape[1] > 1 for s in stretches])[:, None] == is_interaction)
