import numpy as np
import pytest

from paynme_agents.advice import advise
from paynme_agents.expert import ExpertAgent
from paynme_agents.playouts import play_outs
from paynme_env import Game, PayMeRules, RummyRules
from support.positions import after, every_game, every_table, idle, play
from support.tables import move


def view(game):
    return game.rules, game.observe(game.player)


@every_table
def test_play_outs_cover_the_legal_actions_and_repeat(rules):
    game = after(rules, 7)
    played = play_outs(*view(game), deals=70, seed=1, infer=True)
    assert list(played.actions) == game.legal_actions()
    assert played.points.shape == (70, len(played.actions), rules.players)
    assert np.array_equal(played.points, play_outs(*view(game), 70, 1, infer=True).points)
    assert not np.array_equal(played.points, play_outs(*view(game), 70, 2, infer=True).points)


@every_game
def test_an_action_meets_the_same_deals_whatever_the_others_are(rules):
    game = after(rules, 1)
    every = play_outs(*view(game), deals=100)
    one = play_outs(*view(game), deals=100, actions=[rules.action_name(every.actions[-1])])
    assert np.array_equal(one.points[:, 0], every.points[:, -1])


@pytest.mark.slow
def test_play_outs_agree_with_games_played_one_by_one():
    rules = RummyRules()
    game, expert, margins = after(rules, 15), ExpertAgent(rules, version=0), []
    action = game.legal_actions()[0]
    for seed in range(300):
        twin = Game.from_observation(*view(game), seed)
        twin.step(action)
        while not twin.round_done:
            twin.step(move(expert, twin))
        margins.append(twin.rewards()[0])
    fast = play_outs(*view(game), deals=5000, actions=[action]).margins
    assert abs(fast.mean() - np.mean(margins)) < 3.5 * fast.std() / np.sqrt(len(margins))
    assert np.std(margins) == pytest.approx(fast.std(), rel=0.2)


def test_inference_sees_that_a_taken_card_has_partners():
    """The opponent took a queen and threw a jack of its suit, so it wants another queen."""
    game = Game.from_deal(PayMeRules(), ["QS JD 5C", "QC KC 8S"], "QD", "9H")
    play(game, "draw discard", "discard JD", "draw stock")
    actions = ["discard KC", "discard QC"]
    blind, wise = (play_outs(*view(game), 2000, actions=actions, infer=on) for on in (False, True))
    assert -np.diff(wise.margins.mean(axis=0)) > -np.diff(blind.margins.mean(axis=0)) + 2


def test_a_round_that_might_never_end_is_cut_short():
    rules = RummyRules(players=6, max_turns=5000)
    assert play_outs(*view(Game(rules, 0)), deals=200).points.any()


def test_an_agents_play_out_is_scored_where_it_is_cut_short(monkeypatch):
    monkeypatch.setattr("paynme_agents.playouts.HORIZON", 2)
    cut, ended = (
        play_outs(*view(Game(rules, 0)), deals=20, player="greedy").points
        for rules in (RummyRules(), RummyRules(max_turns=2))
    )
    assert np.array_equal(cut, ended) and cut.any()


@every_game
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"deals": 0}, "deals must be from 1"),
        ({"deals": 10**8}, "deals must be from 1"),
        ({"seed": -1}, "seed"),
        ({"infer": "yes"}, "infer must be True or False"),
        ({"actions": "draw stock"}, "must be a list"),
        ({"actions": []}, "at least one"),
        ({"actions": ["discard AS"]}, "`discard AS` is not legal"),
        ({"actions": [9999]}, "no action 9999"),
    ],
)
def test_bad_arguments_are_named(rules, options, words):
    with pytest.raises(ValueError, match=words):
        play_outs(*view(Game(rules, 0)), **options)


@every_game
@pytest.mark.parametrize("ask", [play_outs, advise])
def test_the_observer_must_be_to_act(rules, ask):
    game = Game(rules, 0)
    with pytest.raises(ValueError, match="not the observer's turn"):
        ask(rules, game.observe(1 - game.player))
    with pytest.raises(ValueError, match="the match is over"):
        ask(*view(after(rules, 10_000)))
    with pytest.raises(ValueError, match="shape"):
        ask(rules, game.observe(0)[None])


@pytest.mark.slow
@every_table
def test_advice_ranks_every_legal_move(rules):
    game = after(rules, 5)
    moves = advise(*view(game), seed=3, deals=200)
    assert sorted(move.action for move in moves) == game.legal_actions()
    assert [move.name for move in moves] == [rules.action_name(move.action) for move in moves]
    points = [round(move.points, 9) for move in moves[1:]]
    assert points == sorted(points, reverse=True)
    assert all(move.interval[0] <= move.points <= move.interval[1] for move in moves)
    assert moves[0].behind == (0, 0)
    assert moves == advise(*view(game), seed=3, deals=200)


def test_advice_says_to_go_out():
    game = Game.from_deal(PayMeRules(), ["9H 9S KD", "4C 6D QS"], "9D")
    best, other = advise(*view(game), deals=500)
    assert (best.name, best.own_points) == ("draw discard", 0)
    assert other.behind[0] > 0


def test_advice_in_a_last_turn_knows_that_the_declarer_pays_nothing():
    game = Game.from_deal(PayMeRules(), ["9H 9S KD", "4C 6D QS"], "9D", "AH")
    play(game, "draw discard", "pay me KD", "draw stock")
    moves = advise(*view(game), deals=500)
    assert moves[0].name == "discard QS"
    assert all(move.points == pytest.approx(move.own_points) for move in moves)


@pytest.mark.slow
def test_the_intervals_hold_the_truth():
    game = Game(PayMeRules(rounds=(3,)), 0)
    idle(game, 2)
    played = play_outs(*view(game), 6000, infer=True, player="champion-v1")
    advised = (advise(*view(game), seed, deals=128, player="champion-v1") for seed in range(40))
    moves = [move for ranked in advised for move in ranked]
    for action, truth in zip(played.actions, played.margins.mean(axis=0), strict=True):
        held = [m.interval[0] <= truth <= m.interval[1] for m in moves if m.action == action]
        assert np.mean(held) >= 0.85
