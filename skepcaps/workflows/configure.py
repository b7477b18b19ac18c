"""From a user's choices and the data to a run's full configuration."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skepcaps.datasets.plan import Plan, fingerprint
from skepcaps.datasets.prepared import DataSource, Item
from skepcaps.datasets.splits import SplitSettings
from skepcaps.encoders import ClipBatch
from skepcaps.errors import UserError, choose, located
from skepcaps.recipes import find_recipe
from skepcaps.recipes.recipe import Task
from skepcaps.skeleton.tracking import movement
from skepcaps.training.run import Run, RunConfig, open_run

# Below this share of clips, a second person is a passer-by or a ghost.
_TWO_PERSON_SHARE = 0.05


@dataclass
class Choices:
    """Checked as far as can be without the data, so that a typing error costs no time."""

    model: str
    preset: str
    source: DataSource
    values: Mapping[str, Any]
    origin: Run | None = None
    is_resumed: bool = False
    split: SplitSettings = field(init=False)
    chosen: dict[str, Any] = field(init=False)

    def __post_init__(self) -> None:
        kind = find_recipe(self.model)
        known = kind.SETTINGS.model_fields | SplitSettings.model_fields
        for name in self.values:
            choose(f"--set for {self.model}", name, known)
        self.split = SplitSettings.parse({k: v for k, v in self.values.items() if k in SplitSettings.model_fields})
        own = {name: value for name, value in self.values.items() if name in kind.SETTINGS.model_fields}
        preset = choose(f"--preset for {self.model}", self.preset, kind.PRESETS)
        inherited = {}
        if self.origin and not self.is_resumed:
            if self.origin.config.model != self.model:
                raise UserError(f"--init-from {self.origin} is a {self.origin.config.model} run; give that as --model")
            inherited = {name: getattr(self.origin.recipe.settings, name) for name in kind.BODY_SETTINGS}
        self.chosen = {**preset, **inherited, **own}
        settings = kind.SETTINGS.parse(self.chosen)
        if changed := [name for name, value in inherited.items() if getattr(settings, name) != value]:
            raise UserError(f"setting {changed[0]} shapes the network, so it must stay as in --init-from {self.origin}")
        if settings.frozen and not self.origin:
            raise UserError("setting frozen needs --init-from")

    def configuration(
        self, plan: Plan, train: Sequence[Item], test: Sequence[Item], clips: ClipBatch, fold: int | None
    ) -> RunConfig:
        kind, metadata = find_recipe(self.model), plan.prepared.metadata
        labels, paired = np.array([item.label for item in train]), clips.people.numpy() > 1
        movements = [movement(clips.joints_of(n)[:, 0]) for n in range(0, len(train), len(train) // 500 + 1)]
        task = Task(
            classes=metadata["classes"],
            layout=metadata["layout"],
            is_2d=metadata["is_2d"],
            people=1 + int(paired.mean() >= _TWO_PERSON_SHARE),
            fps=metadata["fps"],
            durations=np.percentile(clips.lengths, [5, 25, 50, 75, 95]).tolist(),
            least_movement=np.percentile(movements, 2) / 2,
            interactions=tuple(n for n in np.unique(labels).tolist() if paired[labels == n].mean() > 0.5),
            cutting=plan.cutting,
            training_clips=len(train),
        )
        state = None
        if self.origin:
            before = self.origin.recipe
            with located(f"--init-from {self.origin}"):
                task.skeleton.weights_onto(before.layout)
                if task.is_2d != before.task.is_2d:
                    raise UserError("one of the run and the data is 2D and the other 3D")
            task, state = (
                task.model_copy(update={"network_layout": before.layout.to_dict(), "people": before.task.people}),
                before.state,
            )
        recipe = kind(kind.SETTINGS.parse(kind.defaults_for(task) | self.chosen), task, state)
        return RunConfig(
            model=self.model,
            preset=self.preset,
            settings=recipe.settings.model_dump(mode="json"),
            split=self.split,
            source=self.source,
            init_from=str(self.origin.path.resolve()) if self.origin else None,
            fold=fold,
            task=task,
            state=recipe.state,
            data_fingerprint=fingerprint(train),
            test_fingerprint=fingerprint(test),
        )


def resumed_choices(
    run: Run, model: str | None, preset: str | None, source: dict[str, Any], values: dict[str, Any]
) -> Choices:
    """The stored choices. Whatever is given again must agree with them, though the data may have moved."""
    config = run.config
    stored = config.settings | config.split.model_dump(mode="json")
    origin = None if config.init_from is None else open_run(config.init_from)
    places = DataSource.parse(config.source.model_dump() | source)
    choices = Choices(config.model, config.preset, places, stored | values, origin, is_resumed=True)
    settings = find_recipe(config.model).SETTINGS.parse(choices.chosen)
    now = settings.model_dump(mode="json") | choices.split.model_dump(mode="json")
    compared = [
        ("model", model, config.model),
        ("preset", preset, config.preset),
        ("protocol", source.get("protocol"), config.source.protocol),
    ]
    for name, given, before in compared + [(name, now[name], stored[name]) for name in values]:
        if given is not None and given != before:
            raise UserError(f"{run} was started with {name}={before}, not {given}; leave it out to resume")
    return choices
