"""Our side of the benchmark. Each function prepares some work, and returns a *batch* of it: a
function that does a little and says how many steps or hands that was."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np
import pettingzoo
from numpy.typing import NDArray

from paynme_agents.random import RandomAgent
from paynme_agents.registry import make_agent
from paynme_env import BatchEnv, MeldRules, Rules, Step
from paynme_env._kit.engine import compiled, states_of
from paynme_env.cards import NUM_CARDS

Batch = Callable[[], int]
NUM_ENVS = 4096
_SPREAD_GAMES, _SPREAD_STEPS, _PARTING_STEPS = 256, 6000, 100


def _chooser(agent: str, rules: Rules, seed: int) -> Callable[[Step], NDArray[np.int64]]:
    """A random step's choice reads the mask alone, as the peers' does."""
    player = make_agent(agent, rules, seed)
    if isinstance(player, RandomAgent):
        return lambda step: player._pick(step.action_mask)
    return lambda step: player.act(step.observation, step.action_mask)


def mid_match(rules: Rules, agent: str, num_envs: int, seed: int, threads: int = 1) -> BatchEnv:
    """Games spread over whole matches, so that any stretch of steps sees every kind of round."""
    env, choose = BatchEnv(rules, _SPREAD_GAMES), _chooser(agent, rules, seed)
    step, rng = env.reset(seed), np.random.default_rng(seed)
    stop = rng.integers(_SPREAD_STEPS, size=_SPREAD_GAMES)
    for count in range(_SPREAD_STEPS):
        step = env.step(np.where(count < stop, choose(step), -1))
    games = [env.game(index) for index in range(_SPREAD_GAMES)]
    large = BatchEnv(rules, num_envs, threads=threads)
    step = large.reset(games=[games[index % _SPREAD_GAMES] for index in range(num_envs)])
    # Copies of one game must part ways, or the processor would learn their branches.
    states_of(large)["seed"] = rng.integers(2**62, size=num_envs)
    for _ in range(_PARTING_STEPS):
        step = large.step(choose(step))
    return large


def batch_steps(rules: Rules, agent: str, seed: int, num_envs: int = NUM_ENVS) -> Batch:
    env, choose = mid_match(rules, agent, num_envs, seed), _chooser(agent, rules, seed)
    step = env.step(np.full(num_envs, -1))

    def batch() -> int:
        nonlocal step
        step = env.step(choose(step))
        return num_envs

    return batch


def threaded_steps(rules: Rules, threads: int, num_envs: int, seed: int) -> Batch:
    env, rng = mid_match(rules, "random", num_envs, seed, threads), np.random.default_rng(seed)
    return lambda: len(env.step(env.random_actions(rng)).done)


def pettingzoo_steps(rules: Rules, seed: int) -> Batch:
    env = pettingzoo.make("aec", f"paynme/{compiled(rules).engine.name}-v0")
    rng = random.Random(seed)

    def batch() -> int:
        env.reset(seed=rng.getrandbits(62))
        steps = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(rng.choice(observation["action_mask"].nonzero()[0]))
                steps += 1
        return steps

    return batch


def random_hands(deck: tuple[int, ...], size: int, count: int, seed: int) -> NDArray[np.int64]:
    """(count, size) card ids."""
    return np.random.default_rng(seed).permuted(np.tile(deck, (count, 1)), axis=1)[:, :size]


def as_counts(hands: NDArray[np.int64]) -> NDArray[np.int8]:
    counts = np.zeros((len(hands), NUM_CARDS), np.int8)
    np.add.at(counts, (np.arange(len(hands))[:, None], hands), 1)
    return counts


def solved_hands(solver: Callable[..., Any], hands: NDArray[np.int64], rules: MeldRules) -> Batch:
    counts = as_counts(hands)
    return lambda: len(solver(counts, rules))
