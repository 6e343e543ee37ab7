"""`greedy` and `expert` at Rummy. docs/agents.md and `ExpertAgent` have them in words.

`greedy` is a yardstick, and is never improved. `expert` does all on masks, since `search-v0` plays
it out.
"""

import numpy as np

from paynme_agents._core.profile import Script
from paynme_agents._core.tactics import (
    MOVES,
    NO_CHOICE,
    card_of,
    highest_card,
    offer,
    own_turns,
    ranked,
)
from paynme_env._core import state
from paynme_env._core.bits import SUITED, has, mask_of, near, of_ranks, ranks_with
from paynme_env._core.compiler.jit import Array, Record, kernel
from paynme_env._core.intrinsics import each, lowest, popcount, scratch
from paynme_env._core.solver import costs
from paynme_env._core.solver.meld_rules import PIPS, completing, in_runs, in_sets, partners, pips
from paynme_env._core.state import DISCARD, DRAW, DRAW_DISCARD, DRAW_STOCK
from paynme_env.cards import JOKER
from paynme_env.games.rummy.engine import (
    LAY_OFF_RUN,
    LAY_OFF_SET,
    MELD,
    MELD_MASKS,
    RUMMY,
    fits_a_run,
    fits_a_set,
)

# `greedy`


_AT_ONCE = 63  # actions, as bits of one word
_TEN_TO_KING = mask_of(card for card in range(JOKER) if PIPS[card % 13] == 10)


@kernel
def richest_meld(game: Record) -> int:
    """The legal meld worth most, or -1. Of equals, the first: ids follow the sorted cards."""
    best, best_value = -1, 0
    for first in range(0, len(MELD_MASKS), _AT_ONCE):
        legal = state.legal_bits(game, MELD + first, min(_AT_ONCE, len(MELD_MASKS) - first))
        for offset in each(legal):
            worth = pips(MELD_MASKS[first + offset])
            if worth > best_value:
                best, best_value = MELD + first + offset, worth
    return best


@kernel
def richest_lay_off(game: Record) -> int:
    """The legal lay-off worth most, or -1. Of equals, the lowest id, and a run before a set."""
    on_runs = state.legal_bits(game, LAY_OFF_RUN, JOKER)
    cards = on_runs | state.legal_bits(game, LAY_OFF_SET, JOKER)
    if cards == 0:
        return -1
    tens = cards & _TEN_TO_KING
    card = lowest(tens if tens else highest_card(cards))
    return (LAY_OFF_RUN if has(on_runs, card) else LAY_OFF_SET) + card


@kernel
def loneliest_discard(hand: int, among: int) -> int:
    best = NO_CHOICE
    for card in each(among):
        best = min(best, ranked(card, popcount(hand & partners(1 << card))))
    return card_of(best)


@kernel
def _takes_in_rummy(game: Record, hand: int) -> bool:
    top = 1 << state.top_card(game)
    if top & (fits_a_run(game.runs) | fits_a_set(game.sets)):
        return True
    without = costs.deadwood((hand, 0), game.meld_rules) + pips(top)
    return costs.deadwood((hand | top, 0), game.meld_rules) < without


@kernel
def greedy_rummy(game: Record, options: Record, settings: Array) -> int:
    hand = game.seats[game.player].hand.ones
    if game.phase == DRAW:
        return DRAW_DISCARD if _takes_in_rummy(game, hand) else DRAW_STOCK
    if state.is_legal(game, RUMMY):
        return RUMMY
    action = richest_meld(game)
    if action < 0:
        action = richest_lay_off(game)
    if action < 0:
        action = DISCARD + loneliest_discard(hand, state.legal_bits(game, DISCARD, JOKER))
    return action


# `expert`


WATCH, WAIT, HOLD = range(3)  # places in `settings`

# What a hand is worth, in points:
_PLAYABLE, _PLAYABLE_PIP = 10.0, 1.0  # for each card that could go on the table, and each pip
_OUT, _OUT_PIP = 1.0, 0.42  # for each live card that would make a new meld, and each pip
_LOOSE_PIP = 0.35  # high cards make rich melds,
_RISK_PIP = 0.6  # but cost this, over the size of the shortest other hand
_GIFT, _GIFT_LAY_OFF = 1.8, 2.0  # a discard that goes with what the next player took, or the table
_STOCK = 6.0  # an unseen card
# Holding back for a rummy:
_HOLD_ABOVE = 3  # only while every other hand is larger
_HOLD_RIVALLED = 0.6  # the share of the turns that it holds while another player does too
_HOLD_LOOSE = 1.5  # the loose cards that it hopes to be rid of in each turn left
_OTHER_PLAN = -4.0  # the score of a move that breaks with the plan, for `search-v0` to try


@kernel
def _with_lay_offs(game: Record, hand: int, runs: int, sets: int) -> int:
    """These melds of a hand, with every other card of it that could go on the table."""
    loose = hand & ~(runs | sets)
    fitting = loose & fits_a_run(game.runs)
    while fitting:
        runs, loose = runs | fitting, loose ^ fitting
        fitting = loose & fits_a_run(runs)
    return runs | sets | loose & fits_a_set(game.sets)


@kernel
def playable(game: Record, hand: int) -> int:
    """The cards that could go on the table: runs first or sets first, whichever lays more."""
    runs, sets = in_runs(hand), in_sets(hand)
    runs_first = _with_lay_offs(game, hand, runs, in_sets(hand & ~runs))
    if runs & sets == 0:
        return runs_first
    sets_first = _with_lay_offs(game, hand, in_runs(hand & ~sets), sets)
    more = pips(sets_first) > pips(runs_first)
    return sets_first if more else runs_first


