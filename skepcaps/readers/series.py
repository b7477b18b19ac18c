"""Clips that are saved as a numbered file for each frame."""

import re
from collections import defaultdict
from collections.abc import Iterable

from skepcaps.readers.files import RawFile

_NUMBERED = re.compile(r"(.*?)(?<!\d)(\d{1,18})(_tc_\d+_skeletons|_keypoints)?\.\w+", re.IGNORECASE)


def frame_number(file: RawFile) -> int:
    match = _NUMBERED.fullmatch(file.base_name)
    return int(match[2]) if match else 0


def in_series(files: Iterable[RawFile]) -> dict[str, list[RawFile]]:
    """Files that differ only in their number, in order, by the name of the clip they would form."""
    series = defaultdict(list)
    for file in files:
        match = _NUMBERED.fullmatch(file.base_name)
        stem = match[1].rstrip("_-. ") if match else file.base_name
        folder = file.name.rpartition("/")[0]
        name = "/".join(filter(None, [folder, "" if stem.lower() == "frame" else stem]))
        series[name, file.path if file.member else ""].append(file)
    return {name: sorted(members, key=frame_number) for (name, _), members in series.items()}
