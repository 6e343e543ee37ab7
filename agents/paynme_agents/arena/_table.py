"""Plays one block of deals at one table, all rotations in one batch."""

import functools
import os
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents import base
from paynme_agents._core.luck import Meter
from paynme_agents.arena._plan import Block, Plan
from paynme_agents.arena._result import AgentError
from paynme_agents.base import (
    Agent,
    Context,
    Factory,
    Narrator,
    RowsFailedError,
    UnusableAgentError,
    concurrency_of,
)
from paynme_agents.registry import make_agent
from paynme_env import Rules, Step, cards
from paynme_env._core.engine import WAIT, first_illegal
from paynme_env._core.state import DRAW_DISCARD
from paynme_env._util.checks import shown
from paynme_env.batch import BatchEnv, batch_of, states_of

# One agent at a table, for one block: made, asked, timed, and not trusted.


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
        self.wants_context = base.wants_context(self._agent(0))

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
                base.finish(agent, context_of(matches[rows]))
            except _FAILURES as error:
                raise Fault("raised in finish():", int(matches[rows][0]), error) from error

    def _shares(self, matches: NDArray[np.int64]) -> list[tuple[Agent, slice]]:
        if not base.is_stateful(self._agents[0]):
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
            answer = base.act(agent, observation, mask, context)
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


# Plays one block of deals at one table, all rotations in one batch.


Transcribe = Callable[[dict[str, Any]], None]


