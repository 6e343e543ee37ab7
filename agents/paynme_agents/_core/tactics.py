"""What the scripted players of every game share: discards, and lists of moves."""

import numpy as np

from paynme_env._core.bits import (
    Cards,
    distinct,
    lowest_only,
    of_rank,
    ranks_with,
)
from paynme_env._core.compiler.jit import Record, kernel
from paynme_env._core.intrinsics import each, highest
from paynme_env.cards import JOKER


@kernel
def highest_card(cards: int) -> int:
    """The mask of one card of the highest rank, that of the lowest id; 0 if there is none."""
    return lowest_only(cards & of_rank(highest(ranks_with(cards, 1) | 1)))


# How `greedy` chooses among discards, in every game.


NO_CHOICE = 1 << 40  # it ranks behind every card


@kernel
def ranked(card: int, badness: int) -> int:
    """A number that is lower for less badness, then for the higher rank, then for the lower id."""
    below_the_joker = 0 if card == JOKER else 13 - card % 13
    return (badness * 16 + below_the_joker) * 64 + card


@kernel
def card_of(ranking: int) -> int:
    return ranking % 64


@kernel
def best_discard(answer: Record, among: int) -> int:
    """The one that leaves the least deadwood."""
    best = NO_CHOICE
    for card in each(among):
        best = min(best, ranked(card, answer.after[card]))
    return card_of(best)


@kernel
def plain_discards(hand: Cards, meld_rules: Record) -> int:
    """The cards that are not wild, or all if all are."""
    plain = distinct(hand) & ~meld_rules.wild_cards
    return plain if plain else distinct(hand)


# A short list of moves with scores, as `expert` weighs them. Higher scores are better.


MOST_MOVES = 128  # no position has more legal actions
OBVIOUS = 100.0  # the lead of a move that needs no thought
MOVES = np.dtype([("count", "i8"), ("action", "i8", MOST_MOVES), ("score", "f8", MOST_MOVES)])


@kernel
def offer(moves: Record, action: int, score: float) -> None:
    """Insert a move, so that the list stays best first. Of equals, the earlier stays ahead."""
    place = moves.count
    while place and moves.score[place - 1] < score:
        moves.action[place], moves.score[place] = moves.action[place - 1], moves.score[place - 1]
        place -= 1
    moves.action[place], moves.score[place] = action, score
    moves.count += 1


@kernel
def own_turns(game: Record) -> int:
    """How many turns the player has finished in this round."""
    return game.turns // game.players
