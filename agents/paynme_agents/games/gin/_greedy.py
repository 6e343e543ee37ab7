"""`greedy` at Gin. docs/agents.md defines it exactly, and it is never improved."""

from paynme_agents._scripted.discards import best_discard
from paynme_env._kit.engine import DISCARD, DRAW_DISCARD, DRAW_STOCK, PLAY, state
from paynme_env._kit.kernels import Array, Record, kernel, scratch
from paynme_env._kit.solver import ANSWER, EXACT, costs, meldable, pips
from paynme_env.games.gin.kit import KNOCK, OFFER, PASS, knocks


@kernel
def leave_it(game: Record) -> int:
    """The other choice than the face-up card."""
    return PASS if game.phase == OFFER else DRAW_STOCK


@kernel
def _takes_in_gin(game: Record, top: int) -> bool:
    hand, answer = game.seats[game.player].hand.ones | 1 << top, scratch(ANSWER)
    if knocks(game, hand):
        return True
    if not meldable(hand, 0, 0, game.meld_rules) >> top & 1:
        return False
    costs.after_discards((hand, 0), game.meld_rules, hand, EXACT, EXACT, answer)
    helps = answer.deadwood < answer.after[top] + pips(1 << top)
    return helps and best_discard(answer, hand) != top


@kernel
def greedy_gin(game: Record, options: Record, settings: Array) -> int:
    if game.phase != PLAY:
        takes = state.is_legal(game, DRAW_DISCARD) and _takes_in_gin(game, state.top_card(game))
        return DRAW_DISCARD if takes else leave_it(game)
    hand, answer = game.seats[game.player].hand.ones, scratch(ANSWER)
    costs.after_discards((hand, 0), game.meld_rules, hand, EXACT, 0, answer)
    card = best_discard(answer, hand)
    return (KNOCK if state.is_legal(game, KNOCK + card) else DISCARD) + card
