"""Tables with a row a frame: named columns in any order, or no header."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np

from skepcaps.errors import UserError
from skepcaps.readers.columns import clip_from_unnamed
from skepcaps.readers.delimited import PREAMBLE_ROWS, Row, number, rows
from skepcaps.readers.files import NotSkeletons, RawFile
from skepcaps.readers.headers import clip_from_named, joint_columns
from skepcaps.readers.long_tables import widened
from skepcaps.readers.marks import Marks
from skepcaps.readers.options import ReadOptions, Recording
from skepcaps.skeleton.clip import check_size

_FEWEST_NUMBERS = 4


def _is_data(cells: list[str]) -> bool:
    kinds = Counter(number(cell) is None for cell in cells if cell)
    return kinds[False] >= max(_FEWEST_NUMBERS, 2 * kinds[True])


def _delimiter(text: str) -> str | None:
    """The first that divides a line into numbers. Commas come last, since they may be decimal marks."""
    lines = [match[0] for match in islice(re.finditer(r"[^\r\n]+", text), PREAMBLE_ROWS)]
    for delimiter in "\t;| ,":
        cut = ([cell.strip().strip('"') for cell in line.split(delimiter, 2000)] for line in lines)
        # "1, 2, 3" is not a list of decimals that end in a comma.
        if any(_is_data(cells) and not cells[1].endswith(",") for cells in cut):
            return delimiter
    return None


def _counts_from_zero(cells: list[str]) -> bool:
    """pandas' header for columns without names."""
    numbered = [number(cell) for cell in cells if cell][-len(cells) // 2 :]
    return None not in numbered and all(step == 1 for step in np.diff(np.array(numbered)))


def _header(table: Iterator[Row]) -> tuple[list[str] | None, Iterator[Row]]:
    """The column names, if any, and the rows after them. Titles above are passed over."""
    header: list[str] | None = None
    preamble: list[Row] = []
    for line, cells in islice(table, PREAMBLE_ROWS):
        if not _is_data(cells):
            preamble.append((line, cells))
        elif header is None and _counts_from_zero(cells):
            header, preamble = cells, []
        else:
            for at in reversed(range(len(preamble))):
                if len(joint_columns(preamble[at][1])) >= _FEWEST_NUMBERS:
                    header, preamble = preamble[at][1], preamble[at + 1 :]
                    break
            # Frames in which nobody was seen have too few numbers to look like data.
            empty = [row for row in preamble if len(row[1]) == len(cells) and None not in map(number, row[1])]
            return header, chain(empty, [(line, cells)], table)
    raise UserError("line 1: no row of numbers follows the header")


def _values(table: Iterator[Row], header: list[str] | None) -> np.ndarray:
    needed = {column for column, _, _ in joint_columns(header)} if header else set()
    width = len(header) - (not header[-1]) if header else 0
    parsed = []
    for line, cells in table:
        if cells == header or (cells[0].startswith("#") and not _is_data(cells)):
            continue
        width = width or len(cells) - (not cells[-1])
        if len(cells) < width or any(cells[width:]):
            raise UserError(f"line {line}: {len(cells)} columns, but the rows above have {width}; is it truncated?")
        try:
            parsed.append(np.array(cells[:width], np.float64))
        except ValueError:
            numbers = [number(cell) for cell in cells[:width]]
            for column, value in enumerate(numbers):
                if value is None and (column in needed or not needed):
                    raise UserError(
                        f"line {line}, column {column + 1}: {cells[column][:40]!r} is not a number"
                    ) from None
            # Text beside named joints, such as a label or a person's name, only needs to stay distinct.
            parsed.append(
                np.array([hash(c) % 1_000_003 + 1e9 if n is None else n for n, c in zip(numbers, cells, strict=False)])
            )
        check_size(len(parsed))
    return np.stack(parsed)


def _a_row_a_frame(file: RawFile) -> tuple[list[str] | None, Iterator[Row]]:
    if found := widened(text := file.text()):
        return found
    if (delimiter := _delimiter(text)) is None:
        is_prose = file.name.lower().endswith(".txt") and text.strip()
        raise (NotSkeletons if is_prose else UserError)("line 1: no rows of numbers, so not a table of joints")
    return _header(rows(text, delimiter))


def read_table(files: Sequence[RawFile], options: ReadOptions) -> list[Recording]:
    header, table = _a_row_a_frame(files[0])
    marks = Marks()
    values = _values(marks.watching(table), header)
    marks.refuse_thousands(values)
    if header and joint_columns(header):
        return [Recording(clip_from_named(header, values, options))]
    if header and "0" in header:
        values = values[:, header.index("0") :]  # Without pandas' index.
    while values.shape[1] > 1 and np.isnan(values[:, -1]).all():
        values = values[:, :-1]
    return [Recording(clip_from_unnamed(values, options))]
