"""Finds the cheapest ways to pack any hand's candidates, by branch and bound.

The search is depth-first. It takes the first undecided card, and tries each candidate that holds
it, then leaves it loose. Cards that can no longer meld are charged at once, and a branch is
cut when what it has been charged could not improve any answer.

One search answers for every discard: a layout of the whole hand that leaves a card loose is also
a layout of the hand without that card. So a search only marks, at each weight, the cards that
some layout of that weight leaves loose. A wild card is marked at the weight that the layout has
without it, since the other wild cards may take its place.

The first cheapest layout that it meets is the one that `arrange` gives. Scores depend on that
choice, so the order of the search is part of the rules.
"""

import numpy as np

from paynme_env._core.bits import SUITED, Cards, count, distinct, get, has, minus, of_rank
from paynme_env._core.compiler.jit import Record, inline, kernel, standalone
from paynme_env._core.generator import derive
from paynme_env._core.intrinsics import copy_record, each, lowest, scratch
from paynme_env._core.solver.candidates import OWN, lacking, without
from paynme_env._core.solver.meld_rules import (
    MAX_COST,
    MAX_HAND,
    MELD_RULES,
    SHORTEST,
    TWO,
    is_wild,
    meldable,
    value,
    weight_of_copies,
    weight_of_wild,
)
from paynme_env.cards import NUM_CARDS

EXACT = 1000  # more than any hand can cost
NUM_WEIGHTS = MAX_HAND * MAX_COST + 1

ANSWER = np.dtype(
    [
        ("deadwood", "i8"),
        ("after", "i8", NUM_CARDS),  # the deadwood after each wanted discard
        ("chosen", "i8", MAX_HAND),  # the candidates of a layout with the least deadwood
        ("chosen_count", "i8"),
        ("loose_at", "i8", NUM_WEIGHTS),
    ]
)


@inline
def stranded(wilds: int, room: int, meld_rules: Record) -> int:
    """The weight of the wild cards for which the melds have no room."""
    return meld_rules.wild_weight * max(0, wilds - room)


@kernel
def conclude(answer: Record, least: int, ceiling: int, wanted: int, meld_rules: Record) -> None:
    """Read the costs off the marks below `ceiling`. A discard with no such mark gets EXACT."""
    answer.deadwood = least * meld_rules.unit
    for weight in range(max(0, least - meld_rules.wild_weight), ceiling + 1):
        cards = wanted & answer.loose_at[weight] if weight < ceiling else wanted
        wanted ^= cards
        for card in each(cards):
            after = weight * meld_rules.unit - value(1 << card, meld_rules)
            answer.after[card] = after if weight < ceiling else EXACT
        if wanted == 0:
            return


@kernel
def meld_alone(wilds: int, need: int, room: int, meld_rules: Record) -> bool:
    """Whether the wild cards that are not needed have to make a meld of their own, and can."""
    return meld_rules.leeway != 0 and wilds > room and wilds - need >= SHORTEST


@kernel
def first_by_weight(cards: Cards, sign: int, meld_rules: Record) -> int:
    """The cheapest wild card, or with a `sign` of -1 the dearest. Of equals, the lowest id."""
    wilds = distinct(cards) & meld_rules.wild_cards
    best = lowest(wilds)
    for card in each(wilds if meld_rules.wilds_differ else 0):
        if sign * weight_of_wild(card, meld_rules) < sign * weight_of_wild(best, meld_rules):
            best = card
    return best


@kernel
def stranded_weight(rest: Cards, wilds: int, need: int, room: int, meld_rules: Record) -> int:
    """`stranded`, under house rules that make wild cards differ: the cheapest are left loose.

    `rest` is the hand less the natural cards of the melds.
    """
    total = 0
    for _ in range(0 if meld_alone(wilds, need, room, meld_rules) else wilds - room):
        card = first_by_weight(rest, 1, meld_rules)
        total, rest = total + weight_of_wild(card, meld_rules), minus(rest, 1 << card)
    return total


# The search


