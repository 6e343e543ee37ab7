"""A kernel's key changes with everything that its code depends on, and with nothing else."""

import tempfile
import types
from collections import namedtuple
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import numba
import pytest

from paynme_env._core.compiler import cache

FAR = "LIMIT = 7\nUNUSED = 1\n"
SOURCE = '''
from typing import NamedTuple
import numpy as np
from numba.extending import intrinsic
from paynme_env._core.compiler.jit import entry, inline, kernel, standalone

STEP = 1
TABLE = np.arange(2000, dtype=np.int64)
SEAT = np.dtype([("total", np.int16), ("cards", np.int8, 4)])
PAIRS = ((1, 2.0), (3, 0.0))
bonus = 5

class Hand(NamedTuple):
    ones: int
    twos: int

def helper(builder, value):
    return builder.ctpop(value)

@intrinsic
def count(typing, bits):
    return bits(bits), lambda context, builder, sig, args: helper(builder, args[0])

def unrelated():
    return 11

@kernel
def inner(x, extra=4):
    return x + STEP + TABLE[x] + far.LIMIT + count(x) + PAIRS[0][0] + np.sqrt(x)

def make(factor):
    @entry
    def outer(x):
        """Ten times."""
        return factor * inner(x) + Hand(x, 8).ones + use(SEAT).bonus
    return outer

use = count
outer = make(10)
'''


def key(source=SOURCE, far_source=FAR, path="one.py"):
    far = types.ModuleType("far")
    exec(far_source, vars(far))
    names = {"far": far, "__name__": "near"}
    exec(compile(source, path, "exec"), names)
    return cache.Fingerprints().of_kernel(names["outer"])


def edited(old, new):
    assert old in SOURCE
    return SOURCE.replace(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Ten times.", "Ten\n        times."),
        ('        """Ten times."""\n', ""),
        ("extra=4):\n", 'extra=4):\n    """New."""\n'),
        ("extra=4):\n", "extra=4):\n    # A comment\n\n"),
        ("inner(x, extra=4)", "inner(x: int, extra=4)"),
        ("return 11", "return 12"),
        ("bonus = 5", "bonus = 6"),  # the kernel reads a field of that name
        ("import numpy", "import os\nimport numpy"),
    ],
)
def test_an_edit_that_changes_no_code_keeps_the_key(old, new):
    assert key(edited(old, new)) == key()


def test_the_path_and_other_names_in_a_module_are_not_in_the_key():
    assert key(path="elsewhere/two.py") == key() == key(far_source="LIMIT = 7")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x + STEP", "x - STEP"),
        ("Hand(x, 8)", "Hand(x, 8.0)"),
        ("STEP = 1", "STEP = True"),
        ("bonus = 5", "TABLE[1000] = 0"),
        ("dtype=np.int64", "dtype=np.uint64"),
        ("np.int8, 4", "np.int8, 5"),
        ("(3, 0.0)", "(3, -0.0)"),
        ("ones: int\n    twos: int", "twos: int\n    ones: int"),
        ("builder.ctpop", "builder.bswap"),
        ("extra=4", "extra=5"),
        ("make(10)", "make(9)"),
        ("@kernel", "@inline"),
        ("@kernel", "@standalone"),
        ("use = count", "use = inner"),
    ],
)
def test_an_edit_to_anything_that_a_kernel_reaches_changes_the_key(old, new):
    assert key(edited(old, new)) != key()


def test_an_attribute_of_another_module_is_in_the_key():
    assert key(far_source="LIMIT = 8") != key()


def test_the_order_of_an_arguments_fields_is_in_the_key():
    kinds = [numba.typeof(namedtuple("Hand", fields)(1, 2)) for fields in ("a b", "b a")]
    first, second = map(cache.Fingerprints().of_type, kinds)
    assert first != second


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("STEP = 1", "STEP = [1]", "STEP in inner: a kernel cannot depend on a list"),
        (
            "STEP = 1",
            "import enum\nSTEP = enum.IntEnum('E', 'A')",
            "STEP in inner: a kernel cannot",
        ),
        ("x + STEP", "inner(x)", "inner calls itself"),
    ],
)
def test_what_cannot_be_followed_is_refused(old, new, message):
    with pytest.raises(TypeError, match=message):
        key(edited(old, new))


@pytest.mark.parametrize(
    "setting",
    [
        "NUMBA_OPT=0",
        "NUMBA_OPT=max",
        "NUMBA_LOOP_VECTORIZE=0",
        "NUMBA_SLP_VECTORIZE=1",
        "NUMBA_BOUNDSCHECK=1",
        "NUMBA_DEBUGINFO=1",
        "NUMBA_CPU_NAME=generic",
    ],
)
def test_numbas_settings_are_in_the_key(setting, monkeypatch):
    name, value = setting.split("=")
    with monkeypatch.context() as patch:
        patch.delenv(name, raising=False)
        usual = cache.toolchain()
        patch.setenv(name, value)
        changed = cache.toolchain()
    numba.config.reload_config()
    assert changed != usual


def test_threads_and_cache_folders_are_not_in_the_key(monkeypatch):
    usual = cache.toolchain()
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 99)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "elsewhere")
    assert cache.toolchain() == usual


def test_the_compiler_counts_by_its_code(tmp_path):
    def of(source):
        path = Path(tempfile.mkdtemp(dir=tmp_path)) / "machinery.py"
        path.write_text(source)
        return cache.of_modules(module_from_spec(spec_from_file_location("machinery", path)))

    source = "LEVEL = 3  # A comment\nclass A:\n    on = True\n    def f(self): return 1\n"
    assert of(source.replace("A comment", "Another")) == of(source)
    for old, new in [("3", "2"), ("True", "False"), ("return 1", "return 2")]:
        assert of(source.replace(old, new)) != of(source)
