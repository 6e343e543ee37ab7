"""Options, action names, and reading an observation."""

import dataclasses
import json
import pickle

import numpy as np
import pytest

from paynme_env import Game, MeldRules, PayMeRules, RummyRules, cards, rules_from_dict
from paynme_env._registry import GAMES
from support.positions import after, every_game, every_table, idle, play, positions


def test_the_defaults():
    assert PayMeRules().to_dict() == {
        "game": "pay-me",
        "players": 2,
        "rounds": list(range(1, 12)),
        "jokers_per_deck": 2,
        "wild_as_natural": True,
        "ace_high": False,
        "lay_offs": True,
        "reshuffles": 0,
        "max_turns": 100,
    }
    rummy = {"game": "rummy", "players": 2, "target": 500, "max_turns": 100, "max_rounds": 100}
    assert RummyRules().to_dict() == rummy


@every_table
def test_rules_are_frozen_values(rules):
    Game(rules, 0)  # fills whatever they cache
    stored = rules_from_dict(json.loads(json.dumps(rules.to_dict())))
    assert len({rules, stored, pickle.loads(pickle.dumps(rules))}) == 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        rules.players = 3


def test_options_may_be_numpy_values_or_any_sequence():
    rules = PayMeRules(players=np.int8(3), rounds=np.arange(1, 3), ace_high=np.True_)
    assert repr(rules) == repr(PayMeRules(players=3, rounds=(1, 2), ace_high=True))


