"""Gin's part of `paynme_env._kit`, for its compiled agents. Nothing here is for users."""

from paynme_env.games.gin._actions import KNOCK, PASS
from paynme_env.games.gin._engine import DEAREST, HAND_SIZE, OFFER, WALL, at_the_wall, knocks
from paynme_env.games.gin._prospects import PROSPECTS, live_cards, look_ahead, loose_cards

__all__ = [
    "DEAREST",
    "HAND_SIZE",
    "KNOCK",
    "OFFER",
    "PASS",
    "PROSPECTS",
    "WALL",
    "at_the_wall",
    "knocks",
    "live_cards",
    "look_ahead",
    "loose_cards",
]
