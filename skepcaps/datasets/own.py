"""A split of a user's own recordings that she can trust: nothing related is on both sides."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array, eye_array
from scipy.sparse.csgraph import connected_components

from skepcaps.datasets.prepared import Item, Prepared
from skepcaps.datasets.splits import Split, SplitSettings
from skepcaps.datasets.windows import Cutting
from skepcaps.errors import UserError, some
from skepcaps.skeleton.clip import presence

_FOLDS_FOR_ONE_TEST = 4
_NEVER_TESTED = -1
# Clips with this many frames in common were cut from the same footage.
_SHARED_FRAMES = 5


def _footage(prepared: Prepared) -> tuple[dict[str, int], dict[str, np.ndarray]]:
    """For each stored clip, a number shared with its copies and overlaps, and which frames hold a body."""
    columns: dict[int, int] = {}
    pairs, seen = [], {}
    for row, (item, joints) in enumerate(zip(prepared.items, prepared.joints(prepared.items), strict=True)):
        seen[item.record] = np.asarray(presence(joints).any(axis=1))
        poses = {hash(pose.tobytes()) for pose in np.nan_to_num(joints[presence(joints)])}
        pairs += [(row, columns.setdefault(pose, len(columns))) for pose in poses]
    holds = coo_array((np.ones(len(pairs)), np.transpose(pairs))).tocsr()
    numbers = connected_components((holds @ holds.T >= _SHARED_FRAMES) + eye_array(len(seen)), directed=False)[1]
    return dict(zip(seen, numbers.tolist(), strict=True)), seen


def _groups(items: Sequence[Item], ties: Callable[[Item], Iterable[Hashable]]) -> np.ndarray:
    """A number for each item, equal for items that are tied, directly or through others."""
    nodes: dict[Hashable, int] = {}
    edges = [
        (index, len(items) + nodes.setdefault(tie, len(nodes)))
        for index, item in enumerate(items)
        for tie in ties(item)
    ]
    size = len(items) + len(nodes)
    graph = coo_array((np.ones(len(edges)), np.transpose(edges)), shape=(size, size))
    return connected_components(graph, directed=False)[1][: len(items)]


def _folds_of_groups(labels: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """A fold for each item, with each class spread evenly. A class's only group is never tested."""
    groups = np.unique(groups, return_inverse=True)[1]
    table = coo_array((np.ones(len(labels)), (groups, labels))).toarray()
    shares = table / np.maximum(table.sum(axis=0), 1)
    folds, filled = np.full(len(table), _NEVER_TESTED), np.zeros((count, table.shape[1]))
    # The order is fixed, so that every seed and every model is scored on the same clips.
    for group in sorted(np.random.default_rng(0).permutation(len(table)), key=lambda g: -round(shares[g].max(), 6)):
        if shares[group].max() < 1:
            folds[group] = min(range(count), key=lambda fold: (filled[fold] @ shares[group], filled[fold].sum()))
            filled[folds[group]] += shares[group]
    for fold, label in zip(*np.nonzero(filled > 1 - 1e-9), strict=True):
        folds[np.flatnonzero((folds == fold) & (table[:, label] > 0))[:1]] = _NEVER_TESTED
    return folds[groups]


def _folds_in_time(items: Sequence[Item], folds: np.ndarray, groups: np.ndarray, count: int) -> bool:
    """Gives folds to the classes that have a single recording, by their place in it; the end is fold 0."""
    stretches = defaultdict(list)
    for index in np.flatnonzero(folds == _NEVER_TESTED).tolist():
        stretches[groups[index], items[index].label].append(index)
    tested = {items[index].label for index in np.flatnonzero(folds != _NEVER_TESTED).tolist()}
    divided = False
    for (_, label), indices in stretches.items():
        if label not in tested and len(indices) > 1 and len({items[index].recording for index in indices}) == 1:
            indices.sort(key=lambda index: -items[index].start)
            folds[indices] = np.arange(len(indices)) * min(count, len(indices)) // len(indices)
            divided = True
    return divided


def _apart_in_time(train: Sequence[Item], test: Sequence[Item], gap: int) -> list[Item]:
    spans = defaultdict(list)
    for item in test:
        spans[item.recording].append((item.start - gap, item.start + item.frames + gap))
    return [
        i for i in train if not any(low < i.start + i.frames and i.start < high for low, high in spans[i.recording])
    ]


