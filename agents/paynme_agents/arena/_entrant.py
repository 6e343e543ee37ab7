"""One agent at a table, for one block: made, asked, timed, and not trusted."""

import os
import time
import traceback
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents.base import Agent, Factory
from paynme_agents.registry import make_agent
from paynme_env import Rules
from paynme_env._kit.checks import shown

_FAILURES = (Exception, SystemExit)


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
    def __init__(self, factory: Factory, rules: Rules, seeds: list[int]) -> None:
        self._factory, self._rules, self._seeds = factory, rules, seeds
        self._agents: dict[int, Agent] = {}  # by match. Unless it is stateful, the first plays all.
        self._calls = 0
        self.moves, self.seconds = 0, 0.0

    def act(
        self, matches: NDArray[np.int64], observation: NDArray[Any], mask: NDArray[Any]
    ) -> NDArray[Any]:
        """An integer for each row. The caller checks that it is a legal action."""
        first = self._agent(0)
        if not getattr(first, "stateful", False):
            return self._ask(first, matches, observation, mask)
        rows = zip(matches[:, None], observation[:, None], mask[:, None], strict=True)
        return np.concatenate([self._ask(self._agent(int(row[0][0])), *row) for row in rows])

    def _agent(self, match: int) -> Agent:
        if match not in self._agents:
            try:
                self._agents[match] = make_agent(self._factory, self._rules, self._seeds[match])
            except _FAILURES as error:
                what = f"could not be made with seed {self._seeds[match]}:"
                raise Fault(what, None, error) from error
        return self._agents[match]

    def _ask(
        self,
        agent: Agent,
        matches: NDArray[np.int64],
        observation: NDArray[Any],
        mask: NDArray[Any],
    ) -> NDArray[Any]:
        started = time.perf_counter()
        try:
            answer = agent.act(observation, mask)
        except _FAILURES as error:
            row = _row_that_raises(agent, observation, mask, type(error))
            if row is None:
                what = f"was given {len(matches)} positions, this one first, and raised"
                raise Fault(what, int(matches[0]), error) from error
            raise Fault("raised", int(matches[row]), error) from error
        seconds = time.perf_counter() - started
        self._calls += 1
        if self._calls == 2:  # the first call may have compiled or loaded something
            self.moves, self.seconds = 0, 0.0
        self.moves, self.seconds = self.moves + len(matches), self.seconds + seconds
        return _checked(answer, matches)


def _row_that_raises(
    agent: Agent, observation: NDArray[Any], mask: NDArray[Any], kind: type
) -> int | None:
    if len(observation) == 1:
        return 0
    for row in range(len(observation)):
        try:
            agent.act(observation[row : row + 1], mask[row : row + 1])
        except _FAILURES as error:
            if type(error) is kind:
                return row
    return None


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
