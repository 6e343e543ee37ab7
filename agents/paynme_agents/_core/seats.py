"""The one loop that seats agents at a batch of matches.

A `Table` knows which `Player` holds each seat. `Table.play` lets them move until no player is left
to act. The arena, the Gymnasium environments, training, the studies and the play-outs are each a
subclass that says what to note after a step, and what to play in the seats that it holds itself.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents import base
from paynme_agents.base import Agent, Context, Factory
from paynme_env import BatchEnv, IllegalActionError, Rules, Step
from paynme_env._core.engine import WAIT
from paynme_env._history import Chronicle
from paynme_env._util.checks import MAX_SEED, in_range, integer_array
from paynme_env.batch import states_of, step_in_place

RESTART = 0  # the action that deals a finished match of a `BatchEnv` again
MOST_REDEALS = 1000  # of a match that keeps ending before the caller's first move
CALLER = -1  # in place of a player's number
Matches = NDArray[np.int64]  # some of a table's, by their rows in its environment


class Player:
    """An agent as a table asks it. One that is not stateful serves all its matches at once.

    Args:
        another: makes a stateful agent anew, for each match and seat.
        among: the only matches that it plays in, and so needs slots for.
    """

    def __init__(
        self, agent: Agent, another: Callable[[], Agent] | None = None, among: range | None = None
    ) -> None:
        self.agent, self._another, self._among = agent, another, among
        self.reads, self.is_stateful = base.wants_context(agent), base.is_stateful(agent)
        self.name = type(agent).__name__  # for errors
        self.number: int | None = None  # at its table
        self._own: dict[int, dict[int, Agent]] = {}  # if it is stateful: by match, then seat

    def act(self, table: "Table", matches: Matches) -> NDArray[np.int64]:
        """Its actions for the seats that are to act in these matches."""
        if not self.is_stateful:
            return self._ask(self.agent, table, matches)
        actions = np.empty(len(matches), np.int64)
        for row, match in enumerate(matches.tolist()):
            seated, seat = self._own.setdefault(match, {}), int(table.step.player[match])
            if seat not in seated:
                seated[seat] = self._make(match)
            actions[row : row + 1] = self._ask(seated[seat], table, matches[row : row + 1])
        return actions

    def finish(self, table: "Table", matches: Matches, seats: NDArray[np.int64]) -> None:
        """Give it the last events that these seats saw."""
        if not self.is_stateful:
            self._tell(self.agent, matches, table.context(matches, seats, self._among))
            return
        for row, (match, seat) in enumerate(zip(matches.tolist(), seats.tolist(), strict=True)):
            if (agent := self._own.get(match, {}).pop(seat, None)) is not None:
                one = slice(row, row + 1)
                self._tell(
                    agent, matches[one], table.context(matches[one], seats[one], self._among)
                )

    def forget(self, matches: Matches) -> None:
        for match in matches.tolist() if self._own else ():
            self._own.pop(match, None)

    def _make(self, match: int) -> Agent:
        assert self._another is not None
        return self._another()

    def _question(self, table: "Table", matches: Matches) -> tuple[Any, Any, Context | None]:
        step, context = table.step, None
        if self.reads:
            context = table.context(matches, step.player[matches], self._among)
        return step.observation.take(matches, 0), step.action_mask.take(matches, 0), context

    def _ask(self, agent: Agent, table: "Table", matches: Matches) -> NDArray[np.int64]:
        name, rules = self.name, table.env.rules
        answer = base.act(agent, *self._question(table, matches))
        given = integer_array(f"the actions of {name}", answer, matches.shape)
        actions = in_range(f"the action of {name}", given, 0, rules.num_actions - 1)
        is_legal = table.step.action_mask[matches, actions]
        if not is_legal.all():
            row = is_legal.argmin()
            chose = f"{name} chose `{rules.action_name(actions[row])}`"
            raise IllegalActionError(f"game {matches[row]}: {chose}, which is not legal")
        return actions

    def _tell(self, agent: Agent, matches: Matches, context: Context) -> None:
        base.finish(agent, context)


class Table:
    """Who holds each seat of an environment's matches. A seat with no player is the caller's."""

    step: Step
    """What the matches show. One call of `play` writes all its steps into the same arrays."""

    def __init__(self, env: BatchEnv) -> None:
        self.env, shape = env, (env.num_envs, env.rules.players)
        self.everyone = np.arange(env.num_envs)
        self.held = np.zeros(env.num_envs, bool)
        """The matches in which no player is asked for now."""
        self.seated = np.full(shape, CALLER)
        """The number of the player who makes each seat's moves."""
        self._told = np.full(shape, CALLER)  # and of the one who reads its history
        self._players: dict[int, Player] = {}  # by number, in order
        self._entered = 0
        self._chronicle: Chronicle | None = None  # nothing is noted until a player reads
        self._is_read = self._keeps_history = False
        self._untold = np.zeros(shape, bool)

    def enter(self, player: Player) -> int:
        """Its number. Players are asked in the order of their numbers."""
        if player.number is None:
            player.number, self._entered = self._entered, self._entered + 1
        return player.number

    def keep_history(self) -> None:
        """Note the matches that are seated from now on, for `recent`, even if no player reads."""
        self._chronicle = self._chronicle or Chronicle(self.env.rules, self.env.num_envs)
        self._keeps_history = True

    def seat(
        self, matches: Matches, player: Player | None, seats: Any = True, advises: bool = False
    ) -> None:
        """Give a player, or the caller, the marked seats of matches that are just dealt.

        `seats` is (matches, players), or broadcasts to that. A player that only `advises` follows
        seats whose moves stay the caller's, who can ask it with `act`.
        """
        number = CALLER if player is None else self.enter(player)
        reads = player is not None and player.reads
        self.seated[matches] = np.where(seats, CALLER if advises else number, self.seated[matches])
        if player is not None:
            player.forget(matches)
            if number not in self._players:
                self._admit(number, player)
        if reads and self._chronicle is None:
            self._chronicle = Chronicle(self.env.rules, self.env.num_envs)
        if self._chronicle is not None:
            self._told[matches] = np.where(seats, number if reads else CALLER, self._told[matches])
            self._chronicle.begin(states_of(self.env), matches, self._told[matches] != CALLER)
            self._untold[matches], self._is_read = True, bool((self._told != CALLER).any())

    def _admit(self, number: int, player: Player) -> None:
        """Those who hold no seat any more are let go."""
        staying = {*np.unique(self.seated).tolist(), *np.unique(self._told).tolist(), number}
        known = self._players | {number: player}
        self._players = {own: known[own] for own in sorted(staying - {CALLER})}

    def play(self, actions: NDArray[Any] | None = None) -> Step:
        """Make the caller's moves, if any, and then all that `choose` finds.

        A move of the caller's that is not legal is refused before anything changes.
        """
        chosen, is_first = np.full(self.env.num_envs, WAIT) if actions is None else actions, True
        while is_first or (chosen != WAIT).any():
            self._advance(chosen, is_first)
            self.after_step(self.step, chosen)
            self.finish(self.step.done)
            chosen, is_first = self.choose(self.step), False
        return self.step

    def _advance(self, actions: NDArray[np.int64], is_first: bool) -> None:
        chronicle = self._chronicle if self._is_read or self._keeps_history else None
        if chronicle is not None:
            chronicle.before_step(states_of(self.env), actions)
        if is_first:
            self.step = self.env.step(actions)
        else:
            step_in_place(self.env, actions, self.step)
        if chronicle is not None:
            chronicle.after_step(states_of(self.env), actions)

    def after_step(self, step: Step, actions: NDArray[np.int64]) -> None:
        """Note what these actions led to, and seat the matches that they dealt."""

    def to_ask(self, step: Step) -> NDArray[np.int64]:
        """The number of the player who is asked next in each match, or CALLER."""
        return np.where(step.done | self.held, CALLER, self.seated[self.everyone, step.player])

    def choose(self, step: Step) -> NDArray[np.int64]:
        """The next actions, which must be legal. When all are WAIT, `play` returns."""
        actions = np.full(self.env.num_envs, WAIT)
        if self._players:
            for player, matches in self._by_player(self.to_ask(step)):
                actions[matches] = player.act(self, matches)
        return actions

    def finish(self, matches: NDArray[np.bool_]) -> None:
        """Tell the players who read the marked matches that they are over, unless they know."""
        if self._is_read and matches.any():
            told = np.where(matches[:, None], self._told, CALLER)
            self._told[matches] = CALLER
            for player, slots in self._by_player(told.ravel()):
                player.finish(self, *np.divmod(slots, self.env.rules.players))

    def context(self, matches: Matches, seats: NDArray[np.int64], among: range | None) -> Context:
        """What these seats have seen since they were last told."""
        assert self._chronicle is not None
        players, among = self.env.rules.players, among or range(self.env.num_envs)
        slots = matches * players + seats
        is_first, self._untold[matches, seats] = self._untold[matches, seats], False
        told = self._chronicle.take(slots).events, functools.partial(self.recent, slots)
        return Context(slots - among.start * players, len(among) * players, is_first, *told)

    def recent(self, slots: NDArray[np.int64], length: int) -> NDArray[np.int16]:
        assert self._chronicle is not None
        return self._chronicle.recent(slots, length)

    def _by_player(self, numbers: NDArray[np.int64]) -> Iterator[tuple[Player, NDArray[np.int64]]]:
        for number, player in self._players.items():
            (places,) = (numbers == number).nonzero()
            if len(places):
                yield player, places


class Lineup:
    """Makes the players for some of a table's matches, with seeds drawn from one generator."""

    def __init__(self, table: Table, rng: np.random.Generator, among: range | None = None) -> None:
        self._table, self._rng, self._among = table, rng, among or range(table.env.num_envs)
        self._made: list[tuple[Factory, Player]] = []

    def enter(self, factories: Sequence[Factory]) -> list[Player]:
        """A player for each. One that was entered last time, or still plays, is not made again."""
        made, chosen = list(self._made), []
        for factory in factories:
            player = next((player for own, player in made if own is factory), None)
            if player is None:
                draw = functools.partial(_drawn, factory, self._table.env.rules, self._rng)
                made.append((factory, player := Player(draw(), draw, self._among)))
                self._table.enter(player)
            chosen.append(player)
        playing = self._table.seated[self._among.start : self._among.stop]
        self._made = [(f, own) for f, own in made if own in chosen or own.number in playing]
        return chosen


def _drawn(factory: Factory, rules: Rules, rng: np.random.Generator) -> Agent:
    return base.made_by(factory, rules, int(rng.integers(MAX_SEED)))
