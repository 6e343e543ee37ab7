"""The champion's choice stands, unless its play-outs clearly overrule it."""

import numpy as np
import pytest

from paynme_agents import make_agent
from paynme_agents._core import profile
from paynme_agents.advice import Position, advise
from paynme_agents.coach import Coach
from paynme_agents.review import judge, review
from paynme_agents.trained import TrainedAgent
from paynme_env import Game, GinRules, PayMeRules, RummyRules
from support.positions import after, every_game, idle, play
from support.tables import move

RULES = PayMeRules()
COULD_GO_OUT = Position(hand="9H 9S 9D KD", round=1, face_up="4C")
EQUAL_KINGS = Position(hand="KH KS AD AC", round=1, face_up="7D")


@pytest.fixture
def prefer(monkeypatch):
    """Make the champion choose a move, with the odds given against each of the others."""

    def prefer(name, odds):
        def evaluate(self, observation, action_mask):
            chances = action_mask.astype(float)
            chances[:, RULES.action_id(name)] *= odds
            return chances / chances.sum(), None

        monkeypatch.setattr(TrainedAgent, "evaluate", evaluate)

    return prefer


@pytest.mark.parametrize("king", ["discard KH", "discard KS"])
def test_noise_does_not_overrule_it(prefer, king):
    prefer(king, 3)
    assert {advise(RULES, EQUAL_KINGS, seed, deals=128)[0].name for seed in range(4)} == {king}


def test_a_clear_lead_overrules_it_however_sure_it_is(prefer):
    prefer("discard 9H", 1e30)
    assert advise(RULES, COULD_GO_OUT)[0].name == "pay me KD"
    coach = Coach(RULES, COULD_GO_OUT)
    rough, hint = coach.sharpen(0), coach.sharpen(float("inf"))
    assert (rough.moves[0].name, hint.moves[0].name) == ("discard 9H", "pay me KD")
    assert "The play-outs overrule the champion, whose choice is discard 9H." in hint.notes
    seen, own = COULD_GO_OUT.observation(RULES), RULES.action_id("discard 9H")
    legal = [own, RULES.action_id("pay me KD")]
    assert judge(RULES, seen, legal, own, np.random.default_rng(0)).better == legal[1]


def test_only_moves_in_contention_get_all_the_deals_unless_a_script_judges(prefer):
    prefer("pay me KD", 100)
    deals = {move.name: move.deals for move in advise(RULES, COULD_GO_OUT, deals=256)}
    assert (deals["pay me KD"], deals["discard 9H"]) == (256, 64)
    moves = advise(RULES, COULD_GO_OUT, deals=256, player="greedy")
    assert {move.deals for move in moves} == {256}
    assert [move.points for move in moves] == sorted((m.points for m in moves), reverse=True)


def test_one_play_out_does_not_pass_for_certainty_when_every_card_is_known():
    game = Game(rules := RummyRules(), 0)
    idle(game, 34)
    seen = game.observe(game.player)
    assert rules.decode(seen).stock.any()  # the pile has been turned over
    moves = advise(rules, seen, deals=64)
    assert all(move.interval[0] < move.interval[1] for move in moves)
    assert moves == advise(rules, seen, deals=64)


@every_game
def test_the_judge_is_the_newest_champion(rules):
    game = after(rules, 5)
    seen, newest = game.observe(game.player), profile.profile_of(rules).champions[-1]
    named = advise(rules, seen, deals=64, player=f"champion-v{newest}")
    assert advise(rules, seen, deals=64) == named


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [GinRules(**GinRules.presets["gin-classic"], max_rounds=1), PayMeRules(players=7, rounds=(2,))],
    ids=["gin-classic", "pay-me-7"],
)
def test_a_review_seldom_accuses_the_champion(rules):
    game, champion = Game(rules, 3), make_agent("champion", rules)
    while not game.done:
        play(game, move(champion, game))
    found = review(game.record())
    assert found.decisions and found.confirmed <= 1
