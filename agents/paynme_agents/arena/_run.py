"""Plays a plan's tasks, and keeps what has been played whatever happens."""

import contextlib
import dataclasses
import functools
import os
import time
from collections.abc import Generator, Iterator, Sequence
from typing import TYPE_CHECKING

from paynme_agents._workers import ATTEMPTS, WorkerLostError, check_workers, run_tasks
from paynme_agents.arena._block import Block, play_block
from paynme_agents.arena._errors import AgentError, Interrupted
from paynme_agents.arena._plan import Plan
from paynme_agents.arena._result import Result
from paynme_agents.base import Factory
from paynme_env._checks import shown

if TYPE_CHECKING:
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


def check_writable(path: FilePath) -> None:
    if not isinstance(path, str | os.PathLike) or not os.path.basename(path) or os.path.isdir(path):
        raise ValueError(f"cannot write {shown(path)}: it is not the name of a file")
    folder = os.path.dirname(path) or "."
    if not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
        raise ValueError(f"cannot write {path}: {folder} is not a folder that can be written to")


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
        self._stopped_by: BaseException | None = None

    def finish(self) -> Result:
        self._save()  # a file that cannot be written is found out before the work, not after
        try:
            with contextlib.closing(self._play()) as played:
                if self._how.record is None:
                    for _ in played:
                        pass
                else:
                    from paynme_env import records

                    records.write(self._how.record, self._records(played))
        except KeyboardInterrupt as interrupt:
            self._stopped_by = interrupt
        finally:
            self._save()
        result, error = Result(self._plan, self._blocks), self._stopped_by
        if isinstance(error, KeyboardInterrupt):
            error = Interrupted()
        if isinstance(error, AgentError | Interrupted) and not self._plan.pilot:
            error.result = result
        if error is not None:
            raise error
        return result

    def _play(self) -> Generator[tuple[int, Block], None, None]:
        """Ends without an error if the run stops early, so that the records so far are written."""
        from tqdm import tqdm

        plan, how, first = self._plan, self._how, len(self._blocks)
        play = functools.partial(play_block, plan, self._factories, how.record is not None)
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
        try:
            with contextlib.closing(outcomes), bar:
                for index, outcome in outcomes:
                    early[first + index] = outcome
                    while len(self._blocks) in early:
                        block = early.pop(len(self._blocks))
                        if isinstance(block, AgentError):
                            raise block
                        self._blocks.append(dataclasses.replace(block, actions=None))
                        bar.update(len(block.scores) * plan.rules.players)
                        yield len(self._blocks) - 1, block
                    if time.monotonic() > self._next_save:
                        self._save()
        except WorkerLostError as lost:
            self._stopped_by = self._crash(first + lost.index)
        except (Exception, KeyboardInterrupt) as error:
            self._stopped_by = error

    def _crash(self, task: int) -> AgentError:
        plan, deals = self._plan, self._plan.deals_of(task)
        names = ", ".join(repr(plan.names[agent]) for agent in plan.table(task))
        return AgentError(
            f"{ATTEMPTS} workers in a row died while {names} played deals {deals.start} to "
            f"{deals[-1]} of arena seed {plan.seed}: an agent may crash, or need too much memory"
        )

    def _records(self, played: Iterator[tuple[int, Block]]) -> Iterator["Record"]:
        from paynme_env.records import Record

        plan, rules = self._plan, self._plan.rules
        for task, block in played:
            names = [plan.names[agent] for agent in plan.table(task)]
            seeds, seating = plan.deal_seeds(task).tolist(), plan.seating(task)
            for match, actions in enumerate(block.actions or ()):
                deal, rotation = divmod(match, rules.players)
                places = seating[deal, rotation]
                yield Record(
                    rules,
                    seeds[deal],
                    tuple(names[place] for place in places),
                    tuple(rules.action_names[action] for action in actions.tolist()),
                    tuple(block.scores[deal, rotation, places].tolist()),
                )

    def _save(self) -> None:
        """Often, but never for more than a twentieth of the time."""
        if self._how.out is not None:
            started = time.monotonic()
            Result(self._plan, self._blocks).save(self._how.out)
            now = time.monotonic()
            self._next_save = now + max(_SECONDS_BETWEEN_SAVES, 20 * (now - started))
