"""Pricing all draws at once, against solving the hand after each."""

import random

import numpy as np
import pytest

from naive import solver as naive
from paynme_env import cards, melds
from paynme_env._core.bits import mask_of, pack
from paynme_env._core.compiler.jit import entry
from paynme_env._core.solver.draws import after_draws
from paynme_env._core.solver.types import store_rules
from support.hands import hard_hand, house_rules, patch_of_cards, real


@entry
def price(ones, twos, stored_rules, drawable, must_discard, least):
    return after_draws((ones, twos), stored_rules[0], drawable, must_discard, least)


def one_by_one(hand, rules, draws, must_discard):
    drawn = np.array([cards.counts([*hand, card]) for card in draws])
    after = melds.deadwood_after_discard(drawn, rules)
    least = np.where(drawn > 0, after, 10_000).min(axis=1)
    return least if must_discard else np.minimum(least, melds.deadwood(drawn, rules))


@pytest.mark.slow
@pytest.mark.parametrize("must_discard", [False, True])
def test_each_draw_costs_what_the_solver_says(must_discard):
    rng, priced = random.Random(0), 0
    for _ in range(1000):
        options = house_rules(rng)
        if rng.random() < 0.8:
            options |= {"wild_limit": True, "free_sets": False, "wild_cost": options["joker_cost"]}
        round = naive.Round(rng.randint(1, 11), **options)
        hand, rules = hard_hand(rng, round, patch_of_cards(rng), rng.randint(1, 13)), real(round)
        draws = [card for card in range(52) if not round.is_wild(card) and hand.count(card) < 3]
        least = np.zeros(52, np.int64)
        if price(*pack(hand), store_rules(rules), mask_of(draws), must_discard, least):
            priced += 1
            expected = one_by_one(hand, rules, draws, must_discard)
            assert least[draws].tolist() == expected.tolist(), (cards.text(hand), round)
    assert priced > 600
