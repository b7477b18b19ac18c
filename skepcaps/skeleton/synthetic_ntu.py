"""Writes synthetic clips in NTU RGB+D's file format, for tests and benchmarks."""

import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from skepcaps.skeleton.synthetic import ACTIONS, perform

FIRST_BODY_ID = 72057594037931101
TWO_PERSON_ACTIONS = {*range(50, 61), *range(106, 121)}
_JOINT_LINE = " ".join(["%.7g"] * 11) + " 2\r\n"


def ntu_text(frames: Sequence[Sequence[tuple[int, np.ndarray]]]) -> str:
    """A `.skeleton` file from, for each frame, its bodies as `(id, [25, 3] joints)`."""
    parts = [f"{len(frames)}\r\n"]
    for bodies in frames:
        parts.append(f"{len(bodies)}\r\n")
        for body_id, joints in bodies:
            # Pixel positions and orientations: never read, but they give files their real size.
            filler = np.hstack(
                [joints[:, :2] * 90 + 250, joints[:, :2] * 270 + 700, np.sin(joints), np.cos(joints[:, :1])]
            )
            parts.append(f"{body_id} 0 1 1 1 1 0 0.02 0.05 2\r\n{len(joints)}\r\n")
            parts.append(_JOINT_LINE * len(joints) % tuple(np.hstack([joints, filler]).ravel().tolist()))
    return "".join(parts)


def ntu_sample(name: str, frames: int) -> str:
    """The text of the sample `SsssCcccPpppRrrrAaaa`, with two people where NTU's action has two."""
    setup, camera, subject, repeat, action = (int(name[at : at + 3]) for at in range(1, 20, 4))
    rng = np.random.default_rng([setup, camera, subject, repeat, action])
    people = [perform(list(ACTIONS)[(action - 1) % len(ACTIONS)], frames, subject, rng, 0.6 * (camera - 2))]
    if action in TWO_PERSON_ACTIONS:
        people.append(perform("clap", frames, subject + 1, rng, -1.2) + np.array([1.6, 0, 0], np.float32))
    return ntu_text([[(FIRST_BODY_ID + n, p[frame]) for n, p in enumerate(people)] for frame in range(frames)])


def write_ntu(folder: Path, samples: Iterable[tuple[str, int]], archive: str = "synthetic_ntu.zip") -> Path:
    """Fills a manual folder: an archive of `(name, frames)` samples, and empty lists of samples to ignore."""
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / archive, "w", zipfile.ZIP_DEFLATED) as files:
        for name, frames in samples:
            files.writestr(f"{name}.skeleton", ntu_sample(name, frames))
    for dataset in ("NTU_RGBD", "NTU_RGBD120"):
        (folder / f"{dataset}_samples_with_missing_skeletons.txt").write_text("Synthetic: none to ignore.\n")
    return folder
