"""What a Pay Me player's moves say of its hand."""

from paynme_agents._planning.inference import inference_from, set_traits
from paynme_agents.games.pay_me._inference_weights import INFERENCE_WEIGHTS
from paynme_env._kit.bits import distinct, get
from paynme_env._kit.kernels import Record, kernel, scratch
from paynme_env._kit.solver import ANSWER, EXACT, costs


@kernel
def pay_me_traits(game: Record, index: int, traits: Record) -> None:
    """One table for small deals, one for middling ones and one for large ones."""
    hand, answer = get(game.seats[index].hand), scratch(ANSWER)
    costs.after_discards(hand, game.meld_rules, distinct(hand), EXACT, EXACT, answer)
    loose = costs.loose_cards(answer, distinct(hand), game.meld_rules)
    set_traits(game, index, loose, int(answer.deadwood == 0), traits)
    traits.table = game.round // 4


INFERENCE = inference_from(pay_me_traits, INFERENCE_WEIGHTS)
