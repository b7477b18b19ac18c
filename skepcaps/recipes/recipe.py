"""What the trainer, the evaluator and the exporter ask of a model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

import numpy as np
import tensorflow as tf
from pydantic import Field

from skepcaps.datasets.windows import Cutting
from skepcaps.encoders import Augmentation, ClipBatch, Encoder
from skepcaps.encoders.batch import numbered_parts
from skepcaps.models import Network
from skepcaps.settings import Settings
from skepcaps.skeleton import Layout

Scores = dict[str, tf.Tensor]
WindowFunction = Callable[[tf.Tensor], tf.Tensor]


class TrainingSettings(Augmentation):
    """The settings of every model. Each model's class gives them its own defaults."""

    seed: int = Field(default=0, ge=0, lt=2**31)
    epochs: int | None = Field(default=None, ge=1, description="by default, from the size of the data")
    max_steps: int | None = Field(default=None, ge=1, description="the schedule is fitted to this many steps at most")
    batch_size: int = Field(default=32, ge=2, le=65_536, description="over all devices")
    optimizer: Literal["adam", "rmsprop", "sgd"] = "adam"
    learning_rate: float = Field(default=1e-3, gt=0)
    schedule: Literal["cosine", "step", "constant"] = Field(
        default="cosine", description="`cosine` warms up for a tenth; `step` is x0.1 halfway"
    )
    weight_decay: float = Field(default=0.0, ge=0, description="decoupled, times the learning rate")
    balance: float = Field(default=0.0, ge=0, le=1, description="repeats small classes: 0 never, 1 up to the largest")
    precision: Literal["float32", "mixed_bfloat16"] = "float32"
    frozen: bool = Field(default=False, description="with `--init-from`, train only the head")
    sharpness: float = Field(default=1.0, gt=0, description="multiplies class values before the softmax")
    checkpoint_seconds: float = Field(default=120, ge=0, description="time between checkpoints")


class Task(Settings):
    """What a model must know of its data.

    Attributes:
        layout: of the clips, with the axis that was up in their files.
        network_layout: of the run that the network came from, if that is another one.
        people: how many people of a clip the model sees.
        durations: the 5th, 25th, 50th, 75th and 95th percentiles of the training clips' frames.
        least_movement: a person who moves less than this is idle.
        interactions: the classes that mostly take two people.
    """

    classes: tuple[str, ...]
    layout: dict[str, Any]
    network_layout: dict[str, Any] | None = None
    is_2d: bool = False
    people: int = Field(default=1, ge=1, le=2)
    fps: float | None = None
    durations: tuple[float, ...] = ()
    least_movement: float = 0.0
    interactions: tuple[int, ...] = ()
    cutting: Cutting = Cutting()
    training_clips: int = 0

    @cached_property
    def skeleton(self) -> Layout:
        return Layout.from_dict(self.layout)


class Variation(NamedTuple):
    """Skeletons decoded from a class's representation, with one of its dimensions shifted.

    Attributes:
        poses: `[shifts, nodes, 3]`, at the frame that changes most.
        change: `[nodes]`, how much the shifts turn each bone.
    """

    layout: Layout
    dimension: int
    shifts: np.ndarray
    poses: np.ndarray
    change: np.ndarray


S = TypeVar("S", bound=TrainingSettings)


