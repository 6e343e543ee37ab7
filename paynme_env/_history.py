"""What each seat has seen happen: noted by kernels, and told as events."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_env import cards
from paynme_env._core.bits import CARDS, changed, get, ids_of, put, unpack
from paynme_env._core.compiler.jit import Array, Record, entry, inline, kernel
from paynme_env._core.engine import WAIT
from paynme_env._core.intrinsics import copy_record, lowest, popcount
from paynme_env._core.state import DRAW_STOCK, NOBODY, OVER, top_card
from paynme_env._core.view import seen_from
from paynme_env._rulebook import RoundResult, seat_name
from paynme_env._util.checks import for_kernel, whole_number
from paynme_env.rules import Rules


@functools.total_ordering
@dataclass(frozen=True, eq=False, repr=False)
class Event:
    """A deal or a move. Seats are counted from the observer, in `result` too.

    Events are frozen, hashable and comparable. `action` is an id, or None for a deal. `cards` are
    sorted ids.
    """

    seat: int | None
    """Who moved; None for a deal."""
    action: int | None
    cards: tuple[int, ...]
    """Those that the observer saw move: its hand for a deal, none for another's hidden draw."""
    face_up: int | None = None
    """This and the next two belong to a deal."""
    round: int | None = None
    dealer: int | None = None
    _: dataclasses.KW_ONLY
    _rules: Rules
    _ending: Callable[[], RoundResult] | None = None  # laying out hands is slow, so it waits

    @functools.cached_property
    def result(self) -> RoundResult | None:
        """Of the move that ends a round: the scores, and every card shown."""
        return None if self._ending is None else self._ending()

    @functools.cached_property
    def _key(self) -> tuple[Any, ...]:
        result, numbers = (
            self.result,
            (self.seat, self.action, self.face_up, self.round, self.dealer),
        )
        ending = () if result is None else (result.number, result.scores, result.hands)
        return self._rules.game, *(-1 if n is None else n for n in numbers), self.cards, ending

    def __eq__(self, other: object) -> bool:
        return self._key == other._key if isinstance(other, Event) else NotImplemented

    def __lt__(self, other: object) -> bool:
        return self._key < other._key if isinstance(other, Event) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key)

    def __getstate__(self) -> dict[str, Any]:
        """What is stored must not hold the game's state, which has hidden cards."""
        return vars(self) | {"result": self.result, "_ending": None}

    def __str__(self) -> str:
        if self.action is None:
            return (
                f"Round {self.round}: {seat_name(self.dealer)} dealt, you got "
                f"{cards.text(self.cards)}, and {cards.NAMES[self.face_up or 0]} was turned up."
            )
        told = self._rules._actions.forms[self.action].told
        told = told.format(cards.text(self.cards)) if self.cards else told.replace("{} ", "")
        sentence = f"{seat_name(self.seat).capitalize()} {told}"
        if (result := self.result) is None:
            return f"{sentence}."
        seats = (
            f"{seat_name(seat)} scored {score} holding {cards.text(hand) or 'nothing'}"
            for seat, (score, hand) in enumerate(zip(result.scores, result.hands, strict=True))
        )
        return f"{sentence}, which ended round {result.number}: {'; '.join(seats)}."

    def __repr__(self) -> str:
        return f"<Event: {self}>"


# Kernels that note each step for the seats that are watched. They read shared fields only.


DEAL = NO_ENDING = -1
NOTE = np.dtype(
    [
        ("cards", CARDS),  # those that the observer saw move
        ("action", "i2"),  # or DEAL
        ("seat", "i1"),  # who acted, or who dealt, counted from the observer
        ("face_up", "i1"),
        ("round", "i2"),
        ("ending", "i2"),  # of a step that ended a round: the place of its state, else NO_ENDING
    ]
)
MAX_HISTORY = 256  # of a round's events, in an array
UNSEEN = -1  # in such an array: no single card, or no event at all
_FIELDS = 3  # of an event there: the seat, the action and the card
_RING = MAX_HISTORY * _FIELDS
_LOG = np.dtype([("filled", "i8"), ("ring", "i2", _RING)])  # what one seat has seen of the round
MOVER = np.dtype([("hand", CARDS), ("seat", "i8")])  # as it was before the step


@kernel
def _new_note(notes: Array, counts: Array, slot: int) -> Record:
    counts[slot] += 1
    return notes[slot, counts[slot] - 1]


