"""Following people from frame to frame, by position alone: never by a label."""

from dataclasses import dataclass, replace

import numpy as np

from skepcaps.skeleton.clip import Clip, presence
from skepcaps.skeleton.geometry import known_part, motion

MAX_PEOPLE = 8

# Distances are in body radii, about half a metre for an adult.
_REACH = 1.5
_REACH_PER_LOST_FRAME = 0.1
_MAX_REACH = 5.0
_SAME_ID_DISCOUNT = 0.2
_VELOCITY_MEMORY = 0.7
_MAX_COASTING_FRAMES = 10
_BRIEF_FRAMES = 15
_CLIP_PATIENCE = 300


def _known_mean(values: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    total, known = known_part(values)
    return total.sum(axis) / np.maximum(known.sum(axis), 1)


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...c,...c->...", vectors, vectors))


def radius(poses: np.ndarray) -> np.ndarray:
    """`[..., joints, 3]` -> `[...]`: the mean distance of the joints from their centre."""
    return _known_mean(_lengths(poses - _known_mean(poses, -2)[..., None, :]), -1)


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`[..., a, joints, 3]`, `[..., b, joints, 3]` -> `[..., a, b]` in radii; inf with no joint in common."""
    apart = _lengths(first[..., :, None, :, :] - second[..., None, :, :, :])
    scale = np.maximum(radius(first)[..., :, None], radius(second)[..., None, :])
    return np.where(np.isnan(apart).all(-1), np.inf, _known_mean(apart, -1) / np.maximum(scale, 1e-12))


@dataclass
class _Track:
    pose: np.ndarray
    velocity: np.ndarray
    frame: int
    source_id: int


class Tracker:
    """Gives each body of a frame the number of the person it belongs to.

    A person who is not seen for `patience` frames is forgotten, so memory stays constant.
    """

    def __init__(self, patience: int) -> None:
        self.patience = patience
        self.tracks: dict[int, _Track] = {}
        self._next_person = 0

    def assign(self, bodies: np.ndarray, frame: int, source_ids: np.ndarray | None = None) -> list[int]:
        """`bodies` is `[bodies, joints, 3]`. `source_ids` are a hint: sources change them mid-clip."""
        self.tracks = {n: track for n, track in self.tracks.items() if frame - track.frame <= self.patience}
        matches = self._match(bodies, frame, source_ids) if self.tracks and len(bodies) else {}
        people = []
        for index, pose in enumerate(bodies):
            if index not in matches:
                matches[index] = self._next_person
                self._next_person += 1
            self.observe(matches[index], pose, frame, -1 if source_ids is None else source_ids[index])
            people.append(matches[index])
        return people

    def observe(self, person: int, pose: np.ndarray, frame: int, source_id: int) -> None:
        velocity = np.zeros(3, np.float32)
        if (last := self.tracks.get(person)) is not None:
            step = _known_mean(pose - last.pose, 0) / max(frame - last.frame, 1)
            velocity = _VELOCITY_MEMORY * last.velocity + (1 - _VELOCITY_MEMORY) * step
        self.tracks[person] = _Track(pose, velocity, frame, source_id)

    def _match(self, bodies: np.ndarray, frame: int, source_ids: np.ndarray | None) -> dict[int, int]:
        from scipy.optimize import linear_sum_assignment  # Slow to import, and most clips hold one person.

        people, tracks = list(self.tracks), list(self.tracks.values())
        gaps = np.array([frame - track.frame for track in tracks])
        # Extrapolation keeps two people apart while they cross.
        expected = [t.pose + t.velocity * min(gap, _MAX_COASTING_FRAMES) for t, gap in zip(tracks, gaps, strict=True)]
        costs = _distances(bodies, np.stack(expected))
        if source_ids is not None:
            costs[source_ids[:, None] == [track.source_id for track in tracks]] *= _SAME_ID_DISCOUNT
        allowed = costs < np.minimum(_REACH + _REACH_PER_LOST_FRAME * (gaps - 1), _MAX_REACH)
        # Capped, so that an impossible pair cannot outweigh a good one; a fresh track wins a near tie.
        pairs = linear_sum_assignment(np.where(allowed, costs + 0.2 * (gaps > 1), _MAX_REACH + 1))
        return {body: people[track] for body, track in zip(*pairs, strict=True) if allowed[body, track]}


def follow_people(clip: Clip, source_ids: np.ndarray | None = None) -> Clip:
    """Turns detections in any order into one slot a person: ghosts dropped, the main actor first.

    Args:
        source_ids: `[frames, bodies]` small integers, where the source numbers its bodies.
    """
    if clip.bodies == 1 and (source_ids is None or np.ptp(source_ids) == 0):
        return clip
    joints = clip.joints
    if source_ids is not None:
        order = np.argsort(np.where(clip.present, source_ids, np.inf), axis=1, kind="stable")
        rows = np.arange(clip.frames)[:, None]
        joints, source_ids = joints[rows, order], source_ids[rows, order]
    owners = _owners(joints, source_ids)
    frames, slots = np.nonzero(owners >= 0)
    by_person = np.argsort(owners[frames, slots], kind="stable")
    sightings = np.split(by_person, np.cumsum(np.bincount(owners[frames, slots]))[:-1])
    tracks = [(frames[seen], joints[frames[seen], slots[seen]]) for seen in sightings]
    kept = _real_people([poses for _, poses in tracks], clip.is_2d)[:MAX_PEOPLE]
    followed = np.full((clip.frames, len(kept), *joints.shape[2:]), np.nan, np.float32)
    for slot, person in enumerate(kept):
        followed[tracks[person][0], slot] = tracks[person][1]
    return replace(clip, joints=followed)


def _owners(joints: np.ndarray, source_ids: np.ndarray | None) -> np.ndarray:
    """`[frames, bodies]`: the person of each detection, or -1. Runs of steady frames are assigned at once."""
    present = presence(joints)
    steady = (present[1:] == present[:-1]).all(axis=1)
    block = max(1, 4096 // joints.shape[1] ** 2)
    for start in range(0, len(steady), block):
        here = slice(start, start + block)
        costs = _distances(joints[1:][here], joints[:-1][here])
        own = np.diagonal(costs, axis1=1, axis2=2)
        others = np.where(np.eye(joints.shape[1], dtype=bool), np.inf, costs).min(axis=2)
        steady[here] &= (((own < _REACH) & (4 * own <= others)) | ~present[1:][here]).all(axis=1)

    tracker = Tracker(_CLIP_PATIENCE)
    owners = np.full(present.shape, -1)
    starts = [0, *(np.flatnonzero(~steady) + 1)]
    for start, end in zip(starts, [*starts[1:], len(joints)], strict=True):
        slots = np.flatnonzero(present[start])
        ids = None if source_ids is None else source_ids[start, slots]
        owners[start:end, slots] = people = tracker.assign(joints[start, slots], start, ids)
        for frame in range(max(start + 1, end - 3), end):
            for slot, person in zip(slots, people, strict=True):
                tracker.observe(
                    person, joints[frame, slot], frame, -1 if source_ids is None else source_ids[frame, slot]
                )
    return owners


def _real_people(tracks: list[np.ndarray], is_2d: bool) -> list[int]:
    """The indices of the tracks (`[frames, joints, 3]` each) that are people, the one who moves most first."""
    moved = [float(motion(poses.reshape(len(poses), 1, -1))[0]) for poses in tracks]
    radii = [float(np.median(radius(poses))) for poses in tracks]
    shortest = min(_BRIEF_FRAMES, max(map(len, tracks)) / 4)
    lasting = [index for index, poses in enumerate(tracks) if len(poses) >= shortest]
    largest = max(radii[index] for index in lasting)

    def is_ghost(index: int) -> bool:
        """Furniture goes nowhere, and it shakes or is not shaped like a person."""
        poses = tracks[index]
        spread = np.nansum((poses - _known_mean(poses, 0)) ** 2)
        shake = _known_mean(_lengths(np.diff(poses, axis=0)), (0, 1))
        width, height, _ = _known_mean(np.abs(poses - _known_mean(poses, 1)[:, None]), (0, 1))
        odd = shake > 0.06 * radii[index] or width > height or radii[index] < 0.6 * largest
        return bool(odd and moved[index] <= 0.6 * spread)

    # Ghosts come from depth sensors. In an image, a small and shaky figure is someone far away.
    people = [index for index in lasting if is_2d or not is_ghost(index)] or lasting
    return sorted(people, key=lambda index: -moved[index])


def movement(poses: np.ndarray) -> float:
    """How far the liveliest joint of `[frames, joints, 3]` strays from its mean place, in body radii."""
    strays = _known_mean(_lengths(poses - _known_mean(poses, 0)), 0)
    return float(strays.max() / max(radius(poses[:: len(poses) // 4 + 1]).max(), 1e-12))
