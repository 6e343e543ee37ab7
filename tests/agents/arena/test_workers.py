"""Local processes and Ray give what one process gives, and survive a killed worker."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import types
from pathlib import Path

import psutil
import pytest

from paynme_agents import arena
from paynme_agents.trained import TrainedPolicy
from paynme_env._util.workers import run_tasks
from paynme_training import train
from support import entrants
from support.entrants import QUICK, Careless, figures
from support.hosts import loopback_only
from support.paths import TESTS
from support.small import flags, same_arrays, tiny


def test_tasks_come_back_with_their_indexes():
    assert list(run_tasks(str.upper, "ab")) == [(0, "A"), (1, "B")]
    assert list(run_tasks(str.upper, "", jobs=2)) == []


@pytest.mark.slow
def test_a_tasks_error_is_raised_and_the_other_workers_are_killed():
    def task(sleeps):
        if sleeps:
            Path("draft").write_text(str(os.getpid()))
            Path("draft").rename("pid")
            time.sleep(600)
        while not Path("pid").exists():
            time.sleep(0.05)
        raise KeyError("the task's own")

    with pytest.raises(KeyError, match="the task's own"):
        list(run_tasks(task, [True, False], jobs=2))
    assert not psutil.pid_exists(int(Path("pid").read_text()))


@pytest.mark.slow
def test_processes_give_the_result_of_one_though_a_worker_is_killed():
    options = {"rules": QUICK, "deals": 250, "names": list("abc")}
    agents = ["greedy", entrants.kills_a_worker, "random"]
    many = arena.tournament(agents, jobs=2, record="many.jsonl", **options)
    assert Path("kills").stat().st_size == 7  # six blocks, one of them twice
    one = arena.tournament(agents, record="one.jsonl", **options)
    assert figures(many) == figures(one)
    assert Path("many.jsonl").read_text() == Path("one.jsonl").read_text()


@pytest.mark.slow
def test_an_agent_that_kills_every_worker_is_reported():
    with pytest.raises(
        arena.AgentError, match=r"died while .*kills_every_worker.* deals 0 to 4.*KILL"
    ):
        arena.play([entrants.kills_every_worker, "greedy"], QUICK, 5, jobs=2)


@pytest.mark.slow
def test_an_agent_that_no_worker_can_import_is_reported_with_the_module(monkeypatch):
    module = types.ModuleType("only_here")
    module.Agent = type("Agent", (Careless,), {"__module__": "only_here"})
    monkeypatch.setitem(sys.modules, "only_here", module)
    with pytest.raises(arena.AgentError, match="No module named 'only_here'") as caught:
        arena.play(["only_here:Agent", "greedy"], QUICK, 5, jobs=2)
    assert caught.value.result is not None


@pytest.mark.slow
def test_a_ray_address_that_does_not_answer_is_refused_at_once():
    pytest.importorskip("ray")
    with socket.socket() as closed:  # a port of our own, on which nothing listens
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ConnectionError, match="no Ray cluster answers"):
            list(run_tasks(abs, [1], ray=f"127.0.0.1:{closed.getsockname()[1]}"))
    with pytest.raises(ValueError, match="HOST:PORT"):
        list(run_tasks(abs, [1], ray="no port"))


def on_ray(*line):
    """Run a `paynme` command on a cluster of its own."""
    pytest.importorskip("ray")
    words = loopback_only()
    tests = TESTS
    process = subprocess.Popen(
        [*words, sys.executable, str(tests / "agents/arena/with_ray.py"), *line],
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(tests), *sys.path])},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    try:
        output, _ = process.communicate(timeout=300)
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
    if process.returncode == 77:
        pytest.skip(output)
    assert process.returncode == 0, output


@pytest.mark.slow
def test_ray_gives_the_result_of_one_process_though_a_worker_is_killed():
    agents = ["greedy", "support.entrants:kills_a_worker", "random"]
    options = ["--players", "2", "--rule", "rounds=3", "--deals", "250", "--out", "ray.json"]
    on_ray("arena", *agents, *options)
    assert Path("kills").stat().st_size == 7
    assert figures(arena.load("ray.json")) == figures(arena.tournament(agents, QUICK, 250))
    raised, died, not_loaded = json.loads(Path("errors.json").read_text())
    assert raised.startswith("ZeroDivisionError")
    assert died.startswith("WorkerLostError")
    assert "No module named 'only_here' (every node needs" in not_loaded


@pytest.mark.slow
def test_ray_trains_the_weights_of_one_process():
    on_ray("train", "--out", "many", "--seeds", "2", *flags())
    train(tiny(seed=1), "one", progress=False)
    assert same_arrays(*(TrainedPolicy.load(folder).weights for folder in ("one", "many/seed-1")))
