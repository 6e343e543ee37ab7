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


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


@every_package
def test_it_imports_only_public_names_and_the_kit_from_other_packages(package):
    for path, node in nodes(package, ast.ImportFrom):
        if node.module.startswith("paynme_") and node.module.split(".")[0] != package:
            names = node.module.removeprefix("paynme_env._kit").split(".")
            assert not any(map(is_private, names + [n.name for n in node.names])), path


def private_names(package):
    """Those that a package defines or assigns."""
    names = {node.name for _, node in nodes(package, ast.FunctionDef)}
    names |= {n.attr for _, n in nodes(package, ast.Attribute) if isinstance(n.ctx, ast.Store)}
    names |= {n.id for _, n in nodes(package, ast.Name) if isinstance(n.ctx, ast.Store)}
    return set(filter(is_private, names))


@every_package
def test_it_reads_no_private_attribute_of_another_package(package):
    foreign = set().union(*map(private_names, SOURCES)) - private_names(package)
    for path, node in nodes(package, ast.Attribute):
        assert node.attr not in foreign, f"{path}:{node.lineno}"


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


def test_the_manual_lists_every_module_of_the_kit():
    manual = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    for path in (ROOT / "paynme_env/_kit").glob("[a-z]*.py"):
        assert f"| `_kit.{path.stem}` |" in manual
        assert "__all__" in path.read_text(encoding="utf-8")