_END = -1
_FIELDS: tuple[str, ...] = (
    "ones",
    "twos",
    "loose",
    "weight",
    "need",
    "room",
    "targets",
    "card",
    "next",
    "chosen",
)
_FIELDS += ("kinds",)  # of the wild cards that are not natural in a meld, if their costs differ
_FRAME = np.dtype([(name, "i8") for name in _FIELDS])
_VISITS = 1024
_VISIT = np.dtype([(name, "i8") for name in ("ones", "twos", "rest", "weight", "loose")])
_WORK = np.dtype(
    [
        ("frames", _FRAME, MAX_HAND + 1),
        ("first", "i2", 52),  # the chain of the candidates that come up with each card
        ("usable", "i8", MAX_HAND + 1),  # the cards in candidates, by the wild cards left
        ("layable", "i8", MAX_HAND + 1),  # the same for lay-offs
        ("uses", "i2", 52),
        ("order", "i8", MAX_HAND),  # the cards' bits; empty for ascending order
        ("ordered", "i8"),
        ("visits", _VISIT, _VISITS),  # a hash table of positions, kept with many candidates only
    ]
)
_MANY_CANDIDATES = 48
_LATE = 1 << 14


@kernel
def _order_by_scarcity(found: Record, work: Record, usable: int) -> None:
    """Cards with few candidates come first: what they must cost is then known early."""
    for card in range(52):
        work.uses[card] = 0
    for index in range(np.int64(found.count)):
        for card in each(found.items[index].cards):
            work.uses[card] += 1
    for card in range(52):
        work.uses[card] += _LATE * is_wild(card, found.meld_rules)  # it need not be natural
    for card in each(usable):
        place = work.ordered
        while place and work.uses[lowest(work.order[place - 1])] > work.uses[card]:
            work.order[place] = work.order[place - 1]
            place -= 1
        work.order[place] = 1 << card
        work.ordered += 1


@inline
def _first_of(work: Record, cards: int) -> int:
    for place in range(work.ordered):
        if cards & work.order[place]:
            return lowest(work.order[place])
    return lowest(cards)


@inline
def _link(found: Record, work: Record) -> None:
    """Chain the candidates by first card, and note the cards that they can use."""
    listed, work.ordered = np.int64(found.count), 0
    for need in range(found.wilds + 1):
        work.usable[need] = work.layable[need] = 0
    for index in range(listed):
        item = found.items[index]
        work.usable[item.need] |= item.cards
        work.layable[item.need] |= 0 if item.target == OWN else item.cards
    for need in range(found.wilds):
        work.usable[need + 1] |= work.usable[need]
        work.layable[need + 1] |= work.layable[need]
    if listed > _MANY_CANDIDATES:
        _order_by_scarcity(found, work, work.usable[found.wilds])
        for slot in range(_VISITS):
            work.visits[slot].rest = -1
    for card in range(52):
        work.first[card] = _END
    for index in range(listed - 1, -1, -1):
        item = found.items[index]
        card = _first_of(work, item.cards)
        item.next, work.first[card] = work.first[card], index


@inline
def _choices_left(frame: Record, wilds: int) -> int:
    """All that decides how a position can go on, but for its cards, as one number."""
    in_melds = frame.next + 1 << 16 | frame.need << 8 | min(frame.room, wilds)
    return frame.kinds << 52 | frame.targets << 32 | in_melds


@kernel
def _rest_of_hand(found: Record, work: Record, depth: int) -> Cards:
    """Less the natural cards of the candidates chosen so far."""
    rest = get(found.hand)
    for level in range(depth):
        rest = without(rest, found.items[work.frames[level].chosen])
    return rest


@kernel
def _kinds_left(found: Record, work: Record, depth: int) -> int:
    """How many wild cards are left, and how many of them are 2s, as one number."""
    rest, wild_cards = _rest_of_hand(found, work, depth), found.meld_rules.wild_cards
    return count(rest, wild_cards) << 4 | count(rest, wild_cards & of_rank(TWO))


@kernel
def _is_repeat(work: Record, frame: Record, wanted: int, wilds: int) -> bool:
    """Whether this position was reached before, no heavier and with the same discards open."""
    rest = _choices_left(frame, wilds)
    visit = work.visits[derive(frame.ones ^ frame.twos << 7, rest) % _VISITS]
    same = visit.rest == rest and visit.ones == frame.ones and visit.twos == frame.twos
    if same and visit.weight <= frame.weight and frame.loose & wanted & ~visit.loose == 0:
        return True
    visit.ones, visit.twos, visit.rest = frame.ones, frame.twos, rest
    visit.weight, visit.loose = frame.weight, frame.loose
    return False


@inline
def _mark(answer: Record, cards: int, level: int, ceiling: int) -> None:
    """Marks hold for all heavier levels too, so that one look tells if a branch is of use."""
    while level < ceiling and cards & ~answer.loose_at[level]:
        answer.loose_at[level] |= cards
        level += 1


