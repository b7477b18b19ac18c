"""What every other part agrees on: the clip, its layout, and who is who in it."""

from skepcaps.skeleton.clip import Clip
from skepcaps.skeleton.layout import Layout
from skepcaps.skeleton.layouts import LAYOUTS, find_layout

__all__ = ["LAYOUTS", "Clip", "Layout", "find_layout"]
