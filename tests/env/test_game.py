"""`Game`, for every game: seeds, copies, chosen deals and bad input."""

import dataclasses

import numpy as np
import pytest
from scipy.stats import chisquare

from paynme_env import BatchEnv, Game, PayMeRules, RummyRules, cards
from paynme_env.rules import compiled
from support.positions import (
    after,
    every_game,
    every_table,
    every_way_to_copy,
    legal,
    name_of,
    positions,
    refused,
)


def deals(rules, seed, noise):
    starts = (game for game in positions(rules, seed, noise) if game.round_done or not game.history)
    return [dataclasses.replace(game.snapshot(), scores=()) for game in starts if not game.done]


@every_game
def test_a_deal_does_not_depend_on_how_earlier_rounds_were_played(rules):
    assert deals(rules, 5, noise=0) == deals(rules, 5, noise=1) != deals(rules, 6, noise=0)


def test_nor_on_reshuffles_or_on_which_rounds_came_before():
    first = deals(PayMeRules(rounds=(11, 4), reshuffles=3), 5, noise=1)
    assert first[1] == deals(PayMeRules(rounds=(1, 4)), 5, noise=0)[1]


@pytest.mark.parametrize("rules", [PayMeRules(players=3), RummyRules(players=3)], ids=name_of)
def test_every_card_and_every_dealer_is_equally_likely(rules):
    step = BatchEnv(rules, 20_000).reset(seed=np.arange(20_000))
    seen, deck = rules.decode(step.observation), np.bincount(rules.deck)
    for found in (seen.hand.sum(axis=0), seen.top.sum(axis=0)):
        assert chisquare(found[: len(deck)], deck * found.sum() / deck.sum()).pvalue > 0.001
    assert chisquare(np.bincount(step.player)).pvalue > 0.001


def test_every_card_is_equally_likely_at_every_place_in_the_stock():
    env = BatchEnv(RummyRules(), 20_000)
    env.reset(seed=0)
    found = np.bincount((52 * np.arange(31) + env._states["stock"][:, :31]).ravel())
    assert chisquare(found, ddof=30).pvalue > 0.001


def test_the_generator_is_splitmix64():
    def output(state):
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            state = (state ^ state >> shift) * factor % 2**64
        return state >> 1

    step = 0x9E3779B97F4A7C15
    assert output(step) == 0xE220A8397B1DCDAF >> 1  # its first output from the state 0
    expected = [output((output(step) + game * step) % 2**64) for game in range(20)]
    assert BatchEnv(RummyRules(), 20).reset(seed=0).seed.tolist() == expected


@every_game
def test_games_share_no_random_state(rules):
    alone = [game.snapshot() for game in positions(rules, 1)]
    together = zip(alone, positions(rules, 1), positions(rules, 1), strict=True)
    assert all(first.snapshot() == second.snapshot() == seen for seen, first, second in together)


@every_game
def test_a_game_with_no_seed_tells_the_one_it_drew(rules):
    game = Game(rules)
    assert Game(rules, game.seed).snapshot() == game.snapshot()
    assert Game(rules).seed != game.seed


@every_table
@every_way_to_copy
def test_a_copy_is_independent_and_goes_on_identically(rules, clone):
    game, end = after(rules, 15), after(rules, 10**6)
    before = game.snapshot(), game.history
    other = clone(game)
    for action in end.history[15:]:
        other.step(action)
    assert (other.snapshot(), other.last_round) == (end.snapshot(), end.last_round)
    assert (other.history, other.done, other.winners) == (end.history, True, end.winners)
    assert (game.snapshot(), game.history) == before
    assert len(compiled(rules).engine.step_one.signatures) == 1  # a copy does not compile again


@every_table
def test_every_illegal_action_is_refused_with_a_reason(rules):
    for steps in (0, 1, 9, 10, 21, 22):
        game = after(rules, steps)
        before = game._states.tobytes()
        for action in np.flatnonzero(game.action_mask() == 0):
            with pytest.raises(ValueError, match=r"^`.+` is not legal: .+"):
                game.step(action)
        assert game._states.tobytes() == before


