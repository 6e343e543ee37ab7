"""Describes a position, with every hand shown, for the network that values it.

A position is seen from one seat, just after its draw or just after the deal. Nothing here depends
on the order of the stock, nor on which seat deals: `meter` relies on both.
"""

from collections.abc import Callable

import numpy as np

from paynme_env._bits.cardset import (
    ACES,
    CARDS,
    SUITED,
    Cards,
    count,
    distinct,
    get,
    minus,
    near,
    plus,
    put,
    ranks_with,
)
from paynme_env._compile.jit import Array, Record, kernel
from paynme_env._compile.simd import copy_record, highest, lowest, popcount, scratch
from paynme_env._solver import costs
from paynme_env._solver.answer import ANSWER, EXACT
from paynme_env._solver.candidates import CANDIDATES, OWN
from paynme_env._solver.layout import LAYOUT, arrange
from paynme_env._solver.meld_rules import (
    LONGEST_SET,
    MELDS,
    NO_SUIT,
    PIP_VALUES,
    WILD_CARDS,
    card_at,
    card_cost,
    meldable,
    value,
)
from paynme_env._solver.search import search
from paynme_env.games.pay_me import _engine as pay_me
from paynme_env.games.rummy import _table as rummy_melds

MAX_SEATS = pay_me.MAX_PLAYERS
OF_A_HAND = 24
OWN_FEATURES = OF_A_HAND + 8  # those that depend on the card drawn
SHARED_FEATURES = OF_A_HAND + 18

# A hand's cheapest layout. `loose` has no wild cards, and `grows` is what its melds can take.
SPLIT = np.dtype(
    [("hand", CARDS), ("loose", CARDS)]
    + [(name, "i8") for name in ("deadwood", "grows", "melds", "spare_wilds", "room")]
)
SCENE = np.dtype(
    [
        # What each game's `look` fills in:
        ("table", MELDS),  # the melds that take lay-offs
        ("laid", "i8", MAX_SEATS),  # points already scored in this round
        ("last_turn", "i8"),
        ("stock_is_hidden", "i8"),
        # What `survey` adds:
        ("rules", "i8"),
        ("stock", CARDS),
        ("fits_table", "i8"),
        ("splits", SPLIT, MAX_SEATS),
        # What `describe_others` adds, for one seat:
        ("leader", "i8"),  # the other seat that is nearest to going out
        ("fits_others", "i8"),  # the cards that the melds in the other hands can take
        ("next_melds_with", "i8"),
        ("next_grows_with", "i8"),
    ],
    align=True,
)


@kernel
def look_at_pay_me(game: Record, options: Record, scene: Record) -> None:
    scene.table.count, scene.stock_is_hidden = 0, True
    scene.last_turn = pay_me.is_last_turn(game)
    for seat in range(game.players):
        scene.laid[seat] = 0
    if scene.last_turn and options.lay_offs:
        layout = scratch(LAYOUT)
        arrange(get(game.seats[game.declarer].hand), game.meld_rules, scene.table, 0, layout)
        copy_record(scene.table, layout.own)


@kernel
def look_at_rummy(game: Record, options: Record, scene: Record) -> None:
    scene.last_turn = False
    scene.stock_is_hidden = game.stock_size > 0 and not game.stock_is_public
    rummy_melds.list_table(game, scene.table)
    for seat in range(game.players):
        scene.laid[seat] = value(game.seats[seat].laid, PIP_VALUES)


LOOKS: dict[str, Callable[[Record, Record, Record], None]] = {
    "pay-me": look_at_pay_me,
    "rummy": look_at_rummy,
}


@kernel
def _split(hand: Cards, scene: Record, split: Record) -> None:
    found, answer = scratch(CANDIDATES), scratch(ANSWER)
    costs.list_candidates(hand, scene.rules, scene.table, found)
    search(found, hand, 0, EXACT, EXACT, answer)
    put(split.hand, hand)
    split.deadwood, split.grows, split.melds = answer.deadwood, 0, 0
    split.spare_wilds, split.room = found.wilds, found.table_room - found.wilds
    for level in range(answer.chosen_count):
        item = found.items[answer.chosen[level]]
        hand = minus(hand, item.cards)
        split.spare_wilds -= item.need
        split.room += item.room
        split.melds += item.target == OWN
        if item.places:
            split.grows |= near(item.cards, 1) & ~item.cards
        elif item.target == OWN:
            split.grows |= ACES << lowest(item.cards) % 13 & ~item.cards
    plain = SUITED & ~scene.rules
    put(split.loose, (hand[0] & plain, hand[1] & plain))


