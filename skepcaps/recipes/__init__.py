"""A recipe is all that is particular to one model. A new model is one file and one entry here."""

import importlib
from typing import TYPE_CHECKING, Any

from skepcaps.errors import choose

if TYPE_CHECKING:
    from skepcaps.recipes.recipe import Recipe

# By name, so that listing the models does not import TensorFlow.
RECIPES = {
    "compact": "skepcaps.recipes.compact.CompactRecipe",
    "capsnet": "skepcaps.recipes.capsnet.CapsnetRecipe",
    "skepxel": "skepcaps.recipes.skepxel.SkepxelRecipe",
}


def find_recipe(model: str) -> "type[Recipe[Any]]":
    module, _, name = choose("--model", model, RECIPES).rpartition(".")
    return getattr(importlib.import_module(module), name)
