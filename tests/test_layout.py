"""The rules of the layout that import-linter cannot see. docs/architecture.md states them."""

import ast
import re

import pytest

from paynme_env import GAMES
from support.paths import ROOT

FOLDERS = (
    "paynme_env",
    "agents/paynme_agents",
    "training/paynme_training",
    "paynme_web",
    "paynme_cli",
)
SOURCES = {
    (ROOT / folder).name: {
        path.relative_to(ROOT): ast.parse(path.read_text(encoding="utf-8"))
        for path in (ROOT / folder).rglob("*.py")
    }
    for folder in FOLDERS
}
every_package = pytest.mark.parametrize("package", SOURCES)


def nodes(package, kind):
    for path, tree in SOURCES[package].items():
        yield from ((path, node) for node in ast.walk(tree) if isinstance(node, kind))


@every_package
def test_outside_its_folders_no_code_branches_on_a_game_or_keys_a_table_by_one(package):
    classes = "|".join(kind.__name__ for kind in GAMES.values())
    for path, node in nodes(package, ast.Compare | ast.Dict | ast.Call | ast.Subscript):
        if "games" in path.parts:
            continue
        if isinstance(node, ast.Call):
            assert not re.match(rf"is(instance|subclass)\(.*({classes})", ast.unparse(node)), path
        else:
            parts = node.keys if isinstance(node, ast.Dict) else ast.iter_child_nodes(node)
            named = {part.value for part in parts if isinstance(part, ast.Constant)}
            assert not named & GAMES.keys(), f"{path}:{node.lineno}"
