"""`greedy` at Rummy. docs/agents.md defines it exactly, and it is never improved."""

from paynme_agents._scripted.discards import NO_CHOICE, card_of, ranked
from paynme_agents._scripted.partners import highest_card, partners
from paynme_env._kit.bits import each, has, lowest, mask_of, popcount
from paynme_env._kit.engine import DISCARD, DRAW, DRAW_DISCARD, DRAW_STOCK, state
from paynme_env._kit.kernels import Array, Record, kernel
from paynme_env._kit.solver import PIPS, costs, pips
from paynme_env.cards import JOKER
from paynme_env.games.rummy.kit import (
    LAY_OFF_RUN,
    LAY_OFF_SET,
    MELD,
    MELD_MASKS,
    RUMMY,
    fits_a_run,
    fits_a_set,
)

_AT_ONCE = 63  # actions, as bits of one word
_TEN_TO_KING = mask_of(card for card in range(JOKER) if PIPS[card % 13] == 10)


@kernel
def richest_meld(game: Record) -> int:
    """The legal meld worth most, or -1. Of equals, the first: ids follow the sorted cards."""
    best, best_value = -1, 0
    for first in range(0, len(MELD_MASKS), _AT_ONCE):
        legal = state.legal_bits(game, MELD + first, min(_AT_ONCE, len(MELD_MASKS) - first))
        for offset in each(legal):
            worth = pips(MELD_MASKS[first + offset])
            if worth > best_value:
                best, best_value = MELD + first + offset, worth
    return best


@kernel
def richest_lay_off(game: Record) -> int:
    """The legal lay-off worth most, or -1. Of equals, the lowest id, and a run before a set."""
    on_runs = state.legal_bits(game, LAY_OFF_RUN, JOKER)
    cards = on_runs | state.legal_bits(game, LAY_OFF_SET, JOKER)
    if cards == 0:
        return -1
    tens = cards & _TEN_TO_KING
    card = lowest(tens if tens else highest_card(cards))
    return (LAY_OFF_RUN if has(on_runs, card) else LAY_OFF_SET) + card


@kernel
def loneliest_discard(hand: int, among: int) -> int:
    best = NO_CHOICE
    for card in each(among):
        best = min(best, ranked(card, popcount(hand & partners(1 << card))))
    return card_of(best)


@kernel
def _takes_in_rummy(game: Record, hand: int) -> bool:
    top = 1 << state.top_card(game)
    if top & (fits_a_run(game.runs) | fits_a_set(game.sets)):
        return True
    without = costs.deadwood((hand, 0), game.meld_rules) + pips(top)
    return costs.deadwood((hand | top, 0), game.meld_rules) < without


@kernel
def greedy_rummy(game: Record, options: Record, settings: Array) -> int:
    hand = game.seats[game.player].hand.ones
    if game.phase == DRAW:
        return DRAW_DISCARD if _takes_in_rummy(game, hand) else DRAW_STOCK
    if state.is_legal(game, RUMMY):
        return RUMMY
    action = richest_meld(game)
    if action < 0:
        action = richest_lay_off(game)
    if action < 0:
        action = DISCARD + loneliest_discard(hand, state.legal_bits(game, DISCARD, JOKER))
    return action
