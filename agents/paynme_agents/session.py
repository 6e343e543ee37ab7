"""A match in progress between a person and agents, for any front end. See docs/playing.md."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np

from paynme_agents import _going_out, advice
from paynme_agents.base import Agent, Context, Factory, act, finish, is_stateful, wants_context
from paynme_agents.registry import as_stored, identify, is_built_in, make_agent, resolve
from paynme_env import Game, IllegalActionError
from paynme_env._rulebook import RoundResult
from paynme_env._util.checks import shown, whole_number
from paynme_env.records import Identity, Mark, Record
from paynme_env.records._record import Move

__all__ = ["PERSON", "TAKEN_OVER", "UNDO", "Move", "Session", "first_own_move", "persons_seat"]

PERSON = "you"
"""The person's name in a record."""
UNDO = "undo"
"""The kind of the mark that `Session.undo` leaves."""
TAKEN_OVER = "taken over"
"""The kind of the mark at which the person took a seat in another record."""


def persons_seat(record: Record) -> int:
    """Seat 0, if the record names no person."""
    return record.players.index(PERSON) if PERSON in record.players else 0


def first_own_move(record: Record) -> int:
    """How many of a record's moves were made before it was taken over, by whoever sat there."""
    return max((mark.move for mark in record.marks if mark.kind == TAKEN_OVER), default=0)


