"""Lists every meld and lay-off that a hand could make.

A candidate names only its natural cards. Wild cards are interchangeable, so it is enough to know
how many it needs and how many it has room for. Both numbers include wild cards that fill their own
place, as those are drawn from the same supply.
"""

import numpy as np

from paynme_env._core.bits import (
    CARDS,
    Cards,
    count,
    distinct,
    get,
    in_suit,
    in_suits,
    lowest_only,
    minus,
    next_subset,
    of_rank,
    plus,
    put,
    ranks_in_suit,
    ranks_with,
    stretch,
    suits_with,
    without_lowest,
)
from paynme_env._core.compiler.jit import Record, inline, kernel, standalone
from paynme_env._core.intrinsics import copy_record, each, highest, lowest, popcount
from paynme_env._core.solver.meld_rules import (
    HIGH_ACE,
    LONGEST_FREE_SET,
    LONGEST_RUN,
    LONGEST_SET,
    MAX_COST,
    MAX_TABLE,
    MELD_RULES,
    NO_SUIT,
    SHORTEST,
    count_naturals,
    longest_set,
    naturals_in,
    runnable,
    weight_of_wild,
)

OWN = MAX_TABLE  # in place of a table meld's index: a meld of the player's own

# A candidate's natural cards are a subset of a suit, with the ace at either end: n cards give at
# most 3 × 2^(n-1). So 12 cards give 6,144 runs. 13 of a suit leave at most three wild cards in the
# hand, two of them in that suit, and fewer than 3,000 subsets have so few gaps. A table meld leaves
# at most 10 ranks of its suit free: 1,536 lay-offs on each of the four that a table with wild cards
# has, and without wild cards at most 36 on each of 17. A free set is some copies of each suit, at
# most 255 ways for 12 cards of a rank, as an own meld or on each table set: 18 × 256 at the most,
# but 12 such cards make no runs. `_offer` checks the bound all the same.
_MOST = 12_500
_LONG_SUIT = 6

CANDIDATE = np.dtype(
    [
        ("cards", "i8"),
        ("places", "i2"),  # of its natural cards in a run; 0 for a set
        ("need", "i1"),
        ("room", "i1"),  # for a lay-off: beyond the room that the table meld has anyway
        ("target", "i1"),  # the table meld, or OWN
        ("copies", "u1"),  # of a free set: the suits of its second copies, then of its third ones
        ("next", "i2"),  # for the search: the next candidate with the same lowest card
    ]
)
CANDIDATES = np.dtype(
    [
        ("count", "u8"),
        ("wilds", "i8"),  # how many the hand holds
        ("wilds_are_plain", "i8"),  # they cost the same, and cannot make a meld alone
        ("hand", CARDS),
        ("meld_rules", MELD_RULES),
        ("table_room", "i8"),  # for wild cards alone, on all the table's melds
        ("room_on", "i8", MAX_TABLE + 1),  # the same for each
        ("items", CANDIDATE, _MOST),
    ]
)


@inline
def _further_copies(item: Record) -> tuple[int, int]:
    """The masks of the cards that a candidate has a second copy of, and a third."""
    rank = lowest(item.cards) % 13
    return in_suits(item.copies & 15, rank), in_suits(item.copies >> 4, rank)


@inline
def without(hand: Cards, item: Record) -> Cards:
    """The hand less a candidate's natural cards."""
    hand = minus(hand, item.cards)
    if item.copies:
        seconds, thirds = _further_copies(item)
        hand = minus(minus(hand, seconds), thirds)
    return hand


@inline
def natural_cards(item: Record) -> Cards:
    seconds, thirds = _further_copies(item)
    return plus(plus((item.cards, 0), seconds), thirds)


@inline
def lacking(hand: Cards, item: Record) -> int:
    """The mask of the cards that a candidate has more copies of than the hand."""
    ones, twos = hand
    missing = item.cards & ~(ones | twos)
    if item.copies:
        seconds, thirds = _further_copies(item)
        missing |= seconds & ~twos | thirds & ~(ones & twos)
    return missing


