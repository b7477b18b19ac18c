import csv

import numpy as np
import pytest

from skepcaps import UserError
from skepcaps.datasets.prepared import Item
from skepcaps.evaluation.metrics import measure
from skepcaps.evaluation.predictions import Predictions, fuse
from skepcaps.evaluation.timeline import Span, TimelineScore


def predictions(scores, labels=(0, 0, 0, 1), classes=("a", "b"), **more):
    items = [Item(f"clip{n}", "", label, 1, str(n), subject=str(n)) for n, label in enumerate(labels)]
    return Predictions(classes, items, np.array([[score, 1 - score] for score in scores]), **more)


def test_metrics_of_a_small_case():
    metrics = measure(predictions([0.95, 0.95, 0.25, 0.25], copied=frozenset(["clip0", "clip1"])))
    assert (metrics["top1"], metrics["top5"], metrics["top1_uncopied"]) == (0.75, 1, 0.5)
    assert metrics["mean_class_accuracy"] == pytest.approx((2 / 3 + 1) / 2)
    assert metrics["calibration_error"] == pytest.approx((0.05 + 0.25) / 2)
    assert metrics["top1_interval"] == pytest.approx([0.3006, 0.9544], abs=1e-4)
    assert metrics["confusion"] == [[2, 1], [0, 1]]


def test_fusion_averages_and_refuses_other_clips_or_classes():
    first = predictions([0.9, 0.4, 0.9, 0.1])
    assert measure(fuse({"a": first, "b": predictions([0.4, 0.9, 0.9, 0.1])}))["top1"] == 1
    with pytest.raises(UserError, match=r"different clips.*clip3"):
        fuse({"a": first, "b": predictions([1, 1, 1], labels=(0, 0, 0))})
    with pytest.raises(UserError, match="different classes"):
        fuse({"a": first, "b": predictions([1] * 4, classes=("a", "c"))})


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    predictions([1, 1, 1, 0], classes=("=1+1", "@b")).write_csv(tmp_path / "p.csv")
    with (tmp_path / "p.csv").open() as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.startswith(("=", "@"))]


def test_each_range_is_found_once_and_needs_half_the_overlap():
    score = TimelineScore()
    events = [Span("a", 0, 30, 45), Span("a", 2, 30, 45), Span("b", 100, 114, 130), Span("a", 200, 230, 240)]
    score.add(events, [Span("a", 0, 30), Span("b", 100, 130), Span("b", 200, 230)], frames=1800, fps=30)
    metrics = score.metrics()
    assert (metrics["event_f1"], metrics["false_alarms_a_minute"], metrics["median_delay_seconds"]) == (2 / 7, 3, 0.5)
