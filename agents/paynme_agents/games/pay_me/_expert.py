"""`expert` at Pay Me. docs/agents.md has its strategy in words.

A move's score is a weighted sum of the terms in `_outlook`, in points of the round's margin.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from paynme_agents._profile import Script
from paynme_agents._scripted.discards import plain_discards
from paynme_agents._scripted.moves import MOVES, OBVIOUS, offer, own_turns
from paynme_agents._scripted.partners import partners
from paynme_agents.games.pay_me import _expert_v1_weights, _expert_weights
from paynme_agents.games.pay_me._greedy import gain_in_a_last_turn, greedy_pay_me
from paynme_agents.games.pay_me._outlook import (
    NUM_TERMS,
    OUTLOOK,
    TERMS,
    judge_gift,
    judge_hand,
    openings,
    pressure,
    survey,
)
from paynme_env._kit.bits import (
    EVERY_CARD,
    Cards,
    count,
    distinct,
    each,
    get,
    minus,
    plus,
    popcount,
)
from paynme_env._kit.engine import DISCARD, DRAW, DRAW_DISCARD, DRAW_STOCK, state
from paynme_env._kit.kernels import Array, Record, kernel, scratch
from paynme_env._kit.solver import ANSWER, EXACT, costs
from paynme_env.cards import NUM_CARDS
from paynme_env.games.pay_me.kit import PAY_ME, PAY_ME_DISCARDING, is_last_turn, may_take_pile

SAVE_WILDS, WATCH, WAIT, COUNTS_WILDS, WEIGHTS = range(5)  # places in `settings`
# The weights: a table for each of these, a row for each term, a column for each of `context`.
TABLES = ("keeping", "drawing", "last_turn")
KEEPING, DRAWING, LAST_TURN = range(len(TABLES))
CONTEXTS = 4
_WIDTH, _WIDTH_IF_TAKEN = 5, 3  # how many discards get the look-ahead


@kernel
def context(game: Record, outlook: Record) -> tuple[float, float, float, float]:
    """What a weight depends on: 1, the size of the deal, the turn, and the rival's progress."""
    return 1.0, (game.round - 6) / 5, min(own_turns(game), 6) / 3 - 1, pressure(outlook)


@kernel
def _score(game: Record, outlook: Record, settings: Array, table: int) -> float:
    score, factors = 0.0, context(game, outlook)
    for term in range(NUM_TERMS):
        first, weight = WEIGHTS + CONTEXTS * (table * NUM_TERMS + term), 0.0
        for column in range(CONTEXTS):
            weight += settings[first + column] * factors[column]
        score += weight * outlook.values[term]
    return score


@kernel
def _shortlist(game: Record, hand: Cards, among: int, width: int, cards: Record) -> None:
    """The discards worth a closer look: those that leave little deadwood and break up little."""
    meld_rules, answer = game.meld_rules, scratch(ANSWER)
    costs.after_discards(hand, meld_rules, distinct(hand), EXACT, EXACT, answer)
    loose = costs.loose_cards(answer, distinct(hand), meld_rules) & ~meld_rules.wild_cards
    cards.count = 0
    for card in each(among):
        broken = 0 if is_last_turn(game) else min(2, popcount(partners(1 << card) & loose))
        offer(cards, card, -answer.after[card] - 3.0 * broken)
    cards.count = min(cards.count, width)
    while cards.count and cards.score[cards.count - 1] < cards.score[0] - 15:
        cards.count -= 1


@kernel
def _has_too_many_wilds(game: Record, hand: Cards, settings: Array) -> bool:
    """From version 1 on: whether a hand, after a draw, has more than melds have room for."""
    wilds = count(hand, game.meld_rules.wild_cards) - game.meld_rules.leeway
    return settings[COUNTS_WILDS] != 0 and 2 * wilds > count(hand, EVERY_CARD)


@kernel
def _allowed_discards(game: Record, hand: Cards, settings: Array) -> int:
    meld_rules = game.meld_rules
    if is_last_turn(game) or _has_too_many_wilds(game, hand, settings):
        return distinct(hand)
    if not settings[SAVE_WILDS]:
        answer, wilds = scratch(ANSWER), distinct(hand) & meld_rules.wild_cards
        costs.after_discards(hand, meld_rules, wilds, EXACT, EXACT, answer)
        if costs.loose_cards(answer, wilds, meld_rules):
            return costs.loose_cards(answer, wilds, meld_rules)
    return plain_discards(hand, meld_rules)


@kernel
def weigh_discards(
    game: Record, taken: int, outlook: Record, settings: Array, moves: Record
) -> None:
    """List the best discards from the hand, or from the hand and the card in the mask `taken`."""
    hand, cards = plus(get(game.seats[game.player].hand), taken), scratch(MOVES)
    among = _allowed_discards(game, hand, settings) & ~taken
    _shortlist(game, hand, among, _WIDTH_IF_TAKEN if taken else _WIDTH, cards)
    table, moves.count = LAST_TURN if is_last_turn(game) else KEEPING, 0
    for i in range(cards.count):
        card = cards.action[i]
        judge_hand(game, minus(hand, 1 << card), outlook)
        judge_gift(game, card, outlook)
        offer(moves, DISCARD + card, _score(game, outlook, settings, table))


