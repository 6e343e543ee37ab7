"""Pay Me: 11 rounds of growing hands and changing wild cards, in which the lowest total wins.

docs/rules.md has the rules and the options, and `_engine` has them as kernels.
"""

from paynme_env._kit.rulebook import register as _register
from paynme_env.games.pay_me import pay_me_v0
from paynme_env.games.pay_me._rules import PayMeRound, PayMeRules

__all__ = ["PayMeRound", "PayMeRules", "pay_me_v0"]

_register(PayMeRules, pay_me_v0, __all__)
