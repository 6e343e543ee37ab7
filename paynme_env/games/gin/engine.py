"""The rules of Gin, as kernels. docs/rules.md has them in words.

- The deal, and Oklahoma's limit: `start_round`.
- What is legal: `allow_draws` and `allow_plays`, with `discards_of`, `knocks` and `at_the_wall`.
- What a move does: `play`.
- When a round ends without a knock: `pass_the_card`, `take_the_card` and `end_turn`.
- Laying off and scoring: `show_cards` and `score_knock`.

`rules.py` has the options, `_core/solver` finds the melds, and `_core/state.py` has the moves that
all games share. There is one deck, so the `ones` of a hand are all of it.
"""

import numpy as np

from paynme_env._core import state
from paynme_env._core.bits import get
from paynme_env._core.compiler.jit import Array, Record, entry, kernel
from paynme_env._core.intrinsics import copy_record, scratch
from paynme_env._core.solver import costs
from paynme_env._core.solver.layout import LAYOUT, arrange
from paynme_env._core.solver.meld_rules import MELD_RULES, MELDS, PIPS, in_runs, in_sets, pips
from paynme_env._core.solver.search import ANSWER, EXACT
from paynme_env._core.state import (
    DISCARD,
    DRAW,
    DRAW_DISCARD,
    DRAW_STOCK,
    NO_CARD,
    NOBODY,
    OVER,
    PLAY,
)
from paynme_env._rulebook import DRAWS, Actions, Form, discards, single_cards

ACTIONS = Actions(
    *DRAWS,
    discards(52),
    Form("knock {}", "discarded {} and knocked", single_cards(52)),
    Form("pass", "passed"),
)
NUM_ACTIONS = len(ACTIONS.names)
KNOCK = ACTIONS.by_name["knock AS"]  # add a card's id for its action
PASS = ACTIONS.by_name["pass"]

PLAYERS, DEAREST = 2, max(PIPS)
MOST_DEALT, MOST_TAKES = 10, 50  # these are the defaults too
WALL = 2  # the cards of the stock that are never drawn
OFFER = OVER + 1  # the phase in which a player takes the face-up card or passes

# The fields of `GinRules` that the kernels read by the same names.
OWN_OPTIONS: tuple[str, ...] = ("knock_limit", "gin_bonus", "undercut_bonus", "oklahoma")
OWN_OPTIONS += ("tie_undercuts", "keep_taken", "take_at_wall", "max_takes", "cards_dealt")
OPTIONS = state.options_dtype([*((name, "i8") for name in OWN_OPTIONS), ("meld_rules", MELD_RULES)])
STATE = state.state_dtype(
    [
        ("pack", "i8"),  # the mask of the cards in play
        ("max_takes", "i1"),
        ("keep_taken", "i1"),
        ("knock_limit", "i1"),
        ("taken", "i1"),  # from the pile, this turn
        ("passes", "i1"),  # on the first card, until somebody draws
        ("takes", "i1"),  # the `draw discard`s that count toward `max_takes`
        ("returned", "i1"),  # the last turn discarded the card that it took from the pile
    ],
    [],
    NUM_ACTIONS,
    PLAYERS,
    52,
)
_LAYOUTS = np.dtype([("layouts", LAYOUT, PLAYERS)])


@kernel
def take_up_rules(game: Record, options: Record) -> None:
    """The options that are read where only the game is at hand, as in deciding what is legal."""
    copy_record(game.meld_rules, options.meld_rules)
    game.pack, game.max_takes = options.deck.ones, options.max_takes
    game.keep_taken = options.keep_taken


@kernel
def start_round(game: Record, options: Record) -> None:
    """Deal from the stock as it lies."""
    game.round = game.rounds_played + 1
    take_up_rules(game, options)
    state.deal(game, options.cards_dealt)
    game.phase, game.knock_limit, game.taken = OFFER, options.knock_limit, NO_CARD
    game.passes = game.takes = game.returned = 0
    if options.oklahoma:
        value = pips(1 << state.top_card(game))
        game.knock_limit = 0 if value == 1 else value
    allow_draws(game)


@kernel
def at_the_wall(game: Record) -> bool:
    """Whether this turn began at the wall. One that drew the stock down to it did not.

    The first card is never at the wall: every pack leaves a larger stock after the deal.
    """
    return game.stock_size == WALL and (game.phase == OFFER or game.taken != NO_CARD)


@kernel
def discards_of(game: Record, hand: int, taken: int) -> int:
    """The cards that may be thrown from a hand after its draw. `taken` is a card, or NO_CARD."""
    return hand & ~(1 << taken) if game.keep_taken and taken != NO_CARD else hand


