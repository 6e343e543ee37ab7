"""Gin's own features: the knock, the limits on a round, and a look one draw ahead."""

import numpy as np

from paynme_env._kit.bits import SUITED, each, has, popcount
from paynme_env._kit.engine import NO_CARD, OwnFeatures, features, state
from paynme_env._kit.kernels import Record, kernel, scratch
from paynme_env._kit.solver import EXACT, pips, run_makers, set_makers
from paynme_env.games.gin._engine import HAND_SIZE, LAST_TAKE, OFFER, at_the_wall
from paynme_env.games.gin._prospects import PROSPECTS, look_ahead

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
    table.takes, table.returned = game.takes / LAST_TAKE, game.returned
    table.rival_lowest_discard = 2
    for card in each(game.seats[1].discarded & SUITED):
        table.rival_lowest_discard = min(table.rival_lowest_discard, pips(1 << card) / 5)


@kernel
def write_own(game: Record, survey: Record, lookahead: bool, out: Record) -> None:
    """Gin's look ahead is cheap, so it is always made."""
    hand, known = survey.hand.ones & SUITED, game.seats[1].known.ones & SUITED
    live, for_rival = SUITED & ~(hand | known | state.pile_mask(game)), run_makers(known)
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


FEATURES = OwnFeatures(TABLE_FEATURES, CARD_FEATURES, HAND_SIZE + 1, 25, survey_hand, write_own)
