"""`greedy` and `expert` at Pay Me. docs/agents.md and `ExpertAgent` have them in words.

`greedy` is a yardstick, and is never improved. `expert` scores a move by a weighted sum of TERMS,
in points of the round's margin. tools/fit_expert.py writes expert-v1.json. The weights in
expert-v0.json were fitted on deals from a biased shuffle, so no script repeats them.
"""

from pathlib import Path

import numpy as np

from paynme_agents._core.profile import Script, read_fitted
from paynme_agents._core.tactics import (
    MOVES,
    OBVIOUS,
    best_discard,
    highest_card,
    offer,
    own_turns,
    plain_discards,
)
from paynme_env._core import state
from paynme_env._core.bits import (
    EVERY_CARD,
    SUITED,
    Cards,
    copies,
    count,
    distinct,
    get,
    has,
    in_suit,
    minus,
    near,
    of_rank,
    plus,
    ranks_with,
    stretch,
)
from paynme_env._core.compiler.jit import Array, Record, kernel
from paynme_env._core.intrinsics import each, lowest, popcount, scratch
from paynme_env._core.solver import costs
from paynme_env._core.solver.layout import LAYOUT, arrange
from paynme_env._core.solver.meld_rules import (
    MELDS,
    NO_SUIT,
    card_cost,
    completing,
    is_wild,
    longest_set,
    meldable,
    melds_with,
    naturals_in,
    neighbours,
    partners,
    same_rank,
    value,
)
from paynme_env._core.solver.search import ANSWER, EXACT, NUM_WEIGHTS
from paynme_env._core.state import DISCARD, DRAW, DRAW_DISCARD, DRAW_STOCK, NOBODY, seat_after
from paynme_env.cards import JOKER, NUM_CARDS
from paynme_env.games.pay_me.engine import PAY_ME, PAY_ME_DISCARDING, is_last_turn, may_take_pile

# `greedy`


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


# `expert`'s terms: what the hand that it keeps can hope for, and what its discard gives away


TERMS = (
    "one",
    # The hand as it is:
    "deadwood",
    "loose",  # how many cards are in no meld
    "loose_wild",  # whether a wild card is
    "outs",  # how many unseen cards would meld two loose ones
    "lay_offs",  # the points that it might lay off on the rival's melds
    # The same after one more draw and discard, as expectations:
    "next_deadwood",
    "next_loose",
    "next_loose_wild",
    "next_outs",
    "best_of_two",  # the deadwood after the better of two draws, as when the pile offers one
    "goes_out",  # the chance of no deadwood
    "nearly_out",  # the chance of at most one dear card's cost
    "melds",  # the chance that the draw is of use in a meld
    "high_gain",  # the points that draws would save, the more the higher their rank
    # The discard:
    "gift_height",  # its rank
    "gift_above",  # whether the rival has thrown a lower card, and so keeps no such loose one
    "gift_fits",  # the chance that it fits a meld that the rival took a card for
    "gift_rank_taken",  # whether the rival took its rank
    "gift_suit_taken",  # how many of its neighbours the rival took
    "gift_rank_refused",  # likewise for what the rival discarded or passed over
    "gift_suit_refused",
    "gift_rank_unseen",
    "gift_suit_unseen",
    "gift_half_melds",  # its melds with a card that the rival took and an unseen one
    "gift_melds",  # its melds with two unseen cards
    "gift_likely_melds",  # with two that go with nothing that the rival refused
    "gift_likely_partners",
)
NUM_TERMS = len(TERMS)
TERM_VALUES = np.dtype([(name, "f8") for name in TERMS])

OUTLOOK = np.dtype(
    {
        "names": ["terms", "values", "chance", "fits", "unseen", "taken", "refused", "thrown"],
        "formats": [TERM_VALUES, ("f8", NUM_TERMS), ("f8", NUM_CARDS), ("f8", NUM_CARDS)]
        + ["i8"] * 4,
        # `values` is `terms` again, by number.
        "offsets": 8 * np.cumsum([0, 0, NUM_TERMS, NUM_CARDS, NUM_CARDS, 1, 1, 1]),
    }
)
_SPREAD = np.dtype([("chance", "f8", NUM_WEIGHTS)])  # of each weight of deadwood


