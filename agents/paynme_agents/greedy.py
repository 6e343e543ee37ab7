"""`greedy`, the yardstick. docs/agents.md defines it exactly, and it is never improved."""

from paynme_agents._scripted.compiled import CompiledAgent, Policy
from paynme_env import Rules
from paynme_env._bits.cardset import ACES, Cards, count, distinct, get, near, plus, ranks_with
from paynme_env._compile.jit import Array, Record, kernel
from paynme_env._compile.simd import highest, lowest, popcount, scratch
from paynme_env._engine import state
from paynme_env._engine.state import DISCARD, DRAW, DRAW_DISCARD, DRAW_STOCK
from paynme_env._solver import costs
from paynme_env._solver.answer import ANSWER, EXACT
from paynme_env._solver.meld_rules import PIP_VALUES, WILD_CARDS, card_cost, meldable, value
from paynme_env.cards import JOKER, NUM_CARDS
from paynme_env.games.pay_me._engine import PAY_ME, PAY_ME_DISCARDING, is_last_turn
from paynme_env.games.rummy._table import (
    LAY_OFF_RUN,
    LAY_OFF_SET,
    MELD,
    MELD_MASKS,
    RUMMY,
    fits_a_run,
    fits_a_set,
)
from paynme_env.rules import checked_rules


@kernel
def _tie_break(card: int) -> int:
    """Lower for the higher rank, then for the lower id. Always from 0 to 1023."""
    return (0 if card == JOKER else 13 - card % 13) << 6 | card


@kernel
def _best_discard(answer: Record, among: int) -> int:
    best = 2 * EXACT << 10
    while among:
        card = lowest(among)
        among &= among - 1
        best = min(best, answer.after[card] << 10 | _tie_break(card))
    return best & 63


@kernel
def _plain_discards(hand: Cards, rules: int) -> int:
    """The cards that are not wild, or all if all are."""
    plain = distinct(hand) & ~rules
    return plain if plain else distinct(hand)


@kernel
def _takes_in_pay_me(hand: Cards, top: int, rules: int) -> bool:
    hand, wild = plus(hand, 1 << top), rules >> top & 1
    held = distinct(hand)
    if not wild and not meldable(held, count(hand, rules & WILD_CARDS), rules) >> top & 1:
        return costs.ways_to_zero(hand, rules)[1] != 0  # the card is loose in every layout
    answer = scratch(ANSWER)
    costs.after_discards(hand, rules, held, EXACT, EXACT, answer)
    if answer.deadwood == 0 or costs.discards_within(answer, held, 0):
        return True
    helps = wild or answer.deadwood < answer.after[top] + card_cost(top, rules)
    return bool(helps) and _best_discard(answer, _plain_discards(hand, rules)) != top


@kernel
def greedy_pay_me(game: Record, options: Record, settings: Array) -> int:
    hand, rules = get(game.seats[game.player].hand), game.meld_rules
    if game.phase == DRAW:
        may_take = state.is_legal(game, DRAW_DISCARD) and not is_last_turn(game)
        takes = may_take and _takes_in_pay_me(hand, state.top_card(game), rules)
        return DRAW_DISCARD if takes else DRAW_STOCK
    if state.is_legal(game, PAY_ME):
        return PAY_ME
    declaring = state.legal_bits(game, PAY_ME_DISCARDING, NUM_CARDS)
    if declaring:
        return PAY_ME_DISCARDING + lowest(declaring)
    answer = scratch(ANSWER)
    among = distinct(hand) if is_last_turn(game) else _plain_discards(hand, rules)
    costs.after_discards(hand, rules, among, EXACT, 0, answer)
    return DISCARD + _best_discard(answer, among)


@kernel
def richest_meld(game: Record) -> int:
    """The legal meld worth most, or -1. Of equals, the first: ids follow the sorted cards."""
    best, best_value = -1, 0
    for word in range(MELD >> 6, len(game.legal)):
        bits = game.legal[word] & -1 << (MELD & 63 if word == MELD >> 6 else 0)
        while bits:
            action = 64 * word + lowest(bits)
            bits ^= 1 << lowest(bits)
            worth = value(MELD_MASKS[action - MELD], PIP_VALUES)
            if worth > best_value:
                best, best_value = action, worth
    return best


@kernel
def richest_lay_off(game: Record) -> int:
    """The legal lay-off worth most, or -1. Of equals, the lowest id, and a run before a set."""
    on_runs = state.legal_bits(game, LAY_OFF_RUN, JOKER)
    cards = on_runs | state.legal_bits(game, LAY_OFF_SET, JOKER)
    if cards == 0:
        return -1
    tens = cards & ACES * (15 << 9)
    card = lowest(tens if tens else cards & ACES << highest(ranks_with(cards, 1)))
    return (LAY_OFF_RUN if on_runs >> card & 1 else LAY_OFF_SET) + card


@kernel
def _loneliest_discard(hand: int, among: int) -> int:
    best = 1 << 20
    while among:
        card = lowest(among)
        among &= among - 1
        partners = ACES << card % 13 | near(1 << card, 1) | near(1 << card, 2)
        best = min(best, popcount(hand & partners) << 10 | _tie_break(card))
    return best & 63


@kernel
def _takes_in_rummy(game: Record, hand: int) -> bool:
    top = 1 << state.top_card(game)
    if top & (fits_a_run(game.runs) | fits_a_set(game.sets)):
        return True
    without = costs.deadwood((hand, 0), PIP_VALUES) + value(top, PIP_VALUES)
    return costs.deadwood((hand | top, 0), PIP_VALUES) < without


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
        action = DISCARD + _loneliest_discard(hand, state.legal_bits(game, DISCARD, JOKER))
    return action


POLICIES: dict[str, Policy] = {"pay-me": greedy_pay_me, "rummy": greedy_rummy}


class GreedyAgent(CompiledAgent):
    """Remembers nothing and counts no cards. It uses no chance, so the seed changes nothing."""

    def __init__(self, rules: Rules, seed: int | None = 0) -> None:
        super().__init__(rules, POLICIES[checked_rules(rules).game], seed=seed)
