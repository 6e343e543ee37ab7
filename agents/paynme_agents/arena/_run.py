"""Plays a plan's tasks, and keeps what has been played whatever happens."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Sequence

from paynme_agents.arena._block import Block
from paynme_agents.arena._errors import AgentError, Interrupted
from paynme_agents.arena._outputs import FilePath, LinesFile, Output, ResultFile
from paynme_agents.arena._plan import Plan
from paynme_agents.arena._result import Result
from paynme_agents.arena._table import play_block
from paynme_agents.base import Factory
from paynme_env._kit.files import Failures
from paynme_env._kit.signals import signal_of, stop_deferred, stoppable
from paynme_env._kit.workers import ATTEMPTS, WorkerError, WorkerLostError, check_workers, run_tasks
from paynme_env.records import Record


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


class Run:
    """Blocks are kept in the plan's order, so a part of a run is not biased to quick matches.

    A run that is resumed is given the `blocks` of its file, even if there are none.
    """

    def __init__(
        self,
        plan: Plan,
        factories: Sequence[Factory],
        how: Running,
        blocks: Sequence[Block] | None = None,
    ) -> None:
        self._plan, self._factories, self._how = plan, factories, how
        self._blocks = list(blocks or ())
        self._failures = Failures()
        self._outputs: list[Output] = []
        if how.record is not None:
            self._outputs.append(LinesFile(how.record, self._failures, self._record_lines))
        if how.out is not None:
            self._outputs.append(ResultFile(how.out, self._failures, self._result, blocks is None))

    def finish(self) -> Result:
        stop: BaseException | None = None
        try:
            with stoppable(), contextlib.ExitStack() as files:
                for output in self._outputs:
                    files.enter_context(output.opened())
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
        return Result(self._plan, self._blocks)

    def _record_lines(self, task: int, block: Block) -> Iterator[str]:
        return (record.to_json() for record in _records(self._plan, task, block))

    def _play_until_stopped(self) -> BaseException | None:
        """What stops the run is returned, not raised, so that it can be given the result."""
        first = len(self._blocks)
        try:
            self._play()
        except KeyboardInterrupt as interrupt:
            return Interrupted(signal_of(interrupt))
        except WorkerLostError as lost:
            return self._crash(first + lost.index, lost.cause)
        except WorkerError as failure:
            stop = AgentError(str(failure))
            stop.__cause__ = failure
            return stop
        except AgentError as error:
            return error
        return None

    def _play(self) -> None:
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
        with contextlib.closing(outcomes), bar:
            for index, outcome in outcomes:
                early[first + index] = outcome
                while (task := len(self._blocks)) in early:
                    block = early.pop(task)
                    if isinstance(block, AgentError):
                        raise block
                    self._keep(task, block)
                    bar.set_postfix_str(str(self._failures), refresh=False)
                    bar.update(len(block.scores) * plan.rules.players)

    def _keep(self, task: int, block: Block) -> None:
        """A stop waits, so that the figures and every output end at the same block."""
        with stop_deferred():
            self._blocks.append(dataclasses.replace(block, actions=None))
            for output in self._outputs:
                output.add(task, block)

    def _crash(self, task: int, cause: str) -> AgentError:
        plan, deals = self._plan, self._plan.deals_of(task)
        names = ", ".join(repr(plan.names[agent]) for agent in plan.table(task))
        return AgentError(
            f"{ATTEMPTS} workers in a row died while {names} played deals {deals.start} to "
            f"{deals[-1]} of arena seed {plan.seed} ({cause}): "
            "an agent may crash, or need too much memory"
        )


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
            agents=[plan.identities[plan.table(task)[place]] for place in places],
        )
