"""A worker's failure is reported with its cause. tests/agents/arena has the runs on real Ray."""

import os
import re
import subprocess
import sys
import threading
import time
import types

import cloudpickle
import psutil
import pytest

from paynme_env._util.workers import WorkerError, WorkerLostError, _runner, run_tasks, wait_for_end


def delivered(function):
    return list(run_tasks(function, [0], jobs=2))


@pytest.mark.slow
def test_workers_are_stopped_where_there_is_no_pgrep(monkeypatch, tmp_path):
    def task(sleeps):
        time.sleep(600 * sleeps)
        return os.getpid()

    monkeypatch.setenv("PATH", str(tmp_path))
    outcomes = run_tasks(task, [False, True], jobs=2)
    _, worker = next(outcomes)
    outcomes.close()
    assert not psutil.pid_exists(worker)


def test_without_psutil_no_worker_is_started(monkeypatch):
    monkeypatch.setitem(sys.modules, "psutil", None)
    with pytest.raises(ImportError, match="psutil"):
        list(run_tasks(abs, [1], jobs=2))


def test_a_parents_end_is_seen_though_getppid_does_not_change(monkeypatch):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as parent:
        monkeypatch.setattr(os, "getppid", lambda: parent.pid)  # as on Windows
        watch = threading.Thread(target=wait_for_end, args=[parent.pid], daemon=True)
        watch.start()
        watch.join(0.1)
        assert watch.is_alive()
        parent.kill()
        watch.join(60)
        assert not watch.is_alive()
    wait_for_end(parent.pid)  # one that had gone before the watch began


@pytest.mark.slow
def test_a_module_that_a_worker_cannot_import_is_named(monkeypatch):
    module = types.ModuleType("only_here")
    module.Agent = type("Agent", (), {"__module__": "only_here"})
    monkeypatch.setitem(sys.modules, "only_here", module)
    with pytest.raises(WorkerError, match=r"cannot load its work: .*No module named 'only_here'"):
        list(run_tasks(module.Agent, [1], jobs=2))


def test_a_node_without_paynme_can_say_so():
    work = cloudpickle.dumps(run_tasks), cloudpickle.dumps(0)
    parcel = cloudpickle.dumps((_runner(cloudpickle.dumps, "advice"), *work))
    node = (
        "import pickle, sys; sys.modules['paynme_env'] = None;"
        "run, *work = pickle.load(sys.stdin.buffer); run(*work)"
    )
    done = subprocess.run([sys.executable, "-c", node], input=parcel, capture_output=True)
    last = done.stderr.decode().splitlines()[-1]
    assert re.fullmatch(
        r"ChildProcessError: .*cannot load its work: .*paynme_env.* \(advice\)", last
    )


@pytest.mark.slow
def test_an_import_inside_the_task_is_reported_with_the_workers_host():
    with pytest.raises(WorkerError, match=r"a worker on .+ No module named 'not_installed'"):
        delivered(lambda task: __import__("not_installed"))


@pytest.mark.slow
@pytest.mark.parametrize("detail", ["cannot be loaded", threading.Lock], ids=["load", "dump"])
def test_an_error_that_cannot_travel_comes_as_words(detail):
    class Awkward(Exception):
        def __init__(self, first, second):
            super().__init__(first)
            self.second = second() if callable(second) else second

    def task(number):
        raise Awkward("its own\nwords", detail)

    with pytest.raises(WorkerError, match="raised Awkward: its own words"):
        delivered(task)


def test_work_that_cannot_be_sent_is_refused():
    lock = threading.Lock()
    with pytest.raises(WorkerError, match=r"cannot be sent to a worker: .*lock"):
        list(run_tasks(lambda task: lock, [1], jobs=2))


class FakeRay:
    """Runs each task when its answer is asked for."""

    class exceptions:
        RayError = type("RayError", (Exception,), {})
        RayTaskError = type("RayTaskError", (RayError,), {})
        WorkerCrashedError = type("WorkerCrashedError", (RayError,), {})
        NodeDiedError = type("NodeDiedError", (RayError,), {})
        OutOfMemoryError = type("OutOfMemoryError", (RayError,), {})

    cloudpickle = cloudpickle

    def __init__(self):
        self.resources, self.options = [{"CPU": 8.0}], None
        self.init = self.shutdown = self.cancel = lambda *arguments, **options: None
        self.is_initialized, self.cluster_resources = lambda: False, lambda: {"CPU": 8.0}
        self.put, self.get = lambda value: value, lambda reference: reference()
        self.wait = lambda references: (references[:1], references[1:])

    def nodes(self):
        return [{"Alive": True, "Resources": node} for node in self.resources]

    def remote(self, **options):
        self.options = options
        return lambda run: types.SimpleNamespace(remote=lambda *work: lambda: run(*work))


@pytest.fixture
def ray(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", FakeRay())
    return sys.modules["ray"]


def raising(error):
    def fail(*arguments, **options):
        raise error

    return fail


def test_only_a_death_on_ray_is_reported_as_one(ray):
    ray.get = raising(ray.exceptions.NodeDiedError())
    with pytest.raises(WorkerLostError, match="NodeDiedError"):
        list(run_tasks(abs, [1], ray="auto"))
    ray.get = raising(ray.exceptions.OutOfMemoryError("the node\nran low"))
    with pytest.raises(WorkerError, match=r"^Ray failed: OutOfMemoryError: the node ran low$"):
        list(run_tasks(abs, [1], ray="auto"))


def test_a_cluster_that_refuses_is_reported_and_the_environment_is_kept(ray, monkeypatch):
    monkeypatch.delenv("RAY_USAGE_STATS_ENABLED", raising=False)
    ray.init = raising(RuntimeError("Version mismatch"))
    with pytest.raises(ConnectionError, match=r"cannot join Ray at auto: .*Version mismatch"):
        list(run_tasks(abs, [1], ray="auto"))
    assert "RAY_USAGE_STATS_ENABLED" not in os.environ


def test_ray_reserves_threads_and_a_gpu_but_no_more_than_a_node_has(ray):
    with pytest.raises(WorkerError, match="needs a GPU"):
        list(run_tasks(abs, [-1], ray="auto", gpu=True))
    ray.resources.append({"CPU": 4.0, "GPU": 2.0})
    for gpu, processors in ((False, 6), (True, 4)):
        assert list(run_tasks(abs, [-1], ray="auto", threads=6, gpu=gpu)) == [(0, 1)]
        assert (ray.options["num_cpus"], ray.options["num_gpus"]) == (processors, gpu)
