"""Gin's own features: the knock, the limits on a round, and a look one draw ahead."""

import numpy as np

from paynme_env._core import features, state
from paynme_env._core.bits import SUITED, has, next_subset, of_ranks, ranks_with, stretch
from paynme_env._core.compiler.jit import Record, inline, kernel
from paynme_env._core.features import OwnFeatures
from paynme_env._core.intrinsics import each, highest, popcount, scratch
from paynme_env._core.solver.meld_rules import (
    completing,
    in_runs,
    in_sets,
    partners,
    pips,
    run_makers,
    set_makers,
)
from paynme_env._core.solver.search import EXACT
from paynme_env._core.state import NO_CARD, PLAY
from paynme_env.games.gin.engine import DEAREST, MOST_DEALT, OFFER, WALL, at_the_wall

# What a hand can hope for from its next draw. The features and `expert` both ask.
PROSPECTS = np.dtype(
    [
        ("loose", "i8"),  # the cards that the hand's best layout leaves out
        ("deadwood", "i8"),
        # After one more draw and the discard of the dearest loose card:
        ("next_deadwood", "f8"),
        ("meld_chance", "f8"),
        ("knock_chance", "f8"),
        ("gin_chance", "f8"),
    ]
)


@kernel
def loose_cards(hand: int) -> int:
    """Of a cheapest layout. It tries every way to keep from the runs the cards that sets want."""
    runs, sets = in_runs(hand), in_sets(hand)
    contested = runs & sets
    if not contested:
        return hand & ~(runs | sets)
    best = hand & ~runs & ~in_sets(hand & ~runs)
    for_sets = contested
    while for_sets:
        rest = hand & ~in_runs(hand & ~for_sets)
        loose = rest & ~in_sets(rest)
        if pips(loose) < pips(best):
            best = loose
        for_sets = next_subset(for_sets, contested)
    return best


@inline
def _dearest(cards: int) -> int:
    """The value of the dearest of some cards, or 0."""
    return min(DEAREST, highest(ranks_with(cards, 1)) + 1) if cards else 0


@inline
def _worth_at_most(value: int) -> int:
    return SUITED if value >= DEAREST else of_ranks(stretch(0, max(0, value)))


@kernel
def live_cards(game: Record, watches: bool) -> int:
    """The cards that the player may yet draw from the stock, as far as it knows."""
    held = game.seats[1 - game.player].known.ones if watches else 0
    return game.pack & ~(game.seats[game.player].hand.ones | state.pile_mask(game) | held)


@kernel
def look_ahead(hand: int, live: int, knock_limit: int, found: Record) -> None:
    loose = loose_cards(hand)
    now, melding = pips(loose), run_makers(hand) | set_makers(hand)
    # A card that melds with nothing is kept in place of the dearest, if it is cheaper.
    dearest, idle = _dearest(loose), live & ~melding
    cheaper = idle & _worth_at_most(dearest)
    total = now * popcount(idle) - dearest * popcount(cheaper) + pips(cheaper)
    to_knock = DEAREST if now <= knock_limit else knock_limit - (now - dearest)
    melds, knocks, gins = 0, popcount(idle & _worth_at_most(to_knock)), popcount(idle) * (now == 0)
    for card in each(live & melding):
        left = loose_cards(hand | 1 << card)
        after = min(now, pips(left) - _dearest(left))
        melds += not has(left, card)
        total, knocks, gins = total + after, knocks + (after <= knock_limit), gins + (after == 0)
    share = 1 / max(1, popcount(live))
    found.loose, found.deadwood, found.next_deadwood = loose, now, total * share
    found.meld_chance, found.knock_chance = melds * share, knocks * share
    found.gin_chance = gins * share


TABLE_FEATURES = (
    "knock_limit",
    "can_knock",
    "can_gin",
    "knock_deadwood",
    "may_pass",
    "at_the_wall",
    "takes",
    "returned",
    "rival_lowest_discard",
    "best_ahead",
    "best_gin_chance",
    "take_gain",
)
CARD_FEATURES = (
    "may_knock",
    "leaves_none",
    "loose_after",
    "ahead_regret",
    "meld_chance",
    "knock_chance",
    "gin_chance",
    "rival_melds_it",
    "rival_may_lay_off",
)


@kernel
def survey_hand(game: Record, options: Record, survey: Record) -> None:
    features.count_cards(game, options, (state.pile_mask(game), 0), 1, survey)
    features.solve_hand(game, game.passes < game.players, game.taken, survey)


@kernel
def _write_table(game: Record, survey: Record, table: Record) -> None:
    table.knock_limit, table.can_knock = (
        game.knock_limit / 10,
        survey.best_after <= game.knock_limit,
    )
    table.can_gin, table.knock_deadwood = survey.best_after == 0, min(survey.best_after, 15) / 5
    table.may_pass, table.at_the_wall = game.phase == OFFER, at_the_wall(game)
    table.takes, table.returned = game.takes / game.max_takes, game.returned
    table.rival_lowest_discard = 2
    for card in each(game.seats[1].discarded & SUITED):
        table.rival_lowest_discard = min(table.rival_lowest_discard, pips(1 << card) / 5)


