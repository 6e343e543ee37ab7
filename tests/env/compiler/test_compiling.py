"""What happens around a compilation: threads, interrupts, errors and what the user sees."""

import gc
import io
import itertools
import multiprocessing
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest
from numba.core.errors import TypingError
from tqdm import tqdm

from paynme_env._core.compiler import codegen, jit
from paynme_env._core.compiler.jit import compile_seconds, entry, kernel, standalone

NEW_NUMBERS = itertools.count(1000)
STRIDED = np.arange(8)[::2]
STEP = 1


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PAYNME_CACHE_DIR", str(tmp_path))


def adder(number):
    @standalone
    def inner(x):
        return x + number

    @entry
    def outer(x):
        return inner(x)

    return outer


def test_threads_compile_and_call_at_once():
    numbers = [next(NEW_NUMBERS) for _ in range(2)] * 3
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda number: adder(number)(0), numbers)) == numbers


def test_only_compiling_adds_to_compile_seconds():
    outer, before = adder(next(NEW_NUMBERS)), compile_seconds()
    outer(0)
    after = compile_seconds()
    outer(0)
    assert before < after == compile_seconds()


def test_a_global_that_changes_reaches_only_kernels_that_are_compiled_later(monkeypatch):
    @kernel
    def step():
        return STEP

    early, late = entry(lambda: step()), entry(lambda: step())
    assert early() == 1
    monkeypatch.setitem(globals(), "STEP", 2)
    assert (early(), late()) == (1, 2)


def test_kernels_take_keywords_defaults_and_named_tuples():
    class Pair(NamedTuple):
        low: int
        high: int

    @standalone
    def spread(pair, by=1, times=1):
        return Pair(pair.low - by, pair.high * times)

    assert entry(lambda x: spread(Pair(x, x), times=3).high)(2) == 6


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("decorate", [kernel, standalone, entry])
def test_a_record_that_extends_an_earlier_one_compiles_without_a_warning(decorate):
    first_of = decorate(lambda record: record.first)
    outer = entry(lambda records: first_of(records[0]))
    narrow = np.array([(1,)], [("first", "i8")])
    wide = np.array([(2, 3)], [("first", "i8"), ("second", "i8")])
    assert (outer(narrow), outer(wide)) == (1, 2)


def test_a_mistake_in_a_callee_is_reported_by_name():
    @kernel
    def mistaken(x):
        return x.no_such_field

    with pytest.raises(TypingError, match="no_such_field"):
        entry(lambda x: mistaken(x))(1)


def test_code_that_holds_an_address_is_refused():
    with pytest.raises(TypeError, match="holds an address"):
        entry(lambda i: STRIDED[i])(1)


class Terminated(KeyboardInterrupt):
    pass


def terminate(number, frame):
    raise Terminated


@pytest.mark.parametrize(
    ("number", "handler", "expected"),
    [
        (signal.SIGINT, signal.default_int_handler, KeyboardInterrupt),
        (signal.SIGTERM, terminate, Terminated),
    ],
)
def test_an_interrupt_comes_out_as_it_is_even_from_a_place_that_loses_exceptions(
    number, handler, expected, monkeypatch, tmp_path
):
    class Finalizer:
        def __del__(self):
            signal.raise_signal(number)

    def finalize(draft):
        Finalizer()

    outer = adder(next(NEW_NUMBERS))
    before = signal.signal(number, handler)
    try:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt) as raised:
            patch.setattr(codegen.Draft, "finalize", finalize)
            outer(0)
        assert raised.type is expected and signal.getsignal(number) is handler
    finally:
        signal.signal(number, before)
    assert gc.isenabled() and not list(tmp_path.iterdir())
    assert outer(1) == outer(0) + 1


def shown_while_compiling(stream, monkeypatch, pairs=4):
    jit._announce.cache_clear()
    monkeypatch.setattr(jit, "_compiled", 0)
    monkeypatch.setattr(sys, "stderr", stream)
    for _ in range(pairs):
        number = next(NEW_NUMBERS)
        assert adder(number)(0) == number
    return stream and stream.getvalue()


def test_compiling_is_said_once(monkeypatch):
    (line,) = shown_while_compiling(io.StringIO(), monkeypatch).splitlines()
    assert line.startswith("paynme: compiling kernels")


def test_a_kernel_or_two_are_compiled_quietly(monkeypatch):
    assert shown_while_compiling(io.StringIO(), monkeypatch, pairs=1) == ""


def test_a_progress_bar_is_drawn_again_below_the_line(monkeypatch):
    stream = io.StringIO()
    with tqdm(desc="matches", total=1, file=stream):
        line, below = shown_while_compiling(stream, monkeypatch).split("\n")
    assert line.rpartition("\r")[2].startswith("paynme") and "matches" in below


def test_of_several_workers_only_the_first_says_it(monkeypatch):
    monkeypatch.setattr(multiprocessing, "parent_process", object)
    monkeypatch.setattr(multiprocessing.current_process(), "name", "LokyProcess-11")
    assert shown_while_compiling(io.StringIO(), monkeypatch) == ""
    monkeypatch.setattr(multiprocessing.current_process(), "name", "LokyProcess-1")
    assert "compiling" in shown_while_compiling(io.StringIO(), monkeypatch)


def test_a_program_without_standard_error_compiles(monkeypatch, capsys):
    shown_while_compiling(None, monkeypatch)
    assert capsys.readouterr().out == ""
