"""Kernels check no bounds. Here some of their tests run again with Numba's checks on."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from paynme_env import PayMeRules
from paynme_env._core.engine import random_actions
from support.paths import TESTS

CHECKED = [
    "compiler/test_bounds_checked.py::test_the_checks_are_on",
    "solver/test_solver.py::test_hands_with_very_many_melds",
    "solver/test_solver.py::test_lay_offs_leave_the_least_cost",
    "solver/test_solver.py::test_any_house_rules_give_the_naive_solvers_costs",
    "solver/test_solver.py::test_with_no_limit_wild_cards_meld_alone",
    "solver/test_solver.py::test_house_rules_as_positions",
    "games/gin/test_gin.py::test_the_scoring",
    "test_batch.py::test_each_game_plays_as_game_does_and_restarts",
    "test_hidden_cards.py::test_even_when_seven_players_have_said_it",
    "test_hidden_cards.py::test_a_corrupted_observation_is_refused_or_gives_a_game_that_ends",
    "games/pay_me/test_pay_me.py",
    "games/rummy/test_rummy.py",
]

if numba.config.BOUNDSCHECK:

    def test_the_checks_are_on():
        with pytest.raises(IndexError):
            random_actions(0, np.zeros(2, PayMeRules._engine.state), np.zeros(1, np.int64))

else:

    def test_no_kernel_reads_or_writes_out_of_bounds():
        command = [sys.executable, "-m", "pytest", "-qx", "-p", "no:cacheprovider", *CHECKED]
        settings = os.environ | {"NUMBA_BOUNDSCHECK": "1", "PAYNME_EXAMPLES": "30"}
        run = subprocess.run(
            command, cwd=TESTS / "env", env=settings, capture_output=True, text=True
        )
        assert run.returncode == 0, run.stdout + run.stderr
