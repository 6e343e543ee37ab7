"""Runs the notebooks on small samples, and checks what they store and what is quoted from them."""

import re

import nbformat
import pytest
from nbclient import NotebookClient

from support.paths import ROOT

pytestmark = pytest.mark.slow

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
ESTIMATE = re.compile(r"[+-]?[\d.]+%? \[[+-]?[\d.]+%?, (?:[+-]?[\d.]+%?|inf)\]")
every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def cells(notebook, kind):
    return [cell for cell in notebook.cells if cell.cell_type == kind]


def outputs(notebook):
    return [output for cell in cells(notebook, "code") for output in cell.outputs]


def pictures(notebook):
    return sum("image/png" in output.get("data", {}) for output in outputs(notebook))


def printed(notebook):
    texts = (o.get("text") or o.get("data", {}).get("text/plain", "") for o in outputs(notebook))
    return "\n".join(texts)


def estimates(text):
    return set(ESTIMATE.findall(" ".join(text.replace("−", "-").split())))


@every_notebook
def test_it_runs_small(path, tmp_path, monkeypatch):
    monkeypatch.setenv("PAYNME_SMALL", "1")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(path, as_version=4)
    stored = pictures(notebook)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    assert pictures(notebook) == stored > 0
    assert "Warning" not in printed(notebook)
    assert not list(tmp_path.iterdir())


@every_notebook
def test_it_is_stored_run_in_order_and_clean(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    counts = [cell.execution_count for cell in cells(notebook, "code")]
    assert counts == list(range(1, len(counts) + 1))
    assert not [o for o in outputs(notebook) if "ename" in o or o.get("name") == "stderr"]
    assert not re.search(r"(?<![\w.])/\w+/|\r| at 0x", printed(notebook))
    assert path.stat().st_size < 400_000


@every_notebook
def test_its_prose_quotes_its_outputs_and_links_to_real_files(path):
    notebook = nbformat.read(path, as_version=4)
    prose = "\n".join(cell.source for cell in cells(notebook, "markdown"))
    assert estimates(prose) <= estimates(printed(notebook))
    for target in re.findall(r"\]\(([^)#\s]+)", prose):
        assert (path.parent / target).exists(), target


def test_the_strategy_page_quotes_the_notebooks():
    quoted = estimates((ROOT / "docs" / "strategy.md").read_text(encoding="utf-8"))
    measured = "\n".join(printed(nbformat.read(path, as_version=4)) for path in NOTEBOOKS)
    assert quoted and quoted <= estimates(measured)