@inline
def _offer(
    found: Record, cards: int, copies: int, places: int, need: int, room: int, target: int
) -> None:
    """Writes the candidate in any case, and counts it if it is one: a branch would cost more."""
    own_place = popcount(cards & found.meld_rules.wild_cards)
    own_place += popcount(copies) if own_place else 0
    index, fits = found.count, (need <= room) & (need + own_place <= found.wilds)
    item = found.items[index]
    item.cards, item.copies, item.places, item.target = cards, copies, places, target
    item.need = need + own_place
    item.room = room + own_place - found.room_on[target]
    found.count = min(index + np.uint64(fits), np.uint64(_MOST - 1))


@inline
def _check_all_fitted(found: Record) -> None:
    if found.count == _MOST - 1:
        raise OverflowError("the solver has no room for this hand's melds: please report the hand")


@inline
def _too_few(free: int, taken: int) -> int:
    """The subsets of `free` up to this one are single cards, which only a lay-off can use."""
    return 0 if taken else max(lowest_only(without_lowest(free)), lowest_only(free))


@inline
def _need_and_room(chosen: int, taken: int, spare: int) -> tuple[int, int]:
    """The fewest and the most wild cards that can join a run along with the places `chosen`."""
    places = chosen | taken
    size = popcount(places)
    gaps = highest(places) - lowest(places) + 1 - size
    return max(gaps, SHORTEST - size), min(spare + popcount(chosen), LONGEST_RUN - size)


@kernel
def _splits(chosen: int, taken: int, spare: int, need: int, leeway: int) -> bool:
    """Whether one end can be a run of its own at no cost in wild cards. It gains room, too."""
    for cut in each(chosen):
        is_lower_end = 1 << cut < taken or taken == 0
        end = chosen & (stretch(0, cut + 1) if is_lower_end else ~stretch(0, cut))
        end_need, end_room = _need_and_room(end, 0, leeway)
        rest_need, rest_room = _need_and_room(chosen ^ end, taken, spare)
        if end_need <= end_room and rest_need <= rest_room and end_need + rest_need <= need:
            return True
    return False


@inline
def places_of(held: int, suit: int, ace_high: bool) -> int:
    """The places in a run that a suit's cards can fill. An ace may have two."""
    ranks = ranks_in_suit(held, suit)
    return ranks | (ranks & 1) << HIGH_ACE if ace_high else ranks


@inline
def cards_at(places: int, suit: int) -> int:
    return in_suit(places | places >> HIGH_ACE, suit)


@inline
def _offer_runs(found: Record, held: int, suit: int, taken: int, spare: int, target: int) -> None:
    """Every way to add held cards of a suit to the places `taken`.

    `spare` is how many more wild cards those places have room for. A long suit has thousands of
    ways, so those with a gap are left out where two shorter ones do as well.
    """
    free = places_of(held, suit, found.meld_rules.ace_high != 0) & ~taken
    chosen, long_suit = free, popcount(free) >= _LONG_SUIT
    leeway = found.meld_rules.leeway
    too_few = 0 if leeway else _too_few(free, taken)
    while chosen > too_few:
        need, room = _need_and_room(chosen, taken, spare)
        is_candidate = long_suit and 0 < need <= min(room, found.wilds)
        if is_candidate and _splits(chosen, taken, spare, need, leeway):
            room = 0
        _offer(found, cards_at(chosen, suit), 0, chosen, need, room, target)
        chosen = next_subset(chosen, free)


@inline
def _offer_sets(found: Record, free: int, taken: int, spare: int, target: int) -> None:
    """Every way to add cards of one rank to a set that has `taken` cards."""
    chosen = free
    while chosen > _too_few(free, taken):
        size = taken + popcount(chosen)
        room = min(spare + popcount(chosen), LONGEST_SET - size)
        _offer(found, chosen, 0, 0, max(0, SHORTEST - size), room, target)
        chosen = next_subset(chosen, free)


