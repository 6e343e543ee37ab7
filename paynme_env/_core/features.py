"""The features that every game has, for the observer as seat 0.

Before the draw, the *hand* here includes the face-up card, so that taking it is judged like any
other choice of discard. The *rival* is the seat whose cards matter most to that choice.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from paynme_env._core.bits import (
    CARDS,
    EVERY_CARD,
    SUIT,
    SUITED,
    Cards,
    copies,
    count,
    distinct,
    get,
    has,
    near,
    of_rank,
    one_higher,
    one_lower,
    plus,
    put,
    ranks_with,
    read_mask,
    without_lowest,
    write_counts,
)
from paynme_env._core.compiler.jit import Array, Record, inline, kernel
from paynme_env._core.intrinsics import each, highest, lowest, popcount, scratch
from paynme_env._core.solver import costs
from paynme_env._core.solver.meld_rules import (
    card_cost,
    in_runs,
    in_sets,
    melds_with,
    neighbours,
    partners,
    same_rank,
    value,
)
from paynme_env._core.solver.search import ANSWER, EXACT
from paynme_env._core.state import NO_CARD, NO_TARGET, is_before_draw, top_card
from paynme_env.cards import JOKER, NUM_CARDS

TABLE_FEATURES = (
    "to_draw",
    "hand_size",
    "deadwood",
    "best_after",
    "loose_cards",
    "turns",
    "first_turn",
    "turns_used",
    "stock_size",
    "stock_low",
    "rival_size",
    "rival_known",
    "lead",
)
MATCH_FEATURES = (  # from version 1 on. The *leader* is the other seat with the best total.
    "lead_in_rounds",
    "lead_if_close",
    "lead_for_rounds_left",
    "few_rounds_left",
    "last_round",
    "to_target",
    "near_target",
    "leader_to_target",
    "leader_near_target",
    "share_of_table",
    "is_dealer",
)
CARD_FEATURES = (
    "held",
    "is_new",
    "cost",
    "after",
    "regret",
    "is_best",
    "is_loose",
    "edge",
    "mates",
    "neighbours",
    "gapped",
    "loose_mates",
    "loose_neighbours",
    "loose_gapped",
    "live_mates",
    "live_neighbours",
    "outs",
    "loose_outs",
    "rival_mates",
    "rival_neighbours",
    "rival_pairs",
    "rival_took_mates",
    "rival_took_neighbours",
    "rival_refused_mates",
    "rival_refused_neighbours",
)
# From version 2 on. The *feeder* is the seat whose discard the observer may take. A card is *cold*
# for a seat if it goes with one that the seat refused, and *hot* if it goes with one that it took.
MORE_TABLE_FEATURES = (
    "players",
    "seats_to_dealer",
    "seats_ahead",
    "lead_over_rival",
    "lead_over_mean",
    "chance_of_winning",
    "most_known",
    "mean_known",
    "rival_known_cost",
    "rival_known_melded",
    "rival_lowest_thrown",
    "mean_lowest_thrown",
    "cost_of_a_draw",
    "few_turns_left",
)
MORE_CARD_FEATURES = (
    "rank",
    "is_known",
    "just_taken",
    "little_after",
    "little_regret",
    "cold_outs",
    "hot_outs",
    "own_refused_mates",
    "own_refused_neighbours",
    "rival_set_pairs",
    "rival_likely_pairs",
    "rival_sure_pairs",
    "above_lowest_thrown",
    "others_took_partners",
)

_NONE = 64  # the `lowest` of an empty mask. Its chance is always 0.
_COUNTS = np.dtype([("unseen", "i2", 64), ("some", "i2", 64)])
SURVEY = np.dtype(
    [
        ("hand", CARDS),
        ("new", "i8"),  # the card just taken or on offer, or NO_CARD
        ("rival", "i8"),
        ("round_points", "i8"),
        ("top_rank", "i8"),  # the highest in the pack
        ("loose", "i8"),  # the cards that some best layout leaves loose
        ("best_after", "i8"),
        ("answer", ANSWER),
        ("unseen", "i8"),  # the cards that may be in the stock, or unknown in a hand
        ("drawable", "i8"),  # the cards whose chance is above 0
        ("chance", "f4", _NONE + 1),  # of each card being the observer's next from the stock
        ("theirs", "f4", _NONE + 1),  # the expected copies in the rival's hand
        ("noted", "f4", (NUM_CARDS, 2)),  # what a game's `write` leaves for its `write_more`
    ]
)


@dataclass(frozen=True, eq=False)
class OwnFeatures:
    """What a game adds to the shared features."""

    table_names: tuple[str, ...]
    card_names: tuple[str, ...]
    num_slots: int  # the most distinct cards that it puts in a hand
    round_points: int  # about what one round changes a lead by
    survey_hand: Callable[[Record, Record, Record], None]
    write: Callable[[Record, Record, bool, Record], None]
    more_table_names: tuple[str, ...]  # these three are from version 2 on
    more_card_names: tuple[str, ...]
    write_more: Callable[[Record, Record, Record, Record], None]
    heeds_lookahead: bool = False  # whether `write` reads its flag


@inline
def total(chances: Array, mask: int) -> float:
    found = np.float32(0)
    for card in each(mask):
        found += chances[card]
    return float(found)


@inline
def total_of_few(chances: Array, mask: int, most: int) -> float:
    """The same for a mask of at most so many cards. A loop of one length needs no branch."""
    found = np.float32(0)
    for _ in range(most):
        found += chances[np.uint64(lowest(mask))]
        mask = without_lowest(mask)
    return float(found)


@inline
def _take_out(counts: Record, cards: Cards) -> int:
    """From the unseen cards. Returns how many that was."""
    write_counts(counts.some, cards)
    for card in range(NUM_CARDS):
        counts.unseen[card] = max(0, counts.unseen[card] - counts.some[card])
    return count(cards, EVERY_CARD)


@kernel
def count_cards(game: Record, options: Record, shown: Cards, rival: int, survey: Record) -> None:
    """Every card that is not `shown` or known to be in a hand is as likely as any other."""
    counts = scratch(_COUNTS)
    write_counts(counts.unseen, get(options.deck))
    hidden = count(get(options.deck), EVERY_CARD) - _take_out(counts, shown)
    for seat in range(game.players):
        hidden -= _take_out(counts, get(game.seats[seat].hand))
    known, each = get(game.seats[rival].known), np.float32(1 / max(1, hidden))
    unknown = np.float32(max(0, game.seats[rival].size - count(known, EVERY_CARD)))
    write_counts(counts.some, known)
    for card in range(NUM_CARDS):
        survey.chance[card] = np.float32(counts.unseen[card]) * each
        survey.theirs[card] = survey.chance[card] * unknown + np.float32(counts.some[card])
    survey.chance[_NONE] = survey.theirs[_NONE] = 0
    survey.unseen = survey.drawable = read_mask(counts.unseen, -1)
    survey.rival, survey.top_rank = rival, highest(distinct(get(options.deck)) & SUIT)


@kernel
def solve_hand(game: Record, may_take: bool, taken: int, survey: Record) -> None:
    hand, meld_rules, survey.new = get(game.seats[0].hand), game.meld_rules, taken
    if is_before_draw(game) and game.player == 0 and may_take and top_card(game) != NO_CARD:
        survey.new = top_card(game)
        if copies(hand, survey.new) < (12 if survey.new == JOKER else 3):
            hand = plus(hand, 1 << survey.new)
    put(survey.hand, hand)
    held, answer = distinct(hand), survey.answer
    costs.after_discards(hand, meld_rules, held, EXACT, EXACT, answer)
    survey.loose = costs.loose_cards(answer, held, meld_rules)
    survey.best_after = min(answer.deadwood, costs.least_after(answer, held))


@kernel
def write_table(game: Record, options: Record, survey: Record, out: Record) -> None:
    rival, own = game.seats[survey.rival], game.seats[0]
    out.to_draw, out.hand_size = is_before_draw(game), own.size / 7
    out.deadwood, out.best_after = survey.answer.deadwood / 40, survey.best_after / 40
    out.loose_cards = popcount(survey.loose) / 5
    out.turns, out.first_turn = min(game.turns / game.players, 20) / 6, game.turns < game.players
    out.turns_used = game.turns / (game.players * options.max_turns)
    out.stock_size = min(game.stock_size, 40) / 20
    out.stock_low = max(0, 1 - game.stock_size / (4 * game.players))
    out.rival_size, out.rival_known = rival.size / 7, count(get(rival.known), EVERY_CARD) / 3
    out.lead = max(-2, min(2, _lead(game, options) / 200))


@kernel
def _lead(game: Record, options: Record) -> int:
    """Over the best of the others."""
    lead = options.sign * (game.seats[0].total - game.seats[1].total)
    for seat in range(2, game.players):
        lead = min(lead, options.sign * (game.seats[0].total - game.seats[seat].total))
    return lead


@kernel
def _distance(points: int, round_points: int) -> tuple[float, float]:
    """To the target: on a scale for the whole match, and on one for its last round or two."""
    rounds = max(0, points) / round_points
    return min(3, math.log1p(rounds)), max(0, 2 - rounds)


@kernel
def write_match(game: Record, options: Record, survey: Record, out: Record) -> None:
    round_points = survey.round_points
    lead, left = _lead(game, options), max(1, options.max_rounds - game.rounds_played)
    rounds = lead / round_points
    out.lead_in_rounds, out.lead_if_close = max(-3, min(3, rounds / 3)), math.tanh(rounds)
    out.lead_for_rounds_left = max(-3, min(3, rounds / math.sqrt(left)))
    out.few_rounds_left, out.last_round = 2 / math.sqrt(left), left == 1
    out.share_of_table, out.is_dealer = 1 / (game.players - 1), game.dealer == 0
    if options.target != NO_TARGET:
        to_go = options.target - game.seats[0].total
        out.to_target, out.near_target = _distance(to_go, round_points)
        out.leader_to_target, out.leader_near_target = _distance(to_go + lead, round_points)


@kernel
def write_nothing(game: Record, options: Record, survey: Record, out: Record) -> None:
    """For the features that a version lacks."""


@inline
def _outs(card: int, others: int) -> int:
    """The cards that would make a meld of three with this card and one of its others: 0 to 4."""
    own, rank = 1 << card, of_rank(card % 13)
    next_to = others & near(own, 1)
    at_the_ends = near(own | next_to, 1) if next_to else 0
    in_a_gap = near(others, 1) & near(own, 1)
    return (at_the_ends | in_a_gap | (rank if others & rank else 0)) & ~(own | others)


@inline
def _pairs(theirs: Array, card: int) -> float:
    """About how many pairs that would meld with this card the rival holds."""
    first, second, third = (
        theirs[(card + 13) % 52],
        theirs[(card + 26) % 52],
        theirs[(card + 39) % 52],
    )
    lower, higher = one_lower(1 << card), one_higher(1 << card)
    below, far_below = theirs[lowest(lower)], theirs[lowest(one_lower(lower))]
    above, far_above = theirs[lowest(higher)], theirs[lowest(one_higher(higher))]
    in_sets = first * second + first * third + second * third
    return float(in_sets + far_below * below + below * above + above * far_above)


@kernel
def write_card(game: Record, survey: Record, card: int, out: Record) -> None:
    meld_rules, after = game.meld_rules, survey.answer.after[card]
    out.held, out.is_new, out.cost = 1, card == survey.new, card_cost(card, meld_rules) / 10
    out.after, out.regret = after / 40, min(after - survey.best_after, 40) / 15
    out.is_best, out.is_loose = after == survey.best_after, has(survey.loose, card)
    if card == JOKER:
        return
    own, rival = 1 << card, game.seats[survey.rival]
    mates, next_to, gapped = of_rank(card % 13) & ~own, near(own, 1), near(own, 2)
    others = distinct(get(survey.hand)) & ~own & ~meld_rules.wild_cards
    loose = others & survey.loose
    out.edge = max(0, 2 - min(card % 13, survey.top_rank - card % 13)) / 2
    out.mates, out.loose_mates = popcount(others & mates), popcount(loose & mates)
    out.neighbours, out.gapped = popcount(others & next_to), popcount(others & gapped)
    out.loose_neighbours, out.loose_gapped = popcount(loose & next_to), popcount(loose & gapped)
    chance, theirs = survey.chance, survey.theirs
    out.live_mates = min(3, 12 * total_of_few(chance, mates, 3))
    out.live_neighbours = min(3, 12 * total_of_few(chance, next_to | gapped, 4))
    out.outs = min(3, 12 * total_of_few(chance, _outs(card, others), 4))
    out.loose_outs = min(3, 12 * total_of_few(chance, _outs(card, loose), 4))
    out.rival_mates = total_of_few(theirs, mates, 3)
    out.rival_neighbours = total_of_few(theirs, next_to, 2) + total_of_few(theirs, gapped, 2) / 2
    out.rival_pairs = _pairs(theirs, card)
    took = distinct(get(rival.known)) & ~meld_rules.wild_cards
    refused = (rival.discarded | rival.passed) & ~took
    out.rival_took_mates = popcount(took & mates)
    out.rival_took_neighbours = popcount(took & next_to) + popcount(took & gapped) / 2
    out.rival_refused_mates = popcount(refused & (mates | own)) / 2
    out.rival_refused_neighbours = popcount(refused & next_to) / 2 + popcount(refused & gapped) / 4


@inline
def _lowest_thrown(game: Record, seat: int) -> int:
    """A rank, or 13. The lower a seat's discards have come, the nearer it is to going out."""
    thrown = game.seats[seat].discarded & SUITED & ~game.meld_rules.wild_cards
    return min(13, lowest(ranks_with(thrown, 1)))


