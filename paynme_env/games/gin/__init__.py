"""Gin: two players, hidden melds, and a knock. A round is OpenSpiel's `gin_rummy`.

docs/rules.md has the rules and the options, and `_engine` has them as kernels.
"""

from paynme_env._kit.rulebook import register as _register
from paynme_env.games.gin import gin_v0
from paynme_env.games.gin._rules import GinRound, GinRules

__all__ = ["GinRound", "GinRules", "gin_v0"]

_register(GinRules, gin_v0, __all__)
