"""The vector environment's arguments, taken and refused as `SyncVectorEnv` does."""

import math
from collections.abc import Sized
from typing import Any

import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from paynme_env._kit.checks import shown

Seeded = tuple[np.random.Generator, int]
_NO_LIMIT = -1  # as in `gymnasium.make`


def step_limit(steps: Any) -> float:
    if steps is None or steps == _NO_LIMIT:
        return math.inf
    if not isinstance(steps, int):
        raise TypeError(f"max_episode_steps must be an int, not {shown(steps)}")
    if steps < 1:
        raise ValueError(f"max_episode_steps must be at least 1, not {shown(steps)}")
    return steps


def autoreset_mode(mode: Any) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        known = ", ".join(repr(each.value) for each in AutoresetMode)
        message = f"autoreset_mode must be an AutoresetMode or one of {known}, not {shown(mode)}"
        raise ValueError(message) from None


def reset_mask(mask: Any, count: int) -> NDArray[np.bool_]:
    if not isinstance(mask, np.ndarray):
        raise TypeError(f"reset_mask must be a numpy array, not {shown(mask)}")
    if mask.shape != (count,):
        raise ValueError(f"reset_mask must have shape {(count,)}, not {mask.shape}")
    if mask.dtype != np.bool_:
        raise TypeError(f"reset_mask must hold booleans, not {mask.dtype}")
    if not mask.any():
        raise ValueError("reset_mask must mark at least one match")
    return mask


def generators(seeds: Any, marked: NDArray[np.bool_]) -> dict[int, Seeded | None]:
    """For each marked game its generator and seed, or None if it is to go on unseeded."""
    if isinstance(seeds, int):
        seeds = range(seeds, seeds + len(marked))
    if not isinstance(seeds, Sized):
        raise TypeError(f"seed must be an int, a list of seeds or None, not {shown(seeds)}")
    if len(seeds) != len(marked):
        raise ValueError(f"{len(marked)} matches need {len(marked)} seeds, not {len(seeds)}")
    listed: Any = seeds
    plain = [int(seed) if isinstance(seed, np.integer) else seed for seed in listed]
    return {
        game: None if plain[game] is None else seeding.np_random(plain[game])
        for game in np.flatnonzero(marked).tolist()
    }


def heeded(actions: Any, ignored: NDArray[np.bool_]) -> Any:
    """The actions. In a list, anything at all may stand for one that is ignored."""
    if not isinstance(actions, list | tuple) or len(actions) != len(ignored):
        return actions
    return [0 if skip else action for action, skip in zip(actions, ignored.tolist(), strict=True)]
