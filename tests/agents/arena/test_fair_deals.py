"""The luck adjustment is unbiased only if every card is equally likely to lie anywhere."""

import numpy as np
import pytest
from scipy import stats

from paynme_env import GAMES, BatchEnv


@pytest.mark.parametrize(
    ("game", "players"), [*((game, 2) for game in GAMES), ("pay-me", 5), ("rummy", 5)]
)
def test_every_card_is_equally_likely_at_every_depth_of_the_stock(game, players):
    rules = GAMES[game](players)
    env = BatchEnv(rules, 10_000)
    env.reset(seed=1)
    stocks = env._states["stock"][:, : env._states["stock_size"][0]]
    copies = np.bincount(rules.deck)
    for cards in stocks.T:
        seen = np.bincount(cards, minlength=len(copies))
        assert stats.chisquare(seen, copies * len(cards) / copies.sum()).pvalue > 1e-6
