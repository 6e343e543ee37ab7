"""A run survives Ctrl-C, `kill -9` and a full disk."""

import errno
import io
import itertools
import os
import pickle
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from paynme_agents import make_agent
from paynme_cli.main import main
from paynme_training import OutputError, Run, resume, train, train_seeds
from paynme_training import trainer as _trainer
from support.small import PAY_ME, flags, tiny


def goes_on(folder):
    make_agent(folder, PAY_ME)
    steps = Run(folder).steps
    return resume(folder, progress=False, steps=steps + 256).steps == steps + 256


def endless_run(folder, **settings):
    """A `paynme train` process that has made a checkpoint or two."""
    words = ["--out", str(folder), *flags(steps=10**9, **settings)]
    command = [sys.executable, "-m", "paynme_cli", "train", *words]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    deadline = time.monotonic() + 300
    while not (folder.exists() and Run(folder).steps):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.1)
    return process


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal(stop, tmp_path):
    process = endless_run(tmp_path / "run", checkpoint_seconds=0)
    try:
        with pytest.raises(ValueError, match="another process"):
            resume(tmp_path / "run")
        process.send_signal(stop)
        _, errors = process.communicate(timeout=60)
    finally:
        process.kill()
    if stop == signal.SIGTERM:
        assert process.returncode == 143 and "--resume" in errors and "Traceback" not in errors
    assert goes_on(tmp_path / "run")


@pytest.mark.slow
def test_a_kill_between_any_two_writes(tmp_path, monkeypatch):
    """Copies of the folder, taken just before each draft replaces its file, stand in for kills."""
    replace, copies, number = Path.replace, [], itertools.count()

    def copy_first(draft, target):
        if (tmp_path / "run").exists():
            copies.append(shutil.copytree(tmp_path / "run", tmp_path / f"copy{next(number)}"))
        return replace(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", copy_first)
        train(tiny(steps=256, evaluations=1), tmp_path / "run", progress=False)
    assert len(copies) >= 4 and all(goes_on(copy) for copy in copies[:4])
    assert not list(copies[0].glob(".*.tmp"))


@pytest.mark.slow
@pytest.mark.parametrize("writes", [0, 2, 5, 6])
def test_a_full_disk(writes, tmp_path, monkeypatch, capsys):
    left = iter(range(writes))

    def fsync(descriptor):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        assert main(["train", "--out", str(tmp_path / "run"), *flags()]) == 2
    assert "No space left" in capsys.readouterr().err.splitlines()[-1]
    assert goes_on(tmp_path / "run") if writes > 3 else not list(tmp_path.iterdir())


def after_a_rollout(monkeypatch, act):
    learn = _trainer.Leader._after_rollout
    monkeypatch.setattr(_trainer.Leader, "_after_rollout", lambda trainer: (learn(trainer), act()))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_stop_saves_the_rollout(stop, tmp_path, monkeypatch):
    after_a_rollout(monkeypatch, lambda: signal.raise_signal(stop))
    assert main(["train", "--out", str(tmp_path / "run"), *flags(evaluations=1)]) == 128 + stop
    assert Run(tmp_path / "run").steps == 256


def test_an_error_saves_what_was_learnt(tmp_path, monkeypatch):
    after_a_rollout(monkeypatch, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        train(tiny(), tmp_path / "run", progress=False)
    assert Run(tmp_path / "run").steps == 256


@pytest.mark.slow
def test_seeds_in_workers_save_before_they_stop(tmp_path):
    """Only the first process gets the signal, as from Docker."""
    logs = "seed-*/tensorboard/*"

    def stop_once_both_train():
        while not ended.wait(0.1):
            if sum(log.stat().st_size > 200 for log in tmp_path.glob(logs)) == 2:
                return os.kill(os.getpid(), signal.SIGTERM)

    ended = threading.Event()
    threading.Thread(target=stop_once_both_train).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            train_seeds(tiny(steps=10**9, checkpoint_seconds=1e6), tmp_path, 2, 2, progress=False)
    finally:
        ended.set()
    assert Run(tmp_path / "seed-0").steps and Run(tmp_path / "seed-1").steps
    assert not list(tmp_path.glob(".*"))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["learning_curve.png", "tensorboard"])
def test_a_side_product_that_fails_costs_no_training(name, tmp_path):
    folder = train(tiny(steps=256), tmp_path / "run", progress=False).folder
    if name == "tensorboard":
        shutil.rmtree(folder / name)
        (folder / name).touch()
    else:
        (folder / name).unlink()
        (folder / name).mkdir()
    with pytest.raises(OutputError, match=f"could not write .*{name}") as caught:
        resume(folder, progress=False, steps=1024)
    assert caught.value.result.steps == Run(folder).steps == 1024


def test_an_empty_folder_is_filled_where_it_stands(tmp_path):
    (tmp_path / "lost+found").mkdir()
    tmp_path.chmod(0o2750)
    before = tmp_path.stat()
    assert train(tiny(steps=256), tmp_path, progress=False).steps == 256
    assert (tmp_path.stat().st_ino, tmp_path.stat().st_mode) == (before.st_ino, before.st_mode)
    assert not list(tmp_path.glob(".*"))


def test_the_callers_state_is_as_it_was(tmp_path):
    def state():
        generators = random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()
        handlers = [signal.getsignal(number) for number in signal.Signals]
        return pickle.dumps(generators), torch.get_num_threads(), handlers

    before = state()
    train(tiny(threads=3, clone="greedy", clone_share=0.3), tmp_path / "run", progress=False)
    assert state() == before


def test_compiling_is_not_counted_in_the_budget(tmp_path, monkeypatch):
    hours = [0]
    clock = SimpleNamespace(perf_counter=lambda: time.perf_counter() + 3600 * hours[0])
    monkeypatch.setattr(_trainer, "time", clock)
    monkeypatch.setattr(_trainer, "compile_seconds", lambda: 3600 * hours[0])
    after_a_rollout(monkeypatch, lambda: hours.append(hours.pop() + 1))
    assert train(tiny(minutes=30), tmp_path / "run", progress=False).steps == 512


@pytest.mark.slow
def test_a_closed_pipe_under_the_bar_costs_no_training(tmp_path, monkeypatch):
    class Closed(io.StringIO):
        def write(self, text):
            raise BrokenPipeError(errno.EPIPE, "Broken pipe")

    monkeypatch.setattr(sys, "stderr", Closed())
    assert train(tiny(), tmp_path / "run").steps == 512
