"""`search-v1` for the games that have none, since it does not clearly beat the champion there."""

from paynme_agents._core.profile import Guide
from paynme_agents.search import GuidedSearch
from paynme_agents.trained import champion

GUIDES = {"pay-me": Guide(360, turns=2, trust=0.2), "gin": Guide(240, turns=3, trust=0.8)}


def search(rules, seed):
    """For two players."""
    guide = GUIDES[rules.game]
    return GuidedSearch(champion(rules, version=1), guide, guide.play_outs, infer=True, seed=seed)
