"""Pay Me's observation, written from a state and read back. See docs/observations.md."""

from paynme_env._core import hidden, view
from paynme_env._core.bits import (
    EVERY_CARD,
    append_to,
    copies,
    count,
    get,
    minus,
    put,
    read_counts,
    read_mask,
    write_counts,
)
from paynme_env._core.compiler.jit import Array, Record, kernel
from paynme_env._core.intrinsics import lowest, overlay
from paynme_env._core.state import DRAW, MAX_CARDS, NO_CARD, NOBODY, OVER, PLAY, seat_after
from paynme_env._core.view import Field
from paynme_env.games.pay_me.engine import is_last_turn, take_up_rules

HEAD_FIELDS = view.head_fields(
    "copies",
    "copies",
    Field("under_top", NO_CARD, 52),
    Field("declarer", NOBODY, "last_seat"),
    Field("reshuffles", 0, "reshuffles"),
)
SEAT_FIELDS = view.seat_fields(Field("said_pay_me", 0, 1))
HEAD, SEAT = view.dtype_of(HEAD_FIELDS), view.dtype_of(SEAT_FIELDS)
_HEAD_SIZE, _SEAT_SIZE = HEAD.itemsize // 2, SEAT.itemsize // 2


@kernel
def observe(game: Record, observer: int, row: Array) -> None:
    head = overlay(row, 0, HEAD)
    view.write_head(game, observer, head)
    write_counts(head.pile, get(game.in_pile))
    write_counts(head.stock, get(game.seats[observer].may_be_in_stock))
    head.under_top = game.pile[game.pile_size - 2] if game.pile_size > 1 else NO_CARD
    head.declarer, head.reshuffles = view.seen_from(game, observer, game.declarer), game.reshuffles
    index = observer
    for place in range(game.players):
        seat, seen = game.seats[index], overlay(row, _HEAD_SIZE + place * _SEAT_SIZE, SEAT)
        view.write_seat(seat, seen)
        seen.said_pay_me = seat.said_pay_me
        index = seat_after(game, index)


@kernel
def read(game: Record, options: Record, row: Array) -> bool:
    """Make a state of what an observation within its bounds shows, the observer as seat 0.

    Of the pile's order it has only the top two cards. Returns whether a policy can use it.
    """
    head = overlay(row, 0, HEAD)
    may_be_in_stock = read_counts(head.stock)
    for index in range(options.players):
        seat, seen = game.seats[index], overlay(row, _HEAD_SIZE + index * _SEAT_SIZE, SEAT)
        view.read_seat(seat, seen)
        seat.said_pay_me = seen.said_pay_me
        put(seat.may_be_in_stock, may_be_in_stock)
    if not view.read_head(game, options, head):
        return False
    take_up_rules(game, options)
    game.declarer, game.reshuffles = head.declarer, head.reshuffles
    put(game.in_pile, read_counts(head.pile))
    top = read_mask(head.top, 1)
    if (top != 0) != (game.pile_size > 0) or (head.under_top != NO_CARD) != (game.pile_size > 1):
        return False
    if game.pile_size > 0:
        game.pile[game.pile_size - 1] = lowest(top)
    if game.pile_size > 1:
        game.pile[game.pile_size - 2] = head.under_top
    return _sizes_fit_the_turn(game, options)


@kernel
def _sizes_fit_the_turn(game: Record, options: Record) -> bool:
    dealt, last_turns_over = game.round + 2, game.phase == OVER
    for turn in range(game.players):
        index = (game.player + turn) % game.players
        seat = game.seats[index]
        last_turns_over |= index == game.declarer
        drew = index == game.player and game.phase == PLAY
        if seat.said_pay_me and not last_turns_over:
            return False
        if seat.size != dealt + drew and not (seat.said_pay_me and seat.size == dealt + 1):
            return False
    if game.phase == OVER:
        return game.rounds_played == options.max_rounds
    if game.rounds_played == options.max_rounds or game.player == game.declarer:
        return False
    if game.phase == DRAW:
        return game.stock_size > 0 and (game.pile_size > 0 or is_last_turn(game))
    return True


@kernel
def list_unseen(game: Record, options: Record, unseen: Record) -> bool:
    """After `read`: order the pile, and list the hidden cards. Returns whether it all adds up."""
    below = get(game.in_pile)
    if count(below, EVERY_CARD) != game.pile_size or game.pile_size > MAX_CARDS:
        return False
    for place in range(max(0, game.pile_size - 2), game.pile_size):
        if not copies(below, game.pile[place]):
            return False
        below = minus(below, 1 << game.pile[place])
    append_to(game.pile, 0, below)
    may_be_in_stock = get(game.seats[0].may_be_in_stock)
    if not hidden.list_unseen(game, options, get(game.in_pile), game.stock_size, unseen):
        return False
    if count(may_be_in_stock, EVERY_CARD):
        put(unseen.stock_from, may_be_in_stock)
    for seat in range(game.players):
        unseen.melded_seats |= game.seats[seat].said_pay_me << seat
    return True