@pytest.mark.parametrize(
    ("kind", "name", "values"),
    [
        (PayMeRules, "players", [1, 9, 2.0, "2", True, None]),
        (
            PayMeRules,
            "rounds",
            [(), (0,), (12,), 11, np.array(11), "11", {1}, (1.0,), (11,) * 169, (1,) * 10**6],
        ),
        (PayMeRules, "jokers_per_deck", [-1, 5]),
        (PayMeRules, "wild_as_natural", [1, "no"]),
        (PayMeRules, "ace_high", [None]),
        (PayMeRules, "lay_offs", [0]),
        (PayMeRules, "reshuffles", [-1, 32768]),
        (PayMeRules, "max_turns", [0, 16384, 10**5000]),
        (RummyRules, "players", [1, 7]),
        (RummyRules, "target", [0, 32429, float("inf")]),
        (RummyRules, "max_turns", [0, 16384]),
        (RummyRules, "max_rounds", [0, 164]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_option_is_named(kind, name, values):
    for value in values:
        with pytest.raises(ValueError, match=name):
            kind(**{name: value})


@pytest.mark.parametrize(
    "rules",
    [
        PayMeRules(rounds=(11,) * 168, max_turns=16383, reshuffles=32767),
        PayMeRules(players=8, rounds=(1,) * 728, max_turns=4095),
        RummyRules(target=32428, max_turns=16383, max_rounds=163),
        RummyRules(players=6, max_turns=5461, max_rounds=273),
    ],
    ids=lambda rules: rules.game,
)
def test_the_largest_options_fit_an_observation(rules):
    low, high = rules.observation_bounds
    observation = Game(rules, 0).observe(0)
    assert ((low <= observation) & (observation <= high) & (low < high)).all()
    assert rules.decode(high).turns > 32750


def test_the_longest_match_keeps_its_totals():
    game, totals = Game(PayMeRules(rounds=(1,) * 728, max_turns=1), 0), np.zeros(2, int)
    while not game.done:
        idle(game, 2)
        totals += game.rewards("points").astype(int)
    assert (game.scores, len(game.history)) == (tuple(-totals), 4 * 728)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("rummy", "mapping"),
        ({}, "pay-me, rummy"),
        ({"game": ["rummy"]}, "pay-me, rummy"),
        ({"game": "rummy", "ace_high": True}, "Rummy has no option 'ace_high'"),
    ],
)
def test_wrong_stored_rules_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        rules_from_dict(options)


@every_table
def test_only_the_player_count_changes_a_shape(rules):
    plain = type(rules)(players=rules.players)
    assert (rules.observation_size, rules.num_actions) == (
        plain.observation_size,
        plain.num_actions,
    )


@every_game
def test_action_names_and_ids_match(rules):
    for action in range(rules.num_actions):
        name = rules.action_name(action)
        assert rules.action_id(name) == rules.action_id(f" {name.swapcase()}\n") == action
    for wrong in (-1, rules.num_actions, "0", None):
        with pytest.raises(ValueError, match="action id"):
            rules.action_name(wrong)


def test_a_melds_cards_may_be_typed_in_any_order_and_form():
    rules = RummyRules()
    assert rules.action_name(rules.action_id("Meld 9♥, th, 8h")) == "meld 8H 9H 10H"
    for wrong in ("meld 8H 9H JH", "meld 8H 8H 9H 10H", "discard JK", "lay off 7H", "pay me", 3):
        with pytest.raises(ValueError, match="action"):
            rules.action_id(wrong)


@every_table
def test_decode_gives_views_that_cover_the_observation_once(rules):
    places = np.arange(rules.observation_size)
    views = rules.decode(places)
    assert sorted(np.concatenate([view.ravel() for view in views.values()])) == list(places)
    assert all(np.shares_memory(view, places) for view in views.values())


@every_game
def test_decode_takes_batches_and_floats(rules):
    game = after(rules, 9)
    one = rules.decode(game.observe(1))
    many = rules.decode(np.tile(game.observe(1), (4, 3, 1)).astype(np.float32))
    assert all(np.array_equal(many[name][3, 2], one[name]) for name in one)
    assert (many.hand.shape, many.known.shape) == ((4, 3, 53), (4, 3, 2, 53))
    assert np.array_equal(one.hand, cards.counts(game.snapshot().hands[1]))
    assert rules.decode(np.zeros((0, rules.observation_size))).known.shape == (0, 2, 53)
    assert not hasattr(one, "hands")


@every_game
def test_describe_tells_different_observations_apart(rules):
    views = {game.observe(0).tobytes() for game in positions(rules, 0)}
    assert len({rules.describe(np.frombuffer(view, np.int16)) for view in views}) == len(views)


def test_describe_takes_either_dtype_and_speaks_from_the_observers_seat():
    game = Game.from_deal(PayMeRules(), ["9H 9S KD", "4C 6D QS"], "9D")
    play(game, "draw discard", "pay me KD")
    text = game.rules.describe(game.observe(1))
    assert "Your hand: QS 6D 4C" in text and "Declarer: seat +1" in text and "9H" not in text
    assert game.rules.describe(game.observe(1).astype(np.float32)) == text


@pytest.mark.parametrize("kind", GAMES.values())
def test_an_action_is_its_verb_and_its_cards(kind):
    rules = kind()
    assert rules.action_cards.shape == (rules.num_actions, 53) and rules.action_cards.dtype == bool
    for action, (verb, named) in enumerate(
        zip(rules.action_verbs, rules.action_cards, strict=True)
    ):
        assert rules.action_id(f"{rules.verbs[verb]} {cards.text(np.flatnonzero(named))}") == action
    assert set(rules.action_verbs) == set(range(len(rules.verbs)))
    rules.action_cards[...] = rules.action_verbs[...] = 0  # the arrays are the caller's
    assert kind().action_cards.any() and kind().action_verbs.any()


def test_the_verbs_are_those_that_the_networks_tell_apart():
    shared = "draw stock", "draw discard", "discard"
    assert PayMeRules().verbs == (*shared, "pay me")
    assert RummyRules().verbs == (*shared, "lay off run", "lay off set", "rummy", "meld")


def test_meld_rules_are_equal_whether_or_not_their_usual_costs_are_written():
    assert PayMeRules().meld_rules(5) == MeldRules(6) == MeldRules(6, costs=[5] * 7 + [10] * 6)
    assert RummyRules().meld_rules() == MeldRules() != MeldRules(costs=[1] * 13)
    for costs in ([1] * 12, [0] * 13, [51] * 13, "5" * 13):
        with pytest.raises(ValueError, match="costs"):
            MeldRules(costs=costs)
