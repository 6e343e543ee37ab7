"""What `paynme bench` measures. docs/performance.md gives the method.

Each kind of work is prepared by a function that returns a *batch* of it: a function that does a
little, and says how many steps or hands that was.
"""

import dataclasses
import random
import statistics
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pettingzoo
from numpy.typing import NDArray
from tqdm import tqdm

from paynme_agents.registry import make_agent
from paynme_env import GAMES, BatchEnv, MeldRules, PayMeRules, Rules, RummyRules, Step, melds
from paynme_env._util.imports import MissingExtraError, require
from paynme_env.batch import states_of
from paynme_env.cards import NUM_CARDS
from paynme_env.rules import compiled

Batch = Callable[[], int]
_NUM_ENVS = 4096
_SPREAD_GAMES, _SPREAD_STEPS, _PARTING_STEPS = 256, 6000, 100


# Our work


def _chooser(agent: str, rules: Rules, seed: int) -> Callable[[Step], NDArray[np.int64]]:
    player = make_agent(agent, rules, seed)
    return lambda step: player.act(step.observation, step.action_mask)


def _mid_match(rules: Rules, agent: str, num_envs: int, seed: int, threads: int = 1) -> BatchEnv:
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


def batch_steps(rules: Rules, agent: str, seed: int, num_envs: int = _NUM_ENVS) -> Batch:
    env, choose = _mid_match(rules, agent, num_envs, seed), _chooser(agent, rules, seed)
    step = env.step(np.full(num_envs, -1))

    def batch() -> int:
        nonlocal step
        step = env.step(choose(step))
        return num_envs

    return batch


def _threaded_steps(rules: Rules, threads: int, num_envs: int, seed: int) -> Batch:
    env, rng = _mid_match(rules, "random", num_envs, seed, threads), np.random.default_rng(seed)
    return lambda: len(env.step(env.random_actions(rng)).done)


def _pettingzoo_steps(rules: Rules, seed: int) -> Batch:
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


def _solved_hands(solver: Callable[..., Any], hands: NDArray[np.int64], rules: MeldRules) -> Batch:
    counts = as_counts(hands)
    return lambda: len(solver(counts, rules))


# The peers' work: gin rummy in OpenSpiel and RLCard, driven from Python


def _open_spiel_steps(seed: int, cloned: bool = False) -> Batch:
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


def _rlcard_steps(seed: int) -> Batch:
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


def _open_spiel_hands(hands: NDArray[np.int64]) -> Batch:
    require("pyspiel", "bench")
    listed = hands.tolist()
    return lambda: len(open_spiel_deadwoods(listed))


# Measuring each beside its peer


STEPS, _SOLVER, _ONE_THREAD = "OpenSpiel steps", "OpenSpiel solver", "BatchEnv, Pay Me, threads=1"
_HANDS, _THREADED_ENVS = 50_000, 32_768


@dataclasses.dataclass(frozen=True)
class Row:
    """`ratio` is to the row named in `peer`; it is None where that is not installed."""

    work: str
    per_second: float
    peer: str | None
    ratio: float | None
    target: float | None


_Plan = dict[str, tuple[Callable[[], Batch], str | None, float | None]]
"""By name: how to prepare the work, its peer, and the least ratio that we hold it to."""


def _house_plan(rules: Rules, seed: int) -> _Plan:
    default, steps = "BatchEnv, default rules", partial(batch_steps, agent="random", seed=seed)
    return {
        default: (partial(steps, type(rules)(rules.players)), None, None),
        "BatchEnv, house rules": (partial(steps, rules), default, 1 / 3),
    }


def _plan(seed: int) -> _Plan:
    pay_me, rummy, last = PayMeRules(), RummyRules(), PayMeRules().meld_rules(11)
    steps, zoo = partial(batch_steps, seed=seed), partial(_pettingzoo_steps, seed=seed)
    games = {kind.title: kind() for kind in GAMES.values()}.items()
    threads = partial(_threaded_steps, pay_me, num_envs=_THREADED_ENVS, seed=seed)
    ten = random_hands(rummy.deck, 10, _HANDS, seed)
    fourteen = random_hands(pay_me.deck, 14, _HANDS, seed)
    solve = partial(_solved_hands, melds.deadwood)
    discards = partial(_solved_hands, melds.deadwood_after_discard)
    return {
        STEPS: (partial(_open_spiel_steps, seed), None, None),
        f"{STEPS}, from a cloned start": (partial(_open_spiel_steps, seed, True), STEPS, None),
        "RLCard steps": (partial(_rlcard_steps, seed), STEPS, None),
        **{f"BatchEnv, {title}": (partial(steps, r, "random"), STEPS, 100) for title, r in games},
        "BatchEnv, 8-player Pay Me": (partial(steps, PayMeRules(players=8), "random"), STEPS, 40),
        **{
            f"greedy against greedy, {title}": (partial(steps, r, "greedy"), STEPS, 25)
            for title, r in games
        },
        **{f"PettingZoo, {title}": (partial(zoo, r), STEPS, 2) for title, r in games},
        _SOLVER: (partial(_open_spiel_hands, ten), None, None),
        "deadwood, 10 cards, Rummy": (partial(solve, ten, rummy.meld_rules()), _SOLVER, 15),
        "deadwood, 13 cards, round 11": (partial(solve, fourteen[:, :13], last), _SOLVER, 2),
        "deadwood_after_discard, 14 cards": (partial(discards, fourteen, last), _SOLVER, 0.75),
        _ONE_THREAD: (partial(threads, 1), None, None),
        "BatchEnv, Pay Me, threads=2": (partial(threads, 2), _ONE_THREAD, 1.7),
    }


def median_rates(
    batches: Mapping[str, Batch], runs: int, seconds: float, progress: bool = False
) -> dict[str, float]:
    """The runs are interleaved, so that a slow spell of the machine falls on all the work alike."""
    rates: dict[str, list[float]] = {name: [] for name in batches}
    for batch in batches.values():
        batch()  # compiles
    for _ in tqdm(range(runs), "measuring", disable=not progress):
        for name, batch in batches.items():
            start, count = time.perf_counter(), batch()
            while time.perf_counter() - start < seconds:
                count += batch()
            rates[name].append(count / (time.perf_counter() - start))
    return {name: statistics.median(measured) for name, measured in rates.items()}


def measure(
    runs: int,
    seconds: float,
    seed: int,
    only: str = "",
    progress: bool = False,
    house: Rules | None = None,
) -> list[Row]:
    """The rows whose names contain `only`, with their peers; or those for some `house` rules."""
    plan, batches = _plan(seed) if house is None else _house_plan(house, seed), {}
    wanted = {name for name in plan if only.lower() in name.lower()}
    if not wanted:
        raise ValueError(f"no work is named like {only!r}; there are: {'; '.join(plan)}")
    wanted |= {plan[name][1] or name for name in wanted}
    for name in tqdm([name for name in plan if name in wanted], "preparing", disable=not progress):
        try:
            batches[name] = plan[name][0]()
        except MissingExtraError:
            continue
    rates, rows = median_rates(batches, runs, seconds, progress), []
    for name, rate in rates.items():
        _, peer, target = plan[name]
        rows.append(Row(name, rate, peer, rate / rates[peer] if peer in rates else None, target))
    return rows
