"""`search`: Monte Carlo over deals of the hidden cards. docs/agents.md has it in words."""

from paynme_agents._planning.search import search_policy
from paynme_agents._planning.simulator import simulator_of
from paynme_agents._profile import profile_of
from paynme_agents._scripted.compiled import CompiledAgent
from paynme_env._kit.checks import flag, whole_number
from paynme_env._kit.rulebook import Rules

MOST_PLAY_OUTS = 1_000_000


class SearchAgent(CompiledAgent):
    """The same seed, budget and position give the same move.

    Args:
        play_outs: the most that one move may take; by default about 20 ms' worth.
        infer: whether to weigh the opponents' hands by their moves, or to deal them uniformly.
        version: the N of `search-vN`.
    """

    _rows_at_once = 1

    def __init__(
        self,
        rules: Rules,
        seed: int | None = 0,
        *,
        play_outs: int | None = None,
        infer: bool = True,
        version: int = 0,
    ) -> None:
        profile = profile_of(rules)
        profile.checked_version("search", version)
        budget = 2 * profile.temper.play_outs // rules.players if play_outs is None else play_outs
        own = whole_number("play_outs", budget, 0, MOST_PLAY_OUTS), flag("infer", infer)
        settings = [*profile.experts[0].settings(), *own]
        super().__init__(rules, search_policy(simulator_of(rules)), settings, seed)
        self._states["seed"] = self._states["rng"]
