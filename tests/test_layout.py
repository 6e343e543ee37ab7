"""The rules of the layout that import-linter cannot see. docs/architecture.md states them."""

import ast
import re

import pytest

from paynme_env import GAMES
from paynme_env.rules import words_of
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
VERBS = {verb for kind in GAMES.values() for verb in words_of(kind()).actions.verbs}
every_package = pytest.mark.parametrize("package", SOURCES)


def nodes(package, kind):
    for path, tree in SOURCES[package].items():
        yield from ((path, node) for node in ast.walk(tree) if isinstance(node, kind))


@every_package
def test_outside_its_folders_no_code_branches_on_a_game_or_keys_a_table_by_one(package):
    classes = "|".join(kind.__name__ for kind in GAMES.values())
    for path, node in nodes(package, ast.Compare | ast.Dict | ast.Call | ast.Subscript):
        if "games" in path.parts or path.name == "holding.py":  # an agent of one game
            continue
        if isinstance(node, ast.Call):
            assert not re.match(rf"is(instance|subclass)\(.*({classes})", ast.unparse(node)), path
        else:
            parts = node.keys if isinstance(node, ast.Dict) else ast.iter_child_nodes(node)
            named = {part.value for part in parts if isinstance(part, ast.Constant)}
            is_by_verb = len(named) > 1 and named <= VERBS  # "rummy" is a move too
            assert is_by_verb or not named & GAMES.keys(), f"{path}:{node.lineno}"
