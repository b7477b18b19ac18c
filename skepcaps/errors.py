"""The one exception for mistakes that a user can mend."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


class UserError(ValueError):
    """Bad input. The message is one line that names the file or option, and the cure."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Prefixes a `UserError` raised inside with the file, line or frame it concerns."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{place}: {error}") from None


def choose(option: str, value: str, choices: Mapping[str, T]) -> T:
    if value not in choices:
        raise UserError(f"{option} must be one of {', '.join(choices)}; received {value!r}")
    return choices[value]


def some(names: Iterable[object], most: int = 6) -> str:
    """A list short enough for a one-line message."""
    listed = [str(name) for name in names]
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "")