class Recipe(ABC, Generic[S]):
    """Attributes:
    PRESETS: by name, the settings that differ from the defaults.
    BODY_SETTINGS: those that shape the network's body, and so come along with `--init-from`.
    state: made once before training, and stored in `config.json`.
    """

    SETTINGS: type[S]
    PRESETS: ClassVar[Mapping[str, Mapping[str, Any]]] = {"default": {}}
    BODY_SETTINGS: ClassVar[tuple[str, ...]]
    MOST_PEOPLE: ClassVar[int] = 2
    WINDOWS_AT_ONCE: ClassVar[int]
    RUNS_ON_DEVICES: ClassVar[bool] = False

    def __init__(self, settings: S, task: Task, state: dict[str, Any] | None = None) -> None:
        self.settings, self.task = settings, task
        self.layout = Layout.from_dict(task.network_layout or task.layout)
        self.state = self.make_state() if state is None else state
        self.encoder = self.make_encoder(
            layout=self.layout, source_layout=task.skeleton, is_2d=task.is_2d, people=task.people, augmentation=settings
        )

    @classmethod
    def defaults_for(cls, task: Task) -> dict[str, Any]:
        """Defaults that depend on the data; presets and the user's settings override them."""
        return {}

    def make_state(self) -> dict[str, Any]:
        return {}

    @abstractmethod
    def make_encoder(self, **common: Any) -> Encoder: ...

    @abstractmethod
    def make_network(self) -> Network: ...

    @abstractmethod
    def default_steps(self, steps_an_epoch: int) -> int:
        """The length of training where no number of epochs is given."""

    def steps(self, samples: int, batch_size: int) -> tuple[int, int]:
        """The steps of one epoch over this many windows, and of the whole run."""
        an_epoch = math.ceil(samples / batch_size)
        total = self.settings.epochs * an_epoch if self.settings.epochs else self.default_steps(an_epoch)
        return an_epoch, min(total, self.settings.max_steps or total)

    def fit_afterwards(self, network: Network, clips: ClipBatch, labels: np.ndarray, scratch: Path) -> None:
        """Sets the weights of a stage that follows gradient descent."""
        return

    def window_function(self, network: Network) -> WindowFunction:
        """For inference: encoded windows -> `[windows, values]`."""
        return network

    def clip_scores(self, network: Network, values: tf.Tensor, counts: tf.Tensor) -> Scores:
        """From the clips' window values: `[clips, classes]` probabilities as "scores", and any others to report."""
        return {"scores": tf.nn.softmax(self.settings.sharpness * mean_by_owner(values, counts))}

    def evidence(self, network: Network, values: tf.Tensor, counts: tf.Tensor) -> tf.Tensor:
        """`[clips, classes]`: from 0 to about 1, how surely a stretch of a stream is one whole action of each class."""
        return self.clip_scores(network, values, counts)["scores"] ** 4

    def variation(self, network: Network, clip: ClipBatch, label: int, dimension: int | None) -> Variation | None:
        """For a model with a decoder."""
        return None

    def window_values(
        self, function: WindowFunction, clips: ClipBatch, bounded: bool = True
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Every window's values, and each clip's number of windows. If `bounded`, few are encoded at a time."""
        counts = self.encoder.window_counts(clips)
        owners, windows = numbered_parts(counts)

        def values_of(part: slice) -> tf.Tensor:
            return function(self.encoder(clips.take(owners[part]), windows[part]))

        values = in_chunks(values_of, tf.size(owners), self.WINDOWS_AT_ONCE) if bounded else values_of(slice(None))
        return values, counts


def mean_by_owner(values: tf.Tensor, counts: tf.Tensor) -> tf.Tensor:
    """`[parts, values]`, of consecutive owners with `counts` parts each -> `[owners, values]`."""
    sums = tf.math.unsorted_segment_sum(values, numbered_parts(counts)[0], tf.size(counts))
    return sums / tf.cast(counts, tf.float32)[:, None]


def in_chunks(function: Callable[[slice], Any], total: tf.Tensor, size: int) -> Any:
    """`function(slice(0, total))`, computed `size` rows at a time and joined."""
    chunks = (total + size - 1) // size

    def step(chunk: tf.Tensor, results: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
        values = function(slice(chunk * size, (chunk + 1) * size))
        widths.append(values.shape[-1])
        return chunk + 1, results.write(chunk, values)

    widths: list[int] = []
    empty = tf.TensorArray(tf.float32, size=chunks, infer_shape=False)
    results = tf.while_loop(lambda chunk, _: chunk < chunks, step, (0, empty), parallel_iterations=1)[1]
    return tf.reshape(results.concat(), [-1, widths[0]])


def batches_of(clips: ClipBatch, size: int) -> Iterator[ClipBatch]:
    for first in range(0, len(clips.starts), size):
        yield clips.take(tf.range(first, min(first + size, len(clips.starts))))