@kernel
def _note_deal(game: Record, seat: int, note: Record) -> None:
    put(note.cards, get(game.seats[seat].hand))
    note.action, note.seat = DEAL, seen_from(game, seat, game.dealer)
    note.face_up, note.round, note.ending = top_card(game), game.round, NO_ENDING


@kernel
def _log(logs: Array, game: Record, mover: int, action: int, card: int) -> None:
    """Add an event to the log of each of a match's seats."""
    for seat in range(game.players):
        log, at = logs[seat], logs[seat].filled % _RING
        log.ring[at], log.ring[at + 1] = seen_from(game, seat, mover), action
        log.ring[at + 2] = UNSEEN if action == DRAW_STOCK and seat != mover else card
        log.filled += _FIELDS


@kernel
def _log_deal(logs: Array, game: Record, deal: int) -> None:
    for seat in range(game.players):
        logs[seat].filled = 0
    _log(logs, game, game.dealer, deal, top_card(game))


@inline
def _copy(target: Array, source: Array) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@entry
def write_recent(logs: Array, slots: Array, events: Array) -> None:
    """Fill a flat row of `events` with the end of each slot's log."""
    for row in range(len(slots)):
        log, out = logs[slots[row]], events[row]
        shown = min(len(out), log.filled)
        for i in range(len(out) - shown):
            out[i] = UNSEEN
        first, start = (log.filled - shown) % _RING, len(out) - shown
        wrap = min(len(out), start + _RING - first)
        _copy(out[start:wrap], log.ring[first:])
        _copy(out[wrap:], log.ring)


@entry
def note_deals(
    games: Array, rows: Array, notes: Array, counts: Array, logs: Array, deal: int
) -> None:
    """Begin the notes of the matches in some rows. Only a watched seat's count is not -1."""
    for row in rows:
        game = games[row]
        _log_deal(logs[row], game, deal)
        for seat in range(game.players):
            slot = row * game.players + seat
            if counts[slot] >= 0:
                _note_deal(game, seat, _new_note(notes, counts, slot))


@entry
def note_movers(games: Array, actions: Array, movers: Array) -> None:
    for row in range(len(games)):
        if actions[row] == WAIT:
            continue
        game, mover = games[row], movers[row]
        mover.seat = NOBODY if game.phase == OVER else game.player
        put(mover.hand, get(game.seats[game.player].hand))


@entry
def note_steps(
    games: Array,
    actions: Array,
    movers: Array,
    notes: Array,
    counts: Array,
    endings: Array,
    logs: Array,
    deal: int,
) -> int:
    """Call after the step. Returns the most notes that a seat now has waiting."""
    most = 0
    for row in range(len(games)):
        game, mover, action = games[row], movers[row], actions[row]
        if action == WAIT or mover.seat == NOBODY:
            continue
        ending, hand = NO_ENDING, get(game.seats[mover.seat].hand)
        if game.round_done:
            ending, hand = game.rounds_played % endings.shape[1], get(game.last_hands[mover.seat])
            copy_record(endings[row, ending], game)
        moved = changed(get(mover.hand), hand)
        _log(logs[row], game, mover.seat, action, lowest(moved) if popcount(moved) == 1 else UNSEEN)
        if game.round_done and game.phase != OVER:
            _log_deal(logs[row], game, deal)
        for seat in range(game.players):
            slot = row * game.players + seat
            if counts[slot] < 0:
                continue
            note, hidden = (
                _new_note(notes, counts, slot),
                action == DRAW_STOCK and seat != mover.seat,
            )
            put(note.cards, (0 if hidden else moved, 0))
            note.action, note.seat = action, seen_from(game, seat, mover.seat)
            note.face_up, note.round, note.ending = 0, 0, ending
            if game.round_done and game.phase != OVER:
                _note_deal(game, seat, _new_note(notes, counts, slot))
            most = max(most, counts[slot])
    return most


@entry
def take_notes(
    slots: Array, notes: Array, counts: Array, taken: Array, ends: Array, endings: Array
) -> int:
    """Move the slots' notes into `taken`, end to end. `ends` gets where each slot's stop.

    `endings` gets the slot and the place of each state that they refer to. Returns how many.
    """
    size = found = 0
    for row in range(len(slots)):
        slot = slots[row]
        for i in range(counts[slot]):
            note = taken[size]
            copy_record(note, notes[slot, i])
            if note.ending != NO_ENDING:
                endings[found, 0], endings[found, 1] = slot, note.ending
                found += 1
            size += 1
        counts[slot], ends[row] = 0, size
    return found