@kernel
def _may_go_with(card: int, hand: Cards, meld_rules: Record) -> bool:
    """`card` is a mask. With no limit on wild cards, two of them meld any card."""
    company = partners(card) | (card if meld_rules.free_sets else 0)
    has_two_wilds = count(hand, meld_rules.wild_cards) > 1
    return company & distinct(hand) != 0 or (meld_rules.leeway != 0 and has_two_wilds)


@kernel
def _gain_by_last_take(game: Record, options: Record, settings: Array) -> float:
    """In an open last turn: what the face-up card saves, less what the stock is expected to."""
    hand, outlook = get(game.seats[game.player].hand), scratch(OUTLOOK)
    survey(game, options, settings[WATCH] != 0, outlook)
    gain = float(gain_in_a_last_turn(game, hand, state.top_card(game)))
    for card in each(outlook.unseen):
        gain -= outlook.chance[card] * gain_in_a_last_turn(game, hand, card)
    return gain


@kernel
def _gain_by_taking(game: Record, options: Record, settings: Array) -> float:
    """How much better the face-up card is than a card from the stock."""
    meld_rules, hand = game.meld_rules, get(game.seats[game.player].hand)
    top = 1 << state.top_card(game)
    no_deadwood, declaring = costs.ways_to_zero(plus(hand, top), meld_rules)
    if (no_deadwood and not game.must_discard) or declaring:
        return OBVIOUS
    if top & meld_rules.wild_cards:
        if _has_too_many_wilds(game, plus(hand, top), settings):
            return -OBVIOUS
        wastes = not settings[SAVE_WILDS] and top & _allowed_discards(
            game, plus(hand, top), settings
        )
        return -OBVIOUS if wastes else OBVIOUS
    if not _may_go_with(top, hand, meld_rules):
        return -OBVIOUS
    outlook, discards = scratch(OUTLOOK), scratch(MOVES)
    survey(game, options, settings[WATCH] != 0, outlook)
    weigh_discards(game, top, outlook, settings, discards)
    if discards.count == 0:
        return -OBVIOUS
    judge_hand(game, hand, outlook)
    return discards.score[0] - _score(game, outlook, settings, DRAWING)


@kernel
def _weigh_declarations(game: Record, outlook: Record, moves: Record) -> None:
    hand = get(game.seats[game.player].hand)
    if state.is_legal(game, PAY_ME):
        offer(moves, PAY_ME, -openings(game, hand, outlook))
    for card in each(state.legal_bits(game, PAY_ME_DISCARDING, NUM_CARDS)):
        offer(moves, PAY_ME_DISCARDING + card, -openings(game, minus(hand, 1 << card), outlook))


@kernel
def weigh_pay_me(game: Record, options: Record, settings: Array, moves: Record) -> None:
    """List the moves worth making, best first."""
    moves.count = 0
    if game.phase == DRAW:
        offer(moves, DRAW_STOCK, 0.0)
        if not is_last_turn(game):
            offer(moves, DRAW_DISCARD, _gain_by_taking(game, options, settings))
        elif may_take_pile(game):
            offer(moves, DRAW_DISCARD, _gain_by_last_take(game, options, settings))
        return
    outlook = scratch(OUTLOOK)
    survey(game, options, settings[WATCH] != 0, outlook)
    if is_last_turn(game) or own_turns(game) >= settings[WAIT]:
        _weigh_declarations(game, outlook, moves)
    if moves.count == 0:
        weigh_discards(game, 0, outlook, settings, moves)


@kernel
def expert_pay_me(game: Record, options: Record, settings: Array) -> int:
    moves = scratch(MOVES)
    weigh_pay_me(game, options, settings, moves)
    return moves.action[0]


@kernel
def quick_pay_me(game: Record, options: Record, settings: Array) -> int:
    """For play-outs: `greedy`, but seat 0 ends its last turn as `expert` does."""
    if game.player == 0 and is_last_turn(game) and game.phase != DRAW:
        return expert_pay_me(game, options, settings)
    return greedy_pay_me(game, options, settings)


def script(fitted: Mapping[str, Mapping[str, Any]], counts_wilds: bool) -> Script:
    weights = [[fitted[table].get(term, (0, 0, 0, 0)) for term in TERMS] for table in TABLES]
    options: dict[str, bool | int] = {"save_wilds": True, "watch": True, "wait": 0}
    return Script(
        expert_pay_me, quick_pay_me, weigh_pay_me, options, np.append(counts_wilds, weights)
    )


SCRIPTS = script(_expert_weights.FITTED, False), script(_expert_v1_weights.FITTED, True)
