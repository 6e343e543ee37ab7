"""`greedy` and `expert` at Gin. docs/agents.md and `ExpertAgent` have them in words.

`greedy` is a yardstick, and is never improved. `expert` scores a move by a weighted sum of TERMS,
in about the unit of a point of deadwood. Each weight has a base, and a slope by the turn;
tools/fit_gin_expert.py writes them. All is done on masks, since `search-v0` plays `expert` out.
"""

from pathlib import Path

import numpy as np

from paynme_agents._core.profile import Script, read_fitted
from paynme_agents._core.tactics import MOVES, OBVIOUS, best_discard, offer, own_turns
from paynme_env._core import state
from paynme_env._core.bits import SUITED, has, near
from paynme_env._core.compiler.jit import Array, Record, kernel
from paynme_env._core.intrinsics import each, popcount, scratch
from paynme_env._core.solver import costs
from paynme_env._core.solver.meld_rules import (
    completing,
    meldable,
    melds_with,
    partners,
    pips,
    same_rank,
)
from paynme_env._core.solver.search import ANSWER, EXACT
from paynme_env._core.state import DISCARD, DRAW, DRAW_DISCARD, DRAW_STOCK, NO_CARD, PLAY
from paynme_env.cards import JOKER
from paynme_env.games.gin.engine import (
    KNOCK,
    MOST_TAKES,
    OFFER,
    PASS,
    at_the_wall,
    discards_of,
    knocks,
)
from paynme_env.games.gin.features import PROSPECTS, live_cards, look_ahead, loose_cards

# `greedy`


@kernel
def leave_it(game: Record) -> int:
    """The other choice than the face-up card."""
    return PASS if game.phase == OFFER else DRAW_STOCK


@kernel
def _takes_in_gin(game: Record, top: int) -> bool:
    hand, answer = game.seats[game.player].hand.ones | 1 << top, scratch(ANSWER)
    if knocks(game, hand, top):
        return True
    if not meldable(hand, 0, 0, game.meld_rules) >> top & 1:
        return False
    costs.after_discards((hand, 0), game.meld_rules, hand, EXACT, EXACT, answer)
    helps = answer.deadwood < answer.after[top] + pips(1 << top)
    return helps and best_discard(answer, discards_of(game, hand, top)) != top


@kernel
def greedy_gin(game: Record, options: Record, settings: Array) -> int:
    if game.phase != PLAY:
        takes = state.is_legal(game, DRAW_DISCARD) and _takes_in_gin(game, state.top_card(game))
        return DRAW_DISCARD if takes else leave_it(game)
    hand, answer = game.seats[game.player].hand.ones, scratch(ANSWER)
    among = discards_of(game, hand, game.taken)
    costs.after_discards((hand, 0), game.meld_rules, among, EXACT, 0, answer)
    card = best_discard(answer, among)
    return (KNOCK if state.is_legal(game, KNOCK + card) else DISCARD) + card


# `expert`


WATCH, WAIT, WEIGHTS = range(3)  # places in `settings`
TERMS = (
    # The cards that it keeps:
    "deadwood",
    "loose",  # how many cards are in no meld
    "next_deadwood",  # this and the next three are after one more draw
    "meld_chance",
    "knock_chance",
    "gin_chance",
    "outs",  # the live cards that would meld two loose ones
    "outs_value",
    "partners",  # the live cards that would pair with a loose one
    # Its discard:
    "gift_value",
    "gift_sure_melds",  # with two cards that the rival took
    "gift_half_melds",  # with one of those and a live card
    "gift_melds",  # with two live cards
    "gift_likely_melds",  # with two that go with nothing that the rival refused
    # The face-up card, against a card from the stock:
    "take",
    "take_melded",
    "take_forgone",  # the deadwood that a draw from the stock is expected to save
    # A knock, against playing on:
    "knock",
    "knock_deadwood",
    "knock_gin_chance",
    "knock_rival_took",
)
_TERMS = np.dtype([(name, "f8") for name in TERMS])
_WEIGHTS = np.dtype(  # `values` is `of` again, by number
    {"names": ["of", "values"], "formats": [_TERMS, ("f8", len(TERMS))], "offsets": [0, 0]}
)
_PLAN = np.dtype([("weights", _WEIGHTS), *((name, "i8") for name in ("live", "taken", "likely"))])


@kernel
def _begin(game: Record, settings: Array, plan: Record) -> None:
    time, rival = min(own_turns(game), 10) / 5 - 1, game.seats[1 - game.player]
    for term in range(len(plan.weights.values)):
        base, slope = settings[WEIGHTS + 2 * term], settings[WEIGHTS + 2 * term + 1]
        plan.weights.values[term] = base + slope * time
    watched = SUITED if settings[WATCH] else 0
    refused = (rival.discarded | rival.passed) & watched
    plan.live, plan.taken = live_cards(game, watched != 0), rival.known.ones & watched
    plan.likely = plan.live & ~(same_rank(refused) | near(refused, 1))


