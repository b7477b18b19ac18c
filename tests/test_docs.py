import re

import pytest

from skepcaps.datasets.splits import SplitSettings
from skepcaps.recipes import RECIPES, find_recipe
from tests.helpers import ROOT


def test_the_settings_page_lists_exactly_the_settings():
    listed = re.findall(r"^\| `(\w+)`", (ROOT / "docs" / "settings.md").read_text(), re.MULTILINE)
    kinds = [SplitSettings, *(find_recipe(model).SETTINGS for model in RECIPES)]
    assert set(listed) == {name for kind in kinds for name in kind.model_fields}


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
