"""Recognise human actions from skeleton sequences."""

import importlib
from typing import Any

__version__ = "0.1.0"

# Resolved on first use, so that `import skepcaps` does not import TensorFlow.
_HOMES = {
    "train": "skepcaps.workflows.train",
    "evaluate": "skepcaps.workflows.evaluate",
    "evaluate_timeline": "skepcaps.workflows.timeline",
    "export": "skepcaps.workflows.export",
    "load": "skepcaps.inference.recognizer",
    "Recognizer": "skepcaps.inference.recognizer",
    "read": "skepcaps.readers",
    "Clip": "skepcaps.skeleton",
    "Layout": "skepcaps.skeleton",
    "UserError": "skepcaps.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'skepcaps' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
