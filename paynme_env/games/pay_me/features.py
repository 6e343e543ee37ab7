"""Pay Me's own features: wild cards, the declarer, and a look one draw ahead."""

import numpy as np

from paynme_env._core import features
from paynme_env._core.bits import SUITED, Cards, copies, count, distinct, get, minus, plus
from paynme_env._core.compiler.jit import Array, Record, kernel
from paynme_env._core.features import OwnFeatures
from paynme_env._core.intrinsics import each, popcount, scratch
from paynme_env._core.solver import costs
from paynme_env._core.solver.draws import after_draws
from paynme_env._core.solver.meld_rules import (
    MAX_HAND,
    card_cost,
    completing,
    is_wild,
    meldable,
    partners,
)
from paynme_env._core.solver.search import ANSWER, EXACT
from paynme_env._core.state import NO_CARD
from paynme_env.cards import JOKER
from paynme_env.games.pay_me.engine import is_last_turn, may_take_pile

TABLE_FEATURES = (
    "last_turn",
    "wilds",
    "wild_chance",
    "rival_wilds",
    "can_declare",
    "best_ahead",
    "best_out_chance",
    "take_gain",
)
CARD_FEATURES = ("is_wild", "has_copy", "leaves_none", "looked", "ahead_regret", "out_chance")

_LOOKS = 4  # the most discards that are looked at
_LOOK_SLACK = 15  # and none that leaves this much more deadwood than the best


@kernel
def survey_hand(game: Record, options: Record, survey: Record) -> None:
    rival = game.declarer if game.declarer > 0 else 1
    features.count_cards(game, options, get(game.in_pile), rival, survey)
    features.solve_hand(game, may_take_pile(game), NO_CARD, survey)
    if game.must_discard:
        survey.best_after = costs.least_after(survey.answer, distinct(get(survey.hand)))


@kernel
def _least_after_draw(game: Record, hand: Cards) -> int:
    answer, held = scratch(ANSWER), distinct(hand)
    costs.after_discards(hand, game.meld_rules, held, EXACT, 0, answer)
    return min(EXACT if game.must_discard else answer.deadwood, costs.least_after(answer, held))


@kernel
def _solve_each_draw(game: Record, hand: Cards, drawable: int, least: Array) -> None:
    """For the hands that `after_draws` leaves."""
    meld_rules = game.meld_rules
    answer, held, wilds = scratch(ANSWER), distinct(hand), count(hand, meld_rules.wild_cards)
    costs.after_discards(hand, meld_rules, held, EXACT, 0, answer)
    less_one = min(answer.deadwood, costs.least_after(answer, held))
    for card in each(drawable):
        drawn = plus(hand, 1 << card)
        if meldable(distinct(drawn), drawn[1], wilds, meld_rules) >> card & 1:
            least[card] = _least_after_draw(game, drawn)
        else:
            least[card] = min(answer.deadwood, less_one + card_cost(card, meld_rules))


@kernel
def _look_ahead(game: Record, hand: Cards, survey: Record, noted: Array) -> tuple[float, float]:
    """The expected deadwood after one more draw and discard, and the chance that it is none.

    It notes the chance that at most one dear card's cost is left, and what a wild card would leave.
    """
    meld_rules, chance, after = game.meld_rules, survey.chance, scratch(ANSWER).after
    drawable = survey.drawable & SUITED & ~meld_rules.wild_cards & ~(hand[0] & hand[1])
    if not after_draws(hand, meld_rules, drawable, game.must_discard != 0, after):
        _solve_each_draw(game, hand, drawable, after)
    expected = out = nearly = wild_chance = 0.0
    for card in each(drawable):
        expected += chance[card] * after[card]
        out += chance[card] * (after[card] == 0)
        nearly += chance[card] * (after[card] <= meld_rules.dearest)
    for card in each(meld_rules.wild_cards):
        wild_chance += chance[card]
    least = _least_after_draw(game, plus(hand, 1 << JOKER))  # any wild card is taken for a joker
    noted[0], noted[1] = nearly + wild_chance * (least <= meld_rules.dearest), least
    return expected + wild_chance * least, out + wild_chance * (least == 0)


@kernel
def _next_look(survey: Record, waiting: int, slots: Array, cards: Array) -> int:
    """The most promising discard: the least deadwood left, and then the fewest partners."""
    best, best_score = NO_CARD, float(survey.best_after + _LOOK_SLACK)
    for card in each(waiting):
        seen = cards[np.int64(slots[card])]
        pairs = seen.loose_mates + seen.loose_neighbours + seen.loose_gapped / 2
        score = survey.answer.after[card] + 2 * seen.loose_outs + 2 * pairs + 8 * seen.is_wild
        if score < best_score or (
            best == NO_CARD and survey.answer.after[card] == survey.best_after
        ):
            best, best_score = card, score
    return best


