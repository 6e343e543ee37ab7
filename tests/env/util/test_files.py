"""What a write leaves as it was, and how a stop meets it."""

import errno
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from paynme_env._util.files import append_whole, check_writable, replacing, write_atomically
from paynme_env._util.signals import Stopped, handling, stop_deferred, stoppable


def test_a_link_stays_a_link_and_a_file_keeps_its_mode(tmp_path):
    real, link = tmp_path / ("long" * 62), tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write_atomically(link, "new")
    assert link.is_symlink() and real.read_text() == "new" and real.stat().st_mode & 0o777 == 0o600


def test_a_pipe_and_standard_output_are_written_into(tmp_path, capfd):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_atomically(tmp_path / "pipe", "through")
        assert reader.read() == "through" and (tmp_path / "pipe").is_fifo()
    os.write(1, b"before, ")
    check_writable("/dev/stdout")
    write_atomically("/dev/stdout", "after")
    assert capfd.readouterr().out == "before, after"


def test_a_file_that_is_a_mount_point_is_written_into(tmp_path, monkeypatch):
    def busy(draft, target):
        raise OSError(errno.EBUSY, "busy")

    monkeypatch.setattr(Path, "replace", busy)
    write_atomically(tmp_path / "mounted", "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["new"]


def test_a_signal_leaves_the_old_file_and_no_draft(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(Stopped, match="SIGTERM"), replacing(tmp_path / "file") as file:
        file.write(b"new")
        signal.raise_signal(signal.SIGTERM)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


def test_a_signal_that_the_caller_handles_or_ignores_is_left_to_it():
    seen = []
    own = {signal.SIGTERM: lambda number, frame: seen.append(number), signal.SIGHUP: signal.SIG_IGN}
    with handling(own), stop_deferred() as stops:
        signal.raise_signal(signal.SIGHUP)
        signal.raise_signal(signal.SIGTERM)
    assert (seen, stops) == ([signal.SIGTERM], [])


@pytest.mark.parametrize(("stop", "sent"), [(signal.SIGTERM, 2), (signal.SIGINT, 1)])
def test_a_stop_waits_through_an_echo_but_not_a_second_ctrl_c(stop, sent):
    count = 0
    with pytest.raises(KeyboardInterrupt), stop_deferred():
        for _ in range(2):
            signal.raise_signal(stop)
            count += 1
    assert count == sent


def test_off_the_main_thread_no_handler_is_set():
    def handler():
        with stoppable(), stop_deferred():
            return signal.getsignal(signal.SIGTERM)

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(handler).result() is signal.SIG_DFL


@pytest.mark.parametrize(
    ("before", "kept"), [(b"", b""), (b"one\n", b"one\n"), (b"one\ntw", b"one\ntw\n")]
)
def test_a_cut_line_does_not_spoil_the_next(tmp_path, before, kept):
    (path := tmp_path / "lines").write_bytes(before)
    with path.open("a+b", buffering=0) as file:
        append_whole(file, b"three\n")
        append_whole(file, b"four\n")
    assert path.read_bytes() == kept + b"three\nfour\n"
