"""What `make test-versions` reads stays true: its lists of tests, and the lower bounds."""

import runpy
import tomllib

import pytest

from support.paths import ROOT


@pytest.mark.parametrize("name", ["core.txt", "extras.txt"])
def test_the_listed_tests_exist(name):
    for line in (ROOT / "tests/quick" / name).read_text().splitlines():
        path, _, test = line.partition("::")
        assert (ROOT / path).exists(), line
        assert not test or f"def {test.partition('[')[0]}(" in (ROOT / path).read_text("utf-8")


def test_every_library_that_paynme_runs_on_has_a_lower_bound():
    lowest = runpy.run_path(str(ROOT / "tools/lowest_versions.py"))["lowest_versions"]()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    for requirement in (*project["dependencies"], *extras["train"], *extras["cluster"]):
        name = requirement.partition(">=")[0]
        assert requirement.startswith(f"{name}>={lowest[name]}")
