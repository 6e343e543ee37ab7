"""What a Rummy player's moves say of its hand."""

from paynme_agents._planning.inference import inference_from, set_traits
from paynme_agents.games.rummy._expert import playable
from paynme_agents.games.rummy._inference_weights import INFERENCE_WEIGHTS
from paynme_env._kit.bits import popcount
from paynme_env._kit.kernels import Record, kernel
from paynme_env.games.rummy.kit import fits_a_run, fits_a_set


@kernel
def rummy_traits(game: Record, index: int, traits: Record) -> None:
    """One table for a player who may be holding melds back, and one for a player who is not."""
    hand = game.seats[index].hand.ones
    ready = popcount(hand & (fits_a_run(game.runs) | fits_a_set(game.sets)))
    set_traits(game, index, hand & ~playable(game, hand), ready, traits)
    traits.table = game.seats[index].laid != 0


INFERENCE = inference_from(rummy_traits, INFERENCE_WEIGHTS)
