"""The kernel cache, in fresh processes, mostly with kernels that compile in a moment."""

import errno
import os
import py_compile
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from paynme_env._core.compiler import cache
from paynme_env._core.compiler.cache import Unit

TELL = """
import sys
from paynme_env._core.compiler.jit import kernels_compiled
print(int(kernels_compiled() > 0), file=sys.stderr)
"""
MODULES = {
    "number": "NUMBER = 1\n",
    "inner": """
from paynme_env._core.compiler.jit import kernel, standalone
import number

@standalone
def far(values, i):
    return values[i] + number.NUMBER

@kernel
def near(values, i):
    return far(values, i)
""",
    "outer": """
import numpy as np
from paynme_env._core.compiler.jit import entry
from inner import near

@entry
def outer(values, i):
    return 10 * near(values, i)

def run(i=0):
    print(outer(np.ones(2, np.int64), i))
""",
}
UNIT = Unit("symbol", None, False, b"code", ())


@pytest.fixture
def start(tmp_path):
    for name, source in MODULES.items():
        (tmp_path / f"{name}.py").write_text(source)

    def start(code="import outer; outer.run()", cache="cache", **more):
        settings = {"PAYNME_CACHE_DIR": str(tmp_path / cache), **more}
        return subprocess.Popen(
            [sys.executable, "-B", "-c", code + TELL],
            cwd=tmp_path,
            env=os.environ | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start


def outcome(process):
    """What it printed, and 1 if it compiled anything."""
    output, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    return output.strip(), int(errors.splitlines()[-1])


@pytest.mark.slow
def test_two_cold_processes_at_once_leave_a_cache_that_the_next_one_loads(start, tmp_path):
    first, second = map(outcome, [start(), start()])
    assert max(first, second) == ("20", 1) and first[0] == second[0]
    assert outcome(start()) == ("20", 0)
    assert [path.suffix for path in (tmp_path / "cache").iterdir()] == [".kernel"] * 3


@pytest.mark.slow
def test_a_cached_caller_finds_a_damaged_callee_compiled_again_and_sees_an_edit(start, tmp_path):
    outcome(start())
    (far,) = (tmp_path / "cache").glob("far_*")
    far.write_bytes(far.read_bytes()[:-100])
    assert outcome(start()) == ("20", 1)
    (tmp_path / "number.py").write_text("NUMBER = 2\n")
    assert outcome(start()) == ("30", 1)


@pytest.mark.slow
def test_a_zip_without_sources_loads_what_the_sources_compiled(start, tmp_path):
    outcome(start())
    with zipfile.ZipFile(tmp_path / "app.zip", "w") as archive:
        for name in MODULES:
            source = tmp_path / f"{name}.py"
            archive.write(py_compile.compile(source, tmp_path / "compiled"), f"{name}.pyc")
            source.unlink()
    assert outcome(start("import sys; sys.path += ['app.zip']; import outer; outer.run()")) == (
        "20",
        0,
    )


@pytest.mark.slow
def test_kernels_in_main_are_cached_and_can_print(start):
    code = MODULES["inner"].replace("    return far", "    print('at', i)\n    return far")
    code += MODULES["outer"].replace("from inner import near", "") + "run()"
    assert [outcome(start(code)) for _ in range(2)] == [("at 0\n20", 1), ("at 0\n20", 0)]


@pytest.mark.slow
def test_bounds_checks_get_their_own_code_and_raise_through_a_real_call(start):
    code = "import outer\ntry: outer.run(2)\nexcept IndexError: print('refused')"
    outcome(start(NUMBA_BOUNDSCHECK="0"))
    assert outcome(start(code, NUMBA_BOUNDSCHECK="1")) == ("refused", 1)
    assert outcome(start(code, NUMBA_BOUNDSCHECK="1")) == ("refused", 0)


@pytest.mark.slow
def test_a_folder_that_cannot_be_written_only_costs_a_compilation(start):
    assert outcome(start(cache="number.py/cache")) == ("20", 1)


@pytest.mark.slow
def test_no_home_folder_only_costs_a_compilation(start, tmp_path):
    pytest.importorskip("pwd")
    code = """
import os, pwd
for name in ("HOME", "XDG_CACHE_HOME", "PAYNME_CACHE_DIR", "NUMBA_CACHE_DIR"):
    os.environ.pop(name, None)
pwd.getpwuid = {}.__getitem__
import outer; outer.run()
"""
    assert outcome(start(code)) == ("20", 1)
    assert not list(tmp_path.rglob("*.kernel"))


def test_a_full_disk_leaves_no_file(tmp_path, monkeypatch):
    def no_space(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("PAYNME_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(Path, "replace", no_space)
    cache.write("name", UNIT)
    assert not list(tmp_path.iterdir())


def test_a_file_that_is_changed_renamed_or_cannot_be_unpickled_is_a_miss(tmp_path, monkeypatch):
    monkeypatch.setenv("PAYNME_CACHE_DIR", str(tmp_path))
    cache.write("name", UNIT)
    assert cache.read("name") == UNIT
    stored = (tmp_path / "name.kernel").read_bytes()
    (tmp_path / "other.kernel").write_bytes(stored)
    assert cache.read("other") is None
    with monkeypatch.context() as patch:
        patch.delattr("paynme_env._core.compiler.cache.Unit")
        assert cache.read("name") is None
    (tmp_path / "name.kernel").write_bytes(stored.replace(b"code", b"coda"))
    assert cache.read("name") is None


@pytest.mark.slow
def test_importing_compiles_nothing_and_a_game_only_its_own_kernels(start, tmp_path):
    code = """
import os, paynme_agents, paynme_env
print(os.path.exists("cache"))
paynme_env.Game(paynme_env.RummyRules(), 0)
"""
    assert outcome(start(code)) == ("False", 1)
    names = " ".join(path.name for path in (tmp_path / "cache").iterdir())
    assert "rummy" in names and "pay_me" not in names
