"""A short list of moves with scores, as `expert` weighs them. Higher scores are better."""

import numpy as np

from paynme_env._kit.kernels import Record, kernel

MOST_MOVES = 128  # no position has more legal actions
OBVIOUS = 100.0  # the lead of a move that needs no thought
MOVES = np.dtype([("count", "i8"), ("action", "i8", MOST_MOVES), ("score", "f8", MOST_MOVES)])


@kernel
def offer(moves: Record, action: int, score: float) -> None:
    """Insert a move, so that the list stays best first. Of equals, the earlier stays ahead."""
    place = moves.count
    while place and moves.score[place - 1] < score:
        moves.action[place], moves.score[place] = moves.action[place - 1], moves.score[place - 1]
        place -= 1
    moves.action[place], moves.score[place] = action, score
    moves.count += 1


@kernel
def own_turns(game: Record) -> int:
    """How many turns the player has finished in this round."""
    return game.turns // game.players
