"""Plays a plan's tasks, and keeps what has been played whatever happens."""

import collections
import contextlib
import dataclasses
import functools
import math
import os
import threading
from collections.abc import Generator, Iterator, Sequence
from typing import Any

from paynme_agents._core.torch_state import seeded
from paynme_agents.arena._outputs import Output, RecordFile, ResultFile, TranscriptFile
from paynme_agents.arena._plan import BLOCK, MAX_MATCHES, Block, Confirm, Plan, Planned
from paynme_agents.arena._result import AgentError, Interrupted, Result
from paynme_agents.arena._table import Table
from paynme_agents.base import Factory, concurrency_of
from paynme_agents.text._answers import AnswerFile, BlockAnswers
from paynme_env._util import workers
from paynme_env._util.checks import is_number, shown
from paynme_env._util.files import Failures, FilePath
from paynme_env._util.signals import signal_of, stop_deferred, stoppable
from paynme_env._util.threads import each_in_threads


@dataclasses.dataclass(frozen=True)
class Running:
    """How a plan is played. None of it changes the result."""

    jobs: int = 1
    ray: str | None = None
    out: FilePath | None = None
    record: FilePath | None = None
    progress: bool = False
    transcripts: FilePath | None = None

    def __post_init__(self) -> None:
        workers.check_workers(self.jobs, self.ray)
        given = self.out, self.record, self.transcripts
        paths = [path for path in given if isinstance(path, str | os.PathLike)]
        places = [os.path.normcase(os.path.realpath(path)) for path in paths]
        for place in places:
            if places.count(place) > 1:
                raise ValueError(f"two of a run's files cannot both go to {place}")

    def check_suits(self, is_slow: bool) -> None:
        if is_slow and self.ray is not None:
            raise ValueError("a slow agent's matches are played by threads here, not on Ray")
        if is_slow and self.jobs != 1:
            raise ValueError(
                "a slow agent's matches are played by threads, as many as its concurrency needs: "
                "leave out jobs"
            )
        if self.transcripts is not None and not is_slow:
            raise ValueError("transcripts need a language model's agent, and this run has none")


def answers_of(
    plan: Plan, task: int, file: AnswerFile | None, may_ask: bool = True
) -> BlockAnswers:
    """A block keeps its name when the run is given more deals."""
    table = "-".join(map(str, plan.table(task)))
    name = f"seed {plan.seed}, table {table}, deal {plan.deals_of(task).start}"
    return BlockAnswers(file, name, plan.on_fault == "random", may_ask)


def play_block(
    plan: Plan, factories: Sequence[Factory], record: bool, out: str | None, task: int
) -> Block | AgentError | None:
    """A failure is returned, so that a run meets it in its turn whichever worker is first."""
    try:
        answers = answers_of(plan, task, AnswerFile(out) if out else None)
        with answers.in_play(), seeded(plan.global_seed(task)):
            return Table(plan, factories, task).block(record)
    except AgentError as error:
        return error


