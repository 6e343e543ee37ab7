"""Control variates for the luck of each deal and each draw from the stock.

A position is described with all its cards shown, and a small network turns that into expected
points. `Meter` adds up what chance did to those points. A poor estimate of the points costs
precision, but can never cause bias.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from paynme_agents._core.profile import Profile, profile_of
from paynme_agents._core.tactics import highest_card
from paynme_env import BatchEnv, Rules
from paynme_env._core.bits import (
    ACES,
    CARDS,
    EVERY_CARD,
    SUITED,
    Cards,
    copies,
    count,
    distinct,
    get,
    minus,
    near,
    of_rank,
    of_ranks,
    one_higher,
    one_lower,
    plus,
    put,
    ranks_with,
)
from paynme_env._core.compiler.jit import Array, Record, entry, inline, kernel, named
from paynme_env._core.engine import WAIT
from paynme_env._core.intrinsics import copy_record, each, lowest, overlay, popcount, scratch
from paynme_env._core.solver import costs
from paynme_env._core.solver.candidates import CANDIDATES, OWN, without
from paynme_env._core.solver.meld_rules import (
    MELD_RULES,
    MELDS,
    NO_SUIT,
    card_at,
    card_cost,
    longest_set,
    meldable,
    value,
)
from paynme_env._core.solver.search import ANSWER, EXACT, search
from paynme_env._core.state import DRAW_STOCK, MAX_SEATS
from paynme_env._util.stored import (
    Format,
    features_name,
    other_features,
    read_tensors,
    write_tensors,
)
from paynme_env.batch import states_of
from paynme_env.rules import compiled

# Describes a position, with every hand shown, for the network that values it.
#
# A position is seen from one seat, just after its draw or just after the deal. Nothing here depends
# on the order of the stock, nor on which seat deals: `Meter` relies on both.


# Each hand is described as it stands after its likely discard. "Live" cards are in the stock.
_OF_A_HAND = (
    "deadwood",
    "deadwood_less_dearest",  # if it threw its dearest loose card instead
    "melded_value",
    "melds",
    "wilds",
    "spare_wilds",
    "room",  # for more wild cards
    "live_makers",  # cards that would meld two loose ones
    "live_makers_value",
    "live_growers",  # cards that fit its melds or the table's
    "live_growers_value",
    "live_remakers",  # other cards that would meld two of its cards
    "live_partners",
    "singles",
    "singles_value",
    "loose",
    *(f"loose_is_{size}" for size in range(5)),
    "makers_when_close",  # these three count only when few cards are loose
    "growers_when_close",
    "partners_when_close",
)
_OWN = (  # the seat's own hand with the card drawn, and then:
    "goes_out",
    "discard_melds_next",  # the discard makes a meld for the next player
    "discard_grows_next",
    "drawn_melds_next",
    "drawn_grows_next",
    "kept_wanted_by_next",
    "kept_fits_others",
    "leader_can_lay_off",
)
_SHARED = (  # the hand of the *leader*, the other seat that is nearest to going out, and then:
    "dealt",
    "last_turn",
    "share",  # of each other seat
    "stock_size",
    "wild_chance",
    "turns",
    "own_size",
    "own_laid",
    "has_laid",
    "holds_melds_back",
    "leader_size",
    "leader_has_laid",
    "others_laid",
    "others_deadwood",
    "leader_holds_melds_back",
    "leader_dearest",
    "leader_holds_wanted",
    "leader_fits_own",
)
OWN_NAMES, SHARED_NAMES = _OF_A_HAND + _OWN, _OF_A_HAND + _SHARED
OWN_FEATURES, SHARED_FEATURES = len(OWN_NAMES), len(SHARED_NAMES)
_HAND_ROW, _OWN_ROW, _SHARED_ROW = (
    np.dtype([(name, "f4") for name in names]) for names in (_OF_A_HAND, OWN_NAMES, SHARED_NAMES)
)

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
        ("meld_rules", MELD_RULES),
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
def _split(hand: Cards, scene: Record, split: Record) -> None:
    found, answer = scratch(CANDIDATES), scratch(ANSWER)
    costs.list_candidates(hand, scene.meld_rules, scene.table, found)
    search(found, hand, 0, EXACT, EXACT, answer)
    put(split.hand, hand)
    split.deadwood, split.grows, split.melds = answer.deadwood, 0, 0
    split.spare_wilds, split.room = found.wilds, found.table_room - found.wilds
    for level in range(answer.chosen_count):
        item = found.items[answer.chosen[level]]
        hand = without(hand, item)
        split.spare_wilds -= item.need
        split.room += item.room
        split.melds += item.target == OWN
        if item.places:
            split.grows |= near(item.cards, 1) & ~item.cards
        elif item.target == OWN:
            split.grows |= of_rank(lowest(item.cards) % 13) & ~item.cards
    plain = SUITED & ~scene.meld_rules.wild_cards
    put(split.loose, (hand[0] & plain, hand[1] & plain))


@kernel
def survey(game: Record, scene: Record) -> None:
    copy_record(scene.meld_rules, game.meld_rules)
    stock, scene.fits_table = (0, 0), 0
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
        elif meld.size < longest_set(game.meld_rules):
            scene.fits_table |= of_rank(meld.low)
    for seat in range(game.players):
        _split(get(game.seats[seat].hand), scene, scene.splits[seat])


@kernel
def _run_makers(mask: int) -> int:
    """The cards that make a run with two cards of a mask."""
    above, below = one_higher(mask), one_lower(mask)
    return (above & one_higher(above) | below & one_lower(below) | above & below) & ~mask


@kernel
def _makers(mask: int) -> int:
    """The cards that make a meld with two cards of a mask."""
    return _run_makers(mask) | of_ranks(ranks_with(mask, 2)) & ~mask


@kernel
def _singles(loose: int, stock: int) -> int:
    """The loose cards that no card of the stock would meld with another loose card."""
    live = _run_makers(loose) & stock
    paired = near(live, 1) & (near(loose, 1) | near(loose, 2)) | near(live, 2) & near(loose, 1)
    paired |= (ranks_with(loose, 2) & ranks_with(stock & ~loose, 1)) * ACES
    return loose & ~paired


@kernel
def _describe_hand(split: Record, scene: Record, discards: bool, row: Array) -> int:
    """Fill a row's first features. Returns the mask of the likely discard."""
    meld_rules, stock, hand = scene.meld_rules, get(scene.stock), get(split.hand)
    in_stock, loose = distinct(stock) & SUITED, get(split.loose)
    singles = _singles(distinct(loose), in_stock)
    dearest = highest_card(distinct(loose)) if discards else 0
    discard = highest_card(singles) if discards and singles and not scene.last_turn else dearest
    loose, singles = minus(loose, discard), singles & ~discard
    kept, loose_count = distinct(loose), count(loose, EVERY_CARD)
    makers, growers = _makers(kept), (split.grows | scene.fits_table) & ~meld_rules.wild_cards
    partners = (near(kept, 1) | near(kept, 2) | of_ranks(ranks_with(kept, 1))) & ~kept

    out, held, in_melds = overlay(row, 0, _HAND_ROW), distinct(hand), ~distinct(get(split.loose))
    out.deadwood = split.deadwood - value(discard, meld_rules)
    out.deadwood_less_dearest = split.deadwood - value(dearest, meld_rules)
    out.melded_value, out.melds = value(held & in_melds, meld_rules), split.melds
    out.wilds, out.spare_wilds = count(hand, meld_rules.wild_cards), split.spare_wilds
    out.room = min(split.room, 2)
    out.live_makers = count(stock, makers & ~meld_rules.wild_cards)
    out.live_makers_value = value(makers & in_stock, meld_rules)
    out.live_growers = count(stock, growers & SUITED)
    out.live_growers_value = value(growers & in_stock, meld_rules)
    out.live_remakers = count(stock, _makers(held & SUITED & ~discard) & ~makers & ~growers)
    out.live_partners = count(stock, partners & ~meld_rules.wild_cards)
    out.singles, out.singles_value = popcount(singles), value(singles, meld_rules)
    out.loose, out.loose_is_0, out.loose_is_1 = loose_count, loose_count == 0, loose_count == 1
    out.loose_is_2, out.loose_is_3 = loose_count == 2, loose_count == 3
    out.loose_is_4 = loose_count == 4
    out.makers_when_close = out.live_makers if loose_count <= 3 else 0
    out.growers_when_close = out.live_growers if loose_count <= 1 else 0
    out.partners_when_close = out.live_partners if loose_count <= 2 and split.spare_wilds else 0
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
        if count(get(split.loose), EVERY_CARD) < count(get(scene.splits[leader].loose), EVERY_CARD):
            leader = other
    scene.leader = leader
    scene.next_melds_with = _makers(distinct(get(scene.splits[following].loose)))
    scene.next_grows_with = scene.splits[following].grows | scene.fits_table
    _describe_hand(scene.splits[leader], scene, False, row)

    mine, theirs, stock = scene.splits[seat], scene.splits[leader], get(scene.stock)
    wanted = _makers(distinct(get(mine.loose))) | mine.grows
    out, others = overlay(row, 0, _SHARED_ROW), game.players - 1
    their_loose, all_have_moved = distinct(get(theirs.loose)), game.turns >= game.players
    out.dealt, out.last_turn, out.share = dealt, scene.last_turn, 1 / others
    out.stock_size, out.turns = game.stock_size, min(game.turns / game.players, 20)
    out.wild_chance = count(stock, scene.meld_rules.wild_cards) / max(game.stock_size, 1)
    out.own_size, out.leader_size = game.seats[seat].size, game.seats[leader].size
    out.own_laid, out.has_laid = scene.laid[seat], scene.laid[seat] > 0
    out.leader_has_laid = scene.laid[leader] > 0
    out.others_laid, out.others_deadwood = laid / others, deadwood / others
    out.holds_melds_back = mine.melds > 0 and all_have_moved
    out.leader_holds_melds_back = theirs.melds > 0 and all_have_moved
    out.leader_dearest = value(highest_card(their_loose), scene.meld_rules)
    out.leader_holds_wanted = count(get(theirs.loose), wanted)
    out.leader_fits_own = value(their_loose & mine.grows, scene.meld_rules)


