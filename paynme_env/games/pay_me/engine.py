"""The rules of Pay Me, as kernels. docs/rules.md has them in words.

- The deal: `start_round`.
- What is legal: `allow_draws` and `allow_plays`.
- What a move does: `play`.
- When a round ends, and when the pile is reshuffled: `end_turn`.
- Laying off and scoring: `show_cards` and `end_round`.

`rules.py` has the options, with each round's wild cards and costs. `_core/solver` finds the melds,
and `_core/state.py` has the moves that all games share.
"""

import numpy as np

from paynme_env._core import state
from paynme_env._core.bits import CARDS, Cards, add, changed, copies, distinct, get, put, remove
from paynme_env._core.compiler.jit import Array, Record, entry, kernel
from paynme_env._core.generator import shuffle
from paynme_env._core.intrinsics import copy_record, each, scratch
from paynme_env._core.solver import costs
from paynme_env._core.solver.candidates import CANDIDATES
from paynme_env._core.solver.layout import LAYOUT, arrange
from paynme_env._core.solver.meld_rules import MELD_RULES, MELDS
from paynme_env._core.solver.search import ANSWER, EXACT
from paynme_env._core.state import (
    DISCARD,
    DRAW,
    DRAW_DISCARD,
    DRAW_STOCK,
    MAX_CARDS,
    NOBODY,
    OVER,
    PLAY,
)
from paynme_env._rulebook import DRAWS, Actions, Form, discards, single_cards
from paynme_env.cards import NUM_CARDS

ACTIONS = Actions(
    *DRAWS,
    discards(NUM_CARDS),
    Form("pay me {}", "discarded {} and said pay me", single_cards(NUM_CARDS)),
    Form("pay me", "said pay me"),
)
NUM_ACTIONS = len(ACTIONS.names)
PAY_ME_DISCARDING = ACTIONS.by_name["pay me AS"]  # add a card's id for its action
PAY_ME = ACTIONS.by_name["pay me"]

MAX_PLAYERS = 8
ROUNDS = tuple(range(1, 12))
MAX_ROUNDS_LISTED = 728  # as many first rounds as an int16 total can hold

OPTIONS = state.options_dtype(
    [
        ("lay_offs", "i8"),
        ("reshuffles", "i8"),
        ("must_discard", "i8"),
        ("open_last_turn", "i8"),
        ("meld_rules", MELD_RULES, len(ROUNDS) + 1),  # by the round's number
        ("rounds", "i1", MAX_ROUNDS_LISTED),
    ]
)
STATE = state.state_dtype(
    [
        ("in_pile", CARDS),
        ("reshuffles", "i2"),
        *((name, "i1") for name in ("declarer", "must_discard", "open_last_turn")),
    ],
    # `may_be_in_stock`: after a reshuffle, the cards that went in, less this seat's own draws
    [("said_pay_me", "i1"), ("may_be_in_stock", CARDS)],
    NUM_ACTIONS,
    MAX_PLAYERS,
    MAX_CARDS,
)
_LAYOUTS = np.dtype([("layouts", LAYOUT, MAX_PLAYERS)])


@kernel
def take_up_rules(game: Record, options: Record) -> None:
    """The options that decide what is legal in the game's round."""
    copy_record(game.meld_rules, options.meld_rules[game.round])
    game.must_discard, game.open_last_turn = options.must_discard, options.open_last_turn


@kernel
def start_round(game: Record, options: Record) -> None:
    """Deal from the stock as it lies."""
    game.round = options.rounds[game.rounds_played]
    take_up_rules(game, options)
    game.declarer, game.reshuffles = NOBODY, 0
    for seat in range(game.players):
        game.seats[seat].said_pay_me = False
        put(game.seats[seat].may_be_in_stock, (0, 0))
    state.deal(game, game.round + 2)
    put(game.in_pile, (1 << state.top_card(game), 0))
    allow_draws(game)


@kernel
def is_last_turn(game: Record) -> bool:
    return game.declarer != NOBODY


@kernel
def may_take_pile(game: Record) -> bool:
    """Last turns draw from the stock only, unless they are open."""
    return not is_last_turn(game) or (game.open_last_turn != 0 and game.pile_size > 0)


@kernel
def allow_draws(game: Record) -> None:
    state.forbid_all(game)
    state.allow(game, DRAW_STOCK)
    if may_take_pile(game):
        state.allow(game, DRAW_DISCARD)


@kernel
def allow_plays(game: Record) -> None:
    hand = get(game.seats[game.player].hand)
    no_deadwood, discards_leaving_none = costs.ways_to_zero(hand, game.meld_rules)
    state.forbid_all(game)
    state.allow_cards(game, DISCARD, distinct(hand))
    if no_deadwood and not game.must_discard:
        state.allow(game, PAY_ME)
    if not is_last_turn(game):
        state.allow_cards(game, PAY_ME_DISCARDING, discards_leaving_none)