class Table:
    def __init__(
        self,
        plan: Plan,
        factories: Sequence[Factory],
        task: int,
        transcribe: Transcribe | None = None,
    ) -> None:
        self.plan, self.task, self._transcribe, rules = plan, task, transcribe, plan.rules
        self.seating = plan.seating(task).reshape(-1, rules.players)  # (matches, seats)
        self.seats = self.seating.argsort(axis=1)  # (matches, places at the table)
        self.seeds = plan.deal_seeds(task).repeat(rules.players)
        self.env = BatchEnv(rules, len(self.seating))
        self.matches = np.arange(len(self.seating))  # the match in each of the env's rows
        self.moves = np.zeros(len(self.seating), np.int64)  # by match
        self.faults = np.zeros(rules.players, np.int64)  # by place
        self._stand_in = np.random.default_rng(plan.fault_seed(task))
        self.entrants = [self._entrant(factories, place) for place in range(rules.players)]
        self._readers = np.array([entrant.wants_context for entrant in self.entrants])
        self._slow = np.array([entrant.is_slow for entrant in self.entrants])
        self._narrator = Narrator(rules, len(self.seating)) if self._readers.any() else None

    def _entrant(self, factories: Sequence[Factory], place: int) -> Entrant:
        plan = self.plan
        factory, seeds = factories[plan.table(self.task)[place]], plan.agent_seeds(self.task, place)
        transcribe = None if self._transcribe is None else self._note_exchange
        try:
            return Entrant(factory, plan.rules, seeds, plan.on_fault == "random", transcribe)
        except Fault as fault:
            raise self._failure(place, fault) from fault.__cause__

    def play(self, record: bool, stop: threading.Event | None = None) -> Block | None:
        """None if it was told to stop."""
        scores = np.zeros(self.seating.shape, np.int32)
        meter = Meter(self.plan.rules, len(scores)) if self.plan.luck else None
        history = []
        step = self.env.reset(self.seeds)
        if self._narrator:
            self._narrator.begin(states_of(self.env), self.matches, self._readers[self.seating])
        while True:
            finished = np.count_nonzero(step.done)
            if 4 * finished >= len(self.matches):
                scores[self.matches] = step.scores
                if finished == len(self.matches):
                    break
                step = self._drop_finished(step)
            if stop is not None and stop.is_set():
                return None
            actions = self._choose(step)
            if meter is not None:
                held_back = (actions == WAIT) & ~step.done  # a new deal's luck must count now
                meter.add(self.env, self.matches, np.where(held_back, DRAW_DISCARD, actions))
            if record:
                history.append(np.full(len(scores), WAIT, np.int16))
                history[-1][self.matches] = actions
            step = self._step(actions)
        return Block(
            self._by_agent(scores),
            None if meter is None else self._by_agent(meter.totals).mean(axis=1).round(2),
            [entrant.moves for entrant in self.entrants],
            [entrant.seconds for entrant in self.entrants],
            self.faults.tolist(),
            [match[match != WAIT] for match in np.array(history).T] if record else None,
        )

    def _step(self, actions: NDArray[np.int64]) -> Step:
        self.moves[self.matches] += actions != WAIT
        if self._narrator is None:
            return self.env.step(actions)
        step = self._narrator.step(self.env, actions, self.matches)
        ended = self.matches[step.done & step.round_done]
        for place in np.flatnonzero(self._readers).tolist() if len(ended) else ():
            try:
                self.entrants[place].finish(ended, functools.partial(self._context, place))
            except Fault as fault:
                raise self._failure(place, fault) from fault.__cause__
        return step

    def _context(self, place: int, matches: NDArray[np.int64]) -> Context:
        assert self._narrator is not None
        return self._narrator.context(matches, self.seats[matches, place])

    def _by_agent(self, by_seat: NDArray[Any]) -> NDArray[Any]:
        """(matches, seats, ...) -> (deals, rotations, agents, ...)."""
        ordered = by_seat[np.arange(len(by_seat))[:, None], self.seats]
        return ordered.reshape(-1, self.plan.rules.players, *by_seat.shape[1:])

    def _drop_finished(self, step: Step) -> Step:
        going = ~step.done
        self.env = batch_of(self.plan.rules, states_of(self.env)[going])
        self.matches = self.matches[going]
        return Step._make(part[going] for part in step)

    def _to_ask(self, step: Step) -> NDArray[np.int64]:
        """The place to ask in each row, or -1. A slow agent waits until it has all its rows."""
        places = np.where(step.done, -1, self.seating[self.matches, step.player])
        if self._slow.any():
            slow = self._slow[places] & ~step.done
            if (~slow & ~step.done).any():
                places[slow] = -1
        return places

    def _choose(self, step: Step) -> NDArray[np.int64]:
        places = self._to_ask(step)
        actions = np.full(len(places), WAIT, np.int64)
        for place, entrant in enumerate(self.entrants):
            (rows,) = (places == place).nonzero()
            if len(rows):
                seen = step.observation.take(rows, axis=0), step.action_mask.take(rows, axis=0)
                context_of = functools.partial(self._context, place)
                try:
                    actions[rows] = entrant.act(self.matches[rows], *seen, context_of)
                except Fault as fault:
                    raise self._failure(place, fault) from fault.__cause__
        waits = np.count_nonzero(actions == WAIT) > np.count_nonzero(places < 0)
        if waits or first_illegal(self.plan.rules.num_actions, states_of(self.env), actions) >= 0:
            self._mend(step, places, actions)
        return actions

    def _mend(self, step: Step, places: NDArray[np.int64], actions: NDArray[np.int64]) -> None:
        """Replace the illegal actions by random ones, or stop at the first."""
        ids = actions.clip(0, self.plan.rules.num_actions - 1)
        legal = (ids == actions) & (step.action_mask[np.arange(len(ids)), ids] != 0)
        (rows,) = ((places >= 0) & ~legal).nonzero()
        if self.plan.on_fault == "stop":
            raise self._failure(places[rows[0]], self._illegal(rows[0], int(actions[rows[0]])))
        actions[rows] = self.env.random_actions(self._stand_in)[rows]
        np.add.at(self.faults, places[rows], 1)

    def _illegal(self, row: int, action: int) -> Fault:
        try:
            self.env.game(row).step(action)
        except ValueError as refusal:
            return Fault(f"played illegally: {refusal}", int(self.matches[row]))
        raise AssertionError(f"the mask forbids action {action}, which the game allows")

    def _name(self, place: int) -> str:
        return self.plan.names[self.plan.table(self.task)[place]]

    def _deal(self, match: int) -> int:
        return self.plan.deals_of(self.task)[match // self.plan.rules.players]

    def _note_exchange(self, slot: int, exchange: dict[str, Any]) -> None:
        assert self._transcribe is not None
        match, seat = divmod(slot, self.plan.rules.players)
        where = {"deal": self._deal(match), "seed": int(self.seeds[match]), "seat": seat}
        who = {"agent": self._name(self.seating[match, seat])}
        self._transcribe(who | where | {"move": int(self.moves[match]) + 1} | exchange)

    def _failure(self, place: int, fault: Fault) -> AgentError:
        message, game = f"agent {self._name(place)!r} {fault}", None
        if fault.match is not None:
            game = self.env.game(int(self.matches.searchsorted(fault.match)))
            table = game.snapshot()
            message += (
                f" (at {'pilot ' if self.plan.pilot else ''}deal {self._deal(fault.match)} of "
                f"arena seed {self.plan.seed}: match seed {game.seed}, "
                f"step {self.moves[fault.match]}, round {table.round}, seat {game.player}, "
                f"hand {cards.text(table.hands[game.player])}, "
                f"face up {cards.text(table.pile[:1]) or 'nothing'})"
            )
        error = AgentError(message)
        error.agent, error.game, error.traceback = self._name(place), game, fault.traceback
        return error
