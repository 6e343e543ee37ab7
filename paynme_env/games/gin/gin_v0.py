"""Gin as a PettingZoo environment. See docs/pettingzoo.md."""

from paynme_env._pettingzoo import TableEnv, metadata
from paynme_env.games.gin.rules import GinRules

__all__ = ["env", "raw_env"]


class raw_env(TableEnv):
    """Takes the keywords of docs/pettingzoo.md, and every option of `GinRules`."""

    metadata = metadata("gin_v0")
    _kind = GinRules


env = raw_env  # it checks its input and the order of calls itself, so it needs no wrappers
