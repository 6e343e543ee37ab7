"""Rummy's table, and the ids of its actions.

With one deck and no wild cards the table is three masks: the cards in sets, the cards in runs, and
the lowest card of each run.
"""

import itertools

import numpy as np

from paynme_env._bits.cardset import ACES, SUIT, mask_of, near, ranks_with
from paynme_env._compile.jit import Array, Record, entry, kernel
from paynme_env._compile.simd import highest, lowest, popcount
from paynme_env._engine.state import DISCARD
from paynme_env._solver.meld_rules import LONGEST_RUN, NO_SUIT, SHORTEST

_SETS = [
    suits for rank in range(13) for size in (3, 4)
    for suits in itertools.combinations(range(rank, 52, 13), size)
]  # fmt: skip
_RUNS = [
    tuple(range(low, low + size))
    for low in range(52)
    for size in range(SHORTEST, LONGEST_RUN + 1 - low % 13)
]
MELD_CARDS = sorted(_SETS + _RUNS)
MELD_MASKS = np.array([mask_of(meld) for meld in MELD_CARDS])

LAY_OFF_RUN = DISCARD + 52  # each of these is the id of the first action of its kind
LAY_OFF_SET = LAY_OFF_RUN + 52
RUMMY = LAY_OFF_SET + 52
MELD = RUMMY + 1
NUM_ACTIONS = MELD + len(MELD_CARDS)

# Indexes into MELD_CARDS. A card's longer runs follow its shortest.
SETS_OF_RANK = np.array([MELD_CARDS.index(meld) for meld in _SETS]).reshape(13, 5)
SHORTEST_RUN_FROM = np.array(
    [MELD_CARDS.index((low, low + 1, low + 2)) if low % 13 < 11 else 0 for low in range(52)]
)


@kernel
def is_run(meld: int) -> bool:
    return meld & meld >> 1 != 0


@kernel
def fits_a_run(runs: int) -> int:
    """A mask that, among the cards not on the table, holds those that can be laid off on runs."""
    return near(runs, 1)


@kernel
def fits_a_set(sets: int) -> int:
    return ranks_with(sets, 1) * ACES


@kernel
def add_meld(game: Record, meld: int) -> None:
    if is_run(meld):
        game.runs |= meld
        game.run_starts |= meld & -meld
    else:
        game.sets |= meld
    game.meld_order[game.meld_count] = lowest(meld)
    game.meld_count += 1


@kernel
def add_to_run(game: Record, card: int) -> None:
    """A card that fits two runs joins the lower one."""
    if card % 13 == 0 or not game.runs >> card - 1 & 1:
        game.run_starts ^= 3 << card  # it becomes the start of the run above
    game.runs |= 1 << card


@kernel
def clear_table(game: Record) -> None:
    game.runs = game.run_starts = game.sets = game.meld_count = 0


@kernel
def meld_with(game: Record, card: int) -> int:
    """The mask of the meld on the table that holds a card."""
    if game.sets >> card & 1:
        return game.sets & ACES << card % 13
    low = highest(game.run_starts & (2 << card) - 1)
    size = 1 + lowest(~((game.runs & ~game.run_starts) >> low + 1))
    return (1 << size) - 1 << low & SUIT << card // 13 * 13


@kernel
def list_table(game: Record, table: Record) -> None:
    """The table as the solver takes it, in the order in which the melds were made."""
    table.count = game.meld_count
    for index in range(game.meld_count):
        cards, meld = meld_with(game, game.meld_order[index]), table.melds[index]
        suit, meld.low = divmod(lowest(cards), 13)
        meld.suit, meld.size = suit if is_run(cards) else NO_SUIT, popcount(cards)
        for i in range(meld.size):
            meld.cards[i] = lowest(cards)
            cards &= cards - 1


@kernel
def add_melds(game: Record, melds: Record) -> None:
    """The way back from `list_table`."""
    for index in range(melds.count):
        cards = 0
        for i in range(melds.melds[index].size):
            cards |= 1 << melds.melds[index].cards[i]
        add_meld(game, cards)


@entry
def show_table(games: Array, tables: Array) -> None:
    list_table(games[0], tables[0])


@entry
def fits(runs: int, sets: int, card: int, on_a_run: bool) -> bool:
    return (fits_a_run(runs) if on_a_run else fits_a_set(sets)) >> card & 1 == 1