@inline
def _taken_by(game: Record, seat: int) -> int:
    return distinct(get(game.seats[seat].known)) & SUITED & ~game.meld_rules.wild_cards


@inline
def _cold_for(game: Record, seat: int) -> int:
    own = game.seats[seat]
    refused = (own.discarded | own.passed) & SUITED & ~_taken_by(game, seat)
    return same_rank(refused) | near(refused, 1)


@kernel
def _write_others(game: Record, options: Record, survey: Record, out: Record) -> None:
    left, odds = max(1, options.max_rounds - game.rounds_played), 1.0
    spread, share = survey.round_points * math.sqrt(min(left, 11)) / 2, 1 / (game.players - 1)
    for seat in range(1, game.players):
        lead = options.sign * (game.seats[0].total - game.seats[seat].total) / spread
        lead, known = max(-9, min(9, lead)), count(get(game.seats[seat].known), EVERY_CARD) / 3
        odds += math.exp(-lead)
        out.seats_ahead += share * (lead < 0)
        out.lead_over_mean += share * lead / 3
        out.lead_over_rival += (seat == survey.rival) * lead / 3
        out.most_known, out.mean_known = max(out.most_known, known), out.mean_known + share * known
        out.mean_lowest_thrown += share * _lowest_thrown(game, seat) / 6
    out.chance_of_winning = 3 / odds


