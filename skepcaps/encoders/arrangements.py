"""Which joint goes in which cell of each Skepxel. An arrangement lists its cells' joints, row by row."""

import math

import numpy as np

from skepcaps.errors import UserError
from skepcaps.skeleton import LAYOUTS, Layout
from skepcaps.skeleton.names import walk_rank

Grid = tuple[int, int]
_MAX_DRAWS = 20_000


def near_square_grid(joints: int) -> Grid:
    height = round(math.sqrt(joints))
    return height, math.ceil(joints / height)


def natural_joints(layout: Layout) -> tuple[str, ...]:
    """The joints that a Skepxel holds by default. Kinect's 20 become NTU's 25, so that NTU models transfer."""
    ntu = LAYOUTS["kinect2"].joints
    return ntu if set(layout.joints) <= set(ntu) and layout.can_make(*ntu) else layout.nodes


def main_joints(layout: Layout, names: tuple[str, ...], most: int) -> list[str]:
    """At most so many of `names`, in their order: the limbs and trunk before fingers, toes and face."""
    large = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle", "head", "nose", "pelvis", "centre")
    middling = ("hand", "foot", "spine")

    def rank(name: str) -> tuple[bool, bool, bool, int]:
        return (not name.endswith(large), name not in layout.nodes, not name.endswith(middling), walk_rank(name))

    kept = sorted(names, key=rank)[:most]
    return [name for name in names if name in kept]


def cell_weights(layout: Layout, cells: int) -> np.ndarray:
    """`[cells, nodes]`: the points of a Skepxel. Spare cells get points on bones; small joints go first."""
    by_node = Layout(layout.name, layout.nodes, layout.parents)
    rows = list(by_node.weights_for(main_joints(layout, natural_joints(layout), cells)))
    bones = [(node, layout.parents[node]) for node in dict.fromkeys(layout.walk) if node != layout.root]
    each = np.eye(len(layout.nodes))
    for spare in range(cells - len(rows)):
        laps, bone = divmod(spare, len(bones))
        share = 1 / (laps + 2)
        rows.append(share * each[bones[bone][0]] + (1 - share) * each[bones[bone][1]])
    return np.array(rows, np.float32)


def _cell_distances(grid: Grid) -> np.ndarray:
    places = np.indices(grid).reshape(2, -1)
    return np.abs(places[:, :, None] - places[:, None, :]).max(axis=0)


def _occupancy(arrangements: np.ndarray) -> np.ndarray:
    """`[joints, cells]`: in how many arrangements each joint lies in each cell."""
    return np.eye(arrangements.shape[1], dtype=np.int64)[arrangements].sum(axis=0).T


def scatter(arrangements: np.ndarray, grid: Grid) -> int:
    """The paper's gamma: each joint's Chebyshev distance, summed over all ordered pairs of arrangements."""
    counts = _occupancy(arrangements)
    return int((counts @ _cell_distances(grid) * counts).sum())


def _random_arrangements(count: int, grid: Grid, rng: np.random.Generator) -> np.ndarray:
    return rng.permuted(np.tile(np.arange(math.prod(grid)), (count, 1)), axis=1)


def draw_arrangements(count: int, grid: Grid, seed: int, threshold: int | None = None) -> np.ndarray:
    """The paper's way: the first random set past the threshold, by default the top hundredth of draws."""
    rng = np.random.default_rng(seed)
    if threshold is None:
        threshold = (
            int(np.quantile([scatter(_random_arrangements(count, grid, rng), grid) for _ in range(500)], 0.99)) - 1
        )
    best = 0
    for _ in range(_MAX_DRAWS):
        arrangements = _random_arrangements(count, grid, rng)
        best = max(best, scatter(arrangements, grid))
        if best > threshold:
            return arrangements
    raise UserError(f"{_MAX_DRAWS:,} draws reached a scatter of {best:,}; set scatter_threshold below that")


def search_arrangements(count: int, grid: Grid, seed: int) -> np.ndarray:
    """From a random set, swaps two joints of one arrangement for as long as that raises the scatter."""
    arrangements = _random_arrangements(count, grid, np.random.default_rng(seed))
    distances = _cell_distances(grid)
    improved = True
    while improved:
        improved = False
        for joints in arrangements:
            # worth[a, b]: what the joint now in cell a would add from cell b, against the other arrangements.
            worth = (_occupancy(arrangements) @ distances)[joints] - distances
            gains = worth - worth.diagonal()[:, None]
            gains += gains.T
            first, second = np.unravel_index(gains.argmax(), gains.shape)
            if gains[first, second] > 0:
                joints[[first, second]] = joints[[second, first]]
                improved = True
    return arrangements
