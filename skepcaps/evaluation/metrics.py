"""Accuracy with its uncertainty, and calibration. All are fractions of clips."""

from typing import Any

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix

from skepcaps.evaluation.predictions import Predictions

_CALIBRATION_BINS = 10
_FEWEST_SUBJECTS = 3


def calibration_error(confidences: np.ndarray, hits: np.ndarray) -> float:
    """The gap between confidence and accuracy, averaged over ten equal bins by their share of clips."""
    bins = np.minimum(confidences * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, hits - confidences)).sum() / len(hits))


def _by(keys: np.ndarray, hits: np.ndarray) -> dict[str, dict[str, float]]:
    distinct = sorted(set(keys.tolist()) - {""}, key=lambda key: key.zfill(12) if key.isdecimal() else key)
    return {key: {"clips": int((keys == key).sum()), "top1": float(hits[keys == key].mean())} for key in distinct}


def _subject_interval(by_subject: dict[str, dict[str, float]]) -> list[float]:
    """A bootstrap over people, since one person's clips succeed and fail together."""
    clips, top1 = np.array([(entry["clips"], entry["top1"]) for entry in by_subject.values()]).T
    draws = np.random.default_rng(0).integers(len(clips), size=(2000, len(clips)))
    return np.quantile((clips * top1)[draws].sum(axis=1) / clips[draws].sum(axis=1), [0.025, 0.975]).tolist()


def measure(predictions: Predictions) -> dict[str, Any]:
    labels, scores, items = predictions.labels, predictions.scores, predictions.items
    if not items:
        return {"top1": None, "top5": None, "mean_class_accuracy": None, "clips": 0}
    ranking = np.argsort(-scores, axis=1, kind="stable")
    hits = ranking[:, 0] == labels
    by_class = _by(np.array(predictions.classes)[labels], hits)
    by_subject = _by(np.array([item.subject for item in items]), hits)
    metrics: dict[str, Any] = {
        "top1": float(hits.mean()),
        "top5": float((ranking[:, :5] == labels[:, None]).any(axis=1).mean()),
        "mean_class_accuracy": float(np.mean([entry["top1"] for entry in by_class.values()])),
        "clips": len(items),
        "top1_interval": list(map(float, binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson"))),
        "calibration_error": calibration_error(scores.max(axis=1), hits),
    }
    if len(by_subject) >= _FEWEST_SUBJECTS:
        metrics["top1_interval_by_subject"] = _subject_interval(by_subject)
    for name, other in predictions.others.items():
        metrics[f"top1_{name}"] = float((other.argmax(axis=1) == labels).mean())
    if predictions.copied:
        fresh = hits[[item.id not in predictions.copied for item in items]]
        metrics |= {"uncopied_clips": len(fresh), "top1_uncopied": float(fresh.mean()) if len(fresh) else None}
    return metrics | {
        "by_class": by_class,
        "by_subject": by_subject,
        "by_view": _by(np.array([item.view for item in items]), hits),
        "confusion": confusion_matrix(labels, ranking[:, 0], labels=range(len(predictions.classes))).tolist(),
    }