@kernel
def update_legal(game: Record) -> None:
    if game.phase == DRAW:
        allow_draws(game)
    elif game.phase == PLAY:
        allow_plays(game)
    else:
        state.forbid_all(game)


@kernel
def check_legal(game: Record) -> None:
    """Only a declaration needs the solver."""
    if game.phase == PLAY and not state.legal_bits(game, PAY_ME_DISCARDING, NUM_CARDS + 1):
        state.forbid_all(game)
        state.allow_cards(game, DISCARD, distinct(get(game.seats[game.player].hand)))
    else:
        update_legal(game)


@kernel
def show_cards(
    hands: Array, options: Record, number: int, declarer: int, in_full: bool, layouts: Array
) -> None:
    """Lay out every hand: the declarer's first, then the others in turn, laying off on it.

    Unless `in_full`, a layout on which no later one depends gets only its cost.
    """
    table, found, answer = scratch(MELDS), scratch(CANDIDATES), scratch(ANSWER)
    table.count, meld_rules = 0, options.meld_rules[number]
    for turn in range(options.players):
        seat = (max(declarer, 0) + turn) % options.players
        hand, layout = get(hands[seat]), layouts[seat]
        layout.cost = 0
        if seat != declarer:
            costs.with_lay_offs(hand, meld_rules, table, 0, EXACT, found, answer)
            layout.cost = answer.deadwood
        builds_on = declarer != NOBODY and options.lay_offs and turn < options.players - 1
        if builds_on or in_full:
            arrange(hand, meld_rules, table, layout.cost, layout)
        if builds_on:
            copy_record(table, layout.own if seat == declarer else layout.table)


@kernel
def end_round(game: Record, options: Record) -> None:
    layouts = scratch(_LAYOUTS).layouts
    state.keep_hands(game)
    show_cards(game.last_hands, options, game.round, game.declarer, False, layouts)
    for seat in range(game.players):
        game.seats[seat].score = layouts[seat].cost
    state.close_round(game, game.declarer)
    if game.rounds_played == options.max_rounds:
        game.phase = OVER


@kernel
def reshuffle(game: Record) -> None:
    """The pile under its top card becomes the stock."""
    top = state.top_card(game)
    game.stock_size, game.pile_size = game.pile_size - 1, 0
    for i in range(game.stock_size):
        game.stock[i] = game.pile[i]
    shuffle(game, game.stock, game.stock_size)
    remove(game.in_pile, top)
    for seat in range(game.players):
        put(game.seats[seat].may_be_in_stock, get(game.in_pile))
    state.push_pile(game, top)
    put(game.in_pile, (1 << top, 0))


@kernel
def end_turn(game: Record, options: Record) -> None:
    state.next_player(game)
    if is_last_turn(game):
        over = game.player == game.declarer
    else:
        game.turns += 1
        no_stock = game.stock_size == 0 and game.reshuffles >= options.reshuffles
        over = no_stock or state.out_of_turns(game, options)
    if over:
        end_round(game, options)
    elif game.stock_size == 0:
        game.reshuffles += not is_last_turn(game)
        reshuffle(game)


@kernel
def draw_stock(game: Record) -> None:
    if may_take_pile(game):
        state.pass_top(game)
    card, may_be_in_stock = state.pop_stock(game), game.seats[game.player].may_be_in_stock
    if copies(get(may_be_in_stock), card):
        remove(may_be_in_stock, card)
    state.receive(game, card, False)


@kernel
def swap_hand(seat: Record, hand: Cards) -> None:
    """With another hand since a reshuffle, a seat has drawn other cards of the new stock."""
    if get(seat.may_be_in_stock) != (0, 0):
        for card in each(changed(get(seat.hand), hand)):
            more = copies(hand, card) - copies(get(seat.hand), card)
            for _ in range(more):
                remove(seat.may_be_in_stock, card)
            for _ in range(-more):
                add(seat.may_be_in_stock, card)
    state.swap_hand(seat, hand)


@kernel
def play(game: Record, options: Record, action: int) -> None:
    """Play a legal action. If it ends the round, the next one is not dealt yet."""
    if action == DRAW_STOCK:
        draw_stock(game)
    elif action == DRAW_DISCARD:
        remove(game.in_pile, state.take_top(game))
    else:
        if action != PAY_ME:
            card = action - (DISCARD if action < PAY_ME_DISCARDING else PAY_ME_DISCARDING)
            state.discard(game, card)
            add(game.in_pile, card)
        if action >= PAY_ME_DISCARDING:
            game.seats[game.player].said_pay_me = True
            if not is_last_turn(game):
                game.declarer = game.player
        end_turn(game, options)
    update_legal(game)


@entry
def show_last_round(games: Array, options: Array, layouts: Array) -> None:
    game = games[0]
    show_cards(game.last_hands, options[0], game.last_round, game.went_out, True, layouts)
