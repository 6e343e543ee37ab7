"""Rummy's own features: the table, and how near the hand is to going out.

A *stuck* card can be neither melded nor laid off. Stuck cards are counted the better of two quick
ways, runs first or sets first, which is cheap enough to do for every discard and helpful draw.
"""

import numpy as np

from paynme_env._bits.cardset import ACES, SUITED, near, ranks_with
from paynme_env._compile.jit import Record, inline, kernel
from paynme_env._compile.simd import lowest, popcount
from paynme_env._engine import features as shared
from paynme_env._engine.state import DRAW, NO_CARD
from paynme_env._solver.meld_rules import PIP_VALUES, in_runs, in_sets, value
from paynme_env.cards import NUM_CARDS
from paynme_env.games.rummy._table import fits_a_run, fits_a_set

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
    shown = game.runs | game.sets
    for i in range(game.pile_size):
        shown |= 1 << game.pile[i]
    for i in range(game.stock_size * game.stock_is_public):
        shown |= 1 << game.stock[i]
    shared.count_cards(game, options, (shown, 0), 1, survey)
    coming = _upcoming(game, 0 if game.phase == DRAW else game.players - 1)
    if coming != NO_CARD:
        for card in range(NUM_CARDS):
            survey.chance[card] = card == coming
    shared.solve_hand(game, True, game.taken, survey)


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
    line = hand | runs
    above, below = line << 1 & ~ACES, line >> 1 & ~(ACES << 12)
    in_a_run = near(line & (above | below), 1) | above & below
    return (in_a_run | ranks_with(hand | sets, 2) * ACES) & SUITED & ~(line | sets)


@kernel
def _look_ahead(game: Record, survey: Record, hand: int, seen: Record) -> None:
    stuck = _stuck(hand, game.runs, game.sets)
    stuck_count, stuck_value = popcount(stuck), value(stuck, PIP_VALUES)
    helps = progress = gain = out = 0.0
    draws = _helpful(hand, game.runs, game.sets)
    while draws:
        chance, drawn = survey.chance[lowest(draws)], draws & -draws
        draws ^= drawn
        left = _stuck(hand | drawn, game.runs, game.sets)
        helps += chance * (popcount(left) <= stuck_count)
        progress += chance * (stuck_count + 1 - popcount(left))
        gain += chance * (stuck_value + value(drawn, PIP_VALUES) - value(left, PIP_VALUES))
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
    table.rival_opened, table.rival_laid = rival.opened, value(rival.laid, PIP_VALUES) / 40
    table.fewest_cards, table.rival_nearly_out = fewest / 5, max(0, 4 - fewest) / 2
    table.hand_value = value(hand, PIP_VALUES) / 50
    table.playable_value = value(hand & ~stuck, PIP_VALUES) / 30
    table.stuck_cards, table.stuck_value = popcount(stuck) / 3, value(stuck, PIP_VALUES) / 30
    table.can_go_out = popcount(stuck) <= 1
    table.lay_off_chance = min(
        3, 4 * shared.total(survey.chance, _helpful(0, game.runs, game.sets))
    )
    table.table_size = popcount(game.runs | game.sets) / 10
    table.draw_is_known = _upcoming(game, 0) != NO_CARD


@kernel
def write_own(game: Record, survey: Record, lookahead: bool, out: Record) -> None:
    """Rummy's look ahead is cheap, so it is always made."""
    held = hand = survey.hand.ones & SUITED
    stuck, known = _stuck(hand, game.runs, game.sets), game.seats[survey.rival].known.ones & SUITED
    _write_table(game, survey, stuck, out.table)
    on_runs, on_sets = fits_a_run(game.runs), fits_a_set(game.sets)
    runs, sets = in_runs(hand), in_sets(hand)
    for_rival = _helpful(known, game.runs, game.sets)
    while held:
        card, own = lowest(held), held & -held
        held ^= own
        seen = out.cards[np.int64(out.slots[card])]
        seen.fits_run, seen.fits_set = on_runs >> card & 1, on_sets >> card & 1
        seen.in_run, seen.in_set = runs >> card & 1, sets >> card & 1
        seen.is_stuck, seen.rival_melds_it = stuck >> card & 1, for_rival >> card & 1
        partners = (ACES << card % 13 | near(own, 1) | near(own, 2)) & ~own
        seen.stuck_partners = popcount(stuck & partners)
        opens = (
            near(own, 1) if own & (runs | on_runs) else ACES << card % 13 & -int(own & sets != 0)
        )
        seen.opens_for_rival = shared.total(survey.theirs, opens)
        seen.opens_for_self = min(3, 12 * shared.total(survey.chance, opens))
        _look_ahead(game, survey, hand ^ own, seen)
        if seen.is_stuck:
            out.table.best_progress = max(out.table.best_progress, seen.progress)
        out.table.best_out_chance = max(out.table.best_out_chance, seen.out_chance)
    for slot in range(len(out.cards)):
        seen = out.cards[slot]
        seen.progress_regret = seen.held * max(
            0, min(3, 3 * (out.table.best_progress - seen.progress))
        )
