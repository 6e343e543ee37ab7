"""Measures agents against each other on duplicate deals. docs/benchmarking.md has the methods."""

import itertools
import os
from collections.abc import Iterable
from typing import Any

from paynme_agents.arena._outputs import FilePath, check_new_file
from paynme_agents.arena._plan import BLOCK, MAX_AGENTS, Plan
from paynme_agents.arena._report import check_plot_path
from paynme_agents.arena._result import AgentError, Interrupted, Result, read
from paynme_agents.arena._resuming import rest_of, signatures
from paynme_agents.arena._run import PRECISION_FIGURES, Run, Running, sized
from paynme_agents.base import concurrency_of
from paynme_agents.registry import AgentSpec, identify, name_of, resolve, source_of
from paynme_env import Rules
from paynme_env._util.checks import seed_or_random, shown
from paynme_env._util.files import OutputError
from paynme_env.rules import checked_rules

__all__ = [
    "DEFAULT_DEALS",
    "PRECISION_FIGURES",
    "AgentError",
    "Interrupted",
    "OutputError",
    "Result",
    "check_plot_path",
    "load",
    "play",
    "resume",
    "tournament",
]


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
        out: a new file that holds the result as it grows, for `load` and `resume`. A language
            model's answers are kept beside it, in `out` + ".answers.jsonl".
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
        tuple(map(name_of, listed) if names is None else _listed("names", names)),
        sources,
        DEFAULT_DEALS if deals is None else deals,
        seed_or_random(seed),
        luck,
        tuple(map(identify, listed, itertools.repeat(checked_rules(rules)), factories)),
        on_fault,
        1 if any(map(concurrency_of, factories)) else BLOCK,
        signatures=signatures(sources, factories),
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
    return Result(*read(path))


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

    An agent that plays differently from the stored one is refused. To find that out, a block of
    deals is played again, with no question to a language model.
    """
    how = Running(jobs, ray, path, record, progress, transcripts)
    rest = rest_of(load(path), _listed("agents", agents), how, on_fault)
    if isinstance(rest, Run):
        return rest.finish()
    if record is not None:
        raise ValueError(f"the run in {path} is finished, so there are no matches to record")
    if transcripts is not None and not os.path.exists(transcripts):
        raise ValueError(f"the run in {path} is finished, so there is nothing to transcribe")
    return rest
