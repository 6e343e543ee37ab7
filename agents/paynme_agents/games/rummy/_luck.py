"""What the estimate of luck needs to know of Rummy."""

from paynme_env._kit.kernels import Record, kernel
from paynme_env._kit.solver import pips
from paynme_env.games.rummy.kit import list_table


@kernel
def look_at_rummy(game: Record, options: Record, scene: Record) -> None:
    scene.last_turn = False
    scene.stock_is_hidden = game.stock_size > 0 and not game.stock_is_public
    list_table(game, scene.table)
    for seat in range(game.players):
        scene.laid[seat] = pips(game.seats[seat].laid)