def _fold(items: Sequence[Item], tested: np.ndarray, gap: int) -> Split:
    test = [item for item, held in zip(items, tested, strict=True) if held]
    rest = [item for item, held in zip(items, tested, strict=True) if not held]
    # A class that the gap would leave nothing to train on is not scored.
    while starved := {item.label for item in test} - {item.label for item in _apart_in_time(rest, test, gap)}:
        rest += [item for item in test if item.label in starved]
        test = [item for item in test if item.label not in starved]
    return Split(_apart_in_time(rest, test, gap), test)


def _given_split(items: Sequence[Item], footage: dict[str, int], settings: SplitSettings) -> Split:
    split = Split([i for i in items if i.split != "test"], [i for i in items if i.split == "test"])
    split = split.noting("Split as the data gives it.", split_by="given")
    for kind in ("subject", "recording"):
        shared = {getattr(i, kind) for i in split.train} & {getattr(i, kind) for i in split.test} - {""}
        if shared and settings.split == "published":
            split = split.noting(f"On both sides of the split: {kind} {some(sorted(shared))}.")
        elif shared:
            raise UserError(
                f"{kind} {some(sorted(shared))} is in both train and test, which would flatter the score; "
                "move it to one side, or accept that with --set split=published"
            )
    tested = {footage[item.record] for item in split.test}
    apart = [item for item in split.train if footage[item.record] not in tested]
    if (shared_count := len(split.train) - len(apart)) and settings.split == "clean":
        note = f"{shared_count} training clips were dropped because they share frames with test clips."
        return replace(split, train=apart).noting(note, dropped_copies=shared_count)
    return split


def own_splits(
    prepared: Prepared, settings: SplitSettings, cutting: Cutting, gap: int
) -> tuple[list[Item], list[Split]]:
    """All the clips, and the held-out splits: one, or one a fold. `gap` is in frames."""
    footage, seen = _footage(prepared)
    items = [part for item in sorted(prepared.items) for part in cutting.windows(item)]
    items = [item for item in items if seen[item.record][item.first : item.first + item.frames].any()]
    labels, count = np.array([item.label for item in items]), settings.folds or _FOLDS_FOR_ONE_TEST
    if len(set(labels)) < 2:
        raise UserError(
            f"only one class, {some(prepared.metadata['classes'])}; give a folder for each class, or --pattern"
        )

    def same_footage(item: Item) -> list[Hashable]:
        return [("recording", item.recording), ("footage", footage[item.record]), ("digest", item.digest)]

    by_subject = any(item.subject for item in items)
    if by_subject and (unnamed := [item.recording for item in items if not item.subject]):
        raise UserError(f"{some(dict.fromkeys(unnamed), 3)}: no subject, though others have one; name all or none")
    if any(item.split == "test" for item in items) and not settings.folds:
        splits = [_given_split(items, footage, settings)]
    else:
        folds = _folds_of_groups(labels, _groups(items, lambda i: [*same_footage(i), ("subject", i.subject)]), count)
        by_subject, split_by = by_subject and folds.max() != _NEVER_TESTED, "subject"
        if not by_subject:
            groups = _groups(items, same_footage)
            folds = _folds_of_groups(labels, groups, count)
            whole = ["recording"] if folds.max() != _NEVER_TESTED else []
            split_by = " and ".join(whole + ["time"] * _folds_in_time(items, folds, groups, count)) or "recording"
        note = f"Split by {split_by}" + (f", with a gap of {gap} frames." if "time" in split_by else ".")
        splits = [
            _fold(items, folds == fold, gap).noting(note, split_by=split_by) for fold in range(settings.folds or 1)
        ]
        splits = [split for split in splits if split.test] or splits[:1]

    scored = Counter(item.label for split in splits for item in split.test)
    unscored = [name for label, name in enumerate(prepared.metadata["classes"]) if not scored[label]]
    notes = [
        None if by_subject else "This is a same-person score: expect less on people the model has not seen.",
        f"Too small to score, and only trained on: {some(unscored, 20)}." if unscored else None,
        f"Recordings of over {cutting.longest} frames are cut into windows of {cutting.frames}."
        if cutting.frames
        else None,
    ]
    for remark in notes:
        splits = [
            split.noting(remark, scored="test", same_person=not by_subject, unscored_classes=unscored)
            for split in splits
        ]
    return items, splits
