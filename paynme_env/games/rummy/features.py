"""Rummy's own features: the table, and how near the hand is to going out.

A *stuck* card can be neither melded nor laid off. Stuck cards are counted the better of two quick
ways, runs first or sets first, which is cheap enough to do for every discard and helpful draw.
"""

import numpy as np

from paynme_env._core import features, state
from paynme_env._core.bits import SUITED, has, near, of_rank
from paynme_env._core.compiler.jit import Record, inline, kernel
from paynme_env._core.features import OwnFeatures
from paynme_env._core.intrinsics import each, popcount
from paynme_env._core.solver.meld_rules import (
    in_runs,
    in_sets,
    partners,
    pips,
    run_makers,
    set_makers,
)
from paynme_env._core.state import DRAW, NO_CARD
from paynme_env.cards import NUM_CARDS
from paynme_env.games.rummy.engine import fits_a_run, fits_a_set

TABLE_FEATURES = (
    "opened",
    "has_laid",
    "melded",
    "rival_opened",
    "fewest_cards",
    "rival_nearly_out",
    "rival_laid",
    "hand_value",
    "playable_value",
    "stuck_cards",
    "stuck_value",
    "can_go_out",
    "lay_off_chance",
    "table_size",
    "draw_is_known",
    "best_out_chance",
    "best_progress",
)
CARD_FEATURES = (
    "fits_run",
    "fits_set",
    "in_run",
    "in_set",
    "is_stuck",
    "stuck_after",
    "stuck_value_after",
    "help_chance",
    "progress",
    "progress_regret",
    "value_gain",
    "out_chance",
    "stuck_partners",
    "rival_melds_it",
    "opens_for_rival",
    "opens_for_self",
)


@kernel
def _upcoming(game: Record, place: int) -> int:
    """The card that the stock will give after `place` others, if that is public."""
    if place < game.stock_size:
        return game.stock[game.stock_size - 1 - place] if game.stock_is_public else NO_CARD
    place -= game.stock_size
    return game.pile[place] if place < game.pile_size else NO_CARD


@kernel
def survey_hand(game: Record, options: Record, survey: Record) -> None:
    shown = game.runs | game.sets | state.pile_mask(game)
    for i in range(game.stock_size * game.stock_is_public):
        shown |= 1 << game.stock[i]
    features.count_cards(game, options, (shown, 0), 1, survey)
    coming = _upcoming(game, 0 if game.phase == DRAW else game.players - 1)
    if coming != NO_CARD:
        for card in range(NUM_CARDS):
            survey.chance[card] = card == coming
        survey.drawable = 1 << coming
    features.solve_hand(game, True, game.taken, survey)


@inline
def _stuck(hand: int, runs: int, sets: int) -> int:
    first = hand & ~in_runs(hand | runs)
    first &= ~in_sets(first | sets)
    second = hand & ~in_sets(hand | sets)
    second &= ~in_runs(second | runs)
    return first if popcount(first) <= popcount(second) else second


@inline
def _helpful(hand: int, runs: int, sets: int) -> int:
    """The cards that would make or extend a meld of the hand or the table."""
    return (run_makers(hand | runs) | set_makers(hand | sets)) & ~(hand | runs | sets)


@kernel
def _look_ahead(game: Record, survey: Record, hand: int, seen: Record) -> None:
    stuck = _stuck(hand, game.runs, game.sets)
    stuck_count, stuck_value = popcount(stuck), pips(stuck)
    helps = progress = gain = out = 0.0
    for card in each(_helpful(hand, game.runs, game.sets) & survey.drawable):
        chance, drawn = survey.chance[card], 1 << card
        left = _stuck(hand | drawn, game.runs, game.sets)
        helps += chance * (popcount(left) <= stuck_count)
        progress += chance * (stuck_count + 1 - popcount(left))
        gain += chance * (stuck_value + pips(drawn) - pips(left))
        out += chance * (popcount(left) <= 1)
    seen.stuck_after, seen.stuck_value_after = stuck_count / 3, stuck_value / 30
    seen.help_chance, seen.progress = min(3, 4 * helps), min(4, 2 * progress)
    seen.value_gain, seen.out_chance = min(4, gain / 4), 3 * (out if stuck_count else 1) ** 0.5


@kernel
def _write_table(game: Record, survey: Record, stuck: int, table: Record) -> None:
    hand, own, rival = survey.hand.ones, game.seats[0], game.seats[survey.rival]
    fewest = rival.size
    for seat in range(2, game.players):
        fewest = min(fewest, game.seats[seat].size)
    table.opened, table.has_laid, table.melded = own.opened, own.laid != 0, game.melded
    table.rival_opened, table.rival_laid = rival.opened, pips(rival.laid) / 40
    table.fewest_cards, table.rival_nearly_out = fewest / 5, max(0, 4 - fewest) / 2
    table.hand_value = pips(hand) / 50
    table.playable_value = pips(hand & ~stuck) / 30
    table.stuck_cards, table.stuck_value = popcount(stuck) / 3, pips(stuck) / 30
    table.can_go_out = popcount(stuck) <= 1
    table.lay_off_chance = min(
        3, 4 * features.total(survey.chance, _helpful(0, game.runs, game.sets))
    )
    table.table_size = popcount(game.runs | game.sets) / 10
    table.draw_is_known = _upcoming(game, 0) != NO_CARD


