"""`greedy`, the yardstick. docs/agents.md defines it exactly, and it is never improved."""

from paynme_agents._core.profile import profile_of
from paynme_agents._core.scripted import CompiledAgent
from paynme_env import Rules


class GreedyAgent(CompiledAgent):
    """Remembers nothing and counts no cards. It uses no chance, so the seed changes nothing."""

    def __init__(self, rules: Rules, seed: int | None = 0) -> None:
        super().__init__(rules, profile_of(rules).greedy, seed=seed)
