"""UTD-MHAD's `.mat` files."""

import io
import math
from collections.abc import Sequence

from skepcaps.errors import UserError
from skepcaps.readers.files import RawFile
from skepcaps.readers.options import ReadOptions, Recording
from skepcaps.skeleton import LAYOUTS
from skepcaps.skeleton.clip import check_size

_EXPECTED = "expected the variable d_skel, 20 x 3 x frames"


def read_utd(files: Sequence[RawFile], options: ReadOptions) -> list[Recording]:
    from scipy.io import loadmat, whosmat  # Slow to import.

    content = files[0].read()
    # SciPy raises a dozen kinds of exception on a damaged file.
    try:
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
