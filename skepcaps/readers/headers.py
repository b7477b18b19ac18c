"""Joints from column names such as `left_wrist_x`, `x_LWrist`, `WRIST_LEFT (x)` or `x15`."""

import re

import numpy as np

from skepcaps.errors import UserError, some
from skepcaps.readers.columns import clip_from_rows, role
from skepcaps.readers.detections import numbers
from skepcaps.readers.options import ReadOptions
from skepcaps.skeleton import LAYOUTS, Clip, Layout
from skepcaps.skeleton.clip import check_size
from skepcaps.skeleton.names import standard_name

_FIELD = "(?P<field>confidence|visibility|score|state|conf|[xyzcv])"
_SPELLINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<joint>.*[^\W_])[\W_]+{_FIELD}\W*",
        rf"{_FIELD}[\W_]+(?P<joint>.+)",
        rf"{_FIELD}(?P<joint>\d+)",
        rf"(?P<joint>.+?){_FIELD}",
    )
]


def joint_columns(header: list[str]) -> list[tuple[int, str, str]]:
    """`(column, joint, field)` for the joints that have both an x and a y."""
    found = []
    for column, name in enumerate(header):
        name = re.sub(r"\s*[(\[](m|mm|cm|px)[)\]]$", "", name[:80])
        if match := next(filter(None, (spelling.fullmatch(name) for spelling in _SPELLINGS)), None):
            joint = re.sub(r"(?i)[\W_]*(position|pos)$", "", match["joint"])
            found.append((column, standard_name(joint), role(match["field"])))
    pairs = {(joint, field) for _, joint, field in found}
    return [entry for entry in found if (entry[1], "x") in pairs and (entry[1], "y") in pairs]


def _layout_by_names(names: list[str], is_2d: bool, options: ReadOptions) -> Layout:
    def known(layout: Layout) -> int:
        return sum(0 <= layout.find(name) < len(layout.joints) for name in names)

    usual = [options.usual.layout] if options.usual else []
    if options.layout:
        if known(options.layout) < 2:
            raise UserError(f"--layout {options.layout.name} has none of the joints {some(names)}")
        return options.layout
    best = max(
        [*usual, *LAYOUTS.values()],
        key=lambda layout: (known(layout), layout in usual, not is_2d or layout.up == "-y", -len(layout.joints)),
    )
    if known(best) < max(2, 0.75 * len(names)):
        unknown = [name for name in names if best.find(name) < 0]
        raise UserError(f"no built-in layout has the joints {some(unknown)}; give --layout FILE.json")
    return best


def clip_from_named(header: list[str], values: np.ndarray, options: ReadOptions) -> Clip:
    columns = joint_columns(header)
    names = list(dict.fromkeys(joint for _, joint, _ in columns))
    fields = [field for field in ("x", "y", "z", "confidence") if any(field == f for _, _, f in columns)]
    told = options.layout or (options.usual.layout if options.usual else None)
    numbered = [re.fullmatch(r"[a-z_]*(\d{1,4})", name) for name in names]
    if all(numbered) and not (told and set(names) <= set(told.joints)):
        places = {name: int(match[1]) for name, match in zip(names, numbered, strict=True) if match}
        low, high = min(places.values()), max(places.values())
        if (
            low <= 1
            and high - low + 1 == len(names)
            and (not options.layout or len(options.layout.joints) == len(names))
        ):
            layout, places = options.layout_for(len(names)), {name: n - low for name, n in places.items()}
        elif told and high < len(told.joints):
            layout = told
        else:
            raise UserError(
                f"{len(names)} joints numbered {low} to {high} fit no layout; give --layout, counting from 0"
            )
    else:
        layout = _layout_by_names(names, "z" not in fields, options)
        places = {name: layout.find(name) for name in names}

    check_size(len(values), 1, len(layout.joints))
    points = np.zeros((len(values), len(layout.joints), len(fields)), np.float32)
    if "confidence" in fields:
        points[..., -1] = np.nan
    taken: dict[tuple[int, str], str] = {}
    for column, joint, field in columns:
        if 0 <= places[joint] < len(layout.joints):
            if (places[joint], field) in taken:
                raise UserError(f"columns {taken[places[joint], field]!r} and {header[column]!r} name the same value")
            taken[places[joint], field] = header[column]
            points[:, places[joint], fields.index(field)] = numbers(values[:, column])
    others = {role(name): column for name, column in zip(header, values.T, strict=False)}
    return clip_from_rows(points, others, options, fields, layout)
