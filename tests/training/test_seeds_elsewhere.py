"""Seeds on a worker that starts in another folder, as a Ray node's does."""

import contextlib
import shutil

import pytest

from paynme_training import Run, seeds, train_seeds
from paynme_training.start import starting_point
from support.small import tiny


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """Takes the cluster's place, and gives what was asked of it."""
    asked = {}

    def run_tasks(function, tasks, jobs, ray, **needs):
        asked.update(needs)
        for index, task in enumerate(tasks):
            asked.get("before", lambda: None)()
            with contextlib.chdir(tmp_path):
                outcome = function(task)
            yield index, outcome

    (tmp_path / "home").mkdir()
    monkeypatch.chdir(tmp_path / "home")
    monkeypatch.setattr(seeds, "run_tasks", run_tasks)
    return asked


@pytest.mark.slow
def test_relative_folders_are_the_callers(elsewhere, tmp_path):
    Run._create(tmp_path / "home/first", *starting_point(tiny(), {}), {})
    settings = tiny(opponent="first", clone="first", init="first", steps=256, evaluations=1)
    result = train_seeds(settings, "many", 2, ray="auto", progress=False)
    assert [run.settings.opponent for run in result.runs] == [("first",), ("first",)]


def test_the_needs_are_reserved_and_a_node_without_the_folder_says_so(elsewhere, tmp_path):
    elsewhere["before"] = lambda: shutil.rmtree(tmp_path / "home/many")
    with pytest.raises(ValueError, match=r"a worker on .+ cannot see .*many"):
        train_seeds(tiny(threads=3, device="cuda"), "many", 2, ray="auto", progress=False)
    assert (elsewhere["threads"], elsewhere["gpu"]) == (3, True)
