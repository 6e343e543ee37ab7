"""What the estimate of luck needs to know of Pay Me."""

from paynme_env._kit.bits import get
from paynme_env._kit.kernels import Record, copy_record, kernel, scratch
from paynme_env._kit.solver import LAYOUT, arrange
from paynme_env.games.pay_me.kit import is_last_turn


@kernel
def look_at_pay_me(game: Record, options: Record, scene: Record) -> None:
    scene.table.count, scene.stock_is_hidden = 0, True
    scene.last_turn = is_last_turn(game)
    for seat in range(game.players):
        scene.laid[seat] = 0
    if scene.last_turn and options.lay_offs:
        layout = scratch(LAYOUT)
        arrange(get(game.seats[game.declarer].hand), game.meld_rules, scene.table, 0, layout)
        copy_record(scene.table, layout.own)
