"""The scripts in training/examples run, and use only what the reference lists."""

import ast
import re
import runpy
import sys

import pytest
import torch

import examples
from support.paths import DOCS

every_example = pytest.mark.parametrize("name", examples.EXAMPLES)
TINY = {"minutes": 0.002, "num_envs": 8, "batch_size": 64, "evaluations": 2, "eval_deals": 2}


@pytest.fixture(autouse=True)
def torch_threads():
    before = torch.get_num_threads()
    yield
    torch.set_num_threads(before)


def public_names():
    """The reference's objects, its modules, and the members that it lists for those."""
    text = "\n".join(page.read_text(encoding="utf-8") for page in DOCS.glob("reference-*.rst"))
    entries = re.findall(r"\.\. auto\w+:: (\S+)(?:\n +:members: (.+))?", text)
    listed = {f"{name}.{member}" for name, members in entries for member in members.split(", ")}
    return listed | {name for name, _ in entries}


@pytest.mark.parametrize("path", sorted(examples.FOLDER.glob("*.py")), ids=lambda path: path.stem)
def test_an_example_uses_public_names_only(path):
    used = set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            used |= {f"{node.module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Import):
            used |= {alias.name for alias in node.names}
        elif isinstance(node, ast.Attribute):
            assert not re.match("_[a-z]", node.attr)
    ours = {each for each in used if each.startswith("paynme")}
    assert ours and ours <= public_names()


@pytest.mark.slow
@every_example
def test_an_example_prints_its_curve(name, monkeypatch, capsys):
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in TINY.items()]
    monkeypatch.setattr(sys, "argv", [name, "--seed", "3", *flags])
    runpy.run_path(str(examples.EXAMPLES[name]), run_name="__main__")
    assert len(re.findall(r"moves: wins \d.* against greedy", capsys.readouterr().out)) == 2


@pytest.mark.slow
def test_the_benchmark_measures_and_draws_an_example(tmp_path):
    own = examples.measure("self_play_ppo", deals=2, **TINY)
    assert own["deals"] == len(own["curve"]) == 2
    assert own["curve"][-1]["seconds"] >= 60 * TINY["minutes"]
    examples.draw({"self_play_ppo": own}, tmp_path / "curves.png")
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
