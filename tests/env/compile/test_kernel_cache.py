"""The kernel cache, in fresh processes, mostly with a kernel that compiles in a moment."""

import os
import subprocess
import sys

import pytest

NOTICE = "compiling kernels"
MODULES = {
    "paynme_number": "NUMBER = 1\n",
    "paynme_inner": """
from paynme_env._jit import kernel
from paynme_number import NUMBER

@kernel
def inner(x):
    return x + NUMBER
""",
    "paynme_outer": """
from paynme_env._jit import entry
from paynme_inner import inner

@entry
def outer(x):
    return 10 * inner(x)
""",
}


@pytest.fixture
def start(tmp_path):
    for name, source in MODULES.items():
        (tmp_path / f"{name}.py").write_text(source)

    def start(code="import paynme_outer; print(paynme_outer.outer(1))", cache="cache", **more):
        settings = {"PAYNME_CACHE_DIR": str(tmp_path / cache), **more}
        return subprocess.Popen(
            [sys.executable, "-B", "-c", code],
            cwd=tmp_path,
            env=os.environ | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start


def outcome(process):
    """What it printed, and how often it said that it was compiling."""
    output, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    return output.strip(), errors.count(NOTICE)


def test_two_cold_processes_at_once_leave_a_cache_that_the_next_one_loads(start, tmp_path):
    first, second = map(outcome, [start(), start()])
    assert max(first, second) == ("20", 1) and first[0] == second[0]
    assert outcome(start()) == ("20", 0)
    assert [path.suffix for path in (tmp_path / "cache").iterdir()] == [".kernel"] * 2


def test_a_damaged_file_or_an_edit_two_imports_away_compiles_again(start, tmp_path):
    outcome(start())
    cut, flipped = sorted((tmp_path / "cache").iterdir())
    cut.write_bytes(cut.read_bytes()[:100])
    flipped.write_bytes(flipped.read_bytes().replace(b"ELF", b"ELG") + b"\0")
    assert outcome(start()) == ("20", 1)
    (tmp_path / "paynme_number.py").write_text("NUMBER = 2\n")
    assert outcome(start()) == ("30", 1)


def test_a_folder_that_cannot_be_written_only_costs_a_compilation(start):
    assert outcome(start(cache="paynme_number.py/cache")) == ("20", 1)


def test_code_compiled_without_bounds_checks_does_not_serve_a_run_with_them(start):
    outcome(start(NUMBA_BOUNDSCHECK="0"))
    assert outcome(start(NUMBA_BOUNDSCHECK="1")) == ("20", 1)


def test_importing_compiles_nothing_and_a_game_only_its_own_kernels(start, tmp_path):
    code = """
import os, paynme_agents, paynme_env
print(os.path.exists("cache"))
paynme_env.Game(paynme_env.RummyRules(), 0)
"""
    assert outcome(start(code)) == ("False", 1)
    names = " ".join(path.name for path in (tmp_path / "cache").iterdir())
    assert "rummy" in names and "pay_me" not in names
