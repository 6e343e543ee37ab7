"""The rules of Rummy, as kernels. docs/rules.md has them in words.

- The deal: `start_round`.
- What is legal: `allow_draws` and `allow_plays`, with `allow_melds` and `allow_lay_offs`.
- What a move does: `play`. An empty stock: `draw_stock`.
- Playing a whole hand at once: `way_out` and `play_rummy`.
- Scoring: `end_round`.

`rules.py` has the options, `_core/solver` finds the melds, and `_core/state.py` has the moves that
all games share. There is one deck, so the `ones` of a hand are all of it. The table is three masks:
the cards in sets, the cards in runs, and the lowest card of each run.
"""

import itertools

import numpy as np

from paynme_env._core import state
from paynme_env._core.bits import (
    has,
    lowest_only,
    mask_of,
    near,
    of_rank,
    of_ranks,
    one_higher,
    one_lower,
    ranks_with,
    stretch,
)
from paynme_env._core.compiler.jit import Array, Record, entry, kernel
from paynme_env._core.intrinsics import copy_record, each, highest, lowest, popcount, scratch
from paynme_env._core.solver import costs
from paynme_env._core.solver.candidates import CANDIDATES
from paynme_env._core.solver.layout import LAYOUT, arrange
from paynme_env._core.solver.meld_rules import (
    LONGEST_RUN,
    MAX_TABLE,
    MELD_RULES,
    MELDS,
    NO_SUIT,
    SHORTEST,
    in_runs,
    meldable,
    pips,
)
from paynme_env._core.solver.search import ANSWER
from paynme_env._core.state import DISCARD, DRAW, DRAW_DISCARD, DRAW_STOCK, NO_CARD, NOBODY, PLAY
from paynme_env._rulebook import DRAWS, Actions, Form, discards, single_cards

_SETS = [
    suits
    for rank in range(13)
    for size in (3, 4)
    for suits in itertools.combinations(range(rank, 52, 13), size)
]
_RUNS = [
    tuple(range(low, low + size))
    for low in range(52)
    for size in range(SHORTEST, LONGEST_RUN + 1 - low % 13)
]
MELD_CARDS = sorted(_SETS + _RUNS)
MELD_MASKS = np.array([mask_of(meld) for meld in MELD_CARDS])

ACTIONS = Actions(
    *DRAWS,
    discards(52),
    Form("lay off {} run", "laid off {} on a run", single_cards(52)),
    Form("lay off {} set", "laid off {} on a set", single_cards(52)),
    Form("rummy", "played rummy with {}"),
    Form("meld {}", "melded {}", MELD_CARDS),
)
NUM_ACTIONS = len(ACTIONS.names)
LAY_OFF_RUN = ACTIONS.by_name["lay off AS run"]  # add a card's id for its action
LAY_OFF_SET = ACTIONS.by_name["lay off AS set"]
RUMMY = ACTIONS.by_name["rummy"]
MELD = ACTIONS.by_name["meld AS 2S 3S"]  # add an index into MELD_CARDS

# Indexes into MELD_CARDS. A card's longer runs follow its shortest.
SETS_OF_RANK = np.array([MELD_CARDS.index(meld) for meld in _SETS]).reshape(13, 5)
SHORTEST_RUN_FROM = np.array(
    [MELD_CARDS.index((low, low + 1, low + 2)) if low % 13 < 11 else 0 for low in range(52)]
)

MAX_PLAYERS = 6
_TEN = 9  # the rank; the ten and all above it are worth the same

OPTIONS = state.options_dtype(
    [
        *((name, "i8") for name in ("hand_size", "many_melds", "winner_collects")),
        ("meld_rules", MELD_RULES),
    ]
)
STATE = state.state_dtype(
    [
        ("runs", "i8"),
        ("run_starts", "i8"),
        ("sets", "i8"),
        ("taken", "i1"),  # from the pile, this turn
        ("melded", "i1"),  # this turn
        ("many_melds", "i1"),  # the option
        ("stock_is_public", "i1"),
        ("was_rummy", "i1"),  # the last finished round
        ("meld_count", "i1"),
        ("meld_order", "i1", MAX_TABLE),  # one card of each meld
    ],
    [("opened", "i1"), ("laid", "i8")],  # `opened`: it laid a card before this turn
    NUM_ACTIONS,
    MAX_PLAYERS,
    52,
)


