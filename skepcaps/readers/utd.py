"""UTD-MHAD's `.mat` files."""

import io
import math
import struct
import zlib
from collections.abc import Sequence

from skepcaps.errors import UserError
from skepcaps.readers.files import MAX_COMPRESSION_RATIO, RawFile
from skepcaps.readers.options import ReadOptions, Recording
from skepcaps.skeleton import LAYOUTS
from skepcaps.skeleton.clip import check_size

_HEADER_BYTES, _MATRIX, _COMPRESSED, _MOST_NESTING = 128, 14, 15, 8
_ELEMENT_TYPES = {*range(1, 8), 9, *range(12, 19)}
_EXPECTED = "expected the variable d_skel, 20 x 3 x frames"


def _check_elements(content: bytes, depth: int = 0) -> None:
    """SciPy trusts each element's stated type and size, and would allocate or inflate any amount."""
    at = 0
    while at < len(content):
        kind, size = struct.unpack_from("<II", content, at)
        kind, size = (kind & 0xFFFF, 0) if kind >> 16 else (kind, size)  # Up to four bytes fit in the tag itself.
        if kind not in _ELEMENT_TYPES or size > len(content) - at - 8 or depth > _MOST_NESTING:
            raise ValueError(f"a bad element at byte {at}")
        body = content[at + 8 : at + 8 + size]
        if kind == _COMPRESSED:
            body = zlib.decompressobj().decompress(body, MAX_COMPRESSION_RATIO * size + (1 << 20))
        if kind in (_MATRIX, _COMPRESSED):
            _check_elements(body, depth + 1)
        at += 8 + size + (-size % 8) * (kind != _COMPRESSED)


def read_utd(files: Sequence[RawFile], options: ReadOptions) -> list[Recording]:
    from scipy.io import loadmat, whosmat  # Slow to import.

    content = files[0].read()
    # SciPy raises a dozen kinds of exception on a damaged file.
    try:
        _check_elements(content[_HEADER_BYTES:])
        variables = {name: (shape, kind) for name, shape, kind in whosmat(io.BytesIO(content))}
    except Exception as error:
        raise UserError(f"truncated or not a MATLAB file ({error})") from None
    shape, kind = variables.get("d_skel", ((), ""))
    if shape[:2] != (20, 3) or len(shape) > 3 or kind not in ("double", "single"):
        raise UserError(_EXPECTED)
    check_size(math.prod(shape[2:]))
    try:
        joints = loadmat(io.BytesIO(content), variable_names=["d_skel"])["d_skel"].real.reshape(20, 3, -1)
    except Exception as error:
        raise UserError(f"truncated or damaged ({error})") from None
    return [Recording(options.clip(joints.transpose(2, 0, 1)[:, None], LAYOUTS["utd"], fps=30.0))]