@kernel
def describe_own(scene: Record, seat: int, drawn: int, row: Array) -> None:
    """Fill the OWN_FEATURES. `drawn` is the mask of the card that the seat draws, or 0."""
    split, before, meld_rules = scratch(SPLIT), scene.splits[seat], scene.meld_rules
    copy_record(split, before)
    hand = plus(get(before.hand), drawn)
    held, wilds = distinct(hand) & SUITED, count(hand, meld_rules.wild_cards)
    reach = near(scene.fits_table, 1) | near(scene.fits_table, 2) if wilds else 0
    of_use = (
        meld_rules.wild_cards
        | meldable(held, hand[1], wilds, meld_rules)
        | before.grows
        | scene.fits_table
    )
    if drawn & (of_use | reach):
        _split(hand, scene, split)
    elif drawn:  # it is loose in every layout
        put(split.hand, hand)
        put(split.loose, plus(get(split.loose), drawn))
        split.deadwood += card_cost(lowest(drawn), meld_rules)
    discard = _describe_hand(split, scene, drawn != 0, row)

    kept = distinct(get(split.loose)) & ~discard
    wanted = scene.next_melds_with | scene.next_grows_with
    out, leaders = overlay(row, 0, _OWN_ROW), distinct(get(scene.splits[scene.leader].loose))
    goes_out = drawn != 0 and out.deadwood_less_dearest == 0
    if drawn and wilds and not goes_out and out.deadwood_less_dearest <= 20:
        goes_out = costs.ways_to_zero(hand, meld_rules)[1] != 0
    out.goes_out = goes_out
    out.discard_melds_next = discard & scene.next_melds_with != 0
    out.discard_grows_next = discard & scene.next_grows_with != 0
    out.drawn_melds_next = drawn & scene.next_melds_with != 0
    out.drawn_grows_next = drawn & scene.next_grows_with != 0
    out.kept_wanted_by_next = popcount(kept & wanted)
    out.kept_fits_others = value(kept & scene.fits_others, meld_rules)
    out.leader_can_lay_off = value(leaders & split.grows, meld_rules)