@every_game
def test_a_finished_game_has_no_actions(rules):
    game = after(rules, 10**6)
    assert (game.legal_actions(), game.action_mask().any()) == ([], False)
    assert "the match is over" in refused(game, 0)


@every_game
@pytest.mark.parametrize(
    "action", [-1, 10**4, 10**30, 10**5000, True, 0.0, None, [0], "", "fold", "discard 1X", b"0"],
    ids=lambda action: type(action).__name__,
)  # fmt: skip
def test_what_is_no_action_is_refused(rules, action):
    assert "action" in refused(Game(rules, 0), action)


@every_game
@pytest.mark.parametrize("action", [1, np.uint8(1), np.array(1), " Draw\tDISCARD\r\n"], ids=repr)
def test_an_action_is_an_id_or_its_text(rules, action):
    game = Game(rules, 0)
    game.step(action)
    assert game.history == (1,)


@every_game
def test_a_chosen_deal_lies_as_given_and_the_seed_orders_the_rest(rules):
    size = len(Game(rules, 0).snapshot().hands[0])
    hands = (tuple(range(size)), tuple(range(20, 20 + size)))
    games = [
        Game.from_deal(rules, hands, "KC", "QC JC", seed=1),
        Game.from_deal(rules, map(cards.text, hands), 51, np.array([50, 49]), seed=1),
        Game.from_deal(rules, hands, [51], "QC JC", seed=2),
    ]
    first, second, third = (game.snapshot() for game in games)
    assert (first.hands, first.pile, first.stock[:2], first.player) == (hands, (51,), (50, 49), 0)
    assert sorted(sum(first.hands, first.pile + first.stock)) == sorted(rules.deck)
    assert first == second != third
    assert legal(games[0]) == legal(Game(rules, 0))


@pytest.mark.parametrize(
    ("hands", "face_up", "stock", "message"),
    [
        (["AS 2S 3S"], "KD", "", "2 players need as many hands, not 1"),
        (["AS 2S 3S", "4S 5S"], "KD", "", "seat 1 must be dealt 3 cards, not 2"),
        (["AS 2S 3S", "4S 5S AS"], "KD", "", "2 of AS"),
        (["AS 2S 3S", "4S 5S 6S"], "KD", "KD", "2 of KD"),
        (["AS 2S JK", "4S 5S JK"], "JK", "", "3 of JK"),
        (["AS 2S 3S", "4S 5S 1S"], "KD", "", "unknown card '1S'"),
        (["AS 2S 3S", [4, 5, 53]], "KD", "", "card id"),
        (["AS 2S 3S", "4S 5S 6S"], "KD QD", "", "one card is dealt face up"),
        (["AS 2S 3S", "4S 5S 6S"], None, "", "card id"),
        (["AS 2S 3S", "4S 5S 6S"], "KD", 7, "sequence"),
        ("AS 2S 3S", "KD", "", "one hand for each seat"),
    ],
)
def test_an_impossible_deal_is_refused(hands, face_up, stock, message):
    with pytest.raises(ValueError, match=message):
        Game.from_deal(PayMeRules(), hands, face_up, stock)


@every_game
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda game: Game(type(game.rules)), "rules must be"),
        (lambda game: Game(game.rules, -1), "seed"),
        (lambda game: Game(game.rules, 2**63), "seed"),
        (lambda game: Game(game.rules, "7"), "seed"),
        (lambda game: game.observe(2), "seat"),
        (lambda game: game.observe(-1), "seat"),
        (lambda game: game.observe(True), "seat"),
        (lambda game: game.rewards("score"), "reward"),
    ],
)
def test_other_bad_input_is_named(rules, call, message):
    with pytest.raises(ValueError, match=message):
        call(Game(rules, 0))