# The melds on the table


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


# A round


@kernel
def take_up_rules(game: Record, options: Record) -> None:
    """The options that decide what is legal."""
    copy_record(game.meld_rules, options.meld_rules)
    game.many_melds = options.many_melds


@kernel
def start_round(game: Record, options: Record) -> None:
    """Deal from the stock as it lies."""
    game.round = game.rounds_played + 1
    take_up_rules(game, options)
    game.taken, game.melded, game.stock_is_public = NO_CARD, False, False
    clear_table(game)
    for seat in range(game.players):
        game.seats[seat].laid = game.seats[seat].opened = 0
    state.deal(game, options.hand_size)
    allow_draws(game)


@kernel
def allow_draws(game: Record) -> None:
    state.forbid_all(game)
    state.allow(game, DRAW_STOCK)
    state.allow(game, DRAW_DISCARD)


@kernel
def taken_mask(game: Record) -> int:
    return 0 if game.taken == NO_CARD else 1 << game.taken


@kernel
def strands_taken_card(game: Record, runs: int, sets: int) -> bool:
    """Whether laying these cards would leave only the card just taken, with nowhere to go."""
    left = game.seats[game.player].hand.ones & ~(runs | sets)
    if left == 0 or left != taken_mask(game):
        return False
    return left & (fits_a_run(game.runs | runs) | fits_a_set(game.sets | sets)) == 0


@kernel
def allow_melds(game: Record, hand: int) -> None:
    for low in each(in_runs(hand)):
        for size in range(SHORTEST, 14 - low % 13):
            run = stretch(low, size)
            if run & ~hand:
                break
            if not strands_taken_card(game, run, 0):
                state.allow(game, MELD + SHORTEST_RUN_FROM[low] + size - SHORTEST)
    for rank in each(ranks_with(hand, 3)):
        for meld in SETS_OF_RANK[rank]:
            if MELD_MASKS[meld] & ~hand == 0 and not strands_taken_card(game, 0, MELD_MASKS[meld]):
                state.allow(game, MELD + meld)


@kernel
def allow_lay_offs(game: Record, hand: int) -> None:
    on_runs, on_sets = hand & fits_a_run(game.runs), hand & fits_a_set(game.sets)
    if popcount(hand) == 2:
        other = hand & ~taken_mask(game)
        if strands_taken_card(game, other, 0):
            on_runs &= ~other
        if strands_taken_card(game, 0, other):
            on_sets &= ~other
    state.allow_cards(game, LAY_OFF_RUN, on_runs)
    state.allow_cards(game, LAY_OFF_SET, on_sets)


@kernel
def way_out(game: Record, hand: int, keep: int) -> tuple[bool, int]:
    """Whether a hand can be played at once, and the mask of its discard, which is not in `keep`."""
    dead = hand & ~meldable(hand | game.runs | game.sets, 0, 0, game.meld_rules)
    if popcount(dead) > 1 or dead & keep:
        return False, 0
    table, found, answer = scratch(MELDS), scratch(CANDIDATES), scratch(ANSWER)
    list_table(game, table)
    wanted = dead if dead else hand & ~keep
    costs.with_lay_offs((hand, 0), game.meld_rules, table, wanted, 0, found, answer)
    if answer.deadwood == 0:
        return True, 0
    discards = costs.discards_within(answer, wanted, 0)
    for rank in range(_TEN + 1):  # the least value, then the lowest id
        cheapest = discards & of_rank(rank) if rank < _TEN else discards
        if cheapest:
            return True, lowest_only(cheapest)
    return False, 0