# A small network from a position's features to the points that the round is likely to bring.
#
# It runs in a kernel, adding in a fixed order, so that every machine gets the same figures.
# tools/fit_luck.py made the weights.


FIRST, SECOND = 48, 16  # units in the hidden layers
WEIGHTS = np.dtype(
    [
        ("shared", "f4", (SHARED_FEATURES, FIRST)),
        ("own", "f4", (OWN_FEATURES, FIRST)),
        ("first_bias", "f4", FIRST),
        ("second", "f4", (FIRST, SECOND)),
        ("second_bias", "f4", SECOND),
        ("points", "f4", (SECOND, 2)),  # the seat's own, and the mean of the others'
    ]
)
INPUTS = np.dtype(
    [("shared", "f4", SHARED_FEATURES), ("own", "f4", OWN_FEATURES), ("begun", "f4", FIRST)]
)
_LAYERS = np.dtype([("first", "f4", FIRST), ("second", "f4", SECOND)])


class _StoredLuck(msgspec.Struct):
    game: str
    features: str


_FORMAT = Format("a paynme estimate of luck", _StoredLuck, "paynme luck")
_FILE = "luck.safetensors"
_FEATURES = features_name("luck", 0, SHARED_NAMES + OWN_NAMES)


def save_weights(profile: Profile, arrays: Mapping[str, NDArray[np.float32]]) -> None:
    facts = _StoredLuck(profile.rules.game, _FEATURES)
    write_tensors(profile.folder / _FILE, _FORMAT, facts, arrays)
    weights_of.cache_clear()


