"""Rummy as a PettingZoo environment. Its id in the registry is `paynme/rummy-v0`."""

from paynme_env._pettingzoo import TableEnv, metadata
from paynme_env.games.rummy.rules import RummyRules


class raw_env(TableEnv):
    __doc__ = TableEnv.__doc__
    metadata = metadata("rummy_v0")
    _kind = RummyRules


env = raw_env  # it checks its input and the order of calls itself, so it needs no wrappers
