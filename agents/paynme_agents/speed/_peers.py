"""The peers' side of the benchmark: gin rummy in OpenSpiel and RLCard, driven from Python."""

import random

import numpy as np
from numpy.typing import NDArray

from paynme_agents.speed._work import Batch
from paynme_env._kit.checks import require


def open_spiel_steps(seed: int, cloned: bool = False) -> Batch:
    """A step is a player's move. Chance nodes need no observation, and are not counted."""
    game, rng = require("pyspiel", "bench").load_game("gin_rummy"), random.Random(seed)
    new_state = game.new_initial_state().clone if cloned else game.new_initial_state

    def batch() -> int:
        state, steps = new_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():
                state.observation_tensor()
                state.legal_actions_mask()
                steps += 1
            state.apply_action(rng.choice(state.legal_actions()))
        return steps

    return batch


def rlcard_steps(seed: int) -> Batch:
    env = require("rlcard", "bench").make("gin-rummy", config={"seed": seed})
    rng = random.Random(seed)

    def batch() -> int:
        (state, _), steps = env.reset(), 0
        while not env.is_over():
            state, _ = env.step(rng.choice(list(state["legal_actions"])))
            steps += 1
        return steps

    return batch


def open_spiel_deadwoods(hands: list[list[int]]) -> list[int]:
    """Its ids also run through the ranks of one suit after another, so ours serve as they are."""
    return list(
        map(require("pyspiel", "bench").gin_rummy.GinRummyUtils(13, 4, 10).min_deadwood, hands)
    )


def open_spiel_hands(hands: NDArray[np.int64]) -> Batch:
    require("pyspiel", "bench")
    listed = hands.tolist()
    return lambda: len(open_spiel_deadwoods(listed))
