"""Pay Me as a PettingZoo environment. Its id in the registry is `paynme/pay_me-v0`."""

from paynme_env._pettingzoo import TableEnv, metadata
from paynme_env.games.pay_me.rules import PayMeRules


class raw_env(TableEnv):
    __doc__ = TableEnv.__doc__
    metadata = metadata("pay_me_v0")
    _kind = PayMeRules


env = raw_env  # it checks its input and the order of calls itself, so it needs no wrappers