@kernel
def knocks(game: Record, hand: int, taken: int) -> int:
    """The mask of the discards with which a hand can knock after its draw."""
    in_no_meld = hand & ~(in_runs(hand) | in_sets(hand))
    if pips(in_no_meld) - DEAREST > game.knock_limit:
        return 0
    answer = scratch(ANSWER)
    costs.after_discards((hand, 0), game.meld_rules, hand, game.knock_limit, EXACT, answer)
    return costs.discards_within(answer, discards_of(game, hand, taken), game.knock_limit)


@kernel
def may_take(game: Record) -> bool:
    if game.stock_size == WALL:
        top = state.top_card(game)
        return knocks(game, game.seats[game.player].hand.ones | 1 << top, top) != 0
    return game.passes < PLAYERS


@kernel
def allow_draws(game: Record) -> None:
    state.forbid_all(game)
    state.allow(game, PASS if game.phase == OFFER else DRAW_STOCK)
    if may_take(game):
        state.allow(game, DRAW_DISCARD)


@kernel
def allow_plays(game: Record) -> None:
    hand = game.seats[game.player].hand.ones
    state.forbid_all(game)
    state.allow_cards(game, KNOCK, knocks(game, hand, game.taken))
    if not at_the_wall(game):
        state.allow_cards(game, DISCARD, discards_of(game, hand, game.taken))


@kernel
def update_legal(game: Record) -> None:
    if game.phase == PLAY:
        allow_plays(game)
    elif game.phase == OVER:
        state.forbid_all(game)
    else:
        allow_draws(game)


@kernel
def show_cards(game: Record, knocker: int, layouts: Array) -> None:
    """Lay out the last round's hands. The other lays off on the knocker's melds, except on gin."""
    table, first = scratch(MELDS), max(knocker, 0)
    table.count = 0
    arrange(get(game.last_hands[first]), game.meld_rules, table, EXACT, layouts[first])
    if knocker != NOBODY and layouts[first].cost > 0:
        copy_record(table, layouts[first].own)
    arrange(get(game.last_hands[1 - first]), game.meld_rules, table, EXACT, layouts[1 - first])


@kernel
def score_knock(game: Record, options: Record, knocker: int) -> None:
    layouts, other = scratch(_LAYOUTS).layouts, 1 - knocker
    show_cards(game, knocker, layouts)
    difference = layouts[other].cost - layouts[knocker].cost
    if layouts[knocker].cost == 0:
        game.seats[knocker].score = difference + options.gin_bonus
    elif difference > 0 or (difference == 0 and not options.tie_undercuts):
        game.seats[knocker].score = difference
    else:
        game.seats[other].score = options.undercut_bonus - difference


@kernel
def end_round(game: Record, options: Record, knocker: int) -> None:
    state.keep_hands(game)
    game.seats[0].score = game.seats[1].score = 0
    if knocker != NOBODY:
        score_knock(game, options, knocker)
    state.close_round(game, knocker)
    state.end_match_at_target(game, options)


@kernel
def pass_the_card(game: Record, options: Record) -> None:
    state.pass_top(game)
    if at_the_wall(game):
        end_round(game, options, NOBODY)
    else:
        game.passes += 1
        state.next_player(game)
        game.phase = OFFER if game.passes < PLAYERS else DRAW


@kernel
def take_the_card(game: Record, options: Record) -> None:
    game.takes += game.phase == DRAW  # neither the first card nor one at the wall counts
    game.taken, game.passes = state.take_top(game), 0
    if game.takes == game.max_takes:
        end_round(game, options, NOBODY)


@kernel
def end_turn(game: Record, options: Record, card: int) -> None:
    state.discard(game, card)
    stalled = game.returned and card == game.taken
    game.returned, game.taken = card == game.taken, NO_CARD
    game.turns += 1
    state.next_player(game)
    if stalled or (game.stock_size == WALL and not options.take_at_wall):
        end_round(game, options, NOBODY)
    elif game.stock_size == WALL:
        game.phase = OFFER


@kernel
def play(game: Record, options: Record, action: int) -> None:
    """Play a legal action. If it ends the round, the next one is not dealt yet."""
    if action == DRAW_STOCK:
        state.pass_top(game)
        state.receive(game, state.pop_stock(game), False)
        game.passes = 0
    elif action == DRAW_DISCARD:
        take_the_card(game, options)
    elif action < KNOCK:
        end_turn(game, options, action - DISCARD)
    elif action < PASS:
        state.discard(game, action - KNOCK)
        end_round(game, options, game.player)
    else:
        pass_the_card(game, options)
    update_legal(game)


@entry
def show_last_round(games: Array, layouts: Array) -> None:
    show_cards(games[0], games[0].went_out, layouts)
