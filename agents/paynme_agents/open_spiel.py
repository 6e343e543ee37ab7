"""An OpenSpiel bot as an agent. See docs/open-spiel.md."""

import functools
import random
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents.base import Context, Factory, checked_mask
from paynme_env import Event, Rules, open_spiel
from paynme_env._util.checks import seed_or_random, shown

MakeBot = Callable[[Any, int], Any]


def open_spiel_agent(make_bot: MakeBot, reward: str = "margin") -> Factory:
    """A factory of agents that each ask one bot, `make_bot(game, seed)`, for `step(state)`.

    The bot is always player 0, and serves many matches. Its state comes from
    `paynme_env.open_spiel.state_from`, so the hidden cards are dealt at random. It is asked for
    nothing else, and is not asked when just one move is legal.
    """
    if not callable(make_bot):
        raise ValueError(f"make_bot must be a function of (game, seed), not {shown(make_bot)}")

    def factory(rules: Rules, seed: int | None = 0) -> Any:
        return _BotAgent(open_spiel.load(rules, reward), make_bot, seed)

    return functools.update_wrapper(factory, make_bot, updated=())  # results use the bot's name


class _BotAgent:
    def __init__(self, game: Any, make_bot: MakeBot, seed: int | None) -> None:
        self._game, self._rng = game, random.Random(seed_or_random(seed))
        self._bot = make_bot(game, self._rng.getrandbits(31))  # NumPy and C++ both take that
        if not hasattr(self._bot, "step"):
            raise ValueError(f"make_bot must give a bot with `step`, not {shown(self._bot)}")
        self._events: dict[int, list[Event]] = {}  # by slot

    def act(
        self, observation: ArrayLike, action_mask: ArrayLike, context: Context
    ) -> NDArray[np.int64]:
        masks = checked_mask(self._game.rules, observation, action_mask)
        slots = context.slot.tolist()
        for slot, is_first, news in zip(slots, context.is_first, context.events, strict=True):
            if is_first:
                self._events[slot] = []
            self._events[slot] += news
        rows = zip(slots, np.asarray(observation), masks, strict=True)
        return np.array([self._choose(*row) for row in rows], np.int64)

    def _choose(self, slot: int, observation: NDArray[Any], mask: NDArray[np.int8]) -> int:
        legal = np.flatnonzero(mask)
        if len(legal) == 1:
            return int(legal[0])
        seed = self._rng.getrandbits(63)
        state = open_spiel.state_from(self._game, self._events[slot], observation, seed)
        return int(self._bot.step(state))
