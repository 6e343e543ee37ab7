"""`search`: Monte Carlo over deals of the hidden cards. docs/agents.md has it in words."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._planning.search import search_policy
from paynme_agents._planning.simulator import simulator_of
from paynme_agents._profile import profile_of
from paynme_agents._scripted.compiled import CompiledAgent
from paynme_agents.base import checked_mask
from paynme_env import Rules
from paynme_env._kit.checks import flag, whole_number
from paynme_env._kit.engine import compiled

MOST_PLAY_OUTS = 1_000_000


class SearchAgent(CompiledAgent):
    """The same seed, budget and position give the same move.

    Args:
        play_outs: the most that one move may take; by default about 20 ms' worth.
        infer: whether to weigh the opponents' hands by their moves, or to deal them uniformly.
    """

    def __init__(
        self,
        rules: Rules,
        seed: int | None = 0,
        *,
        play_outs: int | None = None,
        infer: bool = True,
    ) -> None:
        profile = profile_of(rules)
        budget = 2 * profile.temper.play_outs // rules.players if play_outs is None else play_outs
        own = whole_number("play_outs", budget, 0, MOST_PLAY_OUTS), flag("infer", infer)
        settings = [*profile.expert.settings(), *own]
        super().__init__(rules, search_policy(simulator_of(rules)), settings, seed)
        self._states["seed"] = self._states["rng"]

    def act(self, observation: ArrayLike, action_mask: ArrayLike) -> NDArray[np.int64]:
        """(N, size) observations and (N, actions) masks -> (N,) action ids."""
        allowed = checked_mask(self.rules, observation, action_mask)
        rows, actions = (
            compiled(self.rules).layout.checked(observation),
            np.empty(len(allowed), np.int64),
        )
        for i in range(len(rows)):  # one at a time, so that Ctrl-C is heard
            try:
                (actions[i],) = super().act(rows[i : i + 1], allowed[i : i + 1])
            except ValueError:
                raise ValueError(f"row {i} is no position of a player who is to act") from None
        return actions
