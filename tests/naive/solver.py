"""Melds and deadwood by trying everything. Nothing here calls the package."""

import functools
import itertools
from typing import NamedTuple

JOKER = 52


class Round(NamedTuple):
    """A round of Pay Me by its number, or Rummy if that is None."""

    number: int | None = None
    wild_as_natural: bool = True
    ace_high: bool = False
    costs: tuple | None = None  # by rank
    wild_cost: int | None = 15
    joker_cost: int = 15
    wild_twos: bool = True
    wild_limit: bool = True
    free_sets: bool = False

    @functools.cache  # noqa: B019 (there are few rounds)
    def is_wild(self, card):
        if self.number is None:
            return False
        return card == JOKER or pips(card) in (2 * self.wild_twos, self.number + 2)

    def cost(self, card):
        if card == JOKER:
            return self.joker_cost
        if self.is_wild(card) and self.wild_cost:
            return self.wild_cost
        if self.costs:
            return self.costs[card % 13]
        return min(pips(card), 10) if self.number is None else 5 if pips(card) <= 7 else 10

    def most_wild(self, size):
        return size // 2 if self.wild_limit else size

    def can_be_natural(self, card):
        return self.wild_as_natural or not self.is_wild(card)


RUMMY = Round()


def pips(card):
    """1 for an ace up to 13 for a king, and 14 for the joker."""
    return 14 if card == JOKER else card % 13 + 1


def without(hand, gone):
    left = list(hand)
    for card in gone:
        left.remove(card)
    return tuple(left)


def choices(cards, size):
    return set(itertools.combinations(sorted(cards), size))


def set_places(rank):
    return tuple(range(rank, JOKER, 13))


@functools.cache
def run_places(ace_high):
    """The places of every run, from low to high."""
    ranks = [*range(13), 0] if ace_high else range(13)
    return [
        tuple(13 * suit + rank for rank in ranks[low : low + size])
        for suit in range(4)
        for size in range(3, 14)
        for low in range(len(ranks) - size + 1)
    ]


def used_wild(cards, places, rules):
    """The fewest of the cards that must be used wild in these places, or 99 if they cannot be."""
    natural = {card for card in cards if card in places and rules.can_be_natural(card)}
    others = without(cards, natural)
    return len(others) if all(map(rules.is_wild, others)) else 99


def fillings(hand, places, size, most_wild, rules):
    """Every choice of `size` cards for the places: some natural, and the others used wild."""
    own = [card for card in set(hand).intersection(places) if rules.can_be_natural(card)]
    found = set()
    for count in range(size - most_wild, min(size, len(own)) + 1):
        for natural in itertools.combinations(own, count):
            wild = filter(rules.is_wild, without(hand, natural))
            found |= {tuple(sorted(natural + rest)) for rest in choices(wild, size - count)}
    return found


def free_sets_with(held, rank, hand, rules):
    """Every group of cards from the hand that makes a free set of that rank with those `held`."""
    usable = [card for card in hand if card in set_places(rank) or rules.is_wild(card)]
    groups = {group for size in range(1, len(usable) + 1) for group in choices(usable, size)}
    return {group for group in groups if is_free_set(held + group, rank, rules)}


def is_free_set(cards, rank, rules):
    wild = [c for c in cards if c not in set_places(rank) or not rules.can_be_natural(c)]
    in_limit = len(wild) <= rules.most_wild(len(cards))
    return len(cards) >= 3 and all(map(rules.is_wild, wild)) and in_limit


def melds_in(hand, rules):
    """Every meld that some of the cards make, as sorted ids."""
    shapes = [(set_places(rank), size) for rank in range(13) for size in (3, 4)]
    shapes += [(places, len(places)) for places in run_places(rules.ace_high)]
    wild = sum(map(rules.is_wild, hand))
    found = set()
    for places, size in shapes:
        if size <= len(hand):
            found |= fillings(hand, places, size, min(wild, rules.most_wild(size)), rules)
    for rank in {card % 13 for card in hand} if rules.free_sets else ():
        found |= free_sets_with((), rank, hand, rules)
    return found


def used_wild_in(meld, rules):
    """The same for a meld on the table: anything with `kind`, `cards` and `stands_for`."""
    if meld.kind == "set":
        return used_wild(meld.cards, set_places(meld.stands_for[0] % 13), rules)
    pairs = zip(meld.cards, meld.stands_for, strict=True)
    return sum(used_wild([card], [place], rules) for card, place in pairs)


def is_meld(meld, rules):
    if meld.kind == "set" and rules.free_sets:
        ranks = {place % 13 for place in meld.stands_for}
        return len(ranks) == 1 and is_free_set(meld.cards, min(ranks), rules)
    if meld.kind == "set":
        shaped = len(meld.cards) in (3, 4) and len({pips(p) for p in meld.stands_for}) == 1
    else:
        shaped = tuple(meld.stands_for) in run_places(rules.ace_high)
    return shaped and used_wild_in(meld, rules) <= rules.most_wild(len(meld.cards))


def lay_offs_on(meld, hand, rules):
    """Every group of cards that one player could add to a meld."""
    if meld.kind == "set" and rules.free_sets:
        return free_sets_with(tuple(meld.cards), meld.stands_for[0] % 13, hand, rules)
    if meld.kind == "set":
        places, most = set_places(meld.stands_for[0] % 13), rules.most_wild(4)
        fit = {(card,) for card in hand if used_wild((*meld.cards, card), places, rules) <= most}
        return fit if len(meld.cards) == 3 else set()
    found, size = set(), len(meld.cards)
    for places in run_places(rules.ace_high):
        for start in range(len(places) - size + 1):
            if len(places) > size and places[start : start + size] == tuple(meld.stands_for):
                new = places[:start] + places[start + size :]
                allowed = min(len(new), rules.most_wild(len(places)) - used_wild_in(meld, rules))
                found |= fillings(hand, new, len(new), allowed, rules)
    return found


def holds(cards, group):
    """Both are sorted."""
    rest = iter(cards)
    return all(card in rest for card in group)


def solver(hand, rules, table=()):
    """A function that gives the least cost of a hand, or of any part of it."""
    melds = melds_in(hand, rules)
    starting_with = {card: [meld for meld in melds if meld[0] == card] for card in set(hand)}
    lay_offs = [lay_offs_on(meld, hand, rules) for meld in table]

    @functools.cache
    def least(cards, on):
        """Lay off on the table's melds from `on`; then the first card is loose, or in a meld."""
        if not cards:
            return 0
        if on < len(table):
            groups, then, skip = lay_offs[on], on + 1, least(cards, on + 1)
        else:
            groups, then = starting_with[cards[0]], on
            skip = rules.cost(cards[0]) + least(cards[1:], on)
        return min([skip, *(least(without(cards, g), then) for g in groups if holds(cards, g))])

    return lambda cards: least(tuple(sorted(cards)), 0)


@functools.lru_cache(maxsize=64)
def _recent_solver(hand, rules, table):
    return solver(hand, rules, table)


def deadwood(hand, rules, table=()):
    return _recent_solver(tuple(sorted(hand)), rules, table)(hand)


def deadwood_after_discard(hand, rules):
    least = _recent_solver(tuple(sorted(hand)), rules, ())
    return {card: least(without(hand, [card])) for card in hand}
