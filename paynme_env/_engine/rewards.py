"""What each seat is paid for the step just made."""

from paynme_env._bits.bitset import has
from paynme_env._compile.jit import Array, Record, kernel
from paynme_env._compile.simd import popcount
from paynme_env._engine.state import OVER
from paynme_env._support.checks import shown

REWARDS = ("margin", "points", "win")
MARGIN, POINTS, WIN = range(len(REWARDS))


def reward_kind(name: object) -> int:
    if not isinstance(name, str) or name not in REWARDS:
        raise ValueError(f"reward must be one of {', '.join(REWARDS)}, not {shown(name)}")
    return REWARDS.index(name)


@kernel
def winners(game: Record, options: Record) -> int:
    """A bit for each seat with the best total."""
    best, seats = options.sign * game.seats[0].total, 0
    for seat in range(game.players):
        total = options.sign * game.seats[seat].total
        if total >= best:
            best, seats = total, 1 << seat | (seats if total == best else 0)
    return seats


@kernel
def margin(game: Record, options: Record, seat: int) -> float:
    """A seat's points in the last finished round, less the mean of the others'."""
    others = 0
    for other in range(game.players):
        others += game.seats[other].score
    own = game.seats[seat].score
    return options.sign * (own * game.players - others) / (game.players - 1)


@kernel
def share_of_win(game: Record, options: Record, seat: int) -> float:
    seats = winners(game, options)
    won = popcount(seats)
    if game.phase != OVER or won == game.players:
        return 0.0
    return 1 / won if has(seats, seat) else -1 / (game.players - won)


@kernel
def pay(game: Record, options: Record, kind: int, rewards: Array) -> None:
    for seat in range(game.players):
        if not game.round_done:
            rewards[seat] = 0
        elif kind == MARGIN:
            rewards[seat] = margin(game, options, seat)
        elif kind == POINTS:
            rewards[seat] = options.sign * game.seats[seat].score
        else:
            rewards[seat] = share_of_win(game, options, seat)
