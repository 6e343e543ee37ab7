"""How `greedy` chooses among discards, in every game."""

from paynme_env._kit.bits import Cards, distinct, each
from paynme_env._kit.kernels import Record, kernel
from paynme_env.cards import JOKER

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