@kernel
def write_own(game: Record, survey: Record, lookahead: bool, out: Record) -> None:
    """Gin's look ahead is cheap, so it is always made."""
    hand, known = survey.hand.ones & SUITED, game.seats[1].known.ones & SUITED
    live, for_rival = game.pack & ~(hand | known | state.pile_mask(game)), run_makers(known)
    table, found, best = out.table, scratch(PROSPECTS), float(EXACT)
    _write_table(game, survey, table)
    for card in each(hand):
        seen, after = out.cards[np.int64(out.slots[card])], survey.answer.after[card]
        kept = hand ^ 1 << card
        look_ahead(kept, live, game.knock_limit, found)
        seen.may_knock, seen.leaves_none = after <= game.knock_limit, after == 0
        seen.loose_after, seen.ahead_regret = popcount(found.loose) / 3, found.next_deadwood
        seen.meld_chance, seen.knock_chance = min(3, 6 * found.meld_chance), 3 * found.knock_chance
        seen.gin_chance = 3 * found.gin_chance**0.5
        seen.rival_melds_it = has(for_rival | set_makers(known), card)
        melded = kept & ~found.loose
        openings = (run_makers(melded) | set_makers(melded)) & ~hand
        seen.rival_may_lay_off = min(3, features.total(survey.theirs, openings))
        best = min(best, found.next_deadwood)
        table.best_gin_chance = max(table.best_gin_chance, seen.gin_chance)
        if card == survey.new and game.taken == NO_CARD:
            table.take_gain = max(-3, min(3, (found.next_deadwood - survey.best_after) / 5))
    table.best_ahead = best / 30
    for slot in range(len(out.cards)):
        seen = out.cards[slot]
        seen.ahead_regret = seen.held * min(3, (seen.ahead_regret - best) / 3)


MORE_TABLE_FEATURES = (
    *features.PILE_TABLE_FEATURES,
    "tie_undercuts",
    "keep_taken",
    "no_take_at_wall",
    "gin_bonus",
    "undercut_bonus",
    "last_draw",
    "draws_last",
    "rival_low_cards",
    "rival_known_loose",
    "points_short",
    "rival_points_short",
    "gin_wins",
    "undercut_loses",
)
MORE_CARD_FEATURES = (
    *features.PILE_CARD_FEATURES,
    "kept_outs",
    "kept_outs_value",
    "kept_partners",
    "kept_dearest",
    "kept_lay_offs",
    "likely_lay_offs",
)


@kernel
def write_more(game: Record, options: Record, survey: Record, out: Record) -> None:
    hand, rival, table = survey.hand.ones & SUITED, game.seats[1], out.table
    known, live = rival.known.ones & SUITED, survey.drawable & SUITED
    features.write_pile(game, survey, out)
    table.tie_undercuts, table.keep_taken = options.tie_undercuts, options.keep_taken
    table.no_take_at_wall = not options.take_at_wall
    table.gin_bonus = min(3, options.gin_bonus / 25) - 1
    table.undercut_bonus = min(3, options.undercut_bonus / 25) - 1
    draws = game.stock_size - WALL + (game.phase == PLAY)  # this turn's is counted
    table.last_draw, table.draws_last = draws <= 2, draws % 2 * table.stock_low
    table.rival_low_cards = features.total(survey.theirs, _worth_at_most(3)) / 2
    table.rival_known_loose = min(3, pips(loose_cards(known)) / 10)
    short, rival_short = options.target - game.seats[0].total, options.target - rival.total
    table.points_short = max(0, min(3, short / 10))
    table.rival_points_short = max(0, min(3, rival_short / 10))
    table.gin_wins = short <= options.gin_bonus
    table.undercut_loses = rival_short <= options.undercut_bonus
    for_rival, cheap = completing(known), _worth_at_most(4)
    for card in each(hand):
        seen, kept = out.cards[np.int64(out.slots[card])], hand ^ 1 << card
        loose = loose_cards(kept)
        outs, openings = completing(loose) & live, completing(kept & ~loose) & ~hand
        seen.kept_outs, seen.kept_outs_value = popcount(outs) / 3, min(3, pips(outs) / 20)
        seen.kept_partners, seen.kept_dearest = (
            popcount(partners(loose) & live) / 8,
            _dearest(loose) / 5,
        )
        seen.kept_lay_offs = min(3, pips(loose & for_rival) / 5)
        seen.likely_lay_offs = popcount(openings & (known | live & cheap)) / 2


FEATURES = OwnFeatures(
    TABLE_FEATURES,
    CARD_FEATURES,
    MOST_DEALT + 1,
    25,
    survey_hand,
    write_own,
    MORE_TABLE_FEATURES,
    MORE_CARD_FEATURES,
    write_more,
)
