"""Scoring runs on their held-out clips."""

from os import PathLike
from pathlib import Path
from typing import Any

from tqdm import tqdm

from skepcaps.datasets.plan import Plan, fingerprint
from skepcaps.datasets.splits import Split
from skepcaps.errors import UserError
from skepcaps.evaluation.metrics import measure
from skepcaps.evaluation.predictions import Predictions, fuse
from skepcaps.inference.graph import Classifier
from skepcaps.report.page import write_report
from skepcaps.training.run import Run, open_run


def evaluate(
    run: str | PathLike[str],
    *more_runs: str | PathLike[str],
    data: str | PathLike[str] | None = None,
    manual_dir: str | PathLike[str] | None = None,
    data_dir: str | PathLike[str] | None = None,
) -> dict[str, Any]:
    """Scores a run afresh, rewrites its results and returns its metrics; for several runs, their fused score.

    The keywords say where the data is, if it has moved.
    """
    places = {"data": data, "manual_dir": manual_dir, "data_dir": data_dir}
    moved = {name: str(Path(path).resolve()) for name, path in places.items() if path is not None}
    runs = [open_run(path) for path in (run, *more_runs)]
    plans = [Plan.make(each.config.source.model_copy(update=moved), each.config.split) for each in runs]
    if not more_runs:
        with runs[0].locked():
            return evaluate_run(runs[0], plans[0])
    predictions = {str(each): _predict(each, plan) for each, plan in zip(runs, plans, strict=True)}
    singles = {name: measure(single)["top1"] for name, single in predictions.items()}
    notes = list(dict.fromkeys(note for plan in plans for note in plan.splits[0].facts["notes"]))
    return measure(fuse(predictions)) | {"runs": singles, "notes": notes}


def evaluate_run(run: Run, plan: Plan, classifier: Classifier | None = None) -> dict[str, Any]:
    predictions = _predict(run, plan, classifier)
    split = plan.splits[run.config.fold or 0]
    if plan.final and run.config.fold is None:
        how = (
            f"{len(plan.splits)}-fold cross-validation"
            if len(plan.splits) > 1
            else "a model that did not see the test clips"
        )
        split = split.noting(
            f"The score is from {how}; the saved model was fitted on all the data.", folds=len(plan.splits)
        )
    metrics = measure(predictions) | {"training_clips": len(split.train)} | split.facts
    predictions.write_csv(run / "predictions.csv")
    run.write_json("metrics.json", metrics)
    write_report(run, metrics, predictions, plan.prepared)
    return metrics


def _predict(run: Run, plan: Plan, classifier: Classifier | None = None) -> Predictions:
    if plan.final and run.config.fold is None:
        return Predictions.pooled([_predict_split(run.fold(n), plan, split) for n, split in enumerate(plan.splits)])
    return Predictions.pooled([_predict_split(run, plan, plan.splits[run.config.fold or 0], classifier)])


def _predict_split(run: Run, plan: Plan, split: Split, classifier: Classifier | None = None) -> Predictions:
    if fingerprint(split.test) != run.config.test_fingerprint:
        raise UserError(f"{run}: the test clips are not those it was trained with; restore the data, or train again")
    classifier = classifier or Classifier(run.recipe, run.load_network())
    scores = classifier.score_clips(
        tqdm(plan.prepared.joints(split.test), "Scoring", len(split.test), unit=" clips", mininterval=1)
    )
    trained = {item.digest for item in split.train}
    copied = frozenset(item.id for item in split.test if item.digest in trained)
    return Predictions(run.config.task.classes, split.test, scores.pop("scores"), scores, copied)
