"""The arena's functions: they check what they are given, and start a run."""

import dataclasses
import itertools
import os
from collections.abc import Iterable
from typing import Any

from paynme_agents._asking import concurrency_of
from paynme_agents.arena import _file
from paynme_agents.arena._outputs import FilePath, check_new_file
from paynme_agents.arena._plan import BLOCK, MAX_AGENTS, Plan
from paynme_agents.arena._precision import sized
from paynme_agents.arena._result import Result
from paynme_agents.arena._run import Run, Running
from paynme_agents.base import Factory
from paynme_agents.registry import (
    AgentSpec,
    as_stored,
    identify,
    is_built_in,
    is_language_model,
    resolve,
    source_of,
)
from paynme_env import Rules
from paynme_env._kit.checks import seed_or_random, shown
from paynme_env.rules import checked_rules

DEFAULT_DEALS = 1000


def _listed(what: str, values: Any) -> list[Any]:
    if isinstance(values, str | bytes | set | dict) or not isinstance(values, Iterable):
        raise ValueError(f"{what} must be a list, not {shown(values)}")
    return list(itertools.islice(values, MAX_AGENTS + 1))


def play(
    agents: Iterable[AgentSpec],
    rules: Rules,
    deals: int | None = None,
    seed: int | None = 0,
    **options: Any,
) -> Result:
    """Play duplicate deals at one table, with one agent per seat.

    The options are those of `tournament`.
    """
    listed = _listed("agents", agents)
    if len(listed) != checked_rules(rules).players:
        raise ValueError(
            f"{rules.players} players need {rules.players} agents, one per seat, not "
            f"{len(listed)}; arena.tournament takes any number"
        )
    return tournament(listed, rules, deals, seed, **options)


def tournament(
    agents: Iterable[AgentSpec],
    rules: Rules,
    deals: int | None = None,
    seed: int | None = 0,
    *,
    names: Iterable[str] | None = None,
    luck: bool = True,
    precision: float | None = None,
    precision_of: str = "win_rate",
    jobs: int = 1,
    ray: str | None = None,
    out: FilePath | None = None,
    record: FilePath | None = None,
    progress: bool = False,
    on_fault: str = "stop",
    transcripts: FilePath | None = None,
) -> Result:
    """Play the same duplicate deals at every table that the agents can make.

    Args:
        deals: how many each table plays; 1,000 unless this or `precision` is given.
        names: what the result calls the agents.
        luck: whether to measure luck, for the adjusted margins. It is quicker without.
        precision: the wanted half-width of the intervals of `precision_of`, which is
            "win_rate", "margin" or "adjusted_margin". A pilot finds the number of deals.
        jobs: how many local processes play.
        ray: the address of a Ray cluster that plays instead.
        out: a new file that holds the result as it grows, for `load` and `resume`.
        record: a new file for the record of every match.
        progress: whether to show a progress bar on standard error.
        on_fault: "stop" at an agent's error or illegal move, or play a "random" legal one.
        transcripts: a file that gets every prompt and answer of a language model.

    Raises:
        AgentError, Interrupted, OutputError: their `result` holds what was played.
    """
    listed = _listed("agents", agents)
    factories = [resolve(agent) for agent in listed]
    sources = tuple(map(source_of, listed))
    if deals is not None and precision is not None:
        raise ValueError("give deals or precision, not both")
    plan = Plan(
        rules,
        sources if names is None else tuple(_listed("names", names)),
        sources,
        DEFAULT_DEALS if deals is None else deals,
        seed_or_random(seed),
        luck,
        tuple(map(identify, listed, itertools.repeat(checked_rules(rules)), factories)),
        on_fault,
        1 if any(map(concurrency_of, factories)) else BLOCK,
    )
    how = Running(jobs, ray, out, record, progress, transcripts)
    if out is not None:
        check_new_file(out, "resume it, or choose another name")
    if record is not None:
        check_new_file(record)
    if precision is not None:
        plan = sized(plan, factories, how, precision, precision_of)
    return Run(plan, factories, how).finish()


def load(path: FilePath) -> Result:
    """The result in a file that `out=` or `Result.save` wrote. No agent is loaded."""
    return Result(*_file.read(path))


def resume(
    path: FilePath,
    agents: Iterable[AgentSpec] = (),
    *,
    jobs: int = 1,
    ray: str | None = None,
    record: FilePath | None = None,
    progress: bool = False,
    on_fault: str | None = None,
    transcripts: FilePath | None = None,
) -> Result:
    """Finish the run in a file, and keep the file up to date. The result is as if it never stopped.

    A file cannot make code run, so every factory and `module:factory` must be in `agents` again.
    Built-in agents and run folders need not be. Each keeps the version that began the run, and
    other weights than those are refused. `record` gets the matches that are played now.
    A run that stopped at a fault can go on with `on_fault="random"`.
    """
    so_far = load(path)
    plan = dataclasses.replace(so_far._plan, on_fault=on_fault or so_far._plan.on_fault)
    if plan.on_fault == "stop" != so_far._plan.on_fault:
        raise ValueError(
            f"the run in {path} has replaced faults by random moves, and must go on so"
        )
    how = Running(jobs, ray, path, record, progress, transcripts)
    if record is not None:
        check_new_file(record)
    given: dict[str, list[AgentSpec]] = {}
    for agent in _listed("agents", agents):
        resolve(agent)
        if source_of(agent) not in plan.sources:
            raise ValueError(f"{path} has no agent {source_of(agent)!r}, only {list(plan.sources)}")
        given.setdefault(source_of(agent), []).append(agent)
    if so_far.complete:
        if record is not None:
            raise ValueError(f"the run in {path} is finished, so there are no matches to record")
        return so_far

    factories = [_as_it_began(plan, index, given, path) for index in range(len(plan.sources))]
    return Run(plan, factories, how, so_far).finish()


def _as_it_began(
    plan: Plan, index: int, given: dict[str, list[AgentSpec]], path: FilePath
) -> Factory:
    source, identity = plan.sources[index], plan.identities[index]
    agent: AgentSpec = as_stored(source, identity)
    if source in given and not is_built_in(source):
        agent = _in_turn(given[source], plan.sources, index)
    elif ":" in source and not (_is_a_path(source) or is_language_model(source)):
        raise ValueError(
            f"the agent {source!r} in {path} is code, and a file never makes code run: "
            "if you trust it, name it again when you resume"
        )
    factory = resolve(agent)
    if identity.weights_sha256 not in (None, identify(agent, plan.rules, factory).weights_sha256):
        raise ValueError(
            f"the weights of {source!r} have changed since the run in {path} began, so resuming "
            "would mix two agents in one row: start a new run, or put the old weights back"
        )
    return factory


def _in_turn(given: list[AgentSpec], sources: tuple[str, ...], index: int) -> AgentSpec:
    """Different factories can share a source, as lambdas do. They are matched in order."""
    source = sources[index]
    if not any(map(callable, given)):
        return given[0]
    if len(given) != sources.count(source):
        raise ValueError(f"the run has {sources.count(source)} of {source!r}: name it that often")
    return given[sources[:index].count(source)]


def _is_a_path(source: str) -> bool:
    """Whether `resolve` would take it for weights, and never for code."""
    return os.path.isabs(source) or os.path.isdir(source) or source.endswith(".safetensors")