@kernel
def _worth(game: Record, hand: int, plan: Record, found: Record) -> float:
    look_ahead(hand, plan.live, game.knock_limit, found)
    weight, outs = plan.weights.of, completing(found.loose) & plan.live
    return (
        weight.deadwood * found.deadwood
        + weight.loose * popcount(found.loose)
        + weight.next_deadwood * found.next_deadwood
        + weight.meld_chance * found.meld_chance
        + weight.knock_chance * found.knock_chance
        + weight.gin_chance * found.gin_chance
        + weight.outs * popcount(outs)
        + weight.outs_value * pips(outs)
        + weight.partners * popcount(partners(found.loose) & plan.live)
    )


@kernel
def _gift(card: int, plan: Record) -> float:
    weight, gift = plan.weights.of, 1 << card
    return (
        weight.gift_value * pips(gift)
        + weight.gift_sure_melds * has(completing(plan.taken), card)
        + weight.gift_half_melds * melds_with(gift, plan.taken, plan.live)
        + weight.gift_melds * melds_with(gift, plan.live, plan.live)
        + weight.gift_likely_melds * melds_with(gift, plan.likely, plan.likely)
    )


@kernel
def _weigh_discards(game: Record, hand: int, taken: int, plan: Record, moves: Record) -> None:
    """It throws a loose card if it can, and never the card in the mask `taken`."""
    found, loose = scratch(PROSPECTS), loose_cards(hand) & ~taken
    for card in each(loose if loose else hand & ~taken):
        worth = _worth(game, hand ^ 1 << card, plan, found)
        offer(moves, DISCARD + card, worth + _gift(card, plan))


@kernel
def _lowest_knock(hand: int, among: int) -> int:
    """The discard that leaves the least deadwood."""
    best, least = NO_CARD, 0
    for card in each(among):
        deadwood = pips(loose_cards(hand ^ 1 << card))
        if best == NO_CARD or deadwood < least:
            best, least = card, deadwood
    return best


@kernel
def _gain_by_knocking(game: Record, kept: int, settings: Array, plan: Record) -> float:
    weight, found = plan.weights.of, scratch(PROSPECTS)
    look_ahead(kept, plan.live, game.knock_limit, found)
    if own_turns(game) < settings[WAIT]:
        return -OBVIOUS
    if found.deadwood == 0:
        return OBVIOUS
    return (
        weight.knock
        + weight.knock_deadwood * found.deadwood
        + weight.knock_gin_chance * found.gin_chance
        + weight.knock_rival_took * popcount(plan.taken)
    )


@kernel
def _is_the_last_take(game: Record) -> bool:
    """As it was released, `expert-v0` does not look out for the 50th."""
    return game.phase == DRAW and game.takes + 1 == game.max_takes < MOST_TAKES


@kernel
def _gain_by_taking(game: Record, settings: Array, plan: Record) -> float:
    if _is_the_last_take(game):
        return -1.0  # close enough for `search` to find out when ending the round is better
    hand, top = game.seats[game.player].hand.ones, 1 << state.top_card(game)
    knocking = knocks(game, hand | top, state.top_card(game))
    if knocking:
        kept = (hand | top) ^ 1 << _lowest_knock(hand | top, knocking)
        gain = _gain_by_knocking(game, kept, settings, plan)
        if gain > 0 or at_the_wall(game):
            return gain
    weight, found, discards = plan.weights.of, scratch(PROSPECTS), scratch(MOVES)
    discards.count = 0
    _weigh_discards(game, hand | top, top, plan, discards)
    gain = discards.score[0] - _worth(game, hand, plan, found)
    return (
        gain
        + weight.take
        + weight.take_melded * (loose_cards(hand | top) & top == 0)
        + weight.take_forgone * (found.deadwood - found.next_deadwood)
    )


@kernel
def weigh_gin(game: Record, options: Record, settings: Array, moves: Record) -> None:
    """List the moves worth making, best first."""
    plan, hand, moves.count = scratch(_PLAN), game.seats[game.player].hand.ones, 0
    _begin(game, settings, plan)
    if game.phase != PLAY:
        offer(moves, leave_it(game), 0.0)
        if state.is_legal(game, DRAW_DISCARD):
            offer(moves, DRAW_DISCARD, _gain_by_taking(game, settings, plan))
        return
    if not at_the_wall(game):
        _weigh_discards(game, hand, 0 if game.taken == NO_CARD else 1 << game.taken, plan, moves)
    knocking = state.legal_bits(game, KNOCK, JOKER)
    if knocking:
        card, playing_on = _lowest_knock(hand, knocking), moves.score[0] if moves.count else 0.0
        gain = _gain_by_knocking(game, hand ^ 1 << card, settings, plan)
        offer(moves, KNOCK + card, playing_on + gain)


@kernel
def expert_gin(game: Record, options: Record, settings: Array) -> int:
    moves = scratch(MOVES)
    weigh_gin(game, options, settings, moves)
    return moves.action[0]


SCRIPT = Script(
    expert_gin,
    expert_gin,
    weigh_gin,
    {"watch": True, "wait": 0},
    read_fitted(Path(__file__).with_name("expert-v0.json"), TERMS).ravel(),
)
