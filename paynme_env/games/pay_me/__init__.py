"""Pay Me: 11 rounds of growing hands and changing wild cards, in which the lowest total wins.

docs/rules.md has the rules and the options, and `engine` has them as kernels.
"""

from paynme_env._pettingzoo import register
from paynme_env.games.pay_me import pay_me_v0

register(pay_me_v0)
