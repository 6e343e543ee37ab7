"""Classic Rummy: melds and lay-offs go on the table, and the highest total wins.

docs/rules.md has the rules and the options, and `engine` has them as kernels.
"""

from paynme_env._pettingzoo import register
from paynme_env.games.rummy import rummy_v0

register(rummy_v0)