@kernel
def _live_cards(game: Record, settings: Array) -> int:
    """The cards that may yet be drawn. A short stock will soon give way to the pile."""
    gone = game.runs | game.sets | game.seats[game.player].hand.ones
    for i in range(game.pile_size if game.stock_size > game.players else 0):
        gone |= 1 << game.pile[i]
    for seat in range(game.players if settings[WATCH] else 0):
        gone |= game.seats[seat].known.ones
    return SUITED & ~gone


@kernel
def _shortest_other_hand(game: Record) -> int:
    least = JOKER
    for seat in range(game.players):
        if seat != game.player:
            least = min(least, game.seats[seat].size)
    return least


@kernel
def _worth(game: Record, hand: int, live: int) -> float:
    """What a hand is worth keeping: its melds, the draws that would make more, less the risk."""
    ready = playable(game, hand)
    loose = hand ^ ready
    outs = completing(loose) & live if popcount(loose) > 1 else 0
    loose_pip = _LOOSE_PIP - _RISK_PIP / _shortest_other_hand(game)
    return (
        _PLAYABLE * popcount(ready)
        + _PLAYABLE_PIP * pips(ready)
        + _OUT * popcount(outs)
        + _OUT_PIP * pips(outs)
        + loose_pip * pips(loose)
    )


@kernel
def _weigh_discards(
    game: Record, hand: int, among: int, live: int, settings: Array, moves: Record
) -> None:
    """Offer each discard at what it leaves, less what the next player might make of it."""
    known = game.seats[state.seat_after(game, game.player)].known.ones if settings[WATCH] else 0
    wanted = near(known, 1) | of_ranks(ranks_with(known, 1))
    layable = fits_a_run(game.runs) | fits_a_set(game.sets)
    loose = among & ~playable(game, hand)
    among = loose if loose else among
    for card in each(among):
        gift = _GIFT * has(wanted, card) + _GIFT_LAY_OFF * has(layable, card)
        offer(moves, DISCARD + card, _worth(game, hand ^ 1 << card, live) - gift)


@kernel
def _gain_by_taking(game: Record, settings: Array) -> float:
    hand, top = game.seats[game.player].hand.ones, 1 << state.top_card(game)
    live, discards = _live_cards(game, settings), scratch(MOVES)
    if playable(game, hand | top) & top:
        return _PLAYABLE + _PLAYABLE_PIP * pips(top)
    discards.count = 0
    _weigh_discards(game, hand | top, hand, live, settings, discards)
    return discards.score[0] - _worth(game, hand, live) - _STOCK


@kernel
def _holds_back(game: Record, settings: Array) -> bool:
    """Whether to keep every meld in hand, for a rummy."""
    seat, rivals = game.seats[game.player], False
    for other in range(game.players):
        rivals |= other != game.player and game.seats[other].laid == 0
    turns_left = settings[HOLD] * (_HOLD_RIVALLED if rivals else 1) - own_turns(game)
    if seat.laid or turns_left <= 0:
        return False
    loose = popcount(seat.hand.ones & ~playable(game, seat.hand.ones))
    in_reach = loose <= _HOLD_LOOSE * turns_left + 1
    return in_reach and _shortest_other_hand(game) > _HOLD_ABOVE


@kernel
def _next_to_lay(game: Record, settings: Array) -> int:
    """The richest meld, else the richest lay-off, else -1. While it waits, it keeps two cards."""
    spare = game.seats[game.player].size - (2 if own_turns(game) < settings[WAIT] else 0)
    meld = richest_meld(game)
    if meld >= 0 and popcount(MELD_MASKS[meld - MELD]) <= spare:
        return meld
    return richest_lay_off(game) if spare > 0 else -1


@kernel
def _weigh_plays(game: Record, settings: Array, both_plans: bool, moves: Record) -> None:
    if state.is_legal(game, RUMMY) and own_turns(game) >= settings[WAIT]:
        offer(moves, RUMMY, 0.0)
        return
    laying, among = _next_to_lay(game, settings), state.legal_bits(game, DISCARD, JOKER)
    lays = laying >= 0 and not _holds_back(game, settings)
    if not lays or both_plans:
        hand = game.seats[game.player].hand.ones
        _weigh_discards(game, hand, among, _live_cards(game, settings), settings, moves)
        for i in range(moves.count - 1, -1, -1):
            moves.score[i] += (_OTHER_PLAN if lays else 0.0) - moves.score[0]
    if lays or (laying >= 0 and both_plans):
        offer(moves, laying, 0.0 if lays else _OTHER_PLAN)
    if moves.count == 0:  # only the card just taken is left
        offer(moves, richest_lay_off(game), 0.0)


@kernel
def _weigh(game: Record, settings: Array, both_plans: bool, moves: Record) -> None:
    moves.count = 0
    if game.phase == DRAW:
        offer(moves, DRAW_STOCK, 0.0)
        offer(moves, DRAW_DISCARD, _gain_by_taking(game, settings))
    else:
        _weigh_plays(game, settings, both_plans, moves)


@kernel
def weigh_rummy(game: Record, options: Record, settings: Array, moves: Record) -> None:
    """List the moves worth making, best first: of both plans while a rummy is possible."""
    _weigh(game, settings, game.seats[game.player].laid == 0, moves)


@kernel
def expert_rummy(game: Record, options: Record, settings: Array) -> int:
    moves = scratch(MOVES)
    _weigh(game, settings, False, moves)
    return moves.action[0]


SCRIPT = Script(
    expert_rummy, expert_rummy, weigh_rummy, {"watch": True, "wait": 0, "hold": 12}, np.zeros(0)
)
