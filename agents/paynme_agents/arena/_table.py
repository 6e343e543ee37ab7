"""One block of deals at one table, all rotations in one batch. Its agents are not trusted."""

import os
import threading
import time
import traceback
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents import base
from paynme_agents._core import seats
from paynme_agents._core.luck import Meter
from paynme_agents._core.seats import CALLER, Matches, Player
from paynme_agents.arena._plan import Block, Plan
from paynme_agents.arena._result import AgentError
from paynme_agents.base import Agent, Context, Factory, RowsFailedError, UnusableAgentError
from paynme_env import BatchEnv, Step, cards
from paynme_env._core.engine import WAIT, first_illegal
from paynme_env._core.state import DRAW_DISCARD
from paynme_env._util.checks import shown
from paynme_env.batch import states_of

_FAILURES = (Exception, SystemExit)
Transcribe = Callable[[dict[str, Any]], None]


class Entrant(Player):
    """The agent in one place at the table. It is timed, and no row is asked twice.

    Where faults are forgiven, a row that it fails on gets WAIT.
    """

    def __init__(self, table: "Table", factory: Factory, place: int) -> None:
        self._table: Table = weakref.proxy(table)  # so that a finished block is freed at once
        self._factory, self._place = factory, place
        self._seeds = table.plan.agent_seeds(table.task, place)  # by match
        self._forgiving = table.plan.on_fault == "random"
        self.is_slow = base.concurrency_of(factory) is not None
        self.moves, self.seconds, self._calls = 0, 0.0, 0
        super().__init__(self._seeded(self._seeds[0]))

    def _make(self, match: int) -> Agent:
        return self._seeded(self._seeds[match]) if match else self.agent

    def _seeded(self, seed: int) -> Agent:
        try:
            agent: Any = base.made_by(self._factory, self._table.plan.rules, seed)
        except _FAILURES as error:
            raise self._raised(f"could not be made with seed {seed}:", None, error) from error
        if self._table.transcribe is not None and hasattr(agent, "transcribe"):
            agent.transcribe = self._table.note_exchange
        return agent

    def _ask(self, agent: Agent, table: seats.Table, matches: Matches) -> NDArray[np.int64]:
        """An integer for each row. The table checks that it is a legal action."""
        question, started = self._question(table, matches), time.perf_counter()
        try:
            answer = base.act(agent, *question)
        except UnusableAgentError as error:
            raise self._table.failure(self._place, f"cannot play: {error}", None, error) from error
        except RowsFailedError as error:
            if not self._forgiving:
                row, cause = next(iter(error.causes.items()))
                what = f"gave no move: {cause}"
                raise self._table.failure(self._place, what, matches[row]) from error
            answer = error.actions
        except _FAILURES as error:
            if not self._forgiving or self.is_slow:  # its server may be down, which is not play
                among = f"was given {len(matches)} positions, this one first, and "
                what = f"{among if len(matches) > 1 else ''}raised"
                raise self._raised(what, matches[0], error) from error
            answer = np.full(len(matches), WAIT)
        self._time(len(matches), time.perf_counter() - started)
        return self._checked(answer, matches)

    def _checked(self, answer: Any, matches: Matches) -> NDArray[np.int64]:
        try:
            actions = np.asarray(answer)
        except Exception:
            actions = np.asarray(None)
        if actions.dtype.kind in "iu" and actions.shape == matches.shape:
            return actions
        if self._forgiving:
            return np.full(len(matches), WAIT)
        numeric = actions.dtype.kind in "biuf"
        gave = f"{actions.dtype} of shape {actions.shape}" if numeric else shown(answer)
        what = f"returned {gave}, not integer ids of shape {matches.shape}"
        raise self._table.failure(self._place, what, matches[0])

    def _tell(self, agent: Agent, matches: Matches, context: Context) -> None:
        try:
            base.finish(agent, context)
        except _FAILURES as error:
            raise self._raised("raised in finish():", matches[0], error) from error

    def _time(self, moves: int, seconds: float) -> None:
        self._calls += 1
        if self._calls == 2:  # the first call may have compiled or loaded something
            self.moves, self.seconds = 0, 0.0
        self.moves, self.seconds = self.moves + moves, self.seconds + seconds

    def _raised(self, what: str, match: int | None, error: BaseException) -> AgentError:
        what += f" {type(error).__name__}: {str(error)[:500]}"
        for frame in traceback.extract_tb(error.__traceback__)[-1:]:
            what += f" [{os.path.basename(frame.filename)}, line {frame.lineno}]"
        return self._table.failure(self._place, what, match, error)


