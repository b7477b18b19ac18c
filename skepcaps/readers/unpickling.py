"""Reads a pickle of arrays and plain containers. Nothing that the file names is imported or called."""

import io
import pickle
import pickletools
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from skepcaps.errors import UserError


class _Dtype:
    """Stands in for `numpy.dtype`, whose own state could describe raw pointers."""

    def __init__(self, code: str, *_: object) -> None:
        if code not in ("f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"):
            raise UserError("holds an array of something other than numbers")
        self.dtype = np.dtype(code)

    def __setstate__(self, state: list[Any]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class PickledArray:
    """Stands in for `numpy.ndarray`, so that an array is never larger than its bytes in the file."""

    array = np.empty(0)

    def __setstate__(self, state: list[Any]) -> None:
        _, shape, dtype, fortran, content = state
        self.array = _from_buffer(content, dtype, shape, "F" if fortran else "C")


def _from_buffer(content: bytes, dtype: _Dtype, shape: list[int], order: Any) -> np.ndarray:
    return np.frombuffer(content, dtype.dtype).reshape(shape, order=order)


_ADMITTED: dict[str, Callable[..., Any]] = {
    "numpy.dtype": _Dtype,
    "numpy.ndarray": lambda: None,
    "numpy.core.multiarray._reconstruct": lambda *_: PickledArray(),
    "numpy.core.multiarray.scalar": lambda dtype, content: np.frombuffer(content, dtype.dtype).item(),
    "numpy.core.numeric._frombuffer": _from_buffer,
    "collections.OrderedDict": lambda: {},
    "_codecs.encode": lambda text, _: text.encode("latin-1"),
}


def _as_list(load_tuple: Callable[[Any], None]) -> Callable[[Any], None]:
    def load(unpickler: Any) -> None:
        load_tuple(unpickler)
        unpickler.stack[-1] = list(unpickler.stack[-1])

    return load


class _Unpickler(pickle._Unpickler):
    # The Python unpickler, so that tuples can become lists: hashing nested tuples can take for ever.
    dispatch: ClassVar[dict[int, Any]] = {
        code: _as_list(load) if "tuple" in load.__name__ else load for code, load in pickle._Unpickler.dispatch.items()
    }

    def find_class(self, module: str, name: str) -> Any:
        admitted = _ADMITTED.get(f"{module}.{name}".replace("._core.", ".core."))
        if admitted is None:
            raise UserError(f"would run {module[:40]}.{name[:40]}; only arrays and plain containers are loaded")
        # A fresh function each time, since a pickle can set attributes on whatever it is given.
        return lambda *arguments: admitted(*arguments)


def load_plain(content: bytes) -> Any:
    try:
        for _ in pickletools.genops(content):  # Checks each stated length against the file before any allocation.
            pass
        return _Unpickler(io.BytesIO(content)).load()
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"truncated or not a pickle ({type(error).__name__})") from None
