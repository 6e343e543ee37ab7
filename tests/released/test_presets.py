"""The small games never change, so that figures of exploitability compare across releases."""

import pytest

from paynme_agents.exact import exploitability
from paynme_env import GinRules, PayMeRules, rules_from_dict

SMALL = {
    "pay-me-small": PayMeRules(
        rounds=(1,), ranks=5, suits=2, jokers_per_deck=0, wild_twos=False, max_turns=2
    ),
    "gin-small": GinRules(
        max_rounds=1, ranks=4, suits=3, cards_dealt=4, max_takes=3, knock_limit=2
    ),
}


@pytest.mark.parametrize("preset", SMALL)
def test_a_small_game_keeps_its_options(preset):
    assert rules_from_dict({"game": preset}) == SMALL[preset]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "figure"), [("pay-me-small", 1.6736607), ("gin-small", 1.9374591)]
)
def test_greedy_stays_as_exploitable(preset, figure):
    assert exploitability("greedy", SMALL[preset]).exploitability == pytest.approx(figure)
