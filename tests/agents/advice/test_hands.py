"""The network that picks among guesses at the other hand."""

import numpy as np
import pytest

import fit_hands
from paynme_agents import _hands
from paynme_agents._core.profile import profile_of
from paynme_agents.trained import TrainedPolicy
from paynme_env import GinRules, PayMeRules, RummyRules, rules_from_dict

every_table = pytest.mark.parametrize("rules", [GinRules(), GinRules.classic(), RummyRules()])


@pytest.fixture(autouse=True)
def few_matches(monkeypatch):
    monkeypatch.setattr(fit_hands, "MATCHES", 64)
    monkeypatch.setattr(fit_hands, "BATCH", 16)
    monkeypatch.setattr(fit_hands, "HANDS", _hands._GUESSES)
    monkeypatch.setattr(fit_hands, "SEED", 1)


def line_ups(rules, batches):
    """(hands, positions): the true hand comes first."""
    found = fit_hands.line_ups(rules, np.random.default_rng(0))
    return np.concatenate([next(found)[1] for _ in range(batches)]).T


@pytest.mark.slow
@every_table
def test_it_picks_the_true_hand_more_often_than_a_guess(rules):
    dealt = line_ups(rules, 60)
    kept = _hands.picked(rules, dealt.ravel(), np.random.default_rng(0))
    is_kept = (dealt["seats"]["hand"]["ones"] == kept["seats"]["hand"]["ones"]).all(axis=-1)
    assert is_kept.any(axis=0).all()  # each comes from the guesses at its own position
    true, *guesses = is_kept.mean(axis=1)
    assert true > 1.5 * max(guesses) > 0


@pytest.mark.parametrize(
    "rules",
    [PayMeRules(), RummyRules(4), GinRules(cards_dealt=7), rules_from_dict({"game": "gin-small"})],
)
def test_a_table_that_it_never_learnt_keeps_its_guesses(rules):
    guesses = np.zeros(_hands.guesses_for(rules, 8))
    assert len(guesses) == 8 and _hands.picked(rules, guesses, None) is guesses


@pytest.mark.slow
def test_the_script_trains_the_network_that_ships():
    policy = fit_hands.fitted(fit_hands.TABLES["gin"], batches=4)
    shipped = TrainedPolicy.load(profile_of(GinRules()).folder / _hands.FILE)
    assert (policy.architecture, policy.rules) == (shipped.architecture, shipped.rules)
