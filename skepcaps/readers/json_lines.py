"""A stream's frames as lines of JSON."""

import json
from collections.abc import Iterator
from typing import Any, BinaryIO

from skepcaps.errors import UserError
from skepcaps.readers.openpose import openpose_people

MAX_LINE_BYTES = 1 << 20


def _frame(line: bytes) -> Any:
    try:
        content = json.loads(line)
    except (ValueError, RecursionError):
        raise UserError("not JSON") from None
    if not isinstance(content, dict):
        return content
    if "people" in content:
        return openpose_people(content)
    if key := next((key for key in ("joints", "keypoints", "bodies") if key in content), None):
        return content[key]
    raise UserError('expected a list of joints, or an object with "joints"')


def frames_from_lines(file: BinaryIO) -> Iterator[tuple[int, Any]]:
    """Each line's number, with its joints or its `UserError`. Blank lines are passed over."""
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
        try:
            if len(line) == MAX_LINE_BYTES:
                while line and not line.endswith(b"\n"):
                    line = file.readline(MAX_LINE_BYTES)
                raise UserError(f"longer than the limit of {MAX_LINE_BYTES:,} bytes")
            if line.strip():
                yield number, _frame(line)
        except UserError as error:
            yield number, error
