"""Picks the likelier guesses at the other hand, for play-outs by a trained agent.

The traits of `_core.inference` are quick enough to deal by, but they miss much of what a player's
moves show. A move that profits from such a gap looks better in the play-outs than it is. So a
network has learnt to tell the true hand from those guesses: its value, for the position as the
other seat would see it, is the log odds of that hand. tools/fit_hands.py trains it.
"""

import functools

import numpy as np
from numpy.typing import NDArray

from paynme_agents._core.profile import profile_of
from paynme_agents._core.simulator import States
from paynme_agents.trained import TrainedAgent, shipped
from paynme_env import Rules
from paynme_env.batch import batch_of

FILE = "hands.safetensors"
_GUESSES = 5  # from which one deal is picked


@functools.lru_cache(maxsize=8)
def _network(rules: Rules) -> TrainedAgent | None:
    """None, unless the game has one that learnt with these players, this pack and this deal."""
    if not (file := profile_of(rules).folder / FILE).exists():
        return None
    policy = shipped(file)
    ours, its = ((own.players, own.deck, own.hand_size(1)) for own in (rules, policy.rules))
    return policy(rules) if ours == its else None


def guesses_for(rules: Rules, deals: int) -> int:
    """How many `picked` needs."""
    return deals if _network(rules) is None else deals * _GUESSES


def as_the_other_sees(rules: Rules, guesses: States) -> tuple[NDArray[np.int16], NDArray[np.bool_]]:
    """Observations, and masks with one action each, since only the values are wanted."""
    masks = np.zeros((len(guesses), rules.num_actions), bool)
    masks[:, 0] = True
    return batch_of(rules, guesses).observe(np.ones(len(guesses), np.int64)), masks


def picked(rules: Rules, guesses: States, rng: np.random.Generator) -> States:
    """Each deal is drawn from guesses of its own, so independent guesses give independent deals."""
    if (network := _network(rules)) is None:
        return guesses
    _, log_odds = network._choose(*as_the_other_sees(rules, guesses))
    drawn = (log_odds + rng.gumbel(size=len(guesses))).reshape(_GUESSES, -1).argmax(axis=0)
    return guesses.reshape(_GUESSES, -1)[drawn, np.arange(len(drawn))]
