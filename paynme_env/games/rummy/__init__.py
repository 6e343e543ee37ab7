"""Classic Rummy: melds and lay-offs go on the table, and the highest total wins.

docs/rules.md has the rules and the options, and `_engine` has them as kernels.
"""

from paynme_env._kit.rulebook import register as _register
from paynme_env.games.rummy import rummy_v0
from paynme_env.games.rummy._rules import RummyRound, RummyRules

__all__ = ["RummyRound", "RummyRules", "rummy_v0"]

_register(RummyRules, rummy_v0, __all__)
