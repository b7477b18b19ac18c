"""The standard protocols. Light enough for `--help` to import."""

from collections.abc import Container
from typing import NamedTuple


class Protocol(NamedTuple):
    """Clips whose `field` (subject, view or setup) is in `training` are trained on; the others are tested.

    `sizes` are the published numbers of training and test clips.
    """

    builder: str
    field: str
    training: Container[int]
    sizes: tuple[int, int]
    synthetic: bool = False


_NTU60_SUBJECTS = {1, 2, 4, 5, 8, 9, 13, 14, 15, 16, 17, 18, 19, 25, 27, 28, 31, 34, 35, 38}
_NTU120_SUBJECTS = _NTU60_SUBJECTS | {
    45, 46, 47, 49, 50, *range(52, 60), 70, 74, 78, *range(80, 87), 89, *range(91, 96), 97, 98, 100, 103,
}  # fmt: skip

PROTOCOLS = {
    "cs60": Protocol("Ntu", "subject", _NTU60_SUBJECTS, (40_091, 16_487)),
    "cv60": Protocol("Ntu", "view", {2, 3}, (37_646, 18_932)),
    "cs120": Protocol("Ntu120", "subject", _NTU120_SUBJECTS, (63_026, 50_919)),
    "cst120": Protocol("Ntu120", "setup", range(2, 33, 2), (54_468, 59_477)),
    "nucla-v1": Protocol("Nucla", "view", {2, 3}, (968, 516)),
    "nucla-v2": Protocol("Nucla", "view", {1, 3}, (980, 504)),
    "nucla-v3": Protocol("Nucla", "view", {1, 2}, (1020, 464)),
    "utd": Protocol("UtdMhad", "subject", {1, 3, 5, 7}, (431, 430)),
    "demo": Protocol("Demo", "subject", range(1, 8), (168, 72), synthetic=True),
}
