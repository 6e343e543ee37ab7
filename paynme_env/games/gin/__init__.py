"""Gin: two players, hidden melds, and a knock. A round is OpenSpiel's `gin_rummy`.

docs/rules.md has the rules and the options, and `engine` has them as kernels.
"""

from paynme_env._pettingzoo import register
from paynme_env.games.gin import gin_v0

register(gin_v0)
