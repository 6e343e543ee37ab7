"""The melds on Rummy's table.

With one deck and no wild cards the table is three masks: the cards in sets, the cards in runs, and
the lowest card of each run.
"""

from paynme_env._kit.bits import (
    each,
    has,
    highest,
    lowest,
    lowest_only,
    near,
    of_rank,
    of_ranks,
    one_higher,
    one_lower,
    popcount,
    ranks_with,
    stretch,
)
from paynme_env._kit.kernels import Array, Record, entry, kernel
from paynme_env._kit.solver import NO_SUIT


@kernel
def is_run(meld: int) -> bool:
    return meld & one_higher(meld) != 0


@kernel
def fits_a_run(runs: int) -> int:
    """A mask that, among the cards not on the table, holds those that can be laid off on runs."""
    return near(runs, 1)


@kernel
def fits_a_set(sets: int) -> int:
    return of_ranks(ranks_with(sets, 1))


@kernel
def add_meld(game: Record, meld: int) -> None:
    if is_run(meld):
        game.runs |= meld
        game.run_starts |= lowest_only(meld)
    else:
        game.sets |= meld
    game.meld_order[game.meld_count] = lowest(meld)
    game.meld_count += 1


@kernel
def add_to_run(game: Record, card: int) -> None:
    """A card that fits two runs joins the lower one."""
    laid = 1 << card
    if not game.runs & one_lower(laid):  # it becomes the start of the run above
        game.run_starts = game.run_starts & ~one_higher(laid) | laid
    game.runs |= laid


@kernel
def clear_table(game: Record) -> None:
    game.runs = game.run_starts = game.sets = game.meld_count = 0


@kernel
def _run_with(game: Record, card: int) -> int:
    """From the nearest start at or below the card, for as long as the run goes on."""
    start = highest(game.run_starts & stretch(0, card + 1))
    goes_on, run = game.runs & ~game.run_starts, 1 << start
    while one_higher(run) & goes_on & ~run:
        run |= one_higher(run)
    return run


@kernel
def meld_with(game: Record, card: int) -> int:
    """The mask of the meld on the table that holds a card."""
    return game.sets & of_rank(card % 13) if has(game.sets, card) else _run_with(game, card)


@kernel
def list_table(game: Record, table: Record) -> None:
    """The table as the solver takes it, in the order in which the melds were made."""
    table.count = game.meld_count
    for index in range(game.meld_count):
        cards, meld = meld_with(game, game.meld_order[index]), table.melds[index]
        suit, meld.low = divmod(lowest(cards), 13)
        meld.suit, meld.size = suit if is_run(cards) else NO_SUIT, popcount(cards)
        for place, card in enumerate(each(cards)):
            meld.cards[place] = card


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
    return has(fits_a_run(runs) if on_a_run else fits_a_set(sets), card)
