"""From a data source and settings to the clips that a run trains on and is scored on."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from skepcaps.datasets.own import own_splits
from skepcaps.datasets.prepared import DataSource, Item, Prepared
from skepcaps.datasets.protocols import PROTOCOLS
from skepcaps.datasets.splits import Split, SplitSettings, hold_out, protocol_split, without_copies
from skepcaps.datasets.windows import Cutting
from skepcaps.errors import UserError
from skepcaps.skeleton.axes import axis_warning
from skepcaps.skeleton.clip import ASSUMED_FPS


@dataclass(frozen=True)
class Plan:
    """Attributes:
    splits: the held-out splits.
    final: the clips of a last fit on all the data, if one is asked for; each split then has a model of its own.
    """

    prepared: Prepared
    cutting: Cutting
    splits: list[Split]
    final: list[Item] | None = None

    @classmethod
    def make(cls, source: DataSource, settings: SplitSettings) -> "Plan":
        if settings.folds == 1 or (settings.validation and (settings.folds or settings.final_fit)):
            raise UserError("setting folds must be at least 2, and neither it nor final_fit goes with validation")
        prepared = Prepared.open(source)
        if source.protocol is not None:
            cutting, final = Cutting(), None
            splits = [protocol_split(prepared.items, source.protocol, PROTOCOLS[source.protocol], settings)]
        else:
            fps = prepared.metadata["fps"] or ASSUMED_FPS
            cutting = Cutting.suiting(prepared.items, fps, settings.window)
            everything, splits = own_splits(prepared, settings, cutting, gap=round(fps))
            final = prepared.in_stored_order(everything) if settings.folds or settings.final_fit else None
        return cls(prepared, cutting, [_finished(split, prepared, settings) for split in splits], final)


def _finished(split: Split, prepared: Prepared, settings: SplitSettings) -> Split:
    split = without_copies(split, settings)
    if settings.validation:
        held = without_copies(hold_out(split.train, settings.validation), settings)
        split = replace(held, facts=split.facts | held.facts | {"notes": split.facts["notes"] + held.facts["notes"]})
    if not split.train:
        raise UserError("no clip is left to train on; check the data and the setting validation")
    skipped = prepared.metadata["skipped"]
    split = split.noting(f"{len(skipped)} bad files were skipped." if skipped else None, skipped_files=len(skipped))
    split = split.noting(axis_warning(prepared.metadata.get("standing"), prepared.layout.up))
    return Split(prepared.in_stored_order(split.train), prepared.in_stored_order(split.test), split.facts)


def fingerprint(items: Sequence[Item]) -> str:
    """Of the clips' names, labels and content."""
    lines = sorted(f"{item.id} {item.label} {item.digest}" for item in items)
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:24]
