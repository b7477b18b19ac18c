"""Whether the point or comma in a table's `2,215` is a decimal mark or a thousands separator."""

import re
from collections.abc import Iterator

import numpy as np

from skepcaps.errors import UserError
from skepcaps.readers.delimited import Row

_MARKED = re.compile(r"[-+\u2212]?\d*[.,]\d+([eE].*)?")
_EITHER = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}")
# A frame number, a time and a person's number may be whole in any table.
_WHOLE_COLUMNS = 3


class Marks:
    """A mark is decimal once any cell, such as `0,215` or `2,21`, shows it to be."""

    def __init__(self) -> None:
        self._open = {".", ","}
        self._doubts: dict[str, tuple[int, str]] = {}

    def watching(self, table: Iterator[Row]) -> Iterator[Row]:
        for line, cells in table:
            text = "".join(cells)
            for mark in [mark for mark in self._open if mark in text]:
                numbers = [cell for cell in cells if mark in cell and _MARKED.fullmatch(cell)]
                if not all(map(_EITHER.fullmatch, numbers)):
                    self._open.remove(mark)
                elif numbers:
                    self._doubts.setdefault(mark, (line, numbers[0]))
            yield line, cells

    def refuse_thousands(self, values: np.ndarray) -> None:
        """Where every coordinate has the mark, its meaning only changes the unit. Beside whole numbers it matters."""
        for line, cell in (doubt for mark, doubt in self._doubts.items() if mark in self._open):
            # Three decimals are all zero in one value of a thousand.
            whole = (values == values.round()) & (np.abs(values) >= 100)
            counts = np.sort(whole.sum(axis=0))[:-_WHOLE_COLUMNS]
            if counts.sum() > 2 + values.size / 200:
                raise UserError(f"line {line}: {cell!r} may have a thousands separator; save the numbers without one")