@kernel
def survey(game: Record, scene: Record) -> None:
    scene.rules, stock, scene.fits_table = game.meld_rules, (0, 0), 0
    for i in range(game.stock_size):
        stock = plus(stock, 1 << game.stock[i])
    put(scene.stock, stock)
    for index in range(scene.table.count):
        meld = scene.table.melds[index]
        if meld.suit != NO_SUIT:
            cards = 0
            for place in range(meld.low, meld.low + meld.size):
                cards |= 1 << card_at(meld.suit, place)
            scene.fits_table |= near(cards, 1) & ~cards
        elif meld.size < LONGEST_SET:
            scene.fits_table |= ACES << meld.low
    for seat in range(game.players):
        _split(get(game.seats[seat].hand), scene, scene.splits[seat])


@kernel
def _up(mask: int) -> int:
    return (mask & ~(ACES << 12)) << 1


@kernel
def _down(mask: int) -> int:
    return (mask & ~ACES) >> 1


@kernel
def _run_makers(mask: int) -> int:
    """The cards that make a run with two cards of a mask."""
    above, below = _up(mask), _down(mask)
    return (above & _up(above) | below & _down(below) | above & below) & ~mask


@kernel
def _makers(mask: int) -> int:
    """The cards that make a meld with two cards of a mask."""
    return _run_makers(mask) | ranks_with(mask, 2) * ACES & ~mask


@kernel
def _singles(loose: int, stock: int) -> int:
    """The loose cards that no card of the stock would meld with another loose card."""
    live = _run_makers(loose) & stock
    paired = near(live, 1) & (near(loose, 1) | near(loose, 2)) | near(live, 2) & near(loose, 1)
    paired |= (ranks_with(loose, 2) & ranks_with(stock & ~loose, 1)) * ACES
    return loose & ~paired


@kernel
def _dearest(mask: int) -> int:
    """The mask of one card of the highest rank in a mask."""
    top = mask & ACES << highest(ranks_with(mask, 1)) if mask else 0
    return top & -top


@kernel
def _describe_hand(split: Record, scene: Record, discards: bool, row: Array) -> int:
    """Fill the first OF_A_HAND features. Returns the mask of the likely discard."""
    rules, stock, hand = scene.rules, get(scene.stock), get(split.hand)
    in_stock, loose = distinct(stock) & SUITED, get(split.loose)
    singles = _singles(distinct(loose), in_stock)
    dearest = _dearest(distinct(loose)) if discards else 0
    discard = _dearest(singles) if discards and singles and not scene.last_turn else dearest
    loose, singles = minus(loose, discard), singles & ~discard
    kept, loose_cards = distinct(loose), count(loose, -1)
    makers, growers = _makers(kept), (split.grows | scene.fits_table) & ~rules
    partners = (near(kept, 1) | near(kept, 2) | ranks_with(kept, 1) * ACES) & ~kept

    row[0] = split.deadwood - value(discard, rules)
    row[1] = split.deadwood - value(dearest, rules)
    row[2] = value(distinct(hand) & ~distinct(get(split.loose)), rules)
    row[3] = split.melds
    row[4] = count(hand, rules & WILD_CARDS)
    row[5] = split.spare_wilds
    row[6] = min(split.room, 2)
    row[7] = count(stock, makers & ~rules)
    row[8] = value(makers & in_stock, rules)
    row[9] = count(stock, growers & SUITED)
    row[10] = value(growers & in_stock, rules)
    row[11] = count(stock, _makers(distinct(hand) & SUITED & ~discard) & ~makers & ~growers)
    row[12] = count(stock, partners & ~rules)
    row[13] = popcount(singles)
    row[14] = value(singles, rules)
    row[15] = loose_cards
    for size in range(5):
        row[16 + size] = loose_cards == size
    row[21] = row[7] if loose_cards <= 3 else 0
    row[22] = row[9] if loose_cards <= 1 else 0
    row[23] = row[12] if loose_cards <= 2 and split.spare_wilds else 0
    return discard


