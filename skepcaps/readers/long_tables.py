"""Tables with a row for each joint of each frame, turned into a row a frame."""

import re
from collections.abc import Iterator
from functools import lru_cache

from skepcaps.errors import UserError
from skepcaps.readers.columns import role
from skepcaps.readers.delimited import Row, find_header, number
from skepcaps.skeleton.clip import check_size
from skepcaps.skeleton.layout import MAX_JOINTS
from skepcaps.skeleton.names import standard_name

# Spares other tables the search for a header.
_A_COLUMN_NAMED_X = re.compile(r"(?<![\w(])x(?![\w)])", re.IGNORECASE)
_LEAST_FILLED = 0.1


def widened(text: str) -> tuple[list[str], Iterator[Row]] | None:
    """The header and rows of the same table with a row a frame, or None if it is not of this kind."""
    if not (found := _A_COLUMN_NAMED_X.search(text, 0, 1 << 14) and find_header(text, role, {"joint", "x", "y"})):
        return None
    header, table = found
    if header.count("x") > 1:  # `joint,x,y,joint,x,y` is a row a frame.
        return None
    shared = [name for name in ("frame", "time", "person") if name in header]
    fields = [name for name in ("x", "y", "z", "confidence") if name in header]
    if shared in ([], ["person"]):
        raise UserError("a table with a row a joint needs a frame or time column")
    joints: dict[str, None] = {}
    bodies: dict[tuple[float, str], tuple[int, list[str], dict[str, list[str]]]] = {}
    for line, cells in table:
        if cells[0].startswith("#") or list(map(role, cells[:2])) == header[:2]:
            continue
        row = _checked(line, cells, header, [shared[0], *fields])
        joint = _joint_name(row["joint"])
        key = (number(row[shared[0]]) or 0.0, row.get("person", ""))
        _, _, points = bodies.setdefault(key, (line, [row[name] for name in shared], {}))
        if joint in points:
            raise UserError(f"line {line}: joint {joint[:40]!r} comes twice in a frame; add a person column")
        joints[joint], points[joint] = None, [row[name] for name in fields]
        if len(joints) > MAX_JOINTS:
            raise UserError(f"line {line}: more than {MAX_JOINTS} joints; keep those of the body")
        check_size(len(bodies), 1, len(joints))
    if not bodies:
        raise UserError("line 1: no row of numbers follows the header")
    if sum(len(points) for _, _, points in bodies.values()) < _LEAST_FILLED * len(bodies) * len(joints):
        raise UserError(f"few frames share their joints; are {shared[0]} and joint the right columns?")
    rows = (
        (line, [*start, *(cell for joint in joints for cell in points.get(joint, ["nan"] * len(fields)))])
        for _, (line, start, points) in sorted(bodies.items())
    )
    return [*shared, *(f"{joint}_{field}" for joint in joints for field in fields)], rows


@lru_cache(MAX_JOINTS)
def _joint_name(cell: str) -> str:
    """As scripts write them: `11.0`, or `PoseLandmark.LEFT_SHOULDER`."""
    return standard_name(cell.removesuffix(".0").rstrip(".").rpartition(".")[2])


def _checked(line: int, cells: list[str], header: list[str], numeric: list[str]) -> dict[str, str]:
    if len(cells) < len(header) - (not header[-1]) or any(cells[len(header) :]):
        raise UserError(f"line {line}: {len(cells)} columns, but the header has {len(header)}; is it truncated?")
    row = dict(zip(header, cells, strict=False))
    for name in numeric:
        if number(row[name]) is None:
            raise UserError(f"line {line}, column {header.index(name) + 1}: {row[name][:40]!r} is not a number")
    if not row["joint"] or not re.search(r"\d", row[numeric[0]]):
        raise UserError(f"line {line}: a row needs its joint and its {numeric[0]}")
    return row