@kernel
def write_more(game: Record, options: Record, survey: Record, out: Record) -> None:
    table, meld_rules, theirs = out.table, game.meld_rules, survey.theirs
    took, lowest_thrown = _taken_by(game, survey.rival), _lowest_thrown(game, survey.rival)
    _write_others(game, options, survey, table)
    table.players, table.seats_to_dealer = (game.players - 2) / 3, game.dealer / 3
    table.rival_known_cost = min(3, value(took, meld_rules) / max(1, popcount(took)) / 5)
    table.rival_known_melded = popcount(in_runs(took) | in_sets(took)) / 3
    table.rival_lowest_thrown = lowest_thrown / 6
    table.few_turns_left = max(0, 3 - (options.max_turns - game.turns // game.players) / 2)
    for card in each(survey.drawable):
        table.cost_of_a_draw += survey.chance[card] * min(15, card_cost(card, meld_rules)) / 5

    hand, cold, others_took = distinct(get(survey.hand)), _cold_for(game, game.players - 1), 0
    for seat in range(1, game.players):
        others_took |= _taken_by(game, seat)
    hot, own_refused = partners(others_took), game.seats[0].discarded | game.seats[0].passed
    likely = (survey.unseen & SUITED & ~_cold_for(game, survey.rival)) | took
    for card in each(hand):
        seen, own, after = (
            out.cards[np.int64(out.slots[card])],
            1 << card,
            survey.answer.after[card],
        )
        seen.is_known = copies(get(game.seats[0].known), card) > 0
        seen.just_taken = seen.is_new * (1 - table.to_draw)
        seen.little_after = min(after, 15) / 5
        seen.little_regret = min(after - survey.best_after, 6) / 2
        if card == JOKER:
            continue
        mates, outs = same_rank(own), _outs(card, hand & ~own & ~meld_rules.wild_cards)
        seen.rank, seen.above_lowest_thrown = card % 13 / 6, card % 13 > lowest_thrown
        seen.cold_outs = min(3, 12 * total_of_few(survey.chance, outs & cold, 4))
        seen.hot_outs = min(3, 12 * total_of_few(survey.chance, outs & hot, 4))
        seen.own_refused_mates = popcount(own_refused & mates)
        seen.own_refused_neighbours = popcount(own_refused & neighbours(own)) / 2
        for mate in each(mates):
            seen.rival_set_pairs += theirs[mate] * total_of_few(theirs, mates & ~(1 << mate), 2) / 2
        seen.rival_likely_pairs = melds_with(own, likely, likely) / 4
        seen.rival_sure_pairs = melds_with(own, took, likely) / 2
        seen.others_took_partners = popcount(others_took & ~took & partners(own)) / 2


# For the games with one deck, in which the pile's order tells when each card was thrown.

PILE_TABLE_FEATURES = ("rival_last_thrown", "rival_thrown_before", "rival_thrown_earlier")
PILE_CARD_FEATURES = ("recent_mates", "recent_neighbours", "early_mates", "early_neighbours")


@kernel
def write_pile(game: Record, survey: Record, out: Record) -> None:
    """From the rival's discards that are still there. The last two are *recent*."""
    thrown, early, recent, table = game.seats[survey.rival].discarded, 0, 0, out.table
    table.rival_last_thrown = table.rival_thrown_before = table.rival_thrown_earlier = 2.5
    for place in range(game.pile_size):
        if has(thrown, game.pile[place]):
            table.rival_thrown_earlier = table.rival_thrown_before
            table.rival_thrown_before = table.rival_last_thrown
            table.rival_last_thrown = game.pile[place] % 13 / 6
            early |= 1 << game.pile[place]
    for place in range(game.pile_size - 1, -1, -1):
        recent |= early & 1 << game.pile[place] if popcount(recent) < 2 else 0
    early ^= recent
    for card in each(survey.hand.ones & SUITED):
        seen, mates = out.cards[np.int64(out.slots[card])], same_rank(1 << card)
        seen.recent_mates, seen.early_mates = popcount(recent & mates), popcount(early & mates)
        seen.recent_neighbours = popcount(recent & neighbours(1 << card))
        seen.early_neighbours = popcount(early & neighbours(1 << card))