@kernel
def _count_cards(game: Record, options: Record, watches: bool, outlook: Record) -> None:
    """Every card that the player has not seen is as likely a draw as another.

    In `chance` and `unseen` the joker stands for all the wild cards.
    """
    outlook.unseen = total = 0
    outlook.chance[JOKER] = 0
    for card in range(NUM_CARDS):
        left = copies(get(options.deck), card)
        left -= copies(get(game.in_pile), card) + copies(get(game.seats[game.player].hand), card)
        for seat in range(game.players if watches else 0):
            left -= copies(get(game.seats[seat].known), card) if seat != game.player else 0
        if left > 0:
            draw = JOKER if is_wild(card, game.meld_rules) else card
            outlook.chance[draw] = left + (outlook.chance[JOKER] if draw == JOKER else 0)
            outlook.unseen |= 1 << draw
            total += left
    for card in range(NUM_CARDS):
        outlook.chance[card] = outlook.chance[card] / total if has(outlook.unseen, card) else 0


@kernel
def _fitting_pair(first: int, second: int) -> int:
    """The mask of the cards that would join a meld of two partners and a wild card."""
    pair = 1 << first | 1 << second
    if first % 13 == second % 13:
        return of_rank(first % 13) & ~pair
    return near(pair, 1) & ~pair


@kernel
def _likelihood(card: int, partner: int, outlook: Record) -> float:
    """How likely it is, beside others, that the rival took a card for this partner."""
    fitting = _fitting_pair(card, partner)
    seen = 6.0 if has(outlook.taken, partner) else 1.0
    seen *= 0.3 ** popcount(fitting & outlook.refused)
    return seen * (0.5 + popcount(fitting & (outlook.unseen | outlook.taken)))


@kernel
def _guess_melds(outlook: Record) -> None:
    """Set `fits`: each card that the rival took has a partner, and the two want a third."""
    for card in range(NUM_CARDS):
        outlook.fits[card] = 0
    for card in each(outlook.taken):
        possible = partners(1 << card) & (outlook.unseen | outlook.taken)
        total = 0.3  # or it took the card for no meld
        for partner in each(possible):
            total += _likelihood(card, partner, outlook)
        for partner in each(possible):
            share = _likelihood(card, partner, outlook) / total
            for third in each(_fitting_pair(card, partner)):
                outlook.fits[third] += share * (1 - outlook.fits[third])


@kernel
def survey(game: Record, options: Record, watches: bool, outlook: Record) -> None:
    """Begin an outlook. The *rival* is the declarer if there is one, else the next player."""
    _count_cards(game, options, watches, outlook)
    rival = game.seats[seat_after(game, game.player) if game.declarer == NOBODY else game.declarer]
    plain = SUITED & ~game.meld_rules.wild_cards if watches else 0
    outlook.taken, outlook.thrown = distinct(get(rival.known)) & plain, rival.discarded & plain
    outlook.refused = (rival.discarded | rival.passed) & plain
    _guess_melds(outlook)


@kernel
def pressure(outlook: Record) -> float:
    """From -0.7 to 1.3: the lower the rival's discards have come, the nearer it is to going out."""
    return (12 - min(12, lowest(ranks_with(outlook.thrown, 1)))) / 6 - 0.7


@kernel
def _less_the_worst(loose: int) -> int:
    """Loose cards after a plain discard: the highest that has no partner, else the highest."""
    among = loose & ~partners(loose) if loose & ~partners(loose) else loose
    return loose ^ highest_card(among)


