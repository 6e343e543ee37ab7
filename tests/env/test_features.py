import dataclasses
import random

import numpy as np
import pytest

from naive.features import COLUMNS
from paynme_env import Game, GinRules, PayMeRules, RummyRules, cards, melds
from paynme_env.features import NEWEST, SolverFeatures
from support.hands import house_rules
from support.positions import TABLES, greedy_move, name_of, short_pack
from support.small import every_game, positions

NEVER_SET = {
    "pay-me": {"just_taken"},
    "rummy": set(),
    "gin": {"players", "others_took_partners"},
}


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


@pytest.mark.parametrize("rules", TABLES[:7:3], ids=name_of)
def test_a_corrupted_observation_is_refused_or_gives_numbers(rules):
    rng, refused = np.random.default_rng(0), 0
    features = SolverFeatures(rules, True, version=NEWEST)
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


def tables_of(game, rng):
    """Short matches that use every option between them."""
    if game == "pay-me":
        flags = "must_discard", "open_last_turn", "lay_offs", "reshuffles"
        for players in (2, 2, 3, 4, 8):
            options = house_rules(rng) | {name: rng.random() < 0.5 for name in flags}
            options |= {"reshuffles": int(options["reshuffles"]), "max_turns": 6}
            yield PayMeRules(players, (rng.randint(1, 4), rng.randint(1, 11)), **options)
        yield PayMeRules(3, (1, 1, 2), jokers_per_deck=4)
        yield PayMeRules.three_thirteen(rounds=(3,))
        yield from (short_pack(PayMeRules, rng) for _ in range(3))
    elif game == "rummy":
        yield RummyRules(target=90, max_rounds=2, max_turns=30)
        yield RummyRules(max_rounds=1, max_turns=50)
        yield RummyRules(3, max_rounds=2, max_turns=15, many_melds=True)
        yield RummyRules(6, max_rounds=2, max_turns=6, winner_collects=True)
    else:
        yield GinRules(max_rounds=2, oklahoma=True, gin_bonus=100, undercut_bonus=0)
        yield GinRules.classic(max_rounds=3, target=25)
        yield GinRules(max_rounds=4, ranks=6, cards_dealt=7, knock_limit=0)
        yield from (short_pack(GinRules, rng) for _ in range(4))


def some_positions(rules, rng):
    """The players take many cards from the pile and often play on, so that much is known."""
    game = Game(rules, rng.randrange(10**6))
    while not game.done:
        if rng.random() < 0.15:
            yield game
        legal, move = map(rules.action_name, game.legal_actions()), greedy_move(game)
        whims = [name for name in legal if "discard" in name]
        game.step(rng.choice(whims) if whims and rng.random() < 0.35 else move)


def new_columns(game, features):
    """For the table and for each card: the columns' values, and the naive ones."""
    rules, observation = game.rules, game.observe(game.player)
    seen = rules.decode(observation)
    table, each, slots = features.split(features(observation[None]))
    may_take = bool(game.action_mask()[1]) or rules.phases[seen.phase] == "take or pass"
    by_card = {
        card: dict(zip(features.card_names, each[0, int(slots[0, card])], strict=True))
        for card in np.flatnonzero(seen.hand + seen.top * may_take).tolist()
    }
    naive = COLUMNS[rules.game](rules, observation, may_take, by_card)
    yield dict(zip(features.table_names, table[0], strict=True)), naive.table()
    yield from ((own, naive.card(card)) for card, own in by_card.items())


@pytest.mark.slow
@pytest.mark.parametrize("name", COLUMNS)
def test_what_version_2_adds_is_what_the_naive_definitions_give(name, seeds):
    in_use = set()
    for rng in map(random.Random, seeds):
        for rules in tables_of(name, rng):
            features = SolverFeatures(rules, True, version=2)
            for game in some_positions(rules, rng):
                for ours, naive in new_columns(game, features):
                    wrong = {k: (ours[k], v) for k, v in naive.items() if abs(ours[k] - v) > 1e-4}
                    assert not wrong, (rules, game.snapshot())
                    in_use |= {column for column, value in naive.items() if value}
    earlier = SolverFeatures(rules, version=1)
    new = {*features.table_names, *features.card_names} - {
        *earlier.table_names,
        *earlier.card_names,
    }
    assert new - in_use == NEVER_SET[name]


@pytest.mark.slow
@pytest.mark.parametrize("name", COLUMNS)
def test_version_2_begins_with_version_1_and_stays_small_under_any_rules(name, seeds):
    for rng in map(random.Random, seeds):
        for rules in tables_of(name, rng):
            rows = np.concatenate([positions(rules, agent, 4)[0] for agent in ("greedy", "random")])
            old, new = (SolverFeatures(rules, True, version=version) for version in (1, 2))
            was, now = old.split(old(rows)), new.split(new(rows))
            table, card = len(old.table_names), len(old.card_names)
            assert new.table_names[:table] == old.table_names
            assert new.card_names[:card] == old.card_names
            assert (now.table[:, :table] == was.table).all() and (now.slots == was.slots).all()
            assert (now.cards[..., :card] == was.cards).all()
            for added in (now.table[:, table:], now.cards[..., card:]):
                assert -3 <= added.min() <= added.max() <= 5, rules


@pytest.mark.parametrize("rules", TABLES[:7:3], ids=name_of)
def test_they_are_the_same_whatever_cards_are_hidden_and_whatever_rows_came_before(rules):
    features, rows = SolverFeatures(rules, True, version=NEWEST), positions(rules, games=2)[0]
    together = features(rows)
    for seed, (row, expected) in enumerate(zip(rows, together, strict=True)):
        assert (features(Game.from_observation(rules, row, seed).observe(0)) == expected).all()
