"""Kernels that note each step for the seats that are watched. They read shared fields only."""

import numpy as np

from paynme_env._bits.cardset import CARDS, SUITED, Cards, copies, get, put
from paynme_env._compile.jit import Array, Record, entry, kernel
from paynme_env._compile.simd import copy_record
from paynme_env._engine.spec import WAIT
from paynme_env._engine.state import DRAW_STOCK, NOBODY, OVER, top_card
from paynme_env._engine.view import seen_from
from paynme_env.cards import JOKER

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
def _moved(before: Cards, after: Cards) -> int:
    """The mask of the cards that came or went. A step moves at most one copy of each."""
    suited = (before[0] ^ after[0] | before[1] ^ after[1]) & SUITED
    return suited | int(copies(before, JOKER) != copies(after, JOKER)) << JOKER


@entry
def note_deals(games: Array, rows: Array, matches: Array, notes: Array, counts: Array) -> None:
    """Begin the notes of the matches in some rows. Only a watched seat's count is not -1."""
    for row in rows:
        game = games[row]
        for seat in range(game.players):
            slot = matches[row] * game.players + seat
            if counts[slot] >= 0:
                _note_deal(game, seat, _new_note(notes, counts, slot))


@entry
def note_movers(games: Array, movers: Array) -> None:
    for row in range(len(games)):
        game, mover = games[row], movers[row]
        mover.seat = NOBODY if game.phase == OVER else game.player
        put(mover.hand, get(game.seats[game.player].hand))


@entry
def note_steps(
    games: Array,
    matches: Array,
    actions: Array,
    movers: Array,
    notes: Array,
    counts: Array,
    endings: Array,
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
            copy_record(endings[matches[row], ending], game)
        moved = _moved(get(mover.hand), hand)
        for seat in range(game.players):
            slot = matches[row] * game.players + seat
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