@kernel
def _stranded(found: Record, work: Record, depth: int, need: int, room: int, gone: int) -> int:
    """The weight of a finished layout's loose wild cards, without the one in the mask `gone`."""
    wilds = found.wilds - (gone != 0)
    if found.wilds_are_plain:
        return stranded(wilds, room, found.meld_rules)
    rest = minus(_rest_of_hand(found, work, depth), gone)
    return stranded_weight(rest, wilds, need, room, found.meld_rules)


@standalone
def search(found: Record, hand: Cards, wanted: int, cap: int, slack: int, answer: Record) -> None:
    """Fill in the answer. `costs.after_discards` describes `wanted`, `cap` and `slack`."""
    work = scratch(_WORK)
    meld_rules, wilds = scratch(MELD_RULES), found.wilds
    copy_record(meld_rules, found.meld_rules)  # a copy, which no write to the answer can change
    _link(found, work)
    ones, twos = hand[0] & meld_rules.natural_cards, hand[1] & meld_rules.natural_cards
    loose = distinct(hand) & ~meld_rules.natural_cards
    heaviest = weight_of_copies(hand, SUITED, meld_rules) + stranded(wilds, 0, meld_rules)
    least = min(heaviest, cap // meld_rules.unit) + 1
    ceiling = min(heaviest, (cap + meld_rules.dearest) // meld_rules.unit) + 1 if wanted else 0
    margin = (slack + meld_rules.dearest) // meld_rules.unit + 1
    for level in range(ceiling):
        answer.loose_at[level] = 0

    weight = need = targets = depth = 0
    room, given_up, card, index = found.table_room, 0, -1, _END
    while True:
        held = (ones | twos) & ~given_up & work.usable[wilds - need]
        held &= meldable(held, twos, wilds - need, meld_rules) | work.layable[wilds - need]
        weight += weight_of_copies((ones, twos), ~held, meld_rules)
        loose |= (ones | twos) & ~held
        spare = (
            wanted & (loose | held) & (-1 if need < wilds else ~meld_rules.wild_cards)
        )  # possible discards
        if weight < least or (weight < ceiling and spare & ~answer.loose_at[weight]):
            if held:
                frame = work.frames[depth]
                frame.kinds = 0 if found.wilds_are_plain else _kinds_left(found, work, depth)
                depth += 1
                frame.ones, frame.twos, frame.loose = ones & held, twos & held, loose
                frame.weight, frame.need, frame.room, frame.targets = weight, need, room, targets
                # A second copy of a card goes on from the first one's candidate.
                frame.card = _first_of(work, held)
                frame.next = index if frame.card == card else work.first[frame.card]
                if work.ordered and _is_repeat(work, frame, wanted, wilds):
                    depth -= 1
            else:
                total = weight + _stranded(found, work, depth, need, room, 0)
                if total < least:
                    least, answer.chosen_count = total, depth
                    for level in range(depth):
                        answer.chosen[level] = work.frames[level].chosen
                if spare:
                    ceiling = min(ceiling, total + margin)
                    _mark(answer, spare & ~meld_rules.wild_cards, total, ceiling)
                    for wild in each(spare & meld_rules.wild_cards):
                        less = weight + _stranded(found, work, depth, need, room, 1 << wild)
                        _mark(answer, 1 << wild, less, ceiling)

        while depth:
            weight = work.frames[depth - 1].weight
            if weight < least or (weight < ceiling and wanted & ~answer.loose_at[weight]):
                break
            depth -= 1
        if depth == 0:
            conclude(answer, least, ceiling, wanted, meld_rules)
            return
        frame = work.frames[depth - 1]
        ones, twos, loose, index = frame.ones, frame.twos, frame.loose, frame.next
        need, room, targets = frame.need, frame.room, frame.targets
        card = frame.card
        while index != _END:
            item = found.items[np.uint64(index)]
            missing = lacking((ones, twos), item) | has(targets, item.target)
            if (missing == 0) & (need + item.need <= wilds):
                break
            index = item.next
        if index == _END:
            given_up = 1 << card
            depth -= 1
        else:
            item = found.items[index]
            given_up, frame.chosen, frame.next = 0, index, item.next
            ones, twos = without((ones, twos), item)
            need, room = need + item.need, room + item.room
            targets |= 0 if item.target == OWN else 1 << item.target  # each takes one lay-off
