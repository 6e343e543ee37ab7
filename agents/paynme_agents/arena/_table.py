"""Plays one block of deals at one table, all rotations in one batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents._luck.meter import Meter
from paynme_agents.arena._block import Block
from paynme_agents.arena._entrant import Entrant, Fault
from paynme_agents.arena._errors import AgentError
from paynme_agents.arena._plan import Plan
from paynme_agents.base import Factory
from paynme_env import BatchEnv, Step, cards
from paynme_env._kit.engine import ALL_GOOD, WAIT, batch_of, first_illegal, states_of


def play_block(
    plan: Plan, factories: Sequence[Factory], record: bool, task: int
) -> Block | AgentError:
    """A failure is returned, so that a run meets it in its turn whichever worker is first."""
    try:
        return _Table(plan, factories, task).play(record)
    except AgentError as error:
        return error


class _Table:
    def __init__(self, plan: Plan, factories: Sequence[Factory], task: int) -> None:
        self.plan, self.task, rules = plan, task, plan.rules
        self.seating = plan.seating(task).reshape(-1, rules.players)  # (matches, seats)
        self.entrants = [
            Entrant(factories[agent], rules, plan.agent_seeds(task, place))
            for place, agent in enumerate(plan.table(task))
        ]
        self.env = BatchEnv(rules, len(self.seating))
        self.matches = np.arange(len(self.seating))  # the match in each of the env's rows
        self.steps = 0

    def play(self, record: bool) -> Block:
        players = self.plan.rules.players
        scores = np.zeros(self.seating.shape, np.int32)
        meter = Meter(self.plan.rules, len(scores)) if self.plan.luck else None
        history = []
        step = self.env.reset(self.plan.deal_seeds(self.task).repeat(players))
        while True:
            finished = np.count_nonzero(step.done)
            if 4 * finished >= len(self.matches):
                scores[self.matches] = step.scores
                if finished == len(self.matches):
                    break
                step = self._drop_finished(step)
            actions = self._choose(step)
            if meter is not None:
                meter.add(self.env, self.matches, actions)
            if record:
                history.append(np.full(len(scores), WAIT, np.int16))
                history[-1][self.matches] = actions
            step = self.env.step(actions)
            self.steps += 1
        return Block(
            self._by_agent(scores),
            None if meter is None else self._by_agent(meter.totals).mean(axis=1).round(2),
            [entrant.moves for entrant in self.entrants],
            [entrant.seconds for entrant in self.entrants],
            [match[match != WAIT] for match in np.array(history).T] if record else None,
        )

    def _by_agent(self, by_seat: NDArray[Any]) -> NDArray[Any]:
        """(matches, seats, ...) -> (deals, rotations, agents, ...)."""
        ordered = by_seat[np.arange(len(by_seat))[:, None], self.seating.argsort(axis=1)]
        return ordered.reshape(-1, self.plan.rules.players, *by_seat.shape[1:])

    def _drop_finished(self, step: Step) -> Step:
        going = ~step.done
        self.env = batch_of(self.plan.rules, states_of(self.env)[going])
        self.matches = self.matches[going]
        return Step._make(part[going] for part in step)

    def _choose(self, step: Step) -> NDArray[np.int64]:
        to_act = np.where(step.done, -1, self.seating[self.matches, step.player])
        actions = np.full(len(to_act), WAIT, np.int64)
        for place, entrant in enumerate(self.entrants):
            (rows,) = (to_act == place).nonzero()
            if len(rows):
                try:
                    seen = step.observation.take(rows, axis=0), step.action_mask.take(rows, axis=0)
                    actions[rows] = entrant.act(self.matches[rows], *seen)
                except Fault as fault:
                    raise self._failure(place, fault) from fault.__cause__
        row = first_illegal(self.plan.rules.num_actions, states_of(self.env), actions)
        if row == ALL_GOOD and np.count_nonzero(actions == WAIT) > np.count_nonzero(step.done):
            row = int(((actions == WAIT) & ~step.done).argmax())  # an agent may not wait
        if row != ALL_GOOD:
            raise self._failure(to_act[row], self._illegal(row, int(actions[row])))
        return actions

    def _illegal(self, row: int, action: int) -> Fault:
        try:
            self.env.game(row).step(action)
        except ValueError as refusal:
            return Fault(f"played illegally: {refusal}", int(self.matches[row]))
        raise AssertionError(f"the mask forbids action {action}, which the game allows")

    def _failure(self, place: int, fault: Fault) -> AgentError:
        rules, name = self.plan.rules, self.plan.names[self.plan.table(self.task)[place]]
        message, game = f"agent {name!r} {fault}", None
        if fault.match is not None:
            game = self.env.game(int(self.matches.searchsorted(fault.match)))
            table, deal = (
                game.snapshot(),
                self.plan.deals_of(self.task)[fault.match // rules.players],
            )
            message += (
                f" (at {'pilot ' if self.plan.pilot else ''}deal {deal} of arena seed "
                f"{self.plan.seed}: match seed {game.seed}, step {self.steps}, "
                f"round {table.round}, seat {game.player}, "
                f"hand {cards.text(table.hands[game.player])}, "
                f"face up {cards.text(table.pile[:1]) or 'nothing'})"
            )
        error = AgentError(message)
        error.agent, error.game, error.traceback = name, game, fault.traceback
        return error
