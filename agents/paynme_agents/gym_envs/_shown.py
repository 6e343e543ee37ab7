"""What the environments show of a turn: observations, infos and frames."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from paynme_agents.seating import Seating, Turn
from paynme_env import Rules, render

RENDER_MODES = ["ansi", "human", "rgb_array"]


def observation_space(rules: Rules) -> spaces.Box:
    low, high = rules.observation_bounds
    return spaces.Box(low.astype(np.float32), high.astype(np.float32), dtype=np.float32)


def observations(turn: Turn, games: int | slice = slice(None)) -> NDArray[np.float32]:
    return turn.observation[games].astype(np.float32)


def infos(turn: Turn) -> dict[str, NDArray[Any]]:
    """One row for each game. The arrays are the turn's own."""
    return {"action_mask": turn.action_mask, "illegal": turn.illegal}


def known_mode(render_mode: str | None) -> str | None:
    if render_mode in (None, *RENDER_MODES):
        return render_mode
    gymnasium.logger.warn(f"render_mode {render_mode!r} is not one of {RENDER_MODES}")
    return None


def frame(seating: Seating, index: int, mode: str | None) -> Any:
    """The table as the learner sees it."""
    game, seat = seating.game(index), int(seating.seats[index])
    if mode == "human":
        print(render.text(game, seat))
    elif mode is not None:
        return render.text(game, seat) if mode == "ansi" else render.picture(game, seat)
    return None
