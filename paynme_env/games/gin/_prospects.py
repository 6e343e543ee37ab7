"""What a hand of ten can hope for from its next draw. The features and `expert` both ask."""

import numpy as np

from paynme_env._kit.bits import SUITED, each, has, highest, next_subset, popcount, ranks_with
from paynme_env._kit.engine import state
from paynme_env._kit.kernels import Record, inline, kernel
from paynme_env._kit.solver import in_runs, in_sets, pips, run_makers, set_makers
from paynme_env.games.gin._engine import DEAREST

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


@kernel
def live_cards(game: Record, watches: bool) -> int:
    """The cards that the player may yet draw from the stock, as far as it knows."""
    held = game.seats[1 - game.player].known.ones if watches else 0
    return SUITED & ~(game.seats[game.player].hand.ones | state.pile_mask(game) | held)


@kernel
def look_ahead(hand: int, live: int, knock_limit: int, found: Record) -> None:
    loose = loose_cards(hand)
    now, melding = pips(loose), run_makers(hand) | set_makers(hand)
    less_dearest, total, melds, knocks, gins = now - _dearest(loose), 0, 0, 0, 0
    for card in each(live):
        if has(melding, card):
            left = loose_cards(hand | 1 << card)
            after = min(now, pips(left) - _dearest(left))
            melds += not has(left, card)
        else:
            after = min(now, less_dearest + min(DEAREST, card % 13 + 1))
        total, knocks, gins = total + after, knocks + (after <= knock_limit), gins + (after == 0)
    share = 1 / max(1, popcount(live))
    found.loose, found.deadwood, found.next_deadwood = loose, now, total * share
    found.meld_chance, found.knock_chance = melds * share, knocks * share
    found.gin_chance = gins * share
