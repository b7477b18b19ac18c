"""A model's scores for the test clips, their fusion across runs, and `predictions.csv`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from skepcaps.atomic import replacing
from skepcaps.datasets.prepared import Item
from skepcaps.errors import UserError
from skepcaps.spreadsheet import TextSafeWriter


@dataclass(frozen=True)
class Predictions:
    """Attributes:
    scores: `[clips, classes]` probabilities.
    others: the same from other stages of the model, by name.
    copied: the ids of clips that were also trained on.
    """

    classes: tuple[str, ...]
    items: list[Item]
    scores: np.ndarray
    others: dict[str, np.ndarray] = field(default_factory=dict)
    copied: frozenset[str] = frozenset()

    @property
    def labels(self) -> np.ndarray:
        return np.array([item.label for item in self.items], np.int64)

    @classmethod
    def pooled(cls, parts: Sequence["Predictions"]) -> "Predictions":
        """Of folds, in order of clip id."""
        items = [item for part in parts for item in part.items]
        order = sorted(range(len(items)), key=lambda index: items[index].id)
        return cls(
            parts[0].classes,
            [items[index] for index in order],
            np.concatenate([part.scores for part in parts])[order],
            {name: np.concatenate([part.others[name] for part in parts])[order] for name in parts[0].others},
            frozenset().union(*(part.copied for part in parts)),
        )

    def write_csv(self, path: Path) -> None:
        with replacing(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
            writer = TextSafeWriter(file)
            writer.writerow(
                ["id", "label", "predicted", "score", "subject", "view", *(f"score {name}" for name in self.classes)]
            )
            for item, scores in zip(self.items, self.scores.astype(float).round(7), strict=True):
                predicted = self.classes[scores.argmax()]
                writer.writerow(
                    [
                        item.id,
                        self.classes[item.label],
                        predicted,
                        scores.max(),
                        item.subject,
                        item.view,
                        *scores.tolist(),
                    ]
                )


def fuse(runs: dict[str, Predictions]) -> Predictions:
    """The mean of the runs' probabilities. Each run's clips are in order of id."""
    (first_name, first), *rest = runs.items()
    for name, other in rest:
        if other.classes != first.classes:
            raise UserError(f"{first_name} and {name} have different classes, so their scores cannot be fused")
        clips, other_clips = ({(i.id, i.label, i.digest) for i in run.items} for run in (first, other))
        if clips != other_clips:
            raise UserError(
                f"{first_name} and {name} were tested on different clips, such as {min(clips ^ other_clips)[0]}"
            )
    copied = frozenset().union(*(run.copied for run in runs.values()))
    return Predictions(
        first.classes, first.items, np.mean([run.scores for run in runs.values()], axis=0), copied=copied
    )
