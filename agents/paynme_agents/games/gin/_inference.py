"""What a Gin player's moves say of its hand."""

from paynme_agents._planning.inference import inference_from, set_traits
from paynme_agents.games.gin._inference_weights import INFERENCE_WEIGHTS
from paynme_env._kit.kernels import Record, kernel
from paynme_env._kit.solver import pips
from paynme_env.games.gin.kit import loose_cards


@kernel
def gin_traits(game: Record, index: int, traits: Record) -> None:
    """A hand is *ready* if it could have knocked."""
    loose = loose_cards(game.seats[index].hand.ones)
    set_traits(game, index, loose, int(pips(loose) <= game.knock_limit), traits)
    traits.table = 0


INFERENCE = inference_from(gin_traits, INFERENCE_WEIGHTS)