@kernel
def _look_ahead(
    hand: Cards, meld_rules: Record, must_discard: bool, loose: int, answer: Record, outlook: Record
) -> None:
    """Try every unseen card as the next draw. `answer` comes in as that of the hand."""
    terms, spread, wilds = outlook.terms, scratch(_SPREAD), count(hand, meld_rules.wild_cards)
    now, less_one = answer.deadwood, costs.least_after(answer, plain_discards(hand, meld_rules))
    for weight in range(now // meld_rules.unit + 1):
        spread.chance[weight] = 0
    for card in each(outlook.unseen):
        after = if_loose = min(now, less_one + card_cost(card, meld_rules))
        left, chance = loose | 1 << card, outlook.chance[card]
        drawn = plus(hand, 1 << card)
        might_meld = meldable(distinct(drawn) & SUITED, drawn[1], wilds, meld_rules)
        if card == JOKER or has(might_meld, card):
            costs.after_discards(drawn, meld_rules, distinct(drawn), EXACT, EXACT, answer)
            after = (
                min(now, costs.least_after(answer, plain_discards(drawn, meld_rules)))
                if answer.deadwood or must_discard
                else 0
            )
            left = costs.loose_cards(answer, distinct(drawn), meld_rules)
        terms.next_loose_wild += chance * (left & meld_rules.wild_cards != 0)
        left = _less_the_worst(left & ~meld_rules.wild_cards) if after else 0
        terms.next_deadwood += chance * after
        terms.next_loose += chance * popcount(left)
        terms.next_outs += chance * popcount(completing(left) & outlook.unseen)
        terms.goes_out += chance * (after == 0)
        terms.nearly_out += chance * (after <= meld_rules.dearest)
        terms.melds += chance * (after < if_loose)
        terms.high_gain += chance * (if_loose - after) * (card % 13) / 12
        spread.chance[after // meld_rules.unit] += chance
    above = 1.0
    for weight in range(now // meld_rules.unit):
        above -= spread.chance[weight]
        terms.best_of_two += meld_rules.unit * above * above


@kernel
def judge_hand(game: Record, hand: Cards, outlook: Record) -> None:
    """Set the terms of a hand that is kept, and clear those of the discard."""
    meld_rules, terms, answer = game.meld_rules, outlook.terms, scratch(ANSWER)
    costs.after_discards(hand, meld_rules, distinct(hand), EXACT, EXACT, answer)
    loose = costs.loose_cards(answer, distinct(hand), meld_rules)
    for term in range(NUM_TERMS):
        outlook.values[term] = 0
    plain = loose & ~meld_rules.wild_cards
    terms.one, terms.deadwood = 1, answer.deadwood
    terms.loose, terms.loose_wild = popcount(plain), loose != plain
    terms.outs = popcount(completing(plain) & outlook.unseen)
    for card in each(plain):
        terms.lay_offs += card_cost(card, meld_rules) * outlook.fits[card]
    if game.declarer == NOBODY:
        _look_ahead(hand, meld_rules, game.must_discard != 0, loose, answer, outlook)


@kernel
def judge_gift(game: Record, card: int, outlook: Record) -> None:
    """Set the terms of a discard.

    The rival, one opponent of several, may take it. In a last turn it might have been laid off.
    """
    terms, gift = outlook.terms, 1 << card & SUITED
    share = 1 / (game.players - 1) if game.declarer == NOBODY else value(gift, game.meld_rules) / 10
    rank, suit = same_rank(gift), neighbours(gift)
    taken, refused, unseen = outlook.taken, outlook.refused, outlook.unseen
    likely = unseen & ~(same_rank(refused) | near(refused, 1))
    lowest_thrown = lowest(ranks_with(outlook.thrown, 1))
    terms.gift_height = share * (card % 13)
    terms.gift_above = share * (card % 13 > lowest_thrown)
    terms.gift_fits = share * outlook.fits[card]
    terms.gift_rank_taken = share * (rank & taken != 0)
    terms.gift_suit_taken = share * popcount(suit & taken)
    terms.gift_rank_refused = share * (rank & refused != 0)
    terms.gift_suit_refused = share * popcount(suit & refused)
    terms.gift_rank_unseen = share * popcount(rank & unseen)
    terms.gift_suit_unseen = share * popcount(suit & unseen)
    terms.gift_half_melds = share * melds_with(gift, taken, unseen)
    terms.gift_melds = share * melds_with(gift, unseen, unseen)
    terms.gift_likely_melds = share * melds_with(gift, likely, likely)
    terms.gift_likely_partners = share * popcount((rank | suit) & likely)


@kernel
def openings(game: Record, hand: Cards, outlook: Record) -> float:
    """About how many points an opponent can lay off on a declarer's hand."""
    meld_rules, table, layout = game.meld_rules, scratch(MELDS), scratch(LAYOUT)
    table.count = 0
    arrange(hand, meld_rules, table, 0, layout)
    fitting, takes_a_wild = 0, False
    for index in range(layout.own.count):
        meld = layout.own.melds[index]
        naturals = naturals_in(meld, meld_rules)
        if meld.suit != NO_SUIT:
            run = in_suit(stretch(meld.low, meld.size), meld.suit)
            fitting |= near(run, 1) & ~run
        elif meld.size == longest_set(meld_rules):
            continue
        else:
            fitting |= of_rank(meld.low) & (-1 if meld_rules.free_sets else ~naturals)
        takes_a_wild |= 2 * popcount(naturals) + meld_rules.leeway > meld.size
    return 0.07 * value(fitting & outlook.unseen, meld_rules) + 1.0 * takes_a_wild


# `expert`'s choice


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


def _script(version: int) -> Script:
    fitted = read_fitted(Path(__file__).with_name(f"expert-v{version}.json"), TERMS)
    options: dict[str, bool | int] = {"save_wilds": True, "watch": True, "wait": 0}
    counts_wilds = version >= 1
    return Script(
        expert_pay_me, quick_pay_me, weigh_pay_me, options, np.append(counts_wilds, fitted)
    )


SCRIPTS = _script(0), _script(1)
