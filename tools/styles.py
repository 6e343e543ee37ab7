"""Scripted players of other styles than `expert`'s, for a champion to train against.

Each is a factory, so its name is such as `styles:early_knocker`.
"""

from functools import partial

from paynme_agents._core.scripted import CompiledAgent
from paynme_agents.expert import ExpertAgent
from paynme_agents.games.gin.players import SCRIPT, TERMS, WEIGHTS


def _gin_expert(rules, seed=0, **added):
    """With these amounts added to the weights of its terms."""
    settings = SCRIPT.settings()
    for term, amount in added.items():
        settings[WEIGHTS + 2 * TERMS.index(term)] += amount
    return CompiledAgent(rules, SCRIPT.policy, settings.tolist(), seed)


early_knocker = partial(_gin_expert, knock=50, knock_chance=8, next_deadwood=-0.3)
undercutter = partial(_gin_expert, knock=10, knock_deadwood=-8, deadwood=-0.5)
gin_seeker = partial(_gin_expert, knock=-200, loose=-2, gin_chance=30)

early_melder = partial(ExpertAgent, hold=0)  # in Rummy
long_holder = partial(ExpertAgent, hold=40)
