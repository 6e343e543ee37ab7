"""Plays a plan's tasks, and keeps what has been played whatever happens."""

import contextlib
import dataclasses
import functools
import os
import time
from collections.abc import Iterator, Sequence
from typing import BinaryIO

from paynme_agents.arena._block import Block
from paynme_agents.arena._errors import AgentError, Interrupted
from paynme_agents.arena._plan import Plan
from paynme_agents.arena._result import Result
from paynme_agents.arena._table import play_block
from paynme_agents.base import Factory
from paynme_env._kit.files import check_writable, replacing
from paynme_env._kit.workers import ATTEMPTS, WorkerLostError, check_workers, run_tasks
from paynme_env.records import Record

FilePath = str | os.PathLike[str]
_SECONDS_BETWEEN_SAVES = 2.0


@dataclasses.dataclass(frozen=True)
class Running:
    """How a plan is played. None of it changes the result."""

    jobs: int = 1
    ray: str | None = None
    out: FilePath | None = None
    record: FilePath | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        check_workers(self.jobs, self.ray)


def check_new_file(path: FilePath, advice: str = "choose another name") -> None:
    check_writable(path)
    if os.path.lexists(path):
        raise ValueError(f"{path} exists, and the arena overwrites no matches: {advice}")


class Run:
    """Blocks are kept in the plan's order, so a part of a run is not biased to quick matches."""

    def __init__(
        self, plan: Plan, factories: Sequence[Factory], how: Running, blocks: Sequence[Block] = ()
    ) -> None:
        self._plan, self._factories, self._how = plan, factories, how
        self._blocks = list(blocks)
        self._next_save = 0.0

    def finish(self) -> Result:
        self._save()  # a file that cannot be written is found out before the work, not after
        record, stop = self._how.record, None
        try:
            with contextlib.nullcontext() if record is None else replacing(record) as records:
                stop = self._play_until_stopped(records)
        finally:
            self._save()
        result = Result(self._plan, self._blocks)
        if isinstance(stop, AgentError | Interrupted) and not self._plan.pilot:
            stop.result = result
        if stop is not None:
            raise stop
        return result

    def _play_until_stopped(self, records: BinaryIO | None) -> BaseException | None:
        """What stops the run is returned, not raised, so that the records so far are kept."""
        first = len(self._blocks)
        try:
            self._play(records)
        except KeyboardInterrupt:
            return Interrupted()
        except WorkerLostError as lost:
            return self._crash(first + lost.index, lost.cause)
        except AgentError as error:
            return error
        return None

    def _play(self, records: BinaryIO | None) -> None:
        from tqdm import tqdm

        plan, how, first = self._plan, self._how, len(self._blocks)
        play = functools.partial(play_block, plan, self._factories, records is not None)
        outcomes = run_tasks(play, range(first, plan.tasks), how.jobs, how.ray)
        bar = tqdm(
            desc="pilot" if plan.pilot else "arena",
            total=plan.deals * len(plan.tables) * plan.rules.players,
            initial=sum(len(block.scores) for block in self._blocks) * plan.rules.players,
            unit=" matches",
            leave=False,
            disable=not how.progress,
        )
        early: dict[int, Block | AgentError] = {}
        with contextlib.closing(outcomes), bar:
            for index, outcome in outcomes:
                early[first + index] = outcome
                while (task := len(self._blocks)) in early:
                    block = early.pop(task)
                    if isinstance(block, AgentError):
                        raise block
                    if records is not None:
                        lines = (f"{record.to_json()}\n" for record in _records(plan, task, block))
                        records.write("".join(lines).encode())
                    self._blocks.append(dataclasses.replace(block, actions=None))
                    bar.update(len(block.scores) * plan.rules.players)
                if time.monotonic() > self._next_save:
                    self._save()

    def _crash(self, task: int, cause: str) -> AgentError:
        plan, deals = self._plan, self._plan.deals_of(task)
        names = ", ".join(repr(plan.names[agent]) for agent in plan.table(task))
        return AgentError(
            f"{ATTEMPTS} workers in a row died while {names} played deals {deals.start} to "
            f"{deals[-1]} of arena seed {plan.seed} ({cause}): "
            "an agent may crash, or need too much memory"
        )

    def _save(self) -> None:
        """Often, but never for more than a twentieth of the time."""
        if self._how.out is not None:
            started = time.monotonic()
            Result(self._plan, self._blocks).save(self._how.out)
            now = time.monotonic()
            self._next_save = now + max(_SECONDS_BETWEEN_SAVES, 20 * (now - started))


def _records(plan: Plan, task: int, block: Block) -> Iterator[Record]:
    rules, names = plan.rules, [plan.names[agent] for agent in plan.table(task)]
    seeds, seating = plan.deal_seeds(task).tolist(), plan.seating(task)
    for match, actions in enumerate(block.actions or ()):
        deal, rotation = divmod(match, rules.players)
        places = seating[deal, rotation]
        yield Record(
            rules,
            seeds[deal],
            [names[place] for place in places],
            [rules.action_names[action] for action in actions.tolist()],
            block.scores[deal, rotation, places].tolist(),
        )
