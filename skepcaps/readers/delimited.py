"""Rows of cells from text as spreadsheets and scripts save it."""

import csv
import io
import math
from collections.abc import Callable, Iterator
from itertools import islice

from skepcaps.errors import UserError

Row = tuple[int, list[str]]
PREAMBLE_ROWS = 100
_MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-"}


def rows(text: str, delimiter: str) -> Iterator[Row]:
    """Each row that is not blank, with its line number."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=delimiter != "\t")
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise UserError(f"line {reader.line_num}: {error}") from None


def find_header(text: str, standard: Callable[[str], str], needed: set[str]) -> tuple[list[str], Iterator[Row]] | None:
    """The standard names of the first row that has the needed ones under any separator, and the rows after it."""
    for delimiter in ",;\t|":
        table = rows(text, delimiter)
        for _, cells in islice(table, PREAMBLE_ROWS):
            if needed <= set(header := list(map(standard, cells))):
                return header, table
    return None


def number(cell: str) -> float | None:
    """NaN for a missing value, and None for text."""
    try:
        return float(cell.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return math.nan if cell.lower() in _MISSING else None
