"""Files to clips. Nothing here imports TensorFlow."""

from skepcaps.readers.options import ReadOptions, Recording
from skepcaps.readers.sources import Source, find_sources, read, read_recordings, read_sources

__all__ = ["ReadOptions", "Recording", "Source", "find_sources", "read", "read_recordings", "read_sources"]
