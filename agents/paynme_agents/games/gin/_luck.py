"""What the estimate of luck needs to know of Gin."""

from paynme_env._kit.kernels import Record, kernel


@kernel
def look_at_gin(game: Record, options: Record, scene: Record) -> None:
    scene.table.count, scene.stock_is_hidden, scene.last_turn = 0, True, False
    for seat in range(game.players):
        scene.laid[seat] = 0