class Session:
    """Goes on from a record. The person has `seat`; the other names are made into agents.

    A name may be `package.module:factory`, so open a record from elsewhere with `resume`.
    `record` is replaced only after a whole move, so it is sound whenever Ctrl-C comes.
    """

    def __init__(self, record: Record, seat: int = 0) -> None:
        if not isinstance(record, Record):
            raise ValueError(f"a session goes on from a Record, not {shown(record)}")
        self.seat = whole_number("the seat", seat, 0, record.rules.players - 1)
        stored = record.agents or [None] * record.rules.players
        self._factories: dict[int, Factory] = {}
        agents: list[Identity | None] = [None] * record.rules.players
        for other, (name, identity) in enumerate(zip(record.players, stored, strict=True)):
            if other != self.seat:
                name = name if identity is None else as_stored(name, identity)
                self._factories[other] = resolve(name)
                agents[other] = identify(name, record.rules, self._factories[other])
        self._record, self._game = dataclasses.replace(record, agents=agents), record.replay()
        self._agents = self._seated(record, kept={})

    @classmethod
    def resume(cls, record: Record, seat: int = 0, opponents: Sequence[str] = ()) -> Self:
        """Go on with a stored match. A record chooses no code: only its built-in agents are taken.

        Those keep their versions. `opponents` names the agents of the other seats anew.
        """
        others = [other for other in range(record.rules.players) if other != seat]
        if opponents and len(opponents) != len(others):
            raise ValueError(f"the match has {len(others)} opponents, not {len(opponents)}")
        names, agents = list(record.players), list(record.agents or [None] * len(record.players))
        for place, other in enumerate(others):
            stored = as_stored(names[other], agents[other])
            if opponents and opponents[place] != names[other]:
                names[other], agents[other] = opponents[place], None
            elif is_built_in(stored):
                agents[other] = Identity(stored)
            elif not opponents:
                raise ValueError(
                    f"the record names {stored!r}, which is no built-in agent: "
                    "name the opponents again, as in paynme play --resume FILE AGENT..."
                )
        return cls(dataclasses.replace(record, players=names, agents=agents), seat)

    @property
    def record(self) -> Record:
        """The match so far."""
        return self._record

    @property
    def game(self) -> Game:
        """A copy of the game as it stands. It holds the hidden cards too."""
        return self._game.copy()

    @property
    def over(self) -> bool:
        """Whether the match is over."""
        return self._game.done

    @property
    def persons_turn(self) -> bool:
        """Whether the person is to act."""
        return not self.over and self._game.player == self.seat

    @property
    def can_undo(self) -> bool:
        """Whether the person has made a move."""
        return self.last_own_move is not None

    @property
    def last_own_move(self) -> int | None:
        """The index of the person's last move in the record. None if there is none of their own."""
        record, first = self._record, first_own_move(self._record)
        moves = enumerate(record._play(record.start()))
        own = (move for move, (seat, _) in moves if seat == self.seat and move >= first)
        return max(own, default=None)

    def person_moves(self, action: int | str) -> Move:
        """Play the person's action. An `IllegalActionError` says why not, and changes nothing."""
        return self._keep(self._tried(action))

    def agent_moves(self) -> Move:
        """Ask the agent that is to act, and play its action."""
        if self.over or self.persons_turn:
            raise ValueError("the match is over" if self.over else "it is the person's turn")
        return self._keep(self._ask(self._agents[self._game.player], self._game))

    def _context(self, agent: Agent, game: Game, seat: int) -> Context | None:
        if not wants_context(agent):
            return None
        told, self._told[seat] = self._told.get(seat, 0), len(game.events(seat))
        return context_of(game, seat, told)

    def way_out(self) -> tuple[str, ...]:
        """The moves by which the person can go out in this turn, if there are any."""
        way = _going_out.way_out(self._game) if self.persons_turn else ()
        return tuple(map(self._record.rules.action_name, way))

    def missed_way_out(self, action: int | str) -> tuple[str, ...]:
        """The moves by which the person could go out this turn, if `action` gives that up."""
        return _going_out.missed_way_out(self._game, self._tried(action).action)

    def hints(self) -> list[advice.Move]:
        """The person's moves, best first, from what the person can see."""
        self._check_turn()
        game, seed = self._game, self._seed(self.seat)
        return advice.advise(game.rules, game.observe(self.seat), seed, pile=game.snapshot().pile)

    def undo(self) -> str:
        """Go back to before the person's last move, mark that, and return the move's text."""
        record, move = self._record, self.last_own_move
        if move is None:
            raise IllegalActionError("you have made no move to take back")
        game = record._game_after(move)
        marks = [Mark(mark.kind, min(mark.move, move)) for mark in record.marks]
        earlier = dataclasses.replace(
            record,
            actions=record.actions[:move],
            scores=game.scores,
            marks=[*marks, Mark(UNDO, move)],
        )
        kept = {seat: agent for seat, agent in self._agents.items() if not _remembers(agent)}
        self._agents, self._game, self._record = self._seated(earlier, kept), game, earlier
        return record.actions[move]

    def mark(self, kind: str) -> None:
        """Note in the record that something happened at this point of the match."""
        marks = [*self._record.marks, Mark(kind, len(self._record.actions))]
        self._record = dataclasses.replace(self._record, marks=marks)

    def score_sheet(self) -> list[RoundResult]:
        """The finished rounds, in order."""
        return self._record._results()

    def _seed(self, use: int) -> int:
        """A seed that says nothing of the deals."""
        return int(np.random.SeedSequence([self._record.seed, use]).generate_state(1)[0])

    def _seated(self, record: Record, kept: dict[int, Agent]) -> dict[int, Agent]:
        """An agent for each other seat. The stateful ones have been shown the record's moves.

        One that reads the history needs no such showing: its first context holds all of it.
        """
        self._told: dict[int, int] = {}  # by seat: how many events it has been given
        agents = {
            seat: kept[seat]
            if seat in kept
            else make_agent(factory, record.rules, self._seed(seat))
            for seat, factory in self._factories.items()
        }
        shown_moves = {s: a for s, a in agents.items() if is_stateful(a) and not wants_context(a)}
        if shown_moves:
            for game, _, _ in record._moves():
                if game.player in shown_moves:
                    self._ask(agents[game.player], game)  # the record says what it played
        return agents

    def _ask(self, agent: Agent, game: Game) -> Move:
        """The one place where an agent is asked. `game` is left as it was."""
        seat = game.player
        try:
            seen = game.observe(seat)[None], game.action_mask()[None]
            chosen = act(agent, *seen, self._context(agent, game, seat))
            if np.shape(chosen) != (1,):
                raise ValueError(f"act must give shape (1,) here, not {np.shape(chosen)}")
            return _played(game, np.asarray(chosen)[0])
        except Exception as error:
            who = f"agent {self._record.players[seat]} in seat {seat}"
            raise ValueError(f"{who} failed: {type(error).__name__}: {error}") from error

    def _check_turn(self) -> None:
        if not self.persons_turn:
            raise IllegalActionError("the match is over" if self.over else "it is not your turn")

    def _tried(self, action: int | str) -> Move:
        self._check_turn()
        return _played(self._game, action)

    def _keep(self, move: Move) -> Move:
        actions = [*self._record.actions, self._record.rules.action_name(move.action)]
        record = dataclasses.replace(self._record, actions=actions, scores=move.after.scores)
        self._game, self._record = move.after.copy(), record
        for seat, agent in self._agents.items() if self.over else ():
            if context := self._context(agent, self._game, seat):
                finish(agent, context)
        return move


def context_of(game: Game, seat: int, told: int = 0) -> Context:
    """For a seat that has been `told` so many of its events."""
    events = game.events(seat)
    return Context(
        np.array([seat]),
        game.rules.players,
        np.array([told == 0]),
        lambda: [events[told:]],
        lambda length: game.recent(seat, length)[None],
    )


def _remembers(agent: Agent) -> bool:
    return is_stateful(agent) or wants_context(agent)


def _played(game: Game, action: int | str) -> Move:
    after = game.copy()
    after.step(action)
    return Move(
        game, game.rules.action_id(action) if isinstance(action, str) else int(action), after
    )
