"""A trained agent's opinion of the moves in a replay."""

import dataclasses
import json
from types import SimpleNamespace

from paynme_agents import make_agent
from paynme_env import Game, PayMeRules
from paynme_web._api import _opinions


def test_a_value_of_unknown_unit_reaches_the_page_as_null():
    rules = PayMeRules()
    champion, game = make_agent("champion", rules), Game(rules, seed=0)
    moves = [SimpleNamespace(before=game, action=rules.action_id("draw stock"))]
    unstated = dataclasses.replace(champion.policy, critic=None)(rules)
    (known,), (unknown,) = _opinions(champion, moves), _opinions(unstated, moves)
    assert isinstance(known["value"], float)
    assert json.loads(json.dumps(unknown, allow_nan=False)) == known | {"value": None}
