"""`greedy` at Pay Me. docs/agents.md defines it exactly, and it is never improved."""

from paynme_agents._scripted.discards import best_discard, plain_discards
from paynme_env._kit.bits import Cards, count, distinct, get, lowest, plus
from paynme_env._kit.engine import DISCARD, DRAW, DRAW_DISCARD, DRAW_STOCK, state
from paynme_env._kit.kernels import Array, Record, kernel, scratch
from paynme_env._kit.solver import ANSWER, EXACT, card_cost, costs, is_wild, meldable
from paynme_env.cards import NUM_CARDS
from paynme_env.games.pay_me.kit import PAY_ME, PAY_ME_DISCARDING, is_last_turn


@kernel
def gain_in_a_last_turn(game: Record, hand: Cards, card: int) -> int:
    """How much deadwood the best finish with that card saves, lay-offs aside."""
    hand, answer = plus(hand, 1 << card), scratch(ANSWER)
    costs.after_discards(hand, game.meld_rules, distinct(hand), EXACT, EXACT, answer)
    keeps_all = answer.deadwood == 0 and not game.must_discard
    return answer.after[card] - (0 if keeps_all else costs.least_after(answer, distinct(hand)))


@kernel
def _takes_in_pay_me(game: Record, hand: Cards, top: int) -> bool:
    if is_last_turn(game):
        return gain_in_a_last_turn(game, hand, top) > 0
    meld_rules, hand = game.meld_rules, plus(hand, 1 << top)
    held, wild, wilds = distinct(hand), is_wild(top, meld_rules), count(hand, meld_rules.wild_cards)
    if not wild and not meldable(held, hand[1], wilds, meld_rules) >> top & 1:
        return costs.ways_to_zero(hand, meld_rules)[1] != 0  # the card is loose in every layout
    answer = scratch(ANSWER)
    costs.after_discards(hand, meld_rules, held, EXACT, EXACT, answer)
    if (answer.deadwood == 0 and not game.must_discard) or costs.discards_within(answer, held, 0):
        return True
    helps = wild or answer.deadwood < answer.after[top] + card_cost(top, meld_rules)
    return bool(helps) and best_discard(answer, plain_discards(hand, meld_rules)) != top


@kernel
def greedy_pay_me(game: Record, options: Record, settings: Array) -> int:
    hand, meld_rules = get(game.seats[game.player].hand), game.meld_rules
    if game.phase == DRAW:
        may_take = state.is_legal(game, DRAW_DISCARD)
        takes = may_take and _takes_in_pay_me(game, hand, state.top_card(game))
        return DRAW_DISCARD if takes else DRAW_STOCK
    if state.is_legal(game, PAY_ME):
        return PAY_ME
    declaring = state.legal_bits(game, PAY_ME_DISCARDING, NUM_CARDS)
    if declaring:
        return PAY_ME_DISCARDING + lowest(declaring)
    answer = scratch(ANSWER)
    among = distinct(hand) if is_last_turn(game) else plain_discards(hand, meld_rules)
    costs.after_discards(hand, meld_rules, among, EXACT, 0, answer)
    return DISCARD + best_discard(answer, among)