@functools.cache
def weights_of(profile: Profile) -> NDArray[Any]:
    stored, arrays = read_tensors(profile.folder / _FILE, _FORMAT)
    if stored.features != _FEATURES:
        raise other_features(profile.folder / _FILE, stored.features, _FEATURES)
    weights = np.zeros(1, WEIGHTS)
    for name, values in arrays.items():
        weights[name] = values
    return weights


@inline
def _layer(inputs: Array, weights: Array, bias: Array, sums: Array) -> None:
    for unit in range(len(sums)):
        sums[unit] = bias[unit]
    for i in range(len(inputs)):
        for unit in range(len(sums)):
            sums[unit] += inputs[i] * weights[i, unit]


@kernel
def begin(weights: Record, inputs: Record) -> None:
    """The part of the first layer that is the same whichever card is drawn."""
    _layer(inputs.shared, weights.shared, weights.first_bias, inputs.begun)


@kernel
def points(weights: Record, inputs: Record) -> tuple[float, float]:
    """The seat's points and the mean of the others', each up to a constant."""
    layers = scratch(_LAYERS)
    _layer(inputs.own, weights.own, inputs.begun, layers.first)
    for unit in range(FIRST):
        layers.first[unit] = max(layers.first[unit], np.float32(0))
    _layer(layers.first, weights.second, weights.second_bias, layers.second)
    own = others = 0.0
    for unit in range(SECOND):
        own += max(layers.second[unit], 0.0) * weights.points[unit, 0]
        others += max(layers.second[unit], 0.0) * weights.points[unit, 1]
    return own, others


# Adds up each seat's luck: the value of what came, less the mean of all that could have come.
#
# Given everything that has happened, the top of a hidden stock is any of its cards with equal
# chance, and a new deal's hands could as well have gone to the next seats round. So every term has
# an expectation of exactly 0, whatever the agents do and whatever the network believes.


# The kinds of luck, in points: what its hands were worth to a seat, what its draws were worth to
# it, and what they were worth to each of the others.
DEALT, DRAWN, DRAWN_FOR_OTHERS = range(3)
KINDS = 3


@kernel
def _add_deal(game: Record, scene: Record, weights: Record, totals: Array) -> None:
    inputs, mean = scratch(INPUTS), 0.0
    for seat in range(game.players):
        describe_others(game, scene, seat, True, inputs.shared)
        describe_own(scene, seat, 0, inputs.own)
        begin(weights, inputs)
        worth = points(weights, inputs)[0]
        totals[seat, DEALT] += worth
        mean += worth / game.players
    for seat in range(game.players):
        totals[seat, DEALT] -= mean


@kernel
def _add_draw(game: Record, scene: Record, weights: Record, totals: Array) -> None:
    inputs, seat, stock = scratch(INPUTS), game.player, get(scene.stock)
    describe_others(game, scene, seat, False, inputs.shared)
    begin(weights, inputs)
    for card in each(distinct(stock)):
        describe_own(scene, seat, 1 << card, inputs.own)
        own, others = points(weights, inputs)
        surprise = (card == game.stock[game.stock_size - 1]) - copies(stock, card) / game.stock_size
        totals[seat, DRAWN] += surprise * own
        totals[seat, DRAWN_FOR_OTHERS] += surprise * others


@functools.cache
def _loop(profile: Profile) -> Callable[..., None]:
    look = profile.look

    @entry
    @named(look.__name__)
    def add(
        games: Array,
        options: Array,
        weights: Array,
        starting: bool,
        actions: Array,
        totals: Array,
    ) -> None:
        scene = scratch(SCENE)
        for i in range(len(games)):
            if actions[i] == WAIT:
                continue
            game = games[i]
            dealt, draws = starting or game.round_done != 0, actions[i] == DRAW_STOCK
            if not (dealt or draws):
                continue
            look(game, options[0], scene)
            if scene.stock_is_hidden:
                survey(game, scene)
                if dealt:
                    _add_deal(game, scene, weights[0], totals[i])
                if draws:
                    _add_draw(game, scene, weights[0], totals[i])

    return add


def margin_shares(players: int) -> NDArray[np.float64]:
    """(seats × kinds, seats): each margin's share of the luck, if its values were exact."""
    own = (players * np.eye(players) - 1) / (players - 1)
    return np.stack([own, own, -own], axis=1).reshape(-1, players)


class Meter:
    """`totals` is (matches, seats, kinds of luck)."""

    def __init__(self, rules: Rules, matches: int) -> None:
        self.totals = np.zeros((matches, rules.players, KINDS))
        self._rules, self._starting = rules, True

    def add(self, env: BatchEnv, actions: NDArray[np.int64]) -> None:
        """Call this before every step."""
        profile, options = profile_of(self._rules), compiled(self._rules).options
        weights = weights_of(profile)
        _loop(profile)(states_of(env), options, weights, self._starting, actions, self.totals)
        self._starting = False