class Run:
    """Blocks are kept in the plan's order, so a part of a run is not biased to quick matches.

    A slow agent's deals cost too much to drop, so those that finish early are kept as `ahead`.
    A run that is resumed is given the result `so_far`, even if that is empty.
    """

    def __init__(
        self,
        plan: Plan,
        factories: Sequence[Factory],
        how: Running,
        so_far: Result | None = None,
    ) -> None:
        self._plan, self._factories, self._how = plan, factories, how
        self._blocks = list(so_far._blocks if so_far else ())
        self._ahead = dict(so_far._ahead if so_far else {})
        self._concurrency = max(concurrency_of(factory) or 0 for factory in factories)
        how.check_suits(is_slow=bool(self._concurrency))
        self._is_new = so_far is None
        self._failures = Failures()
        self._outputs: list[Output] = []
        if how.record is not None:
            self._outputs.append(RecordFile(how.record, self._failures, plan, so_far))
        if how.out is not None:
            is_new, always = self._is_new, plan.block == 1
            self._outputs.append(ResultFile(how.out, self._failures, self._result, is_new, always))
        self._transcripts = None
        if how.transcripts is not None:
            self._transcripts = TranscriptFile(how.transcripts, self._failures)
            self._outputs.append(self._transcripts)

    def planned(self) -> list[Planned]:
        plan, played = self._plan, collections.Counter[tuple[int, ...]]()
        for task, block in self._result()._played.items():
            played[plan.table(task)] += len(block.scores)
        return [
            Planned(plan.rules, [self._factories[i] for i in table], plan.deals, played[table])
            for table in plan.tables
        ]

    def finish(self, confirm: Confirm | None = None) -> Result:
        if confirm is not None:
            confirm(self.planned())
        stop: BaseException | None = None
        try:
            with stoppable(), contextlib.ExitStack() as files:
                for output in self._outputs:
                    files.enter_context(output.opened())
                if self._is_new and self._how.out is not None:
                    AnswerFile(self._how.out).remove()  # those of a result that was deleted
                stop = self._play_until_stopped()
                with stop_deferred():
                    files.close()
        except KeyboardInterrupt as interrupt:
            stop = Interrupted(signal_of(interrupt))
        result = self._result()
        if isinstance(stop, AgentError | Interrupted) and not self._plan.pilot:
            stop.result, stop.failures = result, self._failures
        if stop is not None:
            raise stop
        self._failures.raise_if_any(result)
        return result

    def _result(self) -> Result:
        return Result(self._plan, self._blocks, self._ahead)

    def _play_until_stopped(self) -> BaseException | None:
        """What stops the run is returned, not raised, so that it can be given the result."""
        tasks = [t for t in range(len(self._blocks), self._plan.tasks) if t not in self._ahead]
        try:
            self._play(tasks)
        except KeyboardInterrupt as interrupt:
            return Interrupted(signal_of(interrupt))
        except workers.WorkerLostError as lost:
            return self._crash(tasks[lost.index], lost.cause)
        except workers.WorkerError as failure:
            stop = AgentError(str(failure))
            stop.__cause__ = failure
            return stop
        except AgentError as error:
            return error
        return None

    def _outcomes(self, tasks: list[int]) -> Generator[tuple[int, Any], None, None]:
        plan, how, factories = self._plan, self._how, self._factories
        record = how.record is not None
        out = None if how.out is None else os.path.abspath(how.out)
        answers = AnswerFile(out) if out else None
        if not self._concurrency:
            play = functools.partial(play_block, plan, factories, record, out)
            return workers.run_tasks(play, tasks, how.jobs, how.ray)

        def play_deal(task: int, stop: threading.Event) -> Block | None:
            write = functools.partial(self._transcribe, task) if self._transcripts else None
            with answers_of(plan, task, answers).in_play():
                return Table(plan, factories, task, write).block(record, stop)

        # A deal asks up to one question for each seat. A few more deals keep the queue full.
        threads = math.ceil(1.25 * self._concurrency / plan.rules.players)
        return each_in_threads(play_deal, tasks, threads)

    def _transcribe(self, task: int, exchange: dict[str, Any]) -> None:
        assert self._transcripts is not None
        others = [self._plan.names[agent] for agent in self._plan.table(task)]
        others.remove(exchange["agent"])
        table = {"opponents": others, "rules": self._plan.rules.to_dict()}
        self._transcripts.write({"agent": exchange["agent"]} | table | exchange)

    def _play(self, tasks: list[int]) -> None:
        from tqdm import tqdm

        plan, outcomes = self._plan, self._outcomes(tasks)
        played = (*self._blocks, *self._ahead.values())
        bar = tqdm(
            desc="pilot" if plan.pilot else "arena",
            total=plan.deals * len(plan.tables) * plan.rules.players,
            initial=sum(len(block.scores) for block in played) * plan.rules.players,
            unit=" matches",
            leave=False,
            disable=not self._how.progress,
        )
        with contextlib.closing(outcomes), bar:
            for index, block in outcomes if self._concurrency else _in_order(outcomes):
                if isinstance(block, AgentError):
                    raise block
                if block is not None:
                    self._keep(tasks[index], block)
                    bar.set_postfix_str(str(self._failures), refresh=False)
                    bar.update(len(block.scores) * plan.rules.players)

    def _keep(self, task: int, block: Block) -> None:
        """A stop waits, so that the figures and every output end at the same block."""
        with stop_deferred():
            self._ahead[task] = dataclasses.replace(block, actions=None)
            while len(self._blocks) in self._ahead:
                self._blocks.append(self._ahead.pop(len(self._blocks)))
            for output in self._outputs:
                output.add(task, block)

    def _crash(self, task: int, cause: str) -> AgentError:
        plan, deals = self._plan, self._plan.deals_of(task)
        names = ", ".join(repr(plan.names[agent]) for agent in plan.table(task))
        return AgentError(
            f"{workers.ATTEMPTS} workers in a row died while {names} played deals {deals.start} to "
            f"{deals[-1]} of arena seed {plan.seed} ({cause}): "
            "an agent may crash, or need too much memory"
        )


