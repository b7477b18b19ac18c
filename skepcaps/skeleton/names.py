"""The vocabulary of joint names through which layouts meet."""

import re

SIDES = ("left", "right")

# The order of these names is the order in which a tree walk visits a joint's children.
_CENTRAL = ["shoulder_centre", "chest", "neck", "head", "head_top", "nose", "spine", "pelvis"]
_SIDED = [
    "eye", "eye_inner", "eye_outer", "ear", "mouth", "clavicle", "shoulder", "elbow", "wrist", "hand",
    "hand_tip", "index", "pinky", "thumb", "hip", "knee", "ankle", "foot", "small_toe", "heel",
]  # fmt: skip
_RANK = {name: rank for rank, name in enumerate(_CENTRAL + [f"{side}_{part}" for part in _SIDED for side in SIDES])}

_CENTRAL_SPELLINGS = {name.replace("_", ""): name for name in _CENTRAL} | {
    **dict.fromkeys(["spinebase", "hipcenter", "hipcentre", "midhip", "hip", "hips"], "pelvis"),
    **dict.fromkeys(["spineshoulder", "shouldercenter", "thorax"], "shoulder_centre"),
    **dict.fromkeys(["spinemid", "spinenavel", "torso"], "spine"),
    "spinechest": "chest",
}
_SIDED_SPELLINGS = {name.replace("_", ""): name for name in _SIDED} | {"footindex": "foot", "bigtoe": "foot"}

# A joint that a layout lacks is the mean of these, where it has them.
STAND_INS: dict[str, tuple[str, ...]] = {
    "pelvis": ("left_hip", "right_hip"),
    "shoulder_centre": ("left_shoulder", "right_shoulder"),
    "spine": ("pelvis", "shoulder_centre"),
    "neck": ("shoulder_centre", "head"),
    "head": ("left_ear", "right_ear"),
    **{
        f"{side}_{part}": (f"{side}_{source}",)
        for side in SIDES
        for part, source in [("hand", "wrist"), ("hand_tip", "hand"), ("thumb", "hand"), ("foot", "ankle")]
    },
}


def standard_name(spelling: str) -> str:
    """`LShoulder`, `SHOULDER_LEFT` and `left shoulder` give `left_shoulder`; unknown names are lowercased."""
    letters = re.sub(r"[\W_]", "", spelling).lower()
    if letters in _CENTRAL_SPELLINGS:
        return _CENTRAL_SPELLINGS[letters]
    for side in SIDES:
        for mark in (side, side[0]):
            for part in (letters.removeprefix(mark), letters.removesuffix(mark)):
                if part != letters and part in _SIDED_SPELLINGS:
                    return f"{side}_{_SIDED_SPELLINGS[part]}"
    return re.sub(r"[\W_]+", "_", spelling).strip("_").lower()


def opposite(name: str) -> str:
    return re.sub("left|right", lambda side: SIDES[side[0] == "left"], name)


def walk_rank(name: str) -> int:
    return _RANK.get(name, len(_RANK))
