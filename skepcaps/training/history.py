"""Each epoch's figures, in `history.csv` and for TensorBoard."""

import csv
import io
from pathlib import Path
from typing import Self

import tensorflow as tf

from skepcaps.atomic import remove
from skepcaps.training.checkpoints import Progress
from skepcaps.training.run import Run

_COLUMNS = ("epoch", "step", "loss", "accuracy", "learning_rate", "seconds")


class History:
    """Starts both records afresh from `progress`, so that epochs lost in a crash are not there twice."""

    def __init__(self, run: Run, progress: Progress, writes: bool) -> None:
        self._progress = progress
        if writes:
            remove(run / "logs")
        self._file = (run / "history.csv").open("w", newline="") if writes else io.StringIO()
        self._table = csv.DictWriter(self._file, _COLUMNS, lineterminator="\n")
        self._events = tf.summary.create_file_writer(str(run / "logs")) if writes else tf.summary.create_noop_writer()
        self._table.writeheader()
        for row in progress.history:
            self._write(row)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._events.close()
        self._file.close()

    def end_epoch(self, learning_rate: float) -> dict[str, float]:
        loss, accuracy, seconds, steps = self._progress.sums
        values = (
            len(self._progress.history) + 1,
            self._progress.step,
            loss / steps,
            accuracy / steps,
            learning_rate,
            round(seconds, 3),
        )
        row = dict(zip(_COLUMNS, values, strict=True))
        self._progress.history.append(row)
        self._progress.sums = Progress().sums
        self._write(row)
        return row

    def _write(self, row: dict[str, float]) -> None:
        self._table.writerow(row)
        self._file.flush()
        with self._events.as_default(step=int(row["step"])):
            for name in ("loss", "accuracy", "learning_rate"):
                tf.summary.scalar(name, row[name])


def read_history(path: Path) -> list[dict[str, float]]:
    with path.open(newline="") as file:
        return [{name: float(value) for name, value in row.items()} for row in csv.DictReader(file)]