_UNWATCHED = -1
_FIRST_ROOM, _NOTES_IN_A_STEP = 16, 2


class Chronicle:
    """Keeps what the watched seats of many matches have seen, until they are told.

    A *slot* is one seat of one match: match × players + seat. `states` are a batch's records.
    """

    def __init__(self, rules: Rules, matches: int) -> None:
        self.rules, self.num_slots = rules, matches * rules.players
        self._notes = np.zeros((self.num_slots, _FIRST_ROOM), NOTE)
        self._counts = np.full(self.num_slots, _UNWATCHED, np.int64)
        self._movers, self._logs = (
            np.zeros(matches, MOVER),
            np.zeros((matches, rules.players), _LOG),
        )
        # Each seat starts one round in so many, and is told then: no more endings can be waiting.
        self._endings = np.zeros((matches, rules.players + 1), rules._compiled.engine.state)

    def begin(self, states: NDArray[Any], rows: NDArray[Any], watched: ArrayLike) -> None:
        """The matches in these rows are just dealt. `watched` is (rows, players) bool."""
        self._counts.reshape(-1, self.rules.players)[rows] = np.where(watched, 0, _UNWATCHED)
        note_deals(
            states,
            for_kernel(rows, np.int64),
            self._notes,
            self._counts,
            self._logs,
            self.rules.num_actions,
        )

    def before_step(self, states: NDArray[Any], actions: NDArray[Any]) -> None:
        note_movers(states, for_kernel(actions, np.int64), self._movers)

    def after_step(self, states: NDArray[Any], actions: NDArray[Any]) -> None:
        """A game that waited, or that was over, is passed by."""
        most = note_steps(
            states,
            for_kernel(actions, np.int64),
            self._movers,
            self._notes,
            self._counts,
            self._endings,
            self._logs,
            self.rules.num_actions,
        )
        if most + _NOTES_IN_A_STEP > self._notes.shape[1]:
            self._notes = np.concatenate([self._notes, np.zeros_like(self._notes)], axis=1)

    def recent(self, slots: NDArray[Any], length: int) -> NDArray[np.int16]:
        """(slots, length, 3): the round's last events, whether or not the slots are watched."""
        length = whole_number("the history's length", length, 1, MAX_HISTORY)
        events = np.empty((len(slots), length * _FIELDS), np.int16)
        write_recent(self._logs.ravel(), for_kernel(slots, np.int64), events)
        return events.reshape(len(slots), length, _FIELDS)

    def take(self, slots: NDArray[Any]) -> "News":
        """What these watched slots have seen since they were last told."""
        slots, players = for_kernel(slots, np.int64), self.rules.players
        counts = self._counts[slots]
        if counts.min(initial=0) < 0:
            raise ValueError("a seat's history is kept only from the start of its match")
        taken, ends = np.empty(counts.sum(), NOTE), np.empty(len(slots), np.int64)
        endings = np.empty((len(taken), 2), np.int64)
        found = take_notes(slots, self._notes, self._counts, taken, ends, endings)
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


class Replica:
    """It follows a game's history, and so does no work twice."""

    def __init__(self, rules: Rules, states: NDArray[Any]) -> None:
        """`states` holds the match before its first action."""
        self._rules, self._states, self._moves = rules, states, 0
        self._chronicle = Chronicle(rules, 1)
        self._chronicle.begin(states, np.zeros(1, np.int64), True)
        self._events: list[list[Event]] = [[] for _ in range(rules.players)]

    def events(self, history: Sequence[int], seat: int) -> tuple[Event, ...]:
        engine, options, _ = self._rules._compiled
        for action in history[self._moves :]:
            self._chronicle.before_step(self._states, np.array([action]))
            _, _, round_done, _ = engine.step_one(self._states, options, action)
            self._chronicle.after_step(self._states, np.array([action]))
            self._moves += 1
            if round_done:
                self._collect()
        self._collect()
        return tuple(self._events[seat])

    def recent(self, seat: int, length: int) -> NDArray[np.int16]:
        """As of the last call of `events`."""
        return self._chronicle.recent(np.array([seat]), length)[0]

    def _collect(self) -> None:
        news = self._chronicle.take(np.arange(self._rules.players))
        for known, new in zip(self._events, news.events(), strict=True):
            known.extend(new)