class Table(seats.Table):
    """A player's number is its place at the table."""

    def __init__(
        self,
        plan: Plan,
        factories: Sequence[Factory],
        task: int,
        transcribe: Transcribe | None = None,
    ) -> None:
        self.plan, self.task, self.transcribe, rules = plan, task, transcribe, plan.rules
        seating = plan.seating(task).reshape(-1, rules.players)  # (matches, seats)
        super().__init__(BatchEnv(rules, len(seating)))
        self._seeds = plan.deal_seeds(task).repeat(rules.players)
        self._moves = np.zeros(len(seating), np.int64)  # by match
        self._faults = np.zeros(rules.players, np.int64)  # by place
        self._stand_in = np.random.default_rng(plan.fault_seed(task))
        self._meter = Meter(rules, len(seating)) if plan.luck else None
        self._entrants = [
            Entrant(self, factories[agent], place) for place, agent in enumerate(plan.table(task))
        ]
        self._slow = np.array([entrant.is_slow for entrant in self._entrants])
        self.env.reset(self._seeds)
        for place, entrant in enumerate(self._entrants):
            self.seat(self.everyone, entrant, seating == place)

    def block(self, record: bool, stop: threading.Event | None = None) -> Block | None:
        """Play all the matches. None if it was told to stop."""
        self._stop, self._record, self._history = stop, record, list[NDArray[np.int16]]()
        step = self.play()
        if not step.done.all():
            return None
        luck = None if self._meter is None else self._by_agent(self._meter.totals)
        return Block(
            self._by_agent(step.scores),
            None if luck is None else luck.mean(axis=1).round(2),
            [entrant.moves for entrant in self._entrants],
            [entrant.seconds for entrant in self._entrants],
            self._faults.tolist(),
            [match[match != WAIT] for match in np.array(self._history).T] if record else None,
        )

    def after_step(self, step: Step, actions: NDArray[np.int64]) -> None:
        self._moves += actions != WAIT
        if self._record:
            self._history.append(actions.astype(np.int16))

    def to_ask(self, step: Step) -> NDArray[np.int64]:
        """A slow agent waits until it has all its rows."""
        self._asked = places = super().to_ask(step)
        if self._slow.any():
            slow = self._slow[places] & ~step.done
            if (~slow & ~step.done).any():
                places[slow] = CALLER
        return places

    def choose(self, step: Step) -> NDArray[np.int64]:
        if self._stop is not None and self._stop.is_set():
            return np.full(self.env.num_envs, WAIT)
        actions = super().choose(step)
        waits = np.count_nonzero(actions == WAIT) > np.count_nonzero(self._asked == CALLER)
        if waits or first_illegal(self.plan.rules.num_actions, states_of(self.env), actions) >= 0:
            self._mend(step, actions)
        if self._meter is not None:
            held_back = (actions == WAIT) & ~step.done  # a new deal's luck must count now
            self._meter.add(self.env, np.where(held_back, DRAW_DISCARD, actions))
        return actions

    def _mend(self, step: Step, actions: NDArray[np.int64]) -> None:
        """Replace the illegal actions by random ones, or stop at the first."""
        ids = actions.clip(0, self.plan.rules.num_actions - 1)
        legal = (ids == actions) & (step.action_mask[self.everyone, ids] != 0)
        (rows,) = ((self._asked != CALLER) & ~legal).nonzero()
        if self.plan.on_fault == "stop":
            try:
                self.env.game(rows[0]).step(int(actions[rows[0]]))
            except ValueError as refusal:
                what = f"played illegally: {refusal}"
                raise self.failure(self._asked[rows[0]], what, rows[0]) from None
        actions[rows] = self.env.random_actions(self._stand_in)[rows]
        np.add.at(self._faults, self._asked[rows], 1)

    def _by_agent(self, by_seat: NDArray[Any]) -> NDArray[Any]:
        """(matches, seats, ...) -> (deals, rotations, agents, ...)."""
        ordered = by_seat[self.everyone[:, None], self.seated.argsort(axis=1)]
        return ordered.reshape(-1, self.plan.rules.players, *by_seat.shape[1:])

    def _name(self, place: int) -> str:
        return self.plan.names[self.plan.table(self.task)[place]]

    def _deal(self, match: int) -> int:
        return self.plan.deals_of(self.task)[match // self.plan.rules.players]

    def note_exchange(self, slot: int, exchange: dict[str, Any]) -> None:
        assert self.transcribe is not None
        match, seat = divmod(slot, self.plan.rules.players)
        where = {"deal": self._deal(match), "seed": int(self._seeds[match]), "seat": seat}
        who = {"agent": self._name(self.seated[match, seat])}
        self.transcribe(who | where | {"move": int(self._moves[match]) + 1} | exchange)

    def failure(
        self, place: int, what: str, match: int | None, cause: BaseException | None = None
    ) -> AgentError:
        """What an agent did wrong, and in which position, if in one."""
        message, game = f"agent {self._name(place)!r} {what}", None
        if match is not None:
            game = self.env.game(match)
            table = game.snapshot()
            message += (
                f" (at {'pilot ' if self.plan.pilot else ''}deal {self._deal(match)} of "
                f"arena seed {self.plan.seed}: match seed {game.seed}, "
                f"step {self._moves[match]}, round {table.round}, seat {game.player}, "
                f"hand {cards.text(table.hands[game.player])}, "
                f"face up {cards.text(table.pile[:1]) or 'nothing'})"
            )
        error = AgentError(message)
        error.agent, error.game = self._name(place), game
        error.traceback = "".join(traceback.format_exception(cause)) if cause else ""
        return error
