import dataclasses

import numpy as np
import pytest

from paynme_env import Game, PayMeRules, RummyRules, cards, melds
from paynme_env.features import SolverFeatures
from support.small import every_game, positions


def by_name(game, lookahead=False):
    """The table's features, and each card's."""
    features = SolverFeatures(game.rules, lookahead)
    table, each, slots = features.split(features(game.observe(0)[None]))

    def of(card):
        row = each[0, int(slots[0, cards.parse(card)[0]])]
        return dict(zip(features.card_names, row, strict=True))

    return dict(zip(features.table_names, table[0], strict=True)), of


@every_game
@pytest.mark.parametrize("players", [2, 5])
def test_they_hold_the_solvers_answer_for_each_card(rules, players):
    rules = dataclasses.replace(rules, players=players)
    observations, masks = positions(rules, steps=30)
    features = SolverFeatures(rules, lookahead=True)
    rows = features(observations)
    assert np.isfinite(rows).all() and np.abs(rows).max() < 12
    assert (features(observations[::-1].astype(np.float32)) == rows[::-1]).all()
    _, each, slots = features.split(rows)
    for row in range(0, len(rows), 7):
        seen = rules.decode(observations[row])
        hand = seen.hand + seen.top * masks[row, 1]
        after = melds.deadwood_after_discard(hand, rules.meld_rules(int(seen.round)))
        ours = each[row, slots[row, hand > 0].astype(int), features.card_names.index("after")]
        assert ours * 40 == pytest.approx(after[hand > 0])


@pytest.mark.parametrize("free_sets", [False, True])
def test_the_look_ahead_is_the_mean_over_the_unseen_cards(free_sets):
    rules = PayMeRules(rounds=(3,), free_sets=free_sets)
    game = Game.from_deal(rules, ["9H 9S 7C 8C KD", "4C 6D QS AH 3D"], face_up="QH")
    hand, round3 = cards.counts("9H 9S 7C 8C KD"), rules.meld_rules(3)
    unseen = cards.counts(rules.deck) - hand - cards.counts("QH")
    least = []
    for card in cards.from_counts(unseen):
        drawn = hand + cards.counts([52 if card in round3.wild_cards else card])
        after = melds.deadwood_after_discard(drawn, round3)
        least.append(min(after[after >= 0].min(), melds.deadwood(drawn, round3)))
    table, of = by_name(game, lookahead=True)
    assert of("QH")["looked"] and of("QH")["is_new"]
    assert table["take_gain"] * 8 + table["best_after"] * 40 == pytest.approx(np.mean(least))
    assert not by_name(game)[1]("QH")["looked"]


def test_rummys_features_see_a_hand_that_is_nearly_out():
    hands = ["AS 2S 3S 7H 7D 7C JC QC 5D KH", "2H 4H 6H 8H 10H QH 2D 4D 6D 8D"]
    table, of = by_name(Game.from_deal(RummyRules(), hands, face_up="KC"))
    assert table["stuck_cards"] * 3 == pytest.approx(2) and not table["can_go_out"]
    assert of("KC")["in_run"] and of("7H")["in_set"] and of("5D")["is_stuck"]
    # Without the 5D, the KH alone is stuck, and 4S, 7S or 10C would let it be the discard.
    assert (of("5D")["out_chance"] / 3) ** 2 == pytest.approx(3 / 41)


@every_game
def test_a_corrupted_observation_is_refused_or_gives_numbers(rules):
    rng, features, refused = np.random.default_rng(0), SolverFeatures(rules, True), 0
    low, high = rules.observation_bounds
    for observation in positions(rules, "random")[0]:
        for place in rng.choice(np.flatnonzero(observation | (rng.random(len(low)) < 0.05)), 2):
            observation[place] = rng.integers(low[place], high[place], endpoint=True)
        try:
            assert np.isfinite(features(observation)).all()
        except ValueError:
            refused += 1
    assert refused
    with pytest.raises(ValueError, match="shape"):
        features(np.zeros(5))
