"""`studies.except_that` and `studies.positions`."""

import numpy as np
import pytest

from paynme_agents import studies
from paynme_env import PayMeRules

RULES = PayMeRules(rounds=(2, 3))
TAKE = np.arange(RULES.num_actions) == 1


@pytest.mark.parametrize(
    "variant",
    [
        studies.except_that("champion-v0", never=lambda seen, mask: TAKE),
        studies.except_that("greedy", instead=lambda seen, mask, moves: moves * (moves != 1)),
    ],
    ids=["never", "instead"],
)
def test_a_variant_drops_one_habit(variant):
    found = studies.positions([variant, "greedy"], RULES, 50)
    assert set(found.seat[found.action == 1]) == {1}


def test_a_variant_needs_a_function_and_keeps_a_forced_move():
    with pytest.raises(ValueError, match="takes a function"):
        studies.except_that("greedy")
    nothing = studies.except_that("greedy", never=lambda seen, mask: mask)
    assert not studies.compare("greedy", nothing, "greedy", RULES, 20).forked.any()


@pytest.mark.parametrize("marks", [1, "draw discard", None, [0, 1], TAKE[:, None], TAKE * 0.5])
def test_never_must_mark_each_action(marks):
    variant = studies.except_that("greedy", never=lambda seen, mask: marks)
    with pytest.raises(ValueError, match="never must give true or false for each action"):
        studies.play([variant, "greedy"], RULES, 2)


def test_positions_know_how_their_round_and_their_match_ended():
    played = studies.play(["greedy", "random"], RULES, 30, seed=4)
    found = studies.positions(
        ["greedy", "random"], RULES, 30, seed=4, where=lambda seen, mask: seen.phase == 0
    )
    seen = RULES.decode(found.observation)
    assert (seen.phase == 0).all() and found.action_mask[
        np.arange(len(found.seat)), found.action
    ].all()
    assert np.array_equal(found.won, played.wins[found.match, found.seat])
    for match in range(30):
        own = (found.match == match) & (found.seat == 0)
        by_round = dict(zip(seen.round[own], found.margin[own], strict=True))
        assert sum(by_round.values()) == played.margins[match, 0]
