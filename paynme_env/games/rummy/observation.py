"""Rummy's observation, written from a state and read back. See docs/observations.md."""

from paynme_env._core import hidden, state, view
from paynme_env._core.bits import SUITED, one_higher, read_mask, write_counts, write_mask
from paynme_env._core.compiler.jit import Array, Record, kernel
from paynme_env._core.intrinsics import lowest, overlay, popcount
from paynme_env._core.solver.meld_rules import MAX_TABLE, SHORTEST
from paynme_env._core.state import DRAW, NO_CARD, OVER, PLAY, seat_after
from paynme_env._core.view import Field
from paynme_env.games.rummy.engine import meld_with, take_up_rules

HEAD_FIELDS = view.head_fields(
    52,
    52,
    Field("runs", 0, 2, per_card=True),
    Field("sets", 0, 1, per_card=True),
    Field("taken", NO_CARD, 51),
    Field("melded", 0, 1),
    Field("stock_is_public", 0, 1),
)
SEAT_FIELDS = view.seat_fields(Field("laid", 0, 1, per_card=True), Field("opened", 0, 1))
HEAD, SEAT = view.dtype_of(HEAD_FIELDS), view.dtype_of(SEAT_FIELDS)
_HEAD_SIZE, _SEAT_SIZE = HEAD.itemsize // 2, SEAT.itemsize // 2


@kernel
def observe(game: Record, observer: int, row: Array) -> None:
    head = overlay(row, 0, HEAD)
    view.write_head(game, observer, head)
    view.write_depths(head.pile, game.pile, game.pile_size)
    view.write_depths(head.stock, game.stock, game.stock_size if game.stock_is_public else 0)
    write_counts(head.runs, (game.runs & ~game.run_starts, game.run_starts))
    write_mask(head.sets, game.sets)
    head.taken, head.melded, head.stock_is_public = game.taken, game.melded, game.stock_is_public
    index = observer
    for place in range(game.players):
        seat, seen = game.seats[index], overlay(row, _HEAD_SIZE + place * _SEAT_SIZE, SEAT)
        view.write_seat(seat, seen)
        write_mask(seen.laid, seat.laid)
        seen.opened = seat.opened
        index = seat_after(game, index)


@kernel
def _read_table(game: Record, head: Record) -> bool:
    """The order in which the melds were made is lost: they are listed by lowest card."""
    game.runs, game.sets = read_mask(head.runs, 3) & SUITED, read_mask(head.sets, 1) & SUITED
    game.run_starts, game.meld_count = read_mask(head.runs, 2) & SUITED, 0
    goes_on = game.runs & ~game.run_starts
    if goes_on & ~one_higher(game.runs) or game.runs & game.sets:
        return False
    rest = game.runs | game.sets
    while rest:
        meld = meld_with(game, lowest(rest))
        if popcount(meld) < SHORTEST or game.meld_count == MAX_TABLE:
            return False
        game.meld_order[game.meld_count] = lowest(rest)
        game.meld_count += 1
        rest &= ~meld
    return True


@kernel
def read(game: Record, options: Record, row: Array) -> bool:
    """Make a state of what an observation within its bounds shows, the observer as seat 0.

    Returns whether a policy can use it.
    """
    head, sizes_fit = overlay(row, 0, HEAD), True
    for index in range(options.players):
        seat, seen = game.seats[index], overlay(row, _HEAD_SIZE + index * _SEAT_SIZE, SEAT)
        view.read_seat(seat, seen)
        seat.laid, seat.opened = read_mask(seen.laid, 1) & SUITED, seen.opened
        drew = index == head.player and head.phase == PLAY
        sizes_fit &= (head.phase != OVER) <= seat.size <= options.hand_size + drew
    if not (view.read_head(game, options, head) and sizes_fit and _read_table(game, head)):
        return False
    take_up_rules(game, options)
    game.was_rummy = False
    game.taken, game.melded, game.stock_is_public = head.taken, head.melded, head.stock_is_public
    if game.seats[0].hand.ones & (game.runs | game.sets):
        return False
    if view.read_depths(head.stock, game.stock, game.stock_size * game.stock_is_public) < 0:
        return False
    if view.read_depths(head.pile, game.pile, game.pile_size) < 0:
        return False
    if game.phase == DRAW and (game.pile_size == 0 or game.taken != NO_CARD):
        return False
    in_time = game.rounds_played < options.max_rounds and game.round == game.rounds_played + 1
    return game.phase == OVER or in_time


@kernel
def list_unseen(game: Record, options: Record, unseen: Record) -> bool:
    """After `read`: list the hidden cards. Returns whether it all adds up."""
    public_stock = game.stock_size * game.stock_is_public
    table = game.runs | game.sets
    shown = table | state.pile_mask(game)
    for i in range(public_stock):
        shown |= 1 << game.stock[i]
    laid = laid_count = 0
    for seat in range(game.players):
        laid |= game.seats[seat].laid
        laid_count += popcount(game.seats[seat].laid)
    if laid != table or popcount(shown) != laid_count + game.pile_size + public_stock:
        return False
    return hidden.list_unseen(game, options, (shown, 0), game.stock_size - public_stock, unseen)
