"""Pay Me's part of `paynme_env._kit`, for its compiled agents. Nothing here is for users."""

from paynme_env.games.pay_me._actions import PAY_ME, PAY_ME_DISCARDING
from paynme_env.games.pay_me._engine import is_last_turn, may_take_pile

__all__ = ["PAY_ME", "PAY_ME_DISCARDING", "is_last_turn", "may_take_pile"]