@kernel
def write_own(game: Record, survey: Record, lookahead: bool, out: Record) -> None:
    """Rummy's look ahead is cheap, so it is always made."""
    hand = survey.hand.ones & SUITED
    stuck, known = _stuck(hand, game.runs, game.sets), game.seats[survey.rival].known.ones & SUITED
    _write_table(game, survey, stuck, out.table)
    on_runs, on_sets = fits_a_run(game.runs), fits_a_set(game.sets)
    runs, sets = in_runs(hand), in_sets(hand)
    for_rival = _helpful(known, game.runs, game.sets)
    for card in each(hand):
        own = 1 << card
        seen = out.cards[np.int64(out.slots[card])]
        seen.fits_run, seen.fits_set = has(on_runs, card), has(on_sets, card)
        seen.in_run, seen.in_set = has(runs, card), has(sets, card)
        seen.is_stuck, seen.rival_melds_it = has(stuck, card), has(for_rival, card)
        seen.stuck_partners = popcount(stuck & partners(own))
        for_a_set = of_rank(card % 13) if own & sets else 0
        opens = near(own, 1) if own & (runs | on_runs) else for_a_set
        seen.opens_for_rival = features.total_of_few(survey.theirs, opens, 4)
        seen.opens_for_self = min(3, 12 * features.total_of_few(survey.chance, opens, 4))
        _look_ahead(game, survey, hand ^ own, seen)
        if seen.is_stuck:
            out.table.best_progress = max(out.table.best_progress, seen.progress)
        out.table.best_out_chance = max(out.table.best_out_chance, seen.out_chance)
    for slot in range(len(out.cards)):
        seen = out.cards[slot]
        seen.progress_regret = seen.held * max(
            0, min(3, 3 * (out.table.best_progress - seen.progress))
        )


# Once the pile has been turned over, or soon will be, the *coming* cards are public. They are the
# observer's next three if everyone draws from the stock, and *shifted* if one seat once does not.
MORE_TABLE_FEATURES = (
    *features.PILE_TABLE_FEATURES,
    "many_melds",
    "winner_collects",
    "coming_cards",
    "lead_with_laid",
    "short_if_out",
    "rival_short",
    "rival_playable",
    "rival_stuck",
    "rival_unknown",
    "rival_stuck_after_draw",
    "rival_stuck_value",
    "rival_playable_value",
    "stuck_with_all_coming",
)
MORE_CARD_FEATURES = (
    *features.PILE_CARD_FEATURES,
    "stuck_with_coming",
    "stuck_with_shifted",
    "stuck_with_next",
    "rival_gain",
    "kept_partners",
)


@kernel
def _coming(game: Record, first: int, draws: int) -> int:
    cards = 0
    for draw in range(draws):
        card = _upcoming(game, first + draw * game.players)
        cards |= 0 if card == NO_CARD or card == state.top_card(game) else 1 << card
    return cards


@inline
def _sure_to_hold(game: Record, survey: Record) -> int:
    """The rival's cards that are known. Once no other card is hidden, that is all of them."""
    rival = game.seats[survey.rival]
    could_hold = (rival.known.ones | survey.unseen) & SUITED
    return could_hold if popcount(could_hold) == rival.size else rival.known.ones & SUITED


@kernel
def write_more(game: Record, options: Record, survey: Record, out: Record) -> None:
    hand, own, rival = survey.hand.ones & SUITED, game.seats[0], game.seats[survey.rival]
    known, table, runs, sets = _sure_to_hold(game, survey), out.table, game.runs, game.sets
    features.write_pile(game, survey, out)
    first = 0 if game.phase == DRAW else game.players - 1
    coming, shifted = _coming(game, first, 3), _coming(game, first + game.players - 1, 3)
    following, rivals_next = _coming(game, first, 1), _coming(game, int(game.phase == DRAW), 1)
    stuck, rival_stuck = _stuck(hand, runs, sets), _stuck(known, runs, sets)
    banked, rival_banked = own.total + pips(own.laid), rival.total + pips(rival.laid)
    table.many_melds, table.winner_collects = options.many_melds, options.winner_collects
    table.coming_cards = popcount(coming) / 2
    table.lead_with_laid = max(-3, min(3, (banked - rival_banked) / 100))
    table.short_if_out = max(-1, min(3, (options.target - banked - pips(hand & ~stuck)) / 30))
    table.rival_short = max(-1, min(3, (options.target - rival_banked) / 40))
    table.rival_playable, table.rival_stuck = (
        popcount(known ^ rival_stuck) / 3,
        popcount(rival_stuck) / 3,
    )
    table.rival_unknown = (rival.size - popcount(known)) / 4
    table.rival_stuck_after_draw = popcount(_stuck(known | rivals_next, runs, sets)) / 3
    table.rival_stuck_value = pips(rival_stuck) / 30
    table.rival_playable_value = pips(known ^ rival_stuck) / 30
    if coming:
        table.stuck_with_all_coming = popcount(hand & _stuck(hand | coming, runs, sets)) / 3
    for card in each(hand):
        seen, bit = out.cards[np.int64(out.slots[card])], 1 << card
        kept_stuck = _stuck(hand ^ bit, runs, sets)
        seen.kept_partners = popcount(partners(kept_stuck) & survey.unseen) / 8
        seen.rival_gain = (
            popcount(rival_stuck) + 1 - popcount(_stuck(known | bit, runs, sets))
        ) / 2
        if coming | shifted:
            seen.stuck_with_coming = has(_stuck(hand | coming, runs, sets), card)
            seen.stuck_with_shifted = has(_stuck(hand | shifted, runs, sets), card)
            seen.stuck_with_next = popcount(_stuck(hand ^ bit | following, runs, sets)) / 3


FEATURES = OwnFeatures(
    TABLE_FEATURES,
    CARD_FEATURES,
    11,
    80,
    survey_hand,
    write_own,
    MORE_TABLE_FEATURES,
    MORE_CARD_FEATURES,
    write_more,
)
