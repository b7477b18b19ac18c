"""CSV in which users' text stays text."""

import csv
from collections.abc import Iterable
from typing import TextIO


class TextSafeWriter:
    """Puts an apostrophe before text that a spreadsheet would take for a formula."""

    def __init__(self, file: TextIO) -> None:
        self._writer = csv.writer(file, lineterminator="\n")

    def writerow(self, cells: Iterable[object]) -> None:
        self._writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
            for cell in cells
        )