@kernel
def write_own(game: Record, survey: Record, lookahead: bool, out: Record) -> None:
    hand, meld_rules, table = get(survey.hand), game.meld_rules, out.table
    table.last_turn, table.can_declare = is_last_turn(game), survey.best_after == 0
    table.wilds = count(hand, meld_rules.wild_cards) / 2
    table.wild_chance = 5 * features.total(survey.chance, meld_rules.wild_cards)
    table.rival_wilds = count(get(game.seats[survey.rival].known), meld_rules.wild_cards)
    waiting = distinct(hand)
    for card in each(waiting):
        seen = out.cards[np.int64(out.slots[card])]
        seen.is_wild, seen.has_copy = is_wild(card, meld_rules), copies(hand, card) > 1
        seen.leaves_none = survey.answer.after[card] == 0
    if not lookahead or is_last_turn(game) or survey.best_after == 0:
        return

    best = float(EXACT)
    for look in range(_LOOKS):
        on_offer = look == 0 and survey.new != NO_CARD
        card = survey.new if on_offer else _next_look(survey, waiting, out.slots, out.cards)
        if card == NO_CARD:
            break
        waiting &= ~(1 << card)
        expected, out_chance = _look_ahead(game, minus(hand, 1 << card), survey, survey.noted[card])
        seen = out.cards[np.int64(out.slots[card])]
        seen.looked, seen.ahead_regret, seen.out_chance = 1, expected, 3 * out_chance
        best = min(best, expected)
        table.best_out_chance = max(table.best_out_chance, seen.out_chance)
        if on_offer:
            table.take_gain = (expected - survey.best_after) / 8
    table.best_ahead = best / 30
    for slot in range(len(out.cards)):
        seen = out.cards[slot]
        seen.ahead_regret = min(3, (seen.ahead_regret - best) / 2) if seen.looked else 3 * seen.held


MORE_TABLE_FEATURES = (
    "decks",
    "no_wild_limit",
    "free_sets",
    "ace_high",
    "wilds_never_natural",
    "must_discard",
    "open_last_turn",
    "no_lay_offs",
    "may_reshuffle",
    "cheap_wilds",
    "one_over",
    "two_over",
    "spare_wilds",
    "loose_wilds",
    "others_wilds",
    "seats_after_declarer",
)
MORE_CARD_FEATURES = (
    "is_spare",
    "nearly_out_chance",
    "after_a_wild",
    "kept_outs",
    "kept_partners",
    "kept_paired",
)


@kernel
def write_more(game: Record, options: Record, survey: Record, out: Record) -> None:
    hand, meld_rules, table = get(survey.hand), game.meld_rules, out.table
    wild, size = meld_rules.wild_cards, game.round + 2
    table.decks, table.no_wild_limit = copies(get(options.deck), 0) - 1, meld_rules.leeway > 0
    table.free_sets, table.ace_high = meld_rules.free_sets, meld_rules.ace_high
    table.wilds_never_natural = meld_rules.natural_cards & wild == 0
    table.must_discard, table.open_last_turn = game.must_discard, game.open_last_turn
    table.no_lay_offs, table.may_reshuffle = (
        not options.lay_offs,
        game.reshuffles < options.reshuffles,
    )
    table.cheap_wilds = meld_rules.rank_weight * meld_rules.unit <= meld_rules.dearest
    table.one_over, table.two_over = size % 3 == 1, size % 3 == 2
    spare = 0 if meld_rules.leeway else max(0, count(hand, wild) - (size + 1) // 2)
    table.spare_wilds, table.loose_wilds = min(3, spare), min(3, count(hand, wild & survey.loose))
    for seat in range(1, game.players):
        table.others_wilds += count(get(game.seats[seat].known), wild) / 3
    table.seats_after_declarer = (game.players - game.declarer) / 3 if game.declarer > 0 else 0
    loose = survey.loose & SUITED & ~wild
    for card in each(distinct(hand)):
        seen, kept = out.cards[np.int64(out.slots[card])], loose & ~(1 << card)
        seen.is_spare = seen.is_wild * (spare > 0)
        if seen.looked:
            seen.nearly_out_chance = 2 * survey.noted[card, 0]
            seen.after_a_wild = min(3, survey.noted[card, 1] / 15)
        seen.kept_outs = min(3, 6 * features.total(survey.chance, completing(kept) & ~kept))
        seen.kept_partners = 3 * features.total(survey.chance, partners(kept) & ~kept)
        seen.kept_paired = popcount(kept & partners(kept)) / 3


FEATURES = OwnFeatures(
    TABLE_FEATURES,
    CARD_FEATURES,
    MAX_HAND,
    18,
    survey_hand,
    write_own,
    MORE_TABLE_FEATURES,
    MORE_CARD_FEATURES,
    write_more,
    heeds_lookahead=True,
)
