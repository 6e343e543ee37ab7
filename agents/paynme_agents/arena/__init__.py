"""Measures agents against each other on duplicate deals. docs/benchmarking.md has the methods."""

import itertools
import os
from collections.abc import Iterable
from typing import Any

from paynme_agents.arena._outputs import check_new_file
from paynme_agents.arena._plan import BLOCK, MAX_AGENTS, Confirm, Plan, Planned
from paynme_agents.arena._report import check_plot_path
from paynme_agents.arena._result import AgentError, Interrupted, Result, read
from paynme_agents.arena._resuming import rest_of, signatures
from paynme_agents.arena._run import PRECISION_FIGURES, Run, Running, sized
from paynme_agents.base import concurrency_of
from paynme_agents.registry import AgentSpec, identify, name_of, resolve, source_of
from paynme_env import Rules
from paynme_env._util.checks import seed_or_random, shown
from paynme_env._util.files import FilePath, OutputError
from paynme_env.rules import checked_rules

__all__ = [
    "DEFAULT_DEALS",
    "PRECISION_FIGURES",
    "AgentError",
    "Confirm",
    "Interrupted",
    "OutputError",
    "Planned",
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
    confirm: Confirm | None = None,
) -> Result:
    """Play the same duplicate deals at every table that the agents can make.

    With more agents than seats, the tables are all the combinations. With fewer, they are all the
    ways to share the seats as evenly as they go: two agents take two of four seats each. A run
    takes at most 64 agents, 2,016 tables and 10 million matches.

    Deals are played in fixed blocks of 100, and the agents are made anew for each block. So it does
    not matter which worker plays which. A block whose worker dies is played again. If three workers
    die on one block, the run stops. Any other failure of a worker or of Ray stops it at once.

    The global generators of `random`, numpy and torch are seeded for each block, and put back
    afterwards. They are left alone at a table with a slow agent.

    A slow agent is one whose factory has a `concurrency`, as a language model's does. Its matches
    are played by threads, on the same deals and seats as usual. So `jobs`, `ray` and `precision`
    are refused. The figures count the deals up to the first unfinished one. Only `text_agent`'s
    answers are kept, so another slow agent plays its unfinished deals again when the run is
    resumed.

    Args:
        agents: names or factories, as for `make_agent`.
        rules: the game, and the size of a table.
        deals: how many each table plays; 1,000 unless this or `precision` is given.
        seed: the deals, the orders of seating and the agents get separate one-way hashes of it.
        names: what the result calls the agents.
        luck: whether to measure luck, for the adjusted margins. It is quicker without.
        precision: the wanted half-width of the intervals. Stopping when one looks narrow enough
            would bias it. So a pilot of 300 other deals finds how many the widest needs, a fifth
            is added, and the pilot is thrown away. The width reached is close, but not guaranteed.
        precision_of: "win_rate", "margin" or "adjusted_margin".
        jobs: how many local processes play.
        ray: a Ray cluster that plays instead: `HOST:PORT`, "auto" or "local".
        out: a new file that holds the result, for `load` and `resume`. It is replaced every few
            seconds. A language model's answers are kept beside it, in `out` + ".answers.jsonl".
        record: a new file for the record of every match, appended a block at a time. It survives a
            full disk and `kill -9`. A kill may cut off its last line, which `resume` mends.
        progress: whether to show a progress bar on standard error.
        on_fault: "stop" at an agent's error or illegal move, or play a "random" legal one. An agent
            is never asked twice, so an error costs every row of that call, unless it is a
            `RowsFailedError`. Some failures always stop the run: an agent that cannot be made, an
            `UnusableAgentError`, and any error of a slow agent.
        transcripts: a file that gets every prompt and answer of a language model. `text_agent`
            lists its fields.
        confirm: it is called with the planned tables before any is played, and raises to stop the
            run. `costs.forecast` tells from them what a language model will be asked.

    Raises:
        AgentError: if an agent or a worker fails. Its `result` holds what was played.
        Interrupted: after Ctrl-C, SIGTERM or SIGHUP, with the `result` so far. The command then
            exits with 128 plus the signal's number. A signal that your program handles or ignores,
            as under `nohup`, is left to it. So is every signal, off the main thread.
        OutputError: at the end, if a file could not be written. The run goes on, and writes its
            other files. This `OSError` has the whole `result`, and the `failures` by path. The
            command exits with status 2, and saves to a new `arena-*.json` if `--out` failed.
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
    return Run(plan, factories, how).finish(confirm)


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
    confirm: Confirm | None = None,
) -> Result:
    """Finish the run in a file, and keep the file up to date. The result is as if it never stopped.

    The rules, the seed and the deals come from the file. A second run is refused an `out`, `record`
    or resumed file that is in use. On a file system with no locks, two resumed runs are not kept
    apart.

    Each agent is checked first. One that plays differently is refused, and no file is changed.

    - A built-in agent keeps the version that began the run. A run folder is loaded again from its
      path, and must have the same weights.
    - Your own code plays its first stored block again, and every match must end as before. Against
      a language model that is 20 deals, with the model's kept answers.
    - `llm=MODEL` and a `ChatModel` must have the same model, settings and server.
    - Your own `ask`, and any other slow agent, must have the same `signature`.
    - An agent whose matches cannot be repeated, as with `np.random.default_rng()`, must state its
      `identity`.

    The signature of your function or class is its `identity` attribute, which is any text that you
    give it. Without one, it is a digest of the code and of the plain data that the code reads. That
    leaves out secrets, and what the code itself changes, such as a counter. State an `identity` if
    the model or its settings are read from elsewhere as it plays, such as from a file. After an
    edit that changes no move, set `identity` to the stored signature, which the refusal quotes.

    No check asks a language model. If your agent calls a paid service without `text_agent`, give
    its factory a `concurrency`, so that no block is played again.

    A result of paynme 0.1 has no hashes of weights, so those are not checked. One of 0.2 or earlier
    has no signatures, and takes those of the agents that go on with it.

    Args:
        path: a file that `out=` or `Result.save` wrote.
        agents: every factory and `module:factory` of the run, since a file cannot make code run.
            Built-in agents and run folders need not be named.
        record: a file for the matches that are played now. It is a new one, or the run's own, which
            then has each match once.
        on_fault: "random" lets a run go on from the fault that stopped it.

    The other options and the errors are those of `tournament`.
    """
    how = Running(jobs, ray, path, record, progress, transcripts)
    rest = rest_of(load(path), _listed("agents", agents), how, on_fault)
    if isinstance(rest, Run):
        return rest.finish(confirm)
    if record is not None:
        raise ValueError(f"the run in {path} is finished, so there are no matches to record")
    if transcripts is not None and not os.path.exists(transcripts):
        raise ValueError(f"the run in {path} is finished, so there is nothing to transcribe")
    return rest
