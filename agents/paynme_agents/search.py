"""`search`: Monte Carlo over deals of the hidden cards. docs/agents.md has it in words."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._planning.guided import GuidedSearch
from paynme_agents._planning.search import search_policy
from paynme_agents._planning.simulator import simulator_of
from paynme_agents._profile import profile_of
from paynme_agents._scripted.compiled import CompiledAgent
from paynme_agents.trained import champion
from paynme_env._kit.checks import flag, seed_or_random, whole_number
from paynme_env._kit.rulebook import Rules

MOST_PLAY_OUTS = 1_000_000


class _ScriptedSearch(CompiledAgent):
    _rows_at_once = 1

    def __init__(self, rules: Rules, play_outs: int, infer: bool, seed: int) -> None:
        settings = [*profile_of(rules).experts[0].settings(), play_outs, infer]
        super().__init__(rules, search_policy(simulator_of(rules)), settings, seed)
        self._states["seed"] = self._states["rng"]


class SearchAgent:
    """The same seed, budget and position give the same move.

    Args:
        play_outs: the most that one move may take; by default about 20 ms' worth on average.
        infer: whether to weigh the opponents' hands by their moves, or to deal them uniformly.
        version: the N of `search-vN`; by default the game's newest.
    """

    def __init__(
        self,
        rules: Rules,
        seed: int | None = 0,
        *,
        play_outs: int | None = None,
        infer: bool = True,
        version: int | None = None,
    ) -> None:
        self.rules, profile = rules, profile_of(rules)
        guide = profile.guide if profile.checked_version("search", version) else None
        if play_outs is None:
            play_outs = 2 * (guide or profile.temper).play_outs // rules.players
        budget = whole_number("play_outs", play_outs, 0, MOST_PLAY_OUTS)
        how = budget, flag("infer", infer), seed_or_random(seed)
        self.weights_sha256: str | None = None
        self._search: _ScriptedSearch | GuidedSearch
        if guide is None:
            self._search = _ScriptedSearch(rules, *how)
        else:
            self._search = GuidedSearch(champion(rules, version=1), guide, *how)
            self.weights_sha256 = self._search.agent.weights_sha256

    def act(self, observation: ArrayLike, action_mask: ArrayLike) -> NDArray[np.int64]:
        """(N, size) observations and (N, actions) masks -> (N,) action ids."""
        return self._search.act(observation, action_mask)
