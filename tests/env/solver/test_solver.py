"""The compiled solver against the naive one, on hands made to be hard."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from naive import solver as naive
from paynme_env import RummyRules, cards, melds
from paynme_env._core.bits import mask_of, pack
from paynme_env._core.compiler.jit import entry
from paynme_env._core.solver import costs
from paynme_env._core.solver.types import store_rules
from support.hands import hard_hand, hard_table, house_rules, patch_of_cards, real

COSTS = st.tuples(*[st.sampled_from([1, 2, 4, 10, 25, 50])] * 13)


def a_round(*options):
    return naive.Round(*options)


ROUNDS = st.one_of(
    st.builds(a_round, st.none() | st.integers(1, 11), st.booleans(), st.just(False), COSTS),
    *[st.builds(a_round, st.integers(1, 11), st.booleans(), st.booleans())] * 2,
    st.builds(a_round, st.integers(1, 11)),
    st.just(naive.RUMMY),
)
# Hypothesis seeds the hands: its own lists lean to short ones, which are easy.
RANDOMS = st.randoms(use_true_random=True)


def check_deadwood(hand, round):
    left, counts = naive.deadwood_after_discard(hand, round), cards.counts(hand)
    least, expected = naive.deadwood(hand, round), [left.get(card, -1) for card in range(53)]
    assert melds.deadwood(counts, real(round)) == least, cards.text(hand)
    assert melds.deadwood_after_discard(counts, real(round)).tolist() == expected, cards.text(hand)
    check_layout(hand, round, (), least)


def check_layout(hand, round, table, cost):
    layout = melds.arrange(hand, real(round), table)
    where = f"{cards.text(hand)} on {[(m, cards.text(m.stands_for)) for m in table]}: {layout}"
    assert layout.cost == cost == sum(map(round.cost, layout.loose)), where
    assert all(naive.is_meld(meld, round) for meld in layout.melds + layout.table), where
    melded = [card for meld in layout.melds for card in meld.cards]
    assert sorted([*melded, *layout.laid_off, *layout.loose]) == sorted(hand), where
    added = Counter()
    for old, new in zip(table, layout.table, strict=True):
        added += Counter(new.cards) - Counter(old.cards)
        assert old.kind == new.kind and Counter(old.cards) <= Counter(new.cards), where
        if old.kind == "set":
            assert old.stands_for[0] % 13 == new.stands_for[0] % 13, where
        else:
            start = new.stands_for.index(old.stands_for[0])
            assert new.cards[start : start + len(old.cards)] == old.cards, where
    assert added == Counter(layout.laid_off), where
    assert melds.arrange(hand[::-1], real(round), table) == layout, where
    assert melds.arrange(sorted(hand), real(round), table) == layout, where


@pytest.mark.slow
@given(ROUNDS, RANDOMS)
def test_deadwood_is_the_naive_solvers(round, rng):
    for _ in range(5):
        check_deadwood(hard_hand(rng, round, patch_of_cards(rng)), round)


@pytest.mark.slow
@given(ROUNDS, RANDOMS)
def test_lay_offs_leave_the_least_cost(round, rng):
    for _ in range(5):
        patch = patch_of_cards(rng)
        hand, table = hard_hand(rng, round, patch), hard_table(rng, round, patch)
        check_layout(hand, round, table, naive.deadwood(hand, round, table))


@pytest.mark.slow
@pytest.mark.parametrize("options", [(True, False), (True, True), (False, True)], ids=str)
@pytest.mark.parametrize(
    ("hand", "number"),
    [
        ("AS 2S 3S 4S 5S 6S 7S 8S 9S 10S JK JK JK JK", 11),
        ("AS 2S 3S 4S 5S 6S 7S 8S 9S 10S JS QS KS AS", 5),
        ("AS AS AS 2S 2S 2S 3S 3S 3S 4S 4S 4S JK JK", 1),
        ("2S 2S 2S 2H 2H 2D 2C 3S 3S 3H 3D 3C JK JK", 1),
        ("JK JK JK JK JK JK JK JK JK JK JK JK 5H 6H", 11),
        ("5S 6S 7S 5H 6H 7H 5D 6D 7D 5C 6C 7C 2H JK", 4),
        ("AH 3H 5H 7H 9H JH KH JK JK JK 2C 2D 2S 2H", 2),
        ("QS KS AS QH KH AH 2S 2H KD KC JK AD", 11),
    ],
)
def test_hands_with_very_many_melds(hand, number, options):
    check_deadwood(cards.parse(hand), naive.Round(number, *options))


@pytest.mark.slow
@given(st.integers(1, 11), RANDOMS)
def test_any_house_rules_give_the_naive_solvers_costs(number, rng):
    round, patch = naive.Round(number, **house_rules(rng)), patch_of_cards(rng)
    hand = hard_hand(rng, round, patch)
    wild = [card for card in hand if round.is_wild(card)]
    hand = list(naive.without(hand, wild[5:] if len(hand) > 9 else ()))  # or the naive one is slow
    check_deadwood(hand, round)
    table = hard_table(rng, round, patch)
    check_layout(hand, round, table, naive.deadwood(hand, round, table))
    left = naive.deadwood_after_discard(hand, round)
    zero = naive.deadwood(hand, round) == 0, mask_of(card for card in left if left[card] == 0)
    assert ways_to_zero(*pack(hand), store_rules(real(round))) == zero, cards.text(hand)


@entry
def ways_to_zero(ones, twos, stored_rules):
    return costs.ways_to_zero((ones, twos), stored_rules[0])


@pytest.mark.parametrize("free_sets", [False, True])
@pytest.mark.parametrize("count", range(3, 15))
def test_with_no_limit_wild_cards_meld_alone(count, free_sets):
    round = naive.Round(1, wild_limit=False, free_sets=free_sets)
    check_layout(([52] * 12 + [1, 2])[:count], round, (), 0)


@pytest.mark.parametrize(
    ("hand", "options", "cost"),
    [
        ("9H 9H 9H 9S 9S 9S 9D 9D 9D 9C 9C 9C JK 2S", {"free_sets": True}, 0),
        ("9H 9H JK", {"free_sets": True}, 0),
        ("9H JK 2C", {"wild_limit": False}, 0),
        ("9H 9S 2C", {"wild_twos": False}, 25),
        ("9H 9S 2C JK 7D", {"wild_cost": None, "joker_cost": 50}, 5),
        ("AH 2H 3H JK 7S 7C", {"wild_cost": 1, "joker_cost": 50}, 0),
    ],
)
def test_house_rules_as_positions(hand, options, cost):
    check_layout(cards.parse(hand), naive.Round(5, **options), (), cost)


def test_the_best_discard_is_found_where_other_solvers_miss_it():
    counts = cards.counts("AS 4S 5S AC 5C 3D 4D 5D 6D 4H 5H")
    left = melds.deadwood_after_discard(counts, RummyRules().meld_rules())
    assert left[left >= 0].min() == 5


@pytest.mark.parametrize("round", [naive.RUMMY, naive.Round(1), naive.Round(11, False, True)])
def test_a_batch_gives_what_each_hand_gives_alone(round):
    deck = np.tile(np.arange(52 if round.number is None else 53), 3)
    rng = np.random.default_rng(0)
    hands = [rng.permutation(deck)[: rng.integers(15)].tolist() for _ in range(150)]
    counts = np.array([cards.counts(hand) for hand in hands])
    assert melds.deadwood(counts, real(round)).tolist() == [naive.deadwood(h, round) for h in hands]
    alone = [melds.deadwood_after_discard(hand, real(round)) for hand in counts]
    assert np.array_equal(melds.deadwood_after_discard(counts, real(round)), alone)