@kernel
def describe_others(game: Record, scene: Record, seat: int, dealt: bool, row: Array) -> None:
    """Fill the SHARED_FEATURES: the other hand that is nearest to going out, and the table."""
    leader = following = (seat + 1) % game.players
    deadwood = laid = scene.fits_others = 0
    for step in range(1, game.players):
        other = (seat + step) % game.players
        split = scene.splits[other]
        deadwood, laid = deadwood + split.deadwood, laid + scene.laid[other]
        scene.fits_others |= split.grows
        if count(get(split.loose), -1) < count(get(scene.splits[leader].loose), -1):
            leader = other
    scene.leader = leader
    scene.next_melds_with = _makers(distinct(get(scene.splits[following].loose)))
    scene.next_grows_with = scene.splits[following].grows | scene.fits_table
    _describe_hand(scene.splits[leader], scene, False, row)

    mine, theirs, stock = scene.splits[seat], scene.splits[leader], get(scene.stock)
    wanted = _makers(distinct(get(mine.loose))) | mine.grows
    row[OF_A_HAND] = dealt
    row[OF_A_HAND + 1] = scene.last_turn
    row[OF_A_HAND + 2] = 1 / (game.players - 1)
    row[OF_A_HAND + 3] = game.stock_size
    row[OF_A_HAND + 4] = count(stock, scene.rules & WILD_CARDS) / max(game.stock_size, 1)
    row[OF_A_HAND + 5] = min(game.turns / game.players, 20)
    row[OF_A_HAND + 6] = game.seats[seat].size
    row[OF_A_HAND + 7] = scene.laid[seat]
    row[OF_A_HAND + 8] = scene.laid[seat] > 0
    row[OF_A_HAND + 9] = mine.melds > 0 and game.turns >= game.players  # it holds melds back
    row[OF_A_HAND + 10] = game.seats[leader].size
    row[OF_A_HAND + 11] = scene.laid[leader] > 0
    row[OF_A_HAND + 12] = laid / (game.players - 1)
    row[OF_A_HAND + 13] = deadwood / (game.players - 1)
    row[OF_A_HAND + 14] = theirs.melds > 0 and game.turns >= game.players
    row[OF_A_HAND + 15] = value(_dearest(distinct(get(theirs.loose))), scene.rules)
    row[OF_A_HAND + 16] = count(get(theirs.loose), wanted)
    row[OF_A_HAND + 17] = value(distinct(get(theirs.loose)) & mine.grows, scene.rules)


@kernel
def describe_own(scene: Record, seat: int, drawn: int, row: Array) -> None:
    """Fill the OWN_FEATURES. `drawn` is the mask of the card that the seat draws, or 0."""
    split, before, rules = scratch(SPLIT), scene.splits[seat], scene.rules
    copy_record(split, before)
    hand = plus(get(before.hand), drawn)
    held, wilds = distinct(hand) & SUITED, count(hand, rules & WILD_CARDS)
    reach = near(scene.fits_table, 1) | near(scene.fits_table, 2) if wilds else 0
    if drawn & (rules | meldable(held, wilds, rules) | before.grows | scene.fits_table | reach):
        _split(hand, scene, split)
    elif drawn:  # it is loose in every layout
        put(split.hand, hand)
        put(split.loose, plus(get(split.loose), drawn))
        split.deadwood += card_cost(lowest(drawn), rules)
    discard = _describe_hand(split, scene, drawn != 0, row)

    kept = distinct(get(split.loose)) & ~discard
    wanted = scene.next_melds_with | scene.next_grows_with
    goes_out = drawn != 0 and row[1] == 0
    if drawn and wilds and not goes_out and row[1] <= 20:
        goes_out = costs.ways_to_zero(hand, rules)[1] != 0
    row[OF_A_HAND] = goes_out
    row[OF_A_HAND + 1] = discard & scene.next_melds_with != 0
    row[OF_A_HAND + 2] = discard & scene.next_grows_with != 0
    row[OF_A_HAND + 3] = drawn & scene.next_melds_with != 0
    row[OF_A_HAND + 4] = drawn & scene.next_grows_with != 0
    row[OF_A_HAND + 5] = popcount(kept & wanted)
    row[OF_A_HAND + 6] = value(kept & scene.fits_others, rules)
    row[OF_A_HAND + 7] = value(distinct(get(scene.splits[scene.leader].loose)) & split.grows, rules)
