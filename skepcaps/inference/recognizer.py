"""A trained model, for Python programs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skepcaps.errors import UserError, located
from skepcaps.inference.events import Event
from skepcaps.inference.graph import Classifier
from skepcaps.inference.stream import Stream
from skepcaps.readers import ReadOptions, read_recordings
from skepcaps.readers.arrays import clip_from_array
from skepcaps.readers.options import Usual
from skepcaps.readers.sources import read_clip, reraise
from skepcaps.skeleton import Clip, Layout
from skepcaps.training.run import Run, open_run

ClipLike = str | PathLike[str] | Clip | ArrayLike


@dataclass(frozen=True)
class Prediction:
    """The likeliest class, its probability, and the probability of every class."""

    label: str
    score: float
    scores: dict[str, float]


class Recognizer:
    """Files and arrays are read as the training files were, unless the keywords say otherwise."""

    def __init__(
        self,
        run: Run,
        *,
        layout: str | Path | Layout | None = None,
        up: str | None = None,
        fps: float | None = None,
        columns: str | None = None,
    ) -> None:
        self.run, self.task = run, run.config.task
        self.classes, self.layout = self.task.classes, self.task.skeleton
        options = ReadOptions.given(layout, up, fps, columns)
        if options.layout and options.layout.joints == self.layout.joints:
            options = replace(options, layout=self.layout)  # It knows which axis was up in training.
        self.options = replace(options, usual=Usual(self.layout, self.task.is_2d, run.config.source.columns))
        self.classifier = Classifier(run.recipe, run.load_network())

    def clip(self, source: ClipLike) -> Clip:
        """A path, a `Clip` or an array in the source's own axes -> a `Clip` in the model's layout."""
        if isinstance(source, str | PathLike):
            clip = read_clip(source, self.options)
            with located(source):
                return self.clip(clip)
        clip = source if isinstance(source, Clip) else clip_from_array(source, self.options)
        return clip.as_layout(self.layout, self.task.is_2d)

    def clips_at(
        self, path: str | PathLike[str], on_error: Callable[[UserError], None] = reraise
    ) -> Iterator[tuple[str, Clip]]:
        """Every clip in a file, folder or archive, with its name."""
        for name, recording in read_recordings(path, self.options, on_error):
            try:
                yield name, self.clip(recording.clip)
            except UserError as error:
                on_error(UserError(f"{name}: {error}"))

    def predict(self, source: ClipLike) -> Prediction:
        return self.predict_many([source])[0]

    def predict_many(self, sources: Iterable[ClipLike]) -> list[Prediction]:
        """Faster than one by one, since clips are scored in batches."""
        scores = self.classifier.score_clips(self.clip(source).joints for source in sources)["scores"]
        return [
            Prediction(self.classes[np.argmax(row)], max(row), dict(zip(self.classes, row, strict=True)))
            for row in scores.tolist()
        ]

    def stream(self, fps: float | None = None, threshold: float | None = None) -> Stream:
        """`fps` is the stream's frame rate, if not the training data's. A higher `threshold` reports less."""
        return Stream(self.classifier, self.options, fps or self.options.fps, threshold)

    def timeline(self, source: ClipLike, threshold: float | None = None) -> Iterator[Event]:
        """The actions in a long recording, as a stream would report them."""
        clip = self.clip(source)
        stream = self.stream(clip.fps, threshold)
        for bodies in clip.joints:
            yield from stream.advance(bodies).events
        yield from stream.close()


def load(run: str | PathLike[str], **reading: Any) -> Recognizer:
    """Opens a run folder. The keywords `layout`, `up`, `fps` and `columns` describe files unlike the training files."""
    return Recognizer(open_run(run), **reading)
