"""A skeleton's joints and bones, as data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from skepcaps.errors import UserError, some
from skepcaps.skeleton.axes import standard_axis
from skepcaps.skeleton.names import STAND_INS, opposite, standard_name, walk_rank

MAX_JOINTS = 256


@dataclass(frozen=True)
class Layout:
    """The joints a source measures, and the tree over them.

    Attributes:
        joints: the measured joints, in the source's order.
        parents: for each of `nodes`, the index of its parent, or -1 for the root.
        derived: further nodes of the tree, each the mean of the named earlier ones.
        up: the axis that points up in this source's files.
        aliases: other names that this source's files use for a joint.
    """

    name: str
    joints: tuple[str, ...]
    parents: tuple[int, ...]
    derived: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    up: str = "y"
    aliases: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        count = len(self.nodes)
        if len(self.joints) < 2 or count > MAX_JOINTS:
            raise UserError(f"a layout has 2 to {MAX_JOINTS} joints; received {count}")
        if repeated := {name for name in self.nodes if self.nodes.count(name) > 1}:
            raise UserError(f"joint names must differ; received {some(sorted(repeated))} twice")
        if len(self.parents) != count or not all(-1 <= parent < count for parent in self.parents):
            raise UserError(f'"parents" needs an index from -1 to {count - 1} for each of {count} joints')
        if self.parents.count(-1) != 1 or len(set(self.walk)) != count:
            raise UserError('"parents" must form one tree: a single -1 and no cycle')
        for name, sources in self.derived.items():
            if not sources or not set(sources) <= set(self.nodes[: self.nodes.index(name)]):
                raise UserError(f"derived joint {name!r} must name earlier joints; received {some(sources)}")

    @classmethod
    def from_dict(cls, fields: Any) -> "Layout":
        try:
            if not all(type(parent) is int for parent in fields["parents"]):
                raise TypeError
            return cls(
                name=str(fields.get("name", "custom")),
                joints=tuple(map(standard_name, fields["joints"])),
                parents=tuple(fields["parents"]),
                derived={
                    standard_name(name): tuple(map(standard_name, sources))
                    for name, sources in fields.get("derived", {}).items()
                },
                up=standard_axis(fields.get("up", "y")),
                aliases={standard_name(a): standard_name(b) for a, b in fields.get("aliases", {}).items()},
            )
        except (KeyError, TypeError, AttributeError):
            raise UserError('a layout is {"joints": [names], "parents": [index or -1]}') from None

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "joints": list(self.joints),
            "parents": list(self.parents),
            "derived": {name: list(sources) for name, sources in self.derived.items()},
            "up": self.up,
            "aliases": dict(self.aliases),
        }

    @cached_property
    def nodes(self) -> tuple[str, ...]:
        """The measured joints, then the derived ones."""
        return (*self.joints, *self.derived)

    @property
    def root(self) -> int:
        return self.parents.index(-1)

    @cached_property
    def bone_starts(self) -> list[int]:
        """Each node's parent, with the root as its own, so that its bone is zero."""
        return [node if parent < 0 else parent for node, parent in enumerate(self.parents)]

    def children(self, node: int) -> list[int]:
        """Ordered by name, so that two orderings of one skeleton give the same walk."""
        found = [child for child, parent in enumerate(self.parents) if parent == node]
        return sorted(found, key=lambda child: walk_rank(self.nodes[child]))

    @cached_property
    def walk(self) -> list[int]:
        """Depth first from the root, returning through each node: `2 * nodes - 1` steps."""

        def tour(node: int) -> list[int]:
            return [node, *(step for child in self.children(node) for step in (*tour(child), node))]

        return tour(self.root)

    @cached_property
    def ancestry(self) -> np.ndarray:
        """`[nodes, nodes]`: row n marks the bones that add up to node n's position from the root."""
        marks = np.eye(len(self.nodes), dtype=np.float32)
        for node in list(dict.fromkeys(self.walk))[1:]:
            marks[node] += marks[self.parents[node]]
        return marks

    @cached_property
    def mirror(self) -> list[int]:
        """For each node, its twin on the other side, or itself."""
        return [self.find(opposite(name), default=node) for node, name in enumerate(self.nodes)]

    def find(self, name: str, default: int = -1) -> int:
        name = self.aliases.get(name, name)
        return self.nodes.index(name) if name in self.nodes else default

    def can_make(self, *names: str) -> bool:
        return all(self._weights(name) is not None for name in names)

    def weights_for(self, names: Sequence[str]) -> np.ndarray:
        """`[names, joints]`: each named joint as a weighted mean of the measured ones."""
        if missing := [name for name in names if not self.can_make(name)]:
            raise UserError(f"layout {self.name} lacks joints that the model needs: {some(missing)}")
        return np.array([self._weights(name) for name in names], np.float32)

    def weights_onto(self, target: "Layout") -> np.ndarray:
        """`[target nodes, joints]`: maps this skeleton onto another by joint name."""
        return target.weights_for(target.nodes) @ self.weights_for(target.joints)

    def _weights(self, name: str, needed_for: tuple[str, ...] = ()) -> np.ndarray | None:
        if name in self.joints:
            return np.arange(len(self.joints)) == self.joints.index(name)
        sources = self.derived.get(name) or STAND_INS.get(name)
        if sources is None or name in needed_for:
            return None
        rows = [self._weights(source, (*needed_for, name)) for source in sources]
        return None if any(row is None for row in rows) else np.mean(np.array(rows), axis=0)
