"""Gin as a PettingZoo environment. Its id in the registry is `paynme/gin-v0`.

If you come from OpenSpiel 2.0.2's `gin_rummy` or RLCard 1.2.0's `gin-rummy`, this is where
things are. OpenSpiel's melds after a knock are actions 56 to 240, a lay-off is the card's id,
and 54 finishes. RLCard's actions 0 and 1 score the hands. Here all that takes no actions.

=========================== ===================================== =========================
Our observation             OpenSpiel's 644 numbers               RLCard's 5 × 52
=========================== ===================================== =========================
`hand`                      `private_hand[player]`                plane 0
`top`                       `upcard`                              plane 1
`pile`                      `discard_pile`: no top card, no order plane 2, likewise
`known[1]`                  none                                  plane 3
cards in none of these      none                                  plane 4
`stock_size`, `knock_limit` `stock_size`, `knock_card`, in unary  none
`player`, from the observer `player`, `current_player`            none
`last_round.layouts`        `layed_melds`                         none
=========================== ===================================== =========================

OpenSpiel calls `knock_limit` `knock_card`. It has `gin_bonus`, `undercut_bonus` and `oklahoma`
under the same names. Its `num_ranks`, `num_suits` and `hand_size` are our `ranks`, `suits` and
`cards_dealt`. In a short deck it numbers the cards without gaps, and our ids stay as they are. It
has nothing for `max_takes`, or for the options of classic Gin. Its player 0 always starts, and its
`returns` are our "margin" reward.
With four suits and few ranks, it fails on laying a set of three that has no spade. Ours scores it.

RLCard calls `knock_limit` `going_out_deadwood_count`, and has no bonuses and no Oklahoma. Its
`dealer_for_round` picks the dealer, who is random here. It pays 1 for gin, 0.2 for a knock, and
otherwise −deadwood / 100. Its first player is dealt 11 cards, and no card is turned up. By
default it forbids discarding the card just taken from the pile, as `keep_taken` does. Both play a
single round.
"""

from paynme_env._pettingzoo import TableEnv, metadata
from paynme_env.games.gin.rules import GinRules


class raw_env(TableEnv):
    __doc__ = TableEnv.__doc__
    metadata = metadata("gin_v0")
    _kind = GinRules


env = raw_env  # it checks its input and the order of calls itself, so it needs no wrappers
