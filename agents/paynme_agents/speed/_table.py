"""Runs every kind of work in turn, several times over, and sets each beside its peer."""

import dataclasses
import statistics
import time
from collections.abc import Callable, Mapping
from functools import partial

from tqdm import tqdm

from paynme_agents.speed import _peers as peers
from paynme_agents.speed import _work as work
from paynme_env import GAMES, PayMeRules, Rules, RummyRules, melds
from paynme_env._kit.checks import MissingExtraError

STEPS, SOLVER, ONE_THREAD = "OpenSpiel steps", "OpenSpiel solver", "BatchEnv, Pay Me, threads=1"
_HANDS, _THREADED_ENVS = 50_000, 32_768


@dataclasses.dataclass(frozen=True)
class Row:
    """`ratio` is to the row named in `peer`; it is None where that is not installed."""

    work: str
    per_second: float
    peer: str | None
    ratio: float | None
    target: float | None


Plan = dict[str, tuple[Callable[[], work.Batch], str | None, float | None]]
"""By name: how to prepare the work, its peer, and the least ratio that we hold it to."""


def _house_plan(rules: Rules, seed: int) -> Plan:
    default, steps = "BatchEnv, default rules", partial(work.batch_steps, agent="random", seed=seed)
    return {
        default: (partial(steps, type(rules)(rules.players)), None, None),
        "BatchEnv, house rules": (partial(steps, rules), default, 1 / 3),
    }


def _plan(seed: int) -> Plan:
    pay_me, rummy, last = PayMeRules(), RummyRules(), PayMeRules().meld_rules(11)
    steps, zoo = partial(work.batch_steps, seed=seed), partial(work.pettingzoo_steps, seed=seed)
    games = {kind.title: kind() for kind in GAMES.values()}.items()
    threads = partial(work.threaded_steps, pay_me, num_envs=_THREADED_ENVS, seed=seed)
    ten = work.random_hands(rummy.deck, 10, _HANDS, seed)
    fourteen = work.random_hands(pay_me.deck, 14, _HANDS, seed)
    solve = partial(work.solved_hands, melds.deadwood)
    discards = partial(work.solved_hands, melds.deadwood_after_discard)
    return {
        STEPS: (partial(peers.open_spiel_steps, seed), None, None),
        f"{STEPS}, from a cloned start": (partial(peers.open_spiel_steps, seed, True), STEPS, None),
        "RLCard steps": (partial(peers.rlcard_steps, seed), STEPS, None),
        **{f"BatchEnv, {title}": (partial(steps, r, "random"), STEPS, 100) for title, r in games},
        "BatchEnv, 8-player Pay Me": (partial(steps, PayMeRules(players=8), "random"), STEPS, 40),
        **{
            f"greedy against greedy, {title}": (partial(steps, r, "greedy"), STEPS, 25)
            for title, r in games
        },
        **{f"PettingZoo, {title}": (partial(zoo, r), STEPS, 2) for title, r in games},
        SOLVER: (partial(peers.open_spiel_hands, ten), None, None),
        "deadwood, 10 cards, Rummy": (partial(solve, ten, rummy.meld_rules()), SOLVER, 15),
        "deadwood, 13 cards, round 11": (partial(solve, fourteen[:, :13], last), SOLVER, 2),
        "deadwood_after_discard, 14 cards": (partial(discards, fourteen, last), SOLVER, 0.75),
        ONE_THREAD: (partial(threads, 1), None, None),
        "BatchEnv, Pay Me, threads=2": (partial(threads, 2), ONE_THREAD, 1.7),
    }


def median_rates(
    batches: Mapping[str, work.Batch], runs: int, seconds: float, progress: bool = False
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
