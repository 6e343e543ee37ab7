"""A run survives Ctrl-C, `kill -9` and a full disk."""

import errno
import itertools
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from paynme_agents import make_agent
from paynme_cli.main import main
from paynme_training import Run, resume, train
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


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_signal(stop, tmp_path):
    process = endless_run(tmp_path / "run", checkpoint_seconds=0)
    try:
        with pytest.raises(ValueError, match="another process"):
            resume(tmp_path / "run")
        process.send_signal(stop)
        _, errors = process.communicate(timeout=60)
    finally:
        process.kill()
    if stop == signal.SIGINT:
        assert process.returncode == 130 and "--resume" in errors and "Traceback" not in errors
    assert goes_on(tmp_path / "run")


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
