"""A `greedy` that holds its melds back for a rummy: a second yardstick for Rummy."""

from paynme_agents._core.scripted import CompiledAgent
from paynme_agents.games.rummy.players import greedy_rummy, loneliest_discard
from paynme_env import Rules, RummyRules
from paynme_env._core import state
from paynme_env._core.compiler.jit import Array, Record, kernel
from paynme_env._core.state import DISCARD, DRAW
from paynme_env.cards import JOKER
from paynme_env.games.rummy.engine import RUMMY
from paynme_env.rules import checked_rules


@kernel
def holding_rummy(game: Record, options: Record, settings: Array) -> int:
    seat = game.seats[game.player]
    if game.phase == DRAW or seat.laid or state.is_legal(game, RUMMY):
        return greedy_rummy(game, options, settings)
    return DISCARD + loneliest_discard(seat.hand.ones, state.legal_bits(game, DISCARD, JOKER))


class HoldingAgent(CompiledAgent):
    """Draws and discards as `greedy` does, but puts cards on the table only by `rummy`."""

    def __init__(self, rules: Rules, seed: int | None = 0) -> None:
        if not isinstance(checked_rules(rules), RummyRules):
            raise ValueError(f"the holding agent plays Rummy, not {rules.title}")
        super().__init__(rules, holding_rummy, seed=seed)
