"""Adds up each seat's luck: the value of what came, less the mean of all that could have come.

Given everything that has happened, the top of a hidden stock is any of its cards with equal chance,
and a new deal's hands could as well have gone to the next seats round. So every term has an
expectation of exactly 0, whatever the agents do and whatever the network believes.
"""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from paynme_agents._luck import features, network
from paynme_agents._luck.features import SCENE
from paynme_agents._luck.network import INPUTS
from paynme_agents._profile import Profile, profile_of
from paynme_env import BatchEnv, Rules
from paynme_env._kit.bits import copies, distinct, each, get
from paynme_env._kit.engine import DRAW_STOCK, WAIT, compiled, states_of
from paynme_env._kit.kernels import Array, Record, entry, kernel, named, scratch

# The kinds of luck, in points: what its hands were worth to a seat, what its draws were worth to
# it, and what they were worth to each of the others.
DEALT, DRAWN, DRAWN_FOR_OTHERS = range(3)
KINDS = 3


@kernel
def _add_deal(game: Record, scene: Record, weights: Record, totals: Array) -> None:
    inputs, mean = scratch(INPUTS), 0.0
    for seat in range(game.players):
        features.describe_others(game, scene, seat, True, inputs.shared)
        features.describe_own(scene, seat, 0, inputs.own)
        network.begin(weights, inputs)
        worth = network.points(weights, inputs)[0]
        totals[seat, DEALT] += worth
        mean += worth / game.players
    for seat in range(game.players):
        totals[seat, DEALT] -= mean


@kernel
def _add_draw(game: Record, scene: Record, weights: Record, totals: Array) -> None:
    inputs, seat, stock = scratch(INPUTS), game.player, get(scene.stock)
    features.describe_others(game, scene, seat, False, inputs.shared)
    network.begin(weights, inputs)
    for card in each(distinct(stock)):
        features.describe_own(scene, seat, 1 << card, inputs.own)
        own, others = network.points(weights, inputs)
        surprise = (card == game.stock[game.stock_size - 1]) - copies(stock, card) / game.stock_size
        totals[seat, DRAWN] += surprise * own
        totals[seat, DRAWN_FOR_OTHERS] += surprise * others


@functools.cache
def _loop(profile: Profile) -> Callable[..., None]:
    look = profile.look

    @entry
    @named(look.__name__)
    def add(
        games: Array,
        options: Array,
        weights: Array,
        starting: bool,
        matches: Array,
        actions: Array,
        totals: Array,
    ) -> None:
        scene = scratch(SCENE)
        for i in range(len(games)):
            game = games[i]
            dealt, draws = starting or game.round_done != 0, actions[i] == DRAW_STOCK
            if actions[i] == WAIT or not (dealt or draws):
                continue
            look(game, options[0], scene)
            if scene.stock_is_hidden:
                features.survey(game, scene)
                if dealt:
                    _add_deal(game, scene, weights[0], totals[matches[i]])
                if draws:
                    _add_draw(game, scene, weights[0], totals[matches[i]])

    return add


def margin_shares(players: int) -> NDArray[np.float64]:
    """(seats × kinds, seats): each margin's share of the luck, if its values were exact."""
    own = (players * np.eye(players) - 1) / (players - 1)
    return np.stack([own, own, -own], axis=1).reshape(-1, players)


class Meter:
    """`totals` is (matches, seats, kinds of luck)."""

    def __init__(self, meld_rules: Rules, matches: int) -> None:
        self.totals = np.zeros((matches, meld_rules.players, KINDS))
        self._rules, self._starting = meld_rules, True

    def add(self, env: BatchEnv, matches: NDArray[np.int64], actions: NDArray[np.int64]) -> None:
        """Call this before every step, with the match in each of the env's rows."""
        profile, options = profile_of(self._rules), compiled(self._rules).options
        weights = network.weights_of(profile)
        _loop(profile)(
            states_of(env), options, weights, self._starting, matches, actions, self.totals
        )
        self._starting = False
