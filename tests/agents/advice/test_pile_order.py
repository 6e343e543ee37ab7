"""Open last turns can dig below the two cards whose order Pay Me's observation holds."""

import numpy as np
import pytest

from paynme_agents import review as _match
from paynme_agents.advice import Position, advise
from paynme_agents.coach import Coach
from paynme_agents.playouts import play_outs
from paynme_agents.review import review
from paynme_agents.session import Session
from paynme_env import Game, PayMeRules, RummyRules, cards
from support.positions import after, idle, play, positions

RULES = PayMeRules(players=4, rounds=(1,), open_last_turn=True)


def dug(stock):
    """Seat 0 has declared. Seats 1 and 2 can each take a card and keep it, and seat 3 needs 8H."""
    hands = ["9H 9S 5S", "5C 5D 5H", "6C 6D 6H", "8S 8D QC"]
    game = Game.from_deal(RULES, hands, "KD", f"{stock} 9D")
    idle(game, len(stock.split()))
    play(game, "draw stock", "pay me 5S")
    return game


def test_the_observation_alone_gives_the_order_if_it_shows_who_covered_what():
    game = dug("4S JH 8H 6S")
    assert Game.from_observation(RULES, game.observe(1)).snapshot().pile == game.snapshot().pile


def test_a_game_from_an_observation_has_the_pile_that_it_is_given():
    guessed_wrong = 0
    for game in positions(RULES, seed=1, noise=0.8):
        seen, pile = game.observe(game.player), game.snapshot().pile
        assert Game.from_observation(RULES, seen, 0, pile=pile).snapshot().pile == pile
        guessed = Game.from_observation(RULES, seen, 0)
        assert np.array_equal(guessed.observe(0), seen)
        guessed_wrong += guessed.snapshot().pile != pile
    assert guessed_wrong


@pytest.mark.parametrize("rules", [RULES, PayMeRules(), RummyRules()])
def test_a_pile_that_the_observation_rules_out_is_refused(rules):
    game = Game(rules, 0)
    idle(game, 4)
    pile = game.snapshot().pile
    for wrong in (pile[::-1], pile[:-1], ()):
        with pytest.raises(ValueError, match="pile, top first, cannot be"):
            Game.from_observation(rules, game.observe(0), pile=wrong)


def test_the_order_changes_nothing_where_nobody_can_dig():
    game = after(rules := PayMeRules(rounds=(9,)), 12)
    made = (
        Game.from_observation(rules, game.observe(0), 0, pile=pile).snapshot()
        for pile in (None, game.snapshot().pile)
    )
    assert next(made) == next(made)


def told(gone):
    """If you say `pay me`, the next player keeps 7C. The one after it needs 8H."""
    hand, taken = "5S 5C 5D 5H", ["6C 8C 9C", "8S 8D QC"]
    return Position(hand=hand, round=1, face_up="7C", gone=gone, taken=taken, declarer=3)


@pytest.mark.parametrize("player", [None, "greedy"])
def test_play_outs_turn_up_the_cards_in_their_order(player):
    costs = []
    for gone in ("KD JH 8H", "8H JH KD"):
        position = told(gone)
        seen, pile = position.observation(RULES), position.pile(RULES)
        assert cards.text(pile[::-1]) == f"{gone} 7C"
        played = play_outs(RULES, seen, 64, actions=["pay me"], player=player, pile=pile)
        costs.append(-played.points[:, 0, 2].mean())
    assert costs[0] == 0 < costs[1]


def test_hints_take_the_order_from_a_position():
    def points(gone):
        ranked = advise(RULES, told(gone), deals=64), Coach(RULES, told(gone)).sharpen(0).moves
        return np.array(
            [move.points for moves in ranked for move in moves if move.name == "pay me"]
        )

    assert (points("KD JH 8H") < points("8H JH KD")).all()


def test_a_sessions_hints_and_a_review_take_it_from_the_game(monkeypatch):
    game, given = dug("4S JH 8H 6S"), []
    monkeypatch.setattr("paynme_agents.advice.advise", lambda *_, pile: given.append(pile))
    Session(game.record(["greedy", "you", "greedy", "greedy"]), seat=1).hints()
    assert given == [game.snapshot().pile]
    monkeypatch.setattr(_match, "judge", lambda *asked: given.append(asked[-1]))
    play(game, *["draw discard", "pay me"] * 2, "draw discard", "discard QC")
    review(game.record(), seat=1)
    assert given[0] in given[1:]
