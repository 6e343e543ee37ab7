"""The scripts that make the champions, and the search that is measured against them."""

import numpy as np
import pytest

import paired_play_outs
import train_champion
from guided_search import GuidedSearch
from paynme_agents import make_agent
from paynme_env import GAMES, Game, GinRules, PayMeRules
from paynme_training import Settings
from support.tables import move

RULES = PayMeRules(rounds=(3, 6))


@pytest.mark.parametrize("game", GAMES)
def test_every_game_has_a_recipe_that_the_trainer_takes(game):
    for stage in train_champion.STAGES[game]:
        assert Settings(rules=GAMES[game](), **train_champion.SHARED | stage).steps > 10**7


def test_paired_play_outs_teach_the_moves_that_gained(monkeypatch):
    monkeypatch.setattr(paired_play_outs, "BATCH", 256)
    policy = make_agent("champion-v0", RULES).policy
    parts = zip(*paired_play_outs.gather(policy, RULES, 600, seed=0), strict=True)
    lessons = paired_play_outs.Lessons(*map(np.concatenate, parts))
    rows, tried = np.arange(len(lessons.moves)), lessons.moves >= 0
    assert lessons.masks[rows[:, None], lessons.moves][tried].all()
    assert not lessons.gains[:, 0].any() and lessons.gains[:, 1].mean() < 0

    def gain(own):
        predict = own.architecture.build(RULES).predictor(own.weights)
        logits = predict(lessons.inputs.astype(np.float32), lessons.masks)[0]
        best = np.where(tried, logits[rows[:, None], lessons.moves], -np.inf).argmax(axis=1)
        return lessons.gains[rows, best].mean()

    assert gain(paired_play_outs.fitted(policy, lessons, epochs=30)) > gain(policy) + 0.1


def test_the_guided_search_sees_no_hidden_card_and_thinks_for_itself():
    rules = GinRules()
    game, search, champion = Game(rules, 3), GuidedSearch(rules), make_agent("champion-v1", rules)
    for seed in range(300):
        own = move(search, game)
        assert move(search, Game.from_observation(rules, game.observe(game.player), seed)) == own
        if own != move(champion, game):
            return
        game.step(own)
    pytest.fail("it only repeats the champion")