@kernel
def _offer_free_sets(found: Record, free: int, taken: int, spare: int, target: int) -> None:
    """Likewise for a set that may repeat a suit. One natural card alone does as well in a run."""
    rank, ones, twos = lowest(free) % 13, found.hand.ones, found.hand.twos
    chosen = free
    while chosen:
        with_two, with_three = suits_with(chosen & twos, rank), suits_with(ones & twos, rank)
        for seconds in range(with_two, -1, -1):
            for thirds in range(seconds & with_three, -1, -1):
                added = popcount(chosen) + popcount(seconds) + popcount(thirds)
                are_held = seconds & ~with_two == 0 and thirds & ~(seconds & with_three) == 0
                if are_held and taken + added > 1:
                    need, copies = max(0, SHORTEST - taken - added), seconds | thirds << 4
                    room = min(spare + added, LONGEST_FREE_SET - taken - added)
                    _offer(found, chosen, copies, 0, need, room, target)
        chosen = next_subset(chosen, free)


@kernel
def _weigh_wilds(found: Record, wilds: int) -> None:
    """Only the kinds of wild card that the hand holds matter."""
    least, most = MAX_COST, 0
    for card in each(wilds):
        weight = weight_of_wild(card, found.meld_rules)
        least, most = min(least, weight), max(most, weight)
    found.meld_rules.wild_weight = most
    found.wilds_are_plain &= least == most


@inline
def begin(found: Record, hand: Cards, meld_rules: Record) -> None:
    found.count = found.table_room = found.room_on[OWN] = 0
    found.wilds = count(hand, meld_rules.wild_cards)
    found.wilds_are_plain = not (meld_rules.leeway and found.wilds >= SHORTEST)
    put(found.hand, hand)
    copy_record(found.meld_rules, meld_rules)
    if meld_rules.wilds_differ and found.wilds:
        _weigh_wilds(found, distinct(hand) & meld_rules.wild_cards)


@inline
def worth_being_natural(found: Record) -> int:
    """A lone wild card does as well used wild, in any own meld in which it would be natural."""
    held = distinct(get(found.hand)) & found.meld_rules.natural_cards
    return held & ~found.meld_rules.wild_cards if found.wilds == 1 else held


@kernel
def list_lay_offs(found: Record, hand: Cards, table: Record) -> None:
    meld_rules = found.meld_rules
    held = distinct(hand) & meld_rules.natural_cards
    for target in range(table.count):
        meld = table.melds[target]
        spare = 2 * count_naturals(meld, meld_rules) - meld.size + meld_rules.leeway
        longest = longest_set(meld_rules) if meld.suit == NO_SUIT else LONGEST_RUN
        found.room_on[target] = min(spare, longest - meld.size)
        found.table_room += found.room_on[target]
        if meld.suit != NO_SUIT:
            _offer_runs(found, held, meld.suit, stretch(meld.low, meld.size), spare, target)
        elif meld_rules.free_sets:
            _offer_free_sets(found, held & of_rank(meld.low), meld.size, spare, target)
        else:
            free = held & of_rank(meld.low) & ~naturals_in(meld, meld_rules)
            _offer_sets(found, free, meld.size, spare, target)
    _check_all_fitted(found)


@standalone
def list_melds(found: Record, held: int) -> None:
    """`held` is the mask of the cards that may be natural in them."""
    ranks, leeway = ranks_with(held, 2 if found.wilds else 3), found.meld_rules.leeway
    if found.meld_rules.free_sets:
        for rank in each(ranks | ranks_with(held & found.hand.twos, 1)):
            _offer_free_sets(found, held & of_rank(rank), 0, leeway, OWN)
    else:
        for rank in each(ranks):
            _offer_sets(found, held & of_rank(rank), 0, leeway, OWN)
    held = runnable(held, found.wilds, found.meld_rules)
    for suit in range(4):
        _offer_runs(found, held, suit, 0, leeway, OWN)
    _check_all_fitted(found)
