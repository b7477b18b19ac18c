"""Rows of cells from text as spreadsheets and scripts save it."""

import csv
import io
from collections.abc import Iterator

from skepcaps.errors import UserError

Row = tuple[int, list[str]]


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
