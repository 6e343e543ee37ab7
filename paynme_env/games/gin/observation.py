"""Gin's observation, written from a state and read back. See docs/observations.md."""

from paynme_env._core import hidden, state, view
from paynme_env._core.bits import has, write_mask
from paynme_env._core.compiler.jit import Array, Record, kernel
from paynme_env._core.intrinsics import overlay, popcount
from paynme_env._core.state import DRAW, NO_CARD, OVER, PLAY
from paynme_env._core.view import Field
from paynme_env.games.gin.engine import DEAREST, PLAYERS, WALL, at_the_wall, take_up_rules

HEAD_FIELDS = view.head_fields(
    "cards",
    1,
    Field("taken", NO_CARD, 51),
    Field("knock_limit", 0, DEAREST),
    Field("passes", 0, PLAYERS),
    Field("takes", 0, "max_takes"),
    Field("returned", 0, 1),
)
SEAT_FIELDS = view.seat_fields()
HEAD, SEAT = view.dtype_of(HEAD_FIELDS), view.dtype_of(SEAT_FIELDS)
_HEAD_SIZE, _SEAT_SIZE = HEAD.itemsize // 2, SEAT.itemsize // 2


@kernel
def observe(game: Record, observer: int, row: Array) -> None:
    head = overlay(row, 0, HEAD)
    view.write_head(game, observer, head)
    view.write_depths(head.pile, game.pile, game.pile_size)
    write_mask(head.stock, 0)
    head.taken, head.knock_limit, head.passes = game.taken, game.knock_limit, game.passes
    head.takes, head.returned = game.takes, game.returned
    view.write_seat(game.seats[observer], overlay(row, _HEAD_SIZE, SEAT))
    view.write_seat(game.seats[1 - observer], overlay(row, _HEAD_SIZE + _SEAT_SIZE, SEAT))


@kernel
def read(game: Record, options: Record, row: Array) -> bool:
    """Make a state of what an observation within its bounds shows, the observer as seat 0.

    Returns whether a policy can use it.
    """
    head = overlay(row, 0, HEAD)
    for index in range(PLAYERS):
        view.read_seat(game.seats[index], overlay(row, _HEAD_SIZE + index * _SEAT_SIZE, SEAT))
    if not view.read_head(game, options, head):
        return False
    take_up_rules(game, options)
    game.taken, game.knock_limit, game.passes = head.taken, head.knock_limit, head.passes
    game.takes, game.returned = head.takes, head.returned
    pile = view.read_depths(head.pile, game.pile, game.pile_size)
    if pile < 0 or pile & game.seats[0].hand.ones:
        return False
    if not WALL <= game.stock_size <= _full_stock(options):
        return False
    if game.phase == OVER:
        return max(game.seats[0].size, game.seats[1].size) <= options.cards_dealt + 1
    in_time = game.rounds_played < options.max_rounds and game.round == game.rounds_played + 1
    return in_time and _fits_the_turn(game, options)


@kernel
def _full_stock(options: Record) -> int:
    return popcount(options.deck.ones) - PLAYERS * options.cards_dealt - 1


@kernel
def _fits_the_turn(game: Record, options: Record) -> bool:
    own, other = game.seats[game.player], game.seats[1 - game.player]
    if own.size != options.cards_dealt + (game.phase == PLAY) or other.size != options.cards_dealt:
        return False
    if game.takes == game.max_takes or (at_the_wall(game) and not options.take_at_wall):
        return False
    if game.phase == PLAY:
        return game.passes == 0 and (game.taken == NO_CARD or has(own.hand.ones, game.taken))
    if game.pile_size == 0 or game.taken != NO_CARD:
        return False
    if game.phase == DRAW:
        return game.stock_size > WALL and game.passes != 1
    first_card = game.stock_size == _full_stock(options) and game.passes < PLAYERS
    return first_card or (game.stock_size == WALL and game.passes == 0)


@kernel
def list_unseen(game: Record, options: Record, unseen: Record) -> bool:
    """After `read`: list the hidden cards. Returns whether it all adds up."""
    if not hidden.list_unseen(game, options, (state.pile_mask(game), 0), game.stock_size, unseen):
        return False
    if game.player == 1 and game.phase == PLAY and at_the_wall(game):  # it has shown it can knock
        unseen.melded_seats, unseen.after_discard = 1 << game.player, game.knock_limit
        unseen.kept = 1 << game.taken if game.keep_taken else 0
    return True