def _in_order(outcomes: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    early, due = {}, 0
    for index, outcome in outcomes:
        early[index] = outcome
        while due in early:
            yield due, early.pop(due)
            due += 1


# Sizing a run from a pilot, whose deals are thrown away so that the size cannot bias the run:

PILOT_DEALS = 3 * BLOCK
PRECISION_FIGURES = ("win_rate", "margin", "adjusted_margin")
_SPARE = 1.2  # a pilot's variance is itself uncertain, by about a tenth


def _check(plan: Plan, precision: Any, figure: Any) -> None:
    if not isinstance(figure, str) or figure not in PRECISION_FIGURES:
        raise ValueError(
            f"precision_of must be one of {', '.join(PRECISION_FIGURES)}, not {shown(figure)}"
        )
    if figure == "adjusted_margin" and not plan.luck:
        raise ValueError("there is no adjusted margin when the luck adjustment is switched off")
    if not is_number(precision):
        raise ValueError(f"precision must be a number, not {shown(precision)}")
    low, high = (1e-5, 0.5) if figure == "win_rate" else (1e-3, 1e5)
    if precision < low or not precision <= high:  # NaN is refused too
        example = ": 0.01 is ±1 point of win rate" if figure == "win_rate" else " points"
        raise ValueError(f"precision must be from {low:g} to {high:g}{example}")


def sized(
    plan: Plan, factories: Sequence[Factory], how: Running, precision: float, figure: str
) -> Plan:
    """The plan with enough deals for the intervals of every agent and pair to be ±`precision`."""
    _check(plan, precision, figure)
    if plan.block != BLOCK:
        raise ValueError(
            f"a pilot would throw away {PILOT_DEALS} of a slow agent's deals: give deals instead"
        )
    pilot = dataclasses.replace(
        plan, deals=PILOT_DEALS, luck=figure == "adjusted_margin", pilot=True
    )
    summary = (
        Run(pilot, factories, dataclasses.replace(how, out=None, record=None)).finish().to_dict()
    )
    intervals = [agent[f"{figure}_ci"] for agent in summary["agents"]]
    if len(plan.tables) > 1:
        paired = "ahead_rate" if figure == "win_rate" else figure
        intervals += [pair[f"{paired}_ci"] for pair in summary["pairs"]]
    half = max(high - low for low, high in intervals) / 2
    # Where every deal comes out alike, an interval narrows with the deals, not with their root.
    needed = _SPARE * PILOT_DEALS * max((half / precision) ** 2, half / precision)
    deals = BLOCK * max(1, math.ceil(needed / BLOCK))
    if deals * len(plan.tables) * plan.rules.players > MAX_MATCHES:
        raise ValueError(
            f"a precision of {precision:g} needs about {deals:,} deals, "
            f"which is over the limit of {MAX_MATCHES:,} matches"
        )
    return dataclasses.replace(plan, deals=deals)