@kernel
def allow_plays(game: Record) -> None:
    seat = game.seats[game.player]
    hand = seat.hand.ones
    state.forbid_all(game)
    state.allow_cards(game, DISCARD, hand & ~taken_mask(game))
    allow_lay_offs(game, hand)
    if game.many_melds or not game.melded:
        allow_melds(game, hand)
    if seat.laid == 0 and way_out(game, hand, taken_mask(game))[0]:
        state.allow(game, RUMMY)


@kernel
def update_legal(game: Record) -> None:
    if game.phase == DRAW:
        allow_draws(game)
    elif game.phase == PLAY:
        allow_plays(game)
    else:
        state.forbid_all(game)


@kernel
def end_round(game: Record, options: Record, went_out: int) -> None:
    game.was_rummy = went_out != NOBODY and not game.seats[went_out].opened
    all_held = 0
    for index in range(game.players):
        seat = game.seats[index]
        held = pips(seat.hand.ones) * (2 if game.was_rummy else 1)
        seat.score = 0 if options.winner_collects else pips(seat.laid) - held
        all_held += held
    if options.winner_collects and went_out != NOBODY:
        game.seats[went_out].score = all_held
    state.keep_hands(game)
    state.close_round(game, went_out)
    state.end_match_at_target(game, options)


@kernel
def draw_stock(game: Record) -> None:
    """An empty stock is first refilled by turning the whole pile over."""
    state.pass_top(game)
    if game.stock_size == 0:
        game.stock_size, game.pile_size, game.stock_is_public = game.pile_size, 0, True
        for i in range(game.stock_size):
            game.stock[i] = game.pile[game.stock_size - 1 - i]
    state.receive(game, state.pop_stock(game), game.stock_is_public != 0)


@kernel
def lay(game: Record, cards: int) -> None:
    """The player parts with cards that have gone on the table."""
    seat = game.seats[game.player]
    seat.hand.ones &= ~cards
    seat.known.ones &= ~cards
    seat.laid |= cards
    seat.size -= popcount(cards)


@kernel
def play_rummy(game: Record) -> None:
    hand = game.seats[game.player].hand.ones
    discarded = way_out(game, hand, taken_mask(game))[1]
    table, layout = scratch(MELDS), scratch(LAYOUT)
    list_table(game, table)
    arrange((hand ^ discarded, 0), game.meld_rules, table, 0, layout)
    clear_table(game)
    add_melds(game, layout.table)
    add_melds(game, layout.own)
    lay(game, hand ^ discarded)
    if discarded:
        state.discard(game, lowest(discarded))


@kernel
def end_turn(game: Record, options: Record) -> None:
    seat = game.seats[game.player]
    seat.opened = seat.laid != 0
    game.taken, game.melded = NO_CARD, False
    game.turns += 1
    state.next_player(game)
    if state.out_of_turns(game, options):
        end_round(game, options, NOBODY)


@kernel
def play(game: Record, options: Record, action: int) -> None:
    """Play a legal action. If it ends the round, the next one is not dealt yet."""
    if action == DRAW_STOCK:
        draw_stock(game)
    elif action == DRAW_DISCARD:
        game.taken = state.take_top(game)
    elif action < LAY_OFF_RUN:
        state.discard(game, action - DISCARD)
    elif action < LAY_OFF_SET:
        add_to_run(game, action - LAY_OFF_RUN)
        lay(game, 1 << action - LAY_OFF_RUN)
    elif action < RUMMY:
        game.sets |= 1 << action - LAY_OFF_SET
        lay(game, 1 << action - LAY_OFF_SET)
    elif action == RUMMY:
        play_rummy(game)
    else:
        add_meld(game, MELD_MASKS[action - MELD])
        lay(game, MELD_MASKS[action - MELD])
        game.melded = True

    if game.seats[game.player].size == 0:
        end_round(game, options, game.player)
    elif DISCARD <= action < LAY_OFF_RUN:
        end_turn(game, options)
    update_legal(game)
