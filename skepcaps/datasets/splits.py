"""Training and test clips under a standard protocol."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pydantic import Field

from skepcaps.datasets.prepared import Item
from skepcaps.datasets.protocols import Protocol
from skepcaps.errors import UserError, some
from skepcaps.settings import Settings, Words


class SplitSettings(Settings):
    split: Literal["clean", "published"] = Field(
        default="clean", description="`published` keeps clips that are on both sides"
    )
    validation: Words = Field(
        default=(), description="training subjects (`1,3`) or views (`view2`) to score in place of the test split"
    )
    folds: int = Field(
        default=0, ge=0, le=50, description="own data: grouped cross-validation, then a fit on all the data"
    )
    final_fit: bool = Field(default=False, description="own data: score on held-out clips, then fit on all the data")
    window: int | None = Field(
        default=None, ge=0, description="own data: frames that long recordings are cut into; 0 never cuts"
    )


@dataclass(frozen=True)
class Split:
    """`facts` go into `metrics.json`; their `notes` are sentences for whoever reads the score."""

    train: list[Item]
    test: list[Item]
    facts: dict[str, Any] = field(default_factory=dict)

    def noting(self, note: str | None = None, **facts: Any) -> "Split":
        notes = [*self.facts.get("notes", []), *filter(None, [note])]
        return replace(self, facts=self.facts | facts | {"notes": notes})


def without_copies(split: Split, settings: SplitSettings) -> Split:
    """Drops the training copy of a test clip, so that the test set stays as it is."""
    tested = {item.digest for item in split.test}
    originals = [item for item in split.train if item.digest not in tested]
    if not (copies := len(split.train) - len(originals)):
        return split
    if settings.split == "published":
        trained = {item.digest for item in split.train}
        overlap = sum(item.digest in trained for item in split.test)
        return split.noting(f"{overlap} test clips are exact copies of training clips.", overlap=overlap)
    note = f"{copies} training clips were dropped as exact copies of test clips."
    return replace(split, train=originals).noting(note, dropped_copies=copies)


def hold_out(train: Sequence[Item], names: Sequence[str]) -> Split:
    """A validation split within the training clips."""

    def names_of(item: Item) -> set[str]:
        return {item.subject, f"view{item.view}"} - {"", "view"}

    known = sorted({name for item in train for name in names_of(item)}, key=lambda name: name.zfill(12))
    if not set(names) <= set(known):
        raise UserError(
            f"setting validation must name training subjects or views ({some(known, 60)}); received {some(names)}"
        )
    held = [bool(names_of(item) & set(names)) for item in train]
    split = Split(
        [i for i, h in zip(train, held, strict=True) if not h], [i for i, h in zip(train, held, strict=True) if h]
    )
    return split.noting(
        f"Validation on {some(names, 60)}, held out of training; the test split is untouched.", scored="validation"
    )


def protocol_split(items: Sequence[Item], name: str, protocol: Protocol, settings: SplitSettings) -> Split:
    if settings.folds or settings.final_fit or settings.window is not None:
        raise UserError("the settings folds, final_fit and window are for --data; a protocol has its own split")
    split = Split([], [])
    for item in items:
        (split.train if int(getattr(item, protocol.field)) in protocol.training else split.test).append(item)
    coverage = {"train": len(split.train) / protocol.sizes[0], "test": len(split.test) / protocol.sizes[1]}
    split = split.noting(f"Protocol {name}: split by {protocol.field}.", scored="test", coverage=coverage)
    if protocol.synthetic:
        split = split.noting(
            "The data is synthetic: this score shows that the code runs, not how accurate it is.", synthetic=True
        )
    if (len(split.train), len(split.test)) != protocol.sizes:
        split = split.noting(
            f"Partial data: {len(split.train):,} of the protocol's {protocol.sizes[0]:,} training clips "
            f"and {len(split.test):,} of its {protocol.sizes[1]:,} test clips."
        )
    return split
