"""Released import paths whose code lives elsewhere now."""

import sys

from paynme_agents import greedy
from paynme_agents._profile import PROFILES
from paynme_agents.games.pay_me import _greedy as pay_me
from paynme_agents.games.rummy import _greedy as rummy
from paynme_agents.games.rummy import _holding as holding

sys.modules["paynme_agents.holding"] = holding
vars(sys.modules["paynme_agents"]).update(holding=holding)
holding.HoldingAgent.__module__ = "paynme_agents.holding"  # as stored results name it

vars(greedy).update(
    POLICIES={game: profile.greedy for game, profile in PROFILES.items()},
    greedy_pay_me=pay_me.greedy_pay_me,
    greedy_rummy=rummy.greedy_rummy,
    richest_lay_off=rummy.richest_lay_off,
    richest_meld=rummy.richest_meld,
)
