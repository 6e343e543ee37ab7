"""No agent trusts its mask, though `random` refuses only one that is plainly wrong."""

import functools

import numpy as np
import pytest

from paynme_agents import make_agent
from paynme_agents.search import SearchAgent
from paynme_env import Game, PayMeRules
from support.positions import every_game, positions

BUILT_IN = [
    "random",
    "greedy",
    "expert",
    functools.partial(SearchAgent, version=0, play_outs=32),
    "champion",
]
every_agent = pytest.mark.parametrize(
    "agent", BUILT_IN, ids=lambda a: a if isinstance(a, str) else "search"
)


@pytest.mark.parametrize("name", ["random", "greedy", "expert", "search", "champion"])
def test_a_mask_of_ones_after_the_draw_is_refused(name):
    game = Game(PayMeRules(), 7)
    game.step("draw stock")
    with pytest.raises(ValueError, match="row 0 allows `draw stock`, which is not legal"):
        make_agent(name, game.rules).act(game.observe(game.player)[None], np.ones((1, 109)))


def wrong_masks(mask, other, rng):
    one_more = mask.copy()
    one_more[rng.choice(np.flatnonzero(mask == 0))] = 1
    yield from (other, one_more, 1 - mask, np.where(mask, 0, -np.inf), mask * np.nan, 0 * mask)
    yield rng.random(len(mask))


@pytest.mark.slow
@every_agent
@every_game
def test_a_wrong_mask_is_refused_and_a_narrow_one_is_honoured_or_refused(rules, agent):
    made, rng, other = make_agent(agent, rules), np.random.default_rng(0), None
    for game in positions(rules, seed=4):
        if game.done:
            break
        row, mask = game.observe(game.player)[None], game.action_mask()
        for wrong in wrong_masks(mask, 0 * mask if other is None else other, rng):
            if agent == "random" and 0 < np.count_nonzero(wrong) <= len(mask) / 2:
                assert wrong[made.act(row, wrong[None])[0]]
            elif not wrong.any() or wrong[mask == 0].any():
                with pytest.raises(ValueError, match="the mask in row 0"):
                    made.act(row, wrong[None])
        narrow, other = mask * (rng.random(len(mask)) < 0.6), mask
        try:
            assert narrow[made.act(row, narrow[None])[0]]
        except ValueError as error:
            assert "forbids the legal move" in str(error) or not narrow.any()
