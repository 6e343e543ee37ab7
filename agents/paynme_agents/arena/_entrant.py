"""One agent at a table, for one block: made, asked, timed, and not trusted."""

import os
import time
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents import _asking
from paynme_agents._asking import concurrency_of
from paynme_agents.base import Agent, Factory, RowsFailedError, UnusableAgentError
from paynme_agents.context import Context
from paynme_agents.registry import make_agent
from paynme_env import Rules
from paynme_env._kit.checks import shown

_FAILURES = (Exception, SystemExit)
NO_ANSWER = -1
ContextOf = Callable[[NDArray[np.int64]], Context]  # for some of the block's matches


class Fault(Exception):
    """What an agent did wrong, and in which match of the block, if in one."""

    def __init__(self, what: str, match: int | None, error: BaseException | None = None) -> None:
        if error is not None:
            what += f" {type(error).__name__}: {str(error)[:500]}"
            for frame in traceback.extract_tb(error.__traceback__)[-1:]:
                what += f" [{os.path.basename(frame.filename)}, line {frame.lineno}]"
        super().__init__(what)
        self.match = match
        self.traceback = "".join(traceback.format_exception(error)) if error else ""


class Entrant:
    """With `forgiving`, a row that the agent fails on gets NO_ANSWER. No row is asked twice."""

    def __init__(
        self,
        factory: Factory,
        rules: Rules,
        seeds: list[int],
        forgiving: bool,
        transcribe: Callable[[int, dict[str, Any]], None] | None,
    ) -> None:
        self._factory, self._rules, self._seeds = factory, rules, seeds
        self._forgiving, self._transcribe = forgiving, transcribe
        self._agents: dict[int, Agent] = {}  # by match. Unless it is stateful, the first plays all.
        self._calls = 0
        self.moves, self.seconds = 0, 0.0
        self.is_slow = concurrency_of(factory) is not None
        self.wants_context = _asking.wants_context(self._agent(0))

    def act(
        self,
        matches: NDArray[np.int64],
        observation: NDArray[Any],
        mask: NDArray[Any],
        context_of: ContextOf,
    ) -> NDArray[Any]:
        """An integer for each row. The caller checks that it is a legal action."""
        answers = [
            self._ask(agent, matches[rows], observation[rows], mask[rows], context_of)
            for agent, rows in self._shares(matches)
        ]
        return answers[0] if len(answers) == 1 else np.concatenate(answers)

    def finish(self, matches: NDArray[np.int64], context_of: ContextOf) -> None:
        for agent, rows in self._shares(matches):
            try:
                _asking.finish(agent, context_of(matches[rows]))
            except _FAILURES as error:
                raise Fault("raised in finish():", int(matches[rows][0]), error) from error

    def _shares(self, matches: NDArray[np.int64]) -> list[tuple[Agent, slice]]:
        if not _asking.is_stateful(self._agents[0]):
            return [(self._agents[0], slice(None))]
        return [(self._agent(m), slice(row, row + 1)) for row, m in enumerate(matches.tolist())]

    def _agent(self, match: int) -> Agent:
        if match not in self._agents:
            try:
                agent: Any = make_agent(self._factory, self._rules, self._seeds[match])
            except _FAILURES as error:
                what = f"could not be made with seed {self._seeds[match]}:"
                raise Fault(what, None, error) from error
            if self._transcribe is not None and hasattr(agent, "transcribe"):
                agent.transcribe = self._transcribe
            self._agents[match] = agent
        return self._agents[match]

    def _ask(
        self,
        agent: Agent,
        matches: NDArray[np.int64],
        observation: NDArray[Any],
        mask: NDArray[Any],
        context_of: ContextOf,
    ) -> NDArray[Any]:
        context, started = context_of(matches) if self.wants_context else None, time.perf_counter()
        try:
            answer = _asking.act(agent, observation, mask, context)
        except UnusableAgentError as error:
            fault = Fault(f"cannot play: {error}", None)
            fault.traceback = "".join(traceback.format_exception(error))
            raise fault from error
        except RowsFailedError as error:
            if not self._forgiving:
                row, cause = next(iter(error.causes.items()))
                raise Fault(f"gave no move: {cause}", int(matches[row])) from error
            answer = error.actions
        except _FAILURES as error:
            if not self._forgiving or self.is_slow:  # its server may be down, which is not play
                among = f"was given {len(matches)} positions, this one first, and "
                what = f"{among if len(matches) > 1 else ''}raised"
                raise Fault(what, int(matches[0]), error) from error
            answer = np.full(len(matches), NO_ANSWER)
        self._time(len(matches), time.perf_counter() - started)
        try:
            return _checked(answer, matches)
        except Fault:
            if not self._forgiving:
                raise
            return np.full(len(matches), NO_ANSWER)

    def _time(self, moves: int, seconds: float) -> None:
        self._calls += 1
        if self._calls == 2:  # the first call may have compiled or loaded something
            self.moves, self.seconds = 0, 0.0
        self.moves, self.seconds = self.moves + moves, self.seconds + seconds


def _checked(answer: Any, matches: NDArray[np.int64]) -> NDArray[Any]:
    try:
        actions = np.asarray(answer)
    except Exception:
        actions = np.asarray(None)
    if actions.dtype.kind in "iu" and actions.shape == matches.shape:
        return actions.copy()
    numeric = actions.dtype.kind in "biuf"
    gave = f"{actions.dtype} of shape {actions.shape}" if numeric else shown(answer)
    raise Fault(f"returned {gave}, not integer ids of shape {matches.shape}", int(matches[0]))
