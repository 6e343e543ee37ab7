"""Keeps what the watched seats of many matches have seen, until they are told.

A *slot* is one seat of one match: match × players + seat.
"""

import functools
import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_env._bits.cardset import ids_of, unpack
from paynme_env._engine.state import NOBODY
from paynme_env._history import notes as kernels
from paynme_env._history.events import Event
from paynme_env._history.notes import DEAL, MOVER, NO_ENDING, NOTE
from paynme_env._rulebook.results import RoundResult
from paynme_env._support.checks import for_kernel
from paynme_env.rules import Rules

_UNWATCHED = -1
_FIRST_ROOM, _NOTES_IN_A_STEP = 16, 2


class Chronicle:
    """`states` are a batch's records. `matches` says which match is in each of their rows."""

    def __init__(self, rules: Rules, matches: int) -> None:
        self.rules, self.num_slots = rules, matches * rules.players
        self._notes = np.zeros((self.num_slots, _FIRST_ROOM), NOTE)
        self._counts = np.full(self.num_slots, _UNWATCHED, np.int64)
        self._movers = np.zeros(matches, MOVER)
        # Each seat starts one round in so many, and is told then: no more endings can be waiting.
        self._endings = np.zeros((matches, rules.players + 1), rules._compiled.engine.state)
        self._all = np.arange(matches, dtype=np.int64)

    def begin(self, states: NDArray[Any], rows: NDArray[Any], watched: ArrayLike) -> None:
        """The matches in these rows are just dealt. `watched` is (rows, players) bool."""
        self._counts.reshape(-1, self.rules.players)[rows] = np.where(watched, 0, _UNWATCHED)
        kernels.note_deals(states, for_kernel(rows, np.int64), self._all, self._notes, self._counts)

    def before_step(self, states: NDArray[Any]) -> None:
        kernels.note_movers(states, self._movers)

    def after_step(
        self, states: NDArray[Any], actions: NDArray[Any], matches: NDArray[Any] | None = None
    ) -> None:
        """A game that waited, or that was over, is passed by."""
        most = kernels.note_steps(
            states,
            self._all if matches is None else for_kernel(matches, np.int64),
            for_kernel(actions, np.int64),
            self._movers,
            self._notes,
            self._counts,
            self._endings,
        )
        if most + _NOTES_IN_A_STEP > self._notes.shape[1]:
            self._notes = np.concatenate([self._notes, np.zeros_like(self._notes)], axis=1)

    def take(self, slots: NDArray[Any]) -> "News":
        """What these watched slots have seen since they were last told."""
        slots, players = for_kernel(slots, np.int64), self.rules.players
        counts = self._counts[slots]
        if counts.min(initial=0) < 0:
            raise ValueError("a seat's history is kept only from the start of its match")
        taken, ends = np.empty(counts.sum(), NOTE), np.empty(len(slots), np.int64)
        endings = np.empty((len(taken), 2), np.int64)
        found = kernels.take_notes(slots, self._notes, self._counts, taken, ends, endings)
        owners, places = endings[:found].T
        states = self._endings[owners // players, places] if found else self._endings[0, :0]
        return News(self.rules, taken, ends, states, owners % players)


class News(NamedTuple):
    """Some slots' notes. They become events only if somebody asks."""

    rules: Rules
    notes: NDArray[Any]
    ends: NDArray[np.int64]  # where each slot's notes stop
    states: NDArray[Any]  # of each round that ended, in the order of the notes
    observers: NDArray[np.int64]  # the seat that saw each of those

    def events(self) -> list[tuple[Event, ...]]:
        rules, known, endings = self.rules, _known_moves(self.rules), itertools.count()
        events = []
        for note in self.notes.tolist():
            if (event := known.get(note)) is None:
                held, action, seat, face_up, number, ending = note
                if action == DEAL:
                    event = Event(None, None, ids_of(held), face_up, number, seat, _rules=rules)
                elif ending == NO_ENDING:
                    event = known[note] = Event(seat, action, ids_of(held), _rules=rules)
                else:
                    result = functools.partial(self._result, next(endings))
                    event = Event(seat, action, ids_of(held), _rules=rules, _ending=result)
            events.append(event)
        return [tuple(events[a:b]) for a, b in itertools.pairwise([0, *self.ends.tolist()])]

    def _result(self, index: int) -> RoundResult:
        result = last_round(self.rules, self.states[index : index + 1])
        return result.seen_from(int(self.observers[index]))


@functools.lru_cache(maxsize=16)
def _known_moves(rules: Rules) -> dict[tuple[Any, ...], Event]:
    """Most events are one of a few thousand, which are made once."""
    return {}


def last_round(rules: Rules, states: NDArray[Any]) -> RoundResult:
    """Of one state in which a round has been finished."""
    state = states[0]
    return rules._round_result(
        states,
        number=int(state["last_round"]),
        went_out=None if state["went_out"] == NOBODY else int(state["went_out"]),
        scores=tuple(state["seats"]["score"][: rules.players].tolist()),
        hands=tuple(unpack(hand) for hand in state["last_hands"][: rules.players]),
    )
