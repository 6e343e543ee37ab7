"""Advice that knows the match."""

import itertools
import json

import numpy as np
import pytest

from paynme_agents._core.winning import WinModel
from paynme_agents.advice import Position, advise
from paynme_agents.playouts import play_outs
from paynme_cli.main import main
from paynme_env import Game, GinRules, PayMeRules, RummyRules
from paynme_env.records import Record
from support.positions import after, every_game, greedy_move, play


def exact_chance(rules, outcomes, totals, played, dealer):
    """Seat 0's, over every future. `outcomes` are the first player's points and the dealer's."""
    if max(totals) >= rules.target or played == rules.max_rounds:
        return (np.sign(totals[0] - totals[1]) + 1) / 2
    after = (np.add(totals, points if dealer else points[::-1]) for points in outcomes)
    return np.mean([exact_chance(rules, outcomes, own, played + 1, 1 - dealer) for own in after])


def test_the_model_gives_the_chance_that_its_rounds_imply():
    rules, outcomes = GinRules(target=50, max_rounds=5), [(30, 0), (10, 0), (0, 25)]
    model = WinModel(rules, futures=20_000)
    model.add([0, 1, 2], [1, 1, 0], [*outcomes[:2], outcomes[2][::-1]])
    model.fit(np.random.default_rng(0))
    for totals, played, dealer in itertools.product([(0, 0), (45, 30), (50, 60)], (0, 4), (0, 1)):
        expected = exact_chance(rules, outcomes, totals, played, dealer)
        assert model.chances(totals, played, dealer)[0] == pytest.approx(
            [expected, 1 - expected], abs=0.015
        )


def test_it_does_not_advise_the_move_that_ends_the_match_as_a_loss():
    knock = Position(hand="AS 2S 3S 7H 7D 7C 9C 10C JC 9D KD", face_up="QH", turns=1, round=2)
    gin = GinRules(max_rounds=2)
    level = advise(gin, knock.observation(gin), deals=512)
    behind = advise(gin, Position(**vars(knock) | {"totals": (0, 70)}).observation(gin), deals=512)
    chances = [round(move.win_chance, 9) for move in behind[1:]]
    assert chances == sorted(chances, reverse=True) and behind[0].win_chance < level[0].win_chance
    assert behind[0].name.startswith("discard")  # only gin can make up 70 points


@every_game
@pytest.mark.parametrize("player", [None, "greedy"])
def test_a_lead_raises_the_chance(rules, player):
    game, chances = after(rules, 3), []
    for totals in ([0, 20], [20, 0]):
        observation = game.observe(game.player)
        rules.decode(observation).total[:] = totals[:: rules.sign]
        played = play_outs(rules, observation, 64, player=player)
        assert played.win_chances.shape == played.margins.shape
        chances.append(played.win_chances.mean())
    assert 0 < chances[0] < chances[1] < 1


def test_an_agents_play_outs_are_those_of_the_same_policy_in_a_kernel():
    game = after(rules := GinRules(), 7)
    seen = rules, game.observe(game.player), 64
    assert np.array_equal(play_outs(*seen, player="expert-v0").points, play_outs(*seen).points)
    with pytest.raises(ValueError, match="no history"):
        play_outs(*seen, player="support.readers:Reader")


def test_a_chosen_deal_takes_a_match_up_in_its_middle_and_its_record_keeps_that():
    hands = ["9H 9S KD 4C", "4D 6D QS 7C"]
    game = Game.from_deal(PayMeRules(), hands, "9D", totals=(5, 30), round=2)
    assert (game.scores, game.snapshot().round) == ((5, 30), 2)
    while not game.done:
        play(game, greedy_move(game))
    assert Record.from_json(game.record().to_json()).replay().scores == game.scores
    assert sum(event.action is None for event in game.events(0)) == 10


@pytest.mark.parametrize("totals", [(1,), (1, 2, 3), "12", (0.5, 1), (-1, 0), (0, 100), 7])
def test_wrong_totals_are_named(totals):
    position = Position(hand="AS 2S 3S 7H 7D 7C 9C 10C JC 9D", face_up="QH", totals=totals)
    with pytest.raises(ValueError, match="totals"):
        position.observation(GinRules())


@pytest.mark.parametrize(
    ("rules", "hand", "totals", "played"),
    [
        (GinRules(), range(10), (30, 45), 2),
        (RummyRules(), range(10), (-300, 120), 2),
        (RummyRules(winner_collects=True), range(10), (200, 0), 1),
        (PayMeRules(rounds=(1, 2, 1)), range(3), (0, 0), 0),
        (PayMeRules(rounds=(1, 2, 1)), range(3), (105, 0), 2),
        (PayMeRules(rounds=(1, 2), joker_cost=7), range(4), (12, 0), 1),
    ],
)
def test_the_round_is_the_first_that_the_totals_allow(rules, hand, totals, played):
    observation = Position(hand=hand, face_up="QH", totals=totals).observation(rules)
    assert rules.decode(observation).rounds_played == played


@pytest.mark.parametrize("typed", [["40", "10"], ["40,10"], ["40,", "10"]])
def test_the_command_takes_totals_and_a_player(typed, capsys):
    hint = ["hint", "9h", "9s", "kd", "4c", "--up", "9d", "--deals", "64", "--player", "greedy"]
    assert main([*hint, "--json", "--totals", *typed]) == 0
    best = json.loads(capsys.readouterr().out)["moves"][0]
    assert best["name"] == "draw discard" and 0.2 < best["win_chance"] < 0.5
