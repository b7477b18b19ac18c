"""Writes that a crash or a full disk cannot leave half done."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a path to write a file or folder to; it becomes `target` only if the block succeeds."""
    # A fixed name, so that the next attempt clears what a killed one left.
    partial = target.with_name(f".partial-{target.name}")
    remove(partial)
    try:
        yield partial
        if partial.is_file():
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
        elif target.is_dir():
            shutil.rmtree(target)
        partial.replace(target)
    finally:
        remove(partial)


def write_text(target: Path, text: str) -> None:
    with replacing(target) as partial:
        partial.write_text(text, encoding="utf-8", newline="")
