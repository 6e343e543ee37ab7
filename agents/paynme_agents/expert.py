"""`expert`: a scripted player that counts cards. docs/agents.md has its strategy in words."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents._scripted.compiled import CompiledAgent, Policy
from paynme_agents.games.pay_me._expert import TABLES, expert_pay_me, quick_pay_me, weigh_pay_me
from paynme_agents.games.pay_me._expert_weights import WEIGHTS
from paynme_agents.games.pay_me._outlook import TERMS
from paynme_agents.games.rummy._expert import expert_rummy, weigh_rummy
from paynme_env import Rules
from paynme_env._compile.jit import Array, Record
from paynme_env._support.checks import flag, whole_number
from paynme_env.rules import INT16_MAX, checked_rules


@dataclass(frozen=True, eq=False)
class _Script:
    """The expert of one game."""

    policy: Policy
    quick: Policy  # for play-outs
    weigh: Callable[[Record, Record, Array, Record], None]
    options: dict[str, bool | int]  # with their defaults, in their order in the settings
    weights: NDArray[np.float64]

    def settings(self, **given: Any) -> NDArray[np.float64]:
        for name, value in given.items():
            if name not in self.options:
                raise ValueError(f"expert has {', '.join(self.options)} in this game, not {name!r}")
            if isinstance(self.options[name], bool):
                flag(name, value)
            else:
                whole_number(name, value, 0, INT16_MAX)
        return np.array([*(self.options | given).values(), *self.weights], np.float64)


_SCRIPTS = {
    "pay-me": _Script(
        expert_pay_me,
        quick_pay_me,
        weigh_pay_me,
        {"save_wilds": True, "watch": True, "wait": 0},
        np.ravel([[WEIGHTS[table].get(term, (0, 0, 0, 0)) for term in TERMS] for table in TABLES]),
    ),
    "rummy": _Script(
        expert_rummy, expert_rummy, weigh_rummy, {"watch": True, "wait": 0, "hold": 12}, np.zeros(0)
    ),
}


class ExpertAgent(CompiledAgent):
    """Uses no chance, so the seed changes nothing. The options are for experiments.

    Both games:
        watch: mind what the opponents take, discard and pass over (default True).
        wait: never end a round in its own first so many turns (default 0: go out at once).
    Pay Me:
        save_wilds: keep a wild card that is in no meld yet (default True), or throw it away.
    Rummy:
        hold: hold melds back for a rummy for at most so many turns (default 12; 0 melds at once).
    """

    def __init__(self, rules: Rules, seed: int | None = 0, **options: bool | int) -> None:
        script = _SCRIPTS[checked_rules(rules).game]
        super().__init__(rules, script.policy, script.settings(**options).tolist(), seed)
