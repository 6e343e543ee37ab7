"""The walk that finds an exact best response, over the tree of what both seats see.

A *node* is the face-up card and the moves since. A seat's past cards are all in its hand or were
discarded in view, so a node and a hand are all that it needs to know. Each node lists the hands
that either seat may hold there, as its *holdings*. Going down, each of the agent's carries how
often the agent gets there with it. Coming back up, each of the responder's carries what it wins.

The chance of any order of draws depends only on the cards that it leaves in the stock: it is the
node's `scale`, divided by the ways to order the copies among those cards. An empty stock tells
each seat the other's hand, so a reshuffle leads to one node for each pair of hands.

The engine makes every move. The walk takes this much for granted: an action moves at most one
card, every card is in a hand, the pile or the stock, and a score follows from the hands and from
who went out.
"""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paynme_agents._core.profile import Policy, profile_of
from paynme_env import Game, Rules
from paynme_env._core import state
from paynme_env._core.bits import (
    CARDS,
    Cards,
    changed,
    copies,
    distinct,
    get,
    mask_of,
    minus,
    pack,
    put,
    without,
)
from paynme_env._core.compiler.jit import Array, Record, entry, inline, kernel, named, standalone
from paynme_env._core.engine import Engine, count_legal, pay, write_mask
from paynme_env._core.generator import derive
from paynme_env._core.intrinsics import copy_record, each, lowest, scratch
from paynme_env._core.state import DRAW_STOCK, MAX_CARDS, NOBODY
from paynme_env._history import UNSEEN
from paynme_env.cards import NUM_CARDS
from paynme_env.rules import compiled

Chances = Callable[[NDArray[np.int16], NDArray[np.int8]], NDArray[np.float64]]
"""An agent: from observations and masks to each action's probability."""

RESPONDER, AGENT = 0, 1  # the sides
PAIRS_IN_A_POSITION = 100  # so many pairs of hands are scored in about the time of one position
_NO_CARD, _NOT_ASKED, _ABSENT = NUM_CARDS, -1, -1
_ZERO_PAID = 2**14  # in the table of payoffs, where 0 is one that is not yet known
_TIE = 1e-9  # values this close for their size are equal
_HOLDINGS_AT_ONCE, _NODES_AT_ONCE = 2**14, 2**11
_SAMPLE = 16  # of a level's branches, which an estimate follows
_ORDERS = np.array([math.factorial(count) for count in range(MAX_CARDS)], np.float64)
_FILLED = np.dtype([("nodes", "i8"), ("holdings", "i8"), ("pairs", "i8")])
_PAID = np.dtype([("seats", "f4", 2)])


class Pack(NamedTuple):
    """What all the walks of one game share."""

    options: NDArray[Any]
    reward: int
    copied: int  # the mask of the cards that have several copies
    hands: NDArray[Any]  # every hand, before a draw or after it; a hand's id is its place here
    after: NDArray[np.int16]  # (hands, cards + 1): with the card drawn, or with it discarded
    payoffs: NDArray[np.int16]  # (who went out, the responder's hand, the agent's hand)


class Level(NamedTuple):
    """Some nodes of one depth."""

    nodes: NDArray[Any]
    holdings: NDArray[Any]


def _node_dtype(engine: Engine) -> np.dtype:
    fields = [
        ("game", engine.state),  # its hands and its stock only stand in for the real ones
        ("free", CARDS),  # the cards that are not in the pile
        ("key", "i8"),  # of the face-up card and the moves
        ("scale", "f8"),
        ("first", "i4", 2),  # of each side's holdings
        ("end", "i4", 2),
        ("parent", "i4"),
        ("action", "i2"),  # that led here
        ("responder", "i1"),  # its seat
    ]
    return np.dtype(fields, align=True)


def _holding_dtype(engine: Engine) -> np.dtype:
    fields = [
        ("cards", "i8"),  # the hand's mask
        ("reach", "f8"),  # the agent's: its chance to play so, summed over the orders of its cards
        ("value", "f8"),  # the responder's: what it wins, weighted by all but its own moves
        ("greedy_value", "f8"),  # the same, if its next move is `greedy`'s
        ("legal", engine.state["legal"]),
        ("row", "i4"),  # of the agent's answer
        ("origin", "i4"),  # its holding in the parent, unless it drew from the stock
        ("hand", "i2"),
        ("moved", "i2"),  # a card by which it differs from a hand of the parent's
        ("best", "i2"),  # the responder's move
        ("greedy", "i2"),
    ]
    return np.dtype(fields, align=True)


# Holdings


@inline
def _side_to_act(node: Record) -> int:
    return RESPONDER if node.game.player == node.responder else AGENT


@inline
def _span(node: Record, side: int) -> slice:
    """Where a side's holdings lie in the node's level."""
    return slice(node.first[side], node.end[side])


@inline
def _hand(pack: Pack, holding: Record) -> Cards:
    return get(pack.hands[holding.hand])


@inline
def _move_card(pack: Pack, holding: Record, card: int) -> None:
    holding.hand, holding.moved = pack.after[holding.hand, card], card
    holding.cards = distinct(_hand(pack, holding))


@inline
def _weight(pack: Pack, left: Cards, holding: Record) -> float:
    """The chance, before the node's scale, that `left` is this hand and the stock."""
    if holding.cards & ~distinct(left):
        return 0.0
    weight = 1.0
    for card in each(pack.copied):
        in_stock = copies(left, card) - copies(_hand(pack, holding), card)
        if in_stock < 0:
            return 0.0
        weight /= _ORDERS[in_stock]
    return weight


@inline
def _chance(holding: Record, answers: Array, action: int) -> float:
    """That a holding plays an action. The responder tries them all."""
    if not state.is_legal(holding, action):
        return 0.0
    return 1.0 if holding.row == _NOT_ASKED else answers[holding.row, action]


@kernel
def _list_movers(
    pack: Pack, above: Level, node: Record, answers: Array, action: int, places: Array, out: Array
) -> int:
    """The holdings that play an action, or that a draw from the stock makes. Returns how many."""
    side, size = _side_to_act(node), 0
    for index in range(node.first[side], node.end[side]):
        holding = above.holdings[index]
        chance, drawn = _chance(holding, answers, action), 1 << _NO_CARD
        if chance == 0:
            continue
        if action == DRAW_STOCK:
            drawn = distinct(without(get(node.free), _hand(pack, holding)))
        for card in each(drawn):
            hand = pack.after[holding.hand, card]
            if places[hand] == _ABSENT:
                places[hand], listed = size, out[size]
                listed.hand, listed.origin, listed.reach = holding.hand, index, 0.0
                _move_card(pack, listed, card)
                size += 1
            out[places[hand]].reach += holding.reach * chance
    for index in range(size):
        places[out[index].hand] = _ABSENT
    return size


@kernel
def _list_others(above: Level, node: Record, out: Array) -> int:
    others = above.holdings[_span(node, 1 - _side_to_act(node))]
    for index in range(len(others)):
        copy_record(out[index], others[index])
        out[index].origin = node.first[1 - _side_to_act(node)] + index
        out[index].moved = _NO_CARD
    return len(others)


@kernel
def _keep_possible(pack: Pack, node: Record, holdings: Array, others: Array) -> int:
    """Keep the holdings that leave the cards for one of the other side's. Returns how many."""
    size = 0
    for index in range(len(holdings)):
        left = without(get(node.free), _hand(pack, holdings[index]))
        for other in range(len(others)):
            if _weight(pack, left, others[other]):
                if size < index:
                    copy_record(holdings[size], holdings[index])
                size += 1
                break
    return size


@entry
def _list_branches(level: Level, answers: Array, branches: Array) -> int:
    """Each node and action that some holding plays. Returns how many."""
    size = 0
    for index in range(len(level.nodes)):
        node = level.nodes[index]
        if node.game.round_done:
            continue
        state.forbid_all(node.game)
        for holding in level.holdings[_span(node, _side_to_act(node))]:
            for word in range(len(holding.legal)):
                for bit in each(holding.legal[word] & ~node.game.legal[word]):
                    if _chance(holding, answers, 64 * word + bit):
                        state.allow(node.game, 64 * word + bit)
                        branches[size, 0], branches[size, 1] = index, 64 * word + bit
                        size += 1
    return size


# The way back up


@inline
def _offer(holding: Record, action: int, value: float) -> None:
    if action == holding.greedy:
        holding.greedy_value = value
    if value > holding.value:
        holding.best, holding.value = action, value


@kernel
def _offer_draw(pack: Pack, above: Level, node: Record, drawn: Array, values: Array) -> None:
    """A draw is worth the sum of the hands that it may make. `values` comes and goes as zeros."""
    for holding in drawn:
        values[holding.hand] = holding.value
    for holding in above.holdings[_span(node, RESPONDER)]:
        if state.is_legal(holding, DRAW_STOCK):
            value = 0.0
            for card in each(distinct(without(get(node.free), _hand(pack, holding)))):
                value += values[pack.after[holding.hand, card]]
            _offer(holding, DRAW_STOCK, value)
    for holding in drawn:
        values[holding.hand] = 0.0


@entry
def _back_up(pack: Pack, above: Level, below: Level, values: Array) -> None:
    for child in below.nodes:
        node, holdings = above.nodes[child.parent], below.holdings[_span(child, RESPONDER)]
        if _side_to_act(node) == AGENT:
            for holding in holdings:
                above.holdings[holding.origin].value += holding.value
        elif child.action == DRAW_STOCK:
            _offer_draw(pack, above, node, holdings, values)
        else:
            for holding in holdings:
                _offer(above.holdings[holding.origin], child.action, holding.value)


# The response's moves. Each is stored as one number: its position's key, plus the action.


@kernel
def _position_key(node_key: int, row: Array, actions: int) -> int:
    """A multiple of `actions`. The observation adds the hand, and the draws since a reshuffle."""
    key = node_key
    for index in range(len(row)):
        if row[index]:
            key = derive(key, index << 16 | row[index] & 0xFFFF)
    return (key >> 1) // actions * actions


@entry
def position_keys(events: Array, rows: Array, actions: int, keys: Array) -> None:
    """From a seat's observations, and its events as `Context.recent` gives them."""
    for index in range(len(rows)):
        key = 0
        for event in events[index]:
            if event[1] == actions:  # the deal
                key = event[2]
            elif event[1] != UNSEEN:
                key = derive(key, event[1])
        keys[index] = _position_key(key, rows[index], actions)


# The kernels that call a game's own


class _Kernels(NamedTuple):
    show: Callable[..., tuple[int, int, int]]
    grow: Callable[..., tuple[int, int, int, int]]
    note_moves: Callable[..., int]


def _showing(engine: Engine, greedy: Policy) -> Callable[..., tuple[int, int, int]]:
    swap_hand, update_legal, observe = engine.swap_hand, engine.update_legal, engine.observe
    actions = engine.num_actions

    @entry
    @named(engine.name)
    def show(
        pack: Pack, level: Level, settings: Array, rows: Array, masks: Array
    ) -> tuple[int, int, int]:
        """Find what is legal, and write out the positions in which the agent has a choice.

        Returns their number, that of the responder's choices, and that of all the positions.
        """
        asked = choices = positions = 0
        for node in level.nodes:
            game = node.game
            if game.round_done:
                continue
            for holding in level.holdings[_span(node, _side_to_act(node))]:
                swap_hand(game.seats[game.player], _hand(pack, holding))
                update_legal(game)
                for word in range(len(game.legal)):
                    holding.legal[word] = game.legal[word]
                holding.row = _NOT_ASKED
                positions += 1
                if _side_to_act(node) == RESPONDER:
                    holding.value = -math.inf
                    holding.greedy = greedy(game, pack.options[0], settings)
                    choices += count_legal(game) > 1
                elif count_legal(game) > 1:
                    observe(game, game.player, rows[asked])
                    write_mask(game, actions, masks[asked])
                    holding.row = asked
                    asked += 1
        return asked, choices, positions

    return show


def _growing(engine: Engine) -> Callable[..., tuple[int, int, int, int]]:
    swap_hand, play, game_dtype = engine.swap_hand, engine.play, engine.state

    @standalone
    @named(engine.name)
    def play_with(
        pack: Pack, node: Record, mover: Record, other: Record, action: int, game: Record
    ) -> None:
        """Make `game` what follows a node, for two holdings of its child."""
        copy_record(game, node.game)
        swap_hand(game.seats[game.player], get(pack.hands[pack.after[mover.hand, mover.moved]]))
        swap_hand(game.seats[1 - game.player], _hand(pack, other))
        if action == DRAW_STOCK:
            game.stock[game.stock_size - 1] = mover.moved
        play(game, pack.options[0], action)

    @kernel
    @named(engine.name)
    def settle(pack: Pack, node: Record, below: Level, child: Record) -> None:
        """Value the responder's holdings at the end of the round."""
        game, paid, went_out = scratch(game_dtype), scratch(_PAID).seats, child.game.went_out
        ending = 0 if went_out == NOBODY else 1 + (went_out == node.responder)
        for own in below.holdings[_span(child, RESPONDER)]:
            left, total = without(get(child.free), _hand(pack, own)), 0.0
            payoffs = pack.payoffs[ending, own.hand]
            for other in below.holdings[_span(child, AGENT)]:
                weight = _weight(pack, left, other)
                if weight == 0:
                    continue
                if payoffs[other.hand] == 0:  # threads that race here write the same number
                    first, second = (other, own) if _side_to_act(node) == AGENT else (own, other)
                    play_with(pack, node, first, second, child.action, game)
                    pay(game, pack.options[0], pack.reward, paid)
                    payoffs[other.hand] = _ZERO_PAID + int(paid[node.responder])
                total += weight * other.reach * (payoffs[other.hand] - _ZERO_PAID)
            own.value = child.scale * total

    @kernel
    @named(engine.name)
    def add_child(
        pack: Pack,
        node: Record,
        branch: Array,
        movers: Array,
        others: Array,
        below: Level,
        filled: Record,
    ) -> None:
        child, action, side = below.nodes[filled.nodes], branch[1], _side_to_act(node)
        filled.nodes += 1
        play_with(pack, node, movers[0], others[0], action, child.game)
        child.parent, child.action, child.responder = branch[0], action, node.responder
        child.key = derive(node.key, action)
        child.scale = node.scale / node.game.stock_size if action == DRAW_STOCK else node.scale
        put(child.free, get(pack.options[0].deck))
        for place in range(child.game.pile_size):
            put(child.free, minus(get(child.free), 1 << child.game.pile[place]))
        _add_holdings(movers, below, child, side, filled)
        _add_holdings(others, below, child, 1 - side, filled)
        shown = changed(_hand(pack, movers[0]), get(child.game.seats[node.game.player].hand))
        if shown:
            for holding in below.holdings[_span(child, side)]:
                _move_card(pack, holding, lowest(shown))

    @entry
    @named(engine.name)
    def grow(
        pack: Pack,
        above: Level,
        answers: Array,
        branches: Array,
        places: Array,
        lists: Array,
        below: Level,
    ) -> tuple[int, int, int, int]:
        """Follow the first branches. Returns how many, and the nodes, holdings and pairs made."""
        filled, followed = scratch(_FILLED), 0
        filled.nodes = filled.holdings = filled.pairs = 0
        for branch in branches:
            node = above.nodes[branch[0]]
            movers, others = lists[0], lists[1]
            movers = movers[: _list_movers(pack, above, node, answers, branch[1], places, movers)]
            others = others[: _list_others(above, node, others)]
            others = others[: _keep_possible(pack, node, others, movers)]
            movers = movers[: _keep_possible(pack, node, movers, others)]
            before = filled.nodes, filled.holdings
            add_child(pack, node, branch, movers, others, below, filled)
            child = below.nodes[filled.nodes - 1]
            if child.game.round_done:
                settle(pack, node, below, child)
                filled.pairs += len(movers) * len(others)
            elif child.game.stock_size > node.game.stock_size:  # a reshuffle: one node for a pair
                filled.nodes, filled.holdings = before
                for i in range(len(movers)):
                    j = _the_other_hand(pack, node, movers[i], others)
                    add_child(
                        pack, node, branch, movers[i : i + 1], others[j : j + 1], below, filled
                    )
                    _rescale(pack, below.nodes[filled.nodes - 1])
            followed += 1
            if filled.nodes >= _NODES_AT_ONCE or filled.holdings >= _HOLDINGS_AT_ONCE:
                break
        return followed, filled.nodes, filled.holdings, filled.pairs

    return grow


@kernel
def _add_holdings(holdings: Array, below: Level, child: Record, side: int, filled: Record) -> None:
    child.first[side] = filled.holdings
    for holding in holdings:
        holding.value = 0.0
        copy_record(below.holdings[filled.holdings], holding)
        filled.holdings += 1
    child.end[side] = filled.holdings


@kernel
def _the_other_hand(pack: Pack, node: Record, holding: Record, others: Array) -> int:
    """The place of the only one that fits, where the stock is empty."""
    left, place = without(get(node.free), _hand(pack, holding)), 0
    while _hand(pack, others[place]) != left:
        place += 1
    return place


@kernel
def _rescale(pack: Pack, node: Record) -> None:
    """For a new stock: every order of its copies is the same order of cards."""
    stock = without(get(node.free), get(node.game.seats[0].hand))
    stock = without(stock, get(node.game.seats[1].hand))
    for card in each(pack.copied):
        node.scale *= _ORDERS[copies(stock, card)]


def _noting(engine: Engine) -> Callable[..., int]:
    swap_hand, observe, actions = engine.swap_hand, engine.observe, engine.num_actions

    @entry
    @named(engine.name)
    def note_moves(pack: Pack, level: Level, row: Array, moves: Array) -> int:
        """The responder's moves that win more than `greedy`'s. Returns how many."""
        size = 0
        for node in level.nodes:
            if node.game.round_done or _side_to_act(node) == AGENT:
                continue
            for holding in level.holdings[_span(node, RESPONDER)]:
                if holding.value - holding.greedy_value > _TIE * abs(holding.value):
                    swap_hand(node.game.seats[node.responder], _hand(pack, holding))
                    observe(node.game, node.responder, row)
                    moves[size] = _position_key(node.key, row, actions) + holding.best
                    size += 1
        return size

    return note_moves


@functools.cache
def _kernels(engine: Engine, greedy: Policy) -> _Kernels:
    return _Kernels(_showing(engine, greedy), _growing(engine), _noting(engine))


# The walk


def count_hands(rules: Rules) -> int:
    """The different hands, before a draw and after it."""
    by_size, dealt = np.ones(1, object), rules.hand_size(rules.kind_of_round(0))
    for count in Counter(rules.deck).values():
        by_size = np.convolve(by_size, np.ones(count + 1, object))
    return int(by_size[dealt] + by_size[dealt + 1])


def _orders(cards: tuple[int, ...]) -> int:
    """The ways to order the copies of each card among themselves."""
    return math.prod(map(math.factorial, Counter(cards).values()))


class Tree:
    """One round for two. It has a root for each face-up card and each seat of the responder."""

    def __init__(self, rules: Rules, reward: int) -> None:
        self.rules, self._dealt = rules, rules.hand_size(rules.kind_of_round(0))
        engine, options, _ = compiled(rules)
        self.kernels = _kernels(engine, profile_of(rules).greedy)
        self.node, self.holding = _node_dtype(engine), _holding_dtype(engine)
        self._deck = deck = Counter(sorted(rules.deck))
        self.roots = [(face_up, seat) for face_up in deck for seat in range(rules.players)]
        self._hands = [
            hand
            for size in (self._dealt, self._dealt + 1)
            for hand in itertools.combinations_with_replacement(deck, size)
            if all(hand.count(card) <= deck[card] for card in hand)
        ]
        ids, count = {hand: index for index, hand in enumerate(self._hands)}, len(self._hands)
        after = np.full((count, NUM_CARDS + 1), _ABSENT, np.int16)
        after[:, _NO_CARD] = range(count)
        for hand, index in ids.items():
            for place, card in enumerate(hand if len(hand) > self._dealt else ()):
                smaller = ids[hand[:place] + hand[place + 1 :]]
                after[index, card], after[smaller, card] = smaller, index
        self.pack = Pack(
            options,
            reward,
            mask_of(card for card in deck if deck[card] > 1),
            np.array([pack(hand) for hand in self._hands], CARDS),
            after,
            np.zeros((1 + rules.players, count, count), np.int16),
        )

    def root(self, face_up: int, responder: int) -> Level:
        """Both sides' `reach` is the number of orders in which their hands can be dealt."""
        rules, dealt, free = self.rules, self._dealt, self._deck - Counter([face_up])
        hands = {
            index: hand
            for index, hand in enumerate(self._hands)
            if len(hand) == dealt and hand.count(face_up) <= free[face_up]
        }
        holdings = np.zeros((rules.players, len(hands)), self.holding)
        holdings["hand"] = list(hands)
        holdings["cards"] = [mask_of(hand) for hand in hands.values()]
        holdings["reach"] = [math.factorial(dealt) // _orders(hand) for hand in hands.values()]
        cards, nodes = list(free.elements()), np.zeros(1, self.node)
        nodes["game"] = Game.from_deal(rules, [cards[:dealt], cards[-dealt:]], face_up)._states
        nodes["free"], nodes["key"], nodes["responder"] = pack(cards), face_up, responder
        deals = math.perm(len(rules.deck), rules.players * dealt + 1)
        nodes["scale"] = _orders(rules.deck) / deals / rules.players
        nodes["first"], nodes["end"] = (0, len(hands)), (len(hands), 2 * len(hands))
        return Level(nodes, holdings.ravel())


class Walk:
    """One thread's way through a tree.

    Args:
        heed: is told of each batch's positions and its depth. It raises to stop the walk.
    """

    def __init__(self, tree: Tree, agent: Chances, heed: Callable[[float, int], None]) -> None:
        self._tree, self._agent, self._heed = tree, agent, heed
        self._pack, self._kernels, hands = tree.pack, tree.kernels, len(tree.pack.hands)
        self._places, self._values = np.full(hands, _ABSENT), np.zeros(hands)
        self._lists = np.empty((2, hands), tree.holding)
        self._room = _NODES_AT_ONCE + hands, _HOLDINGS_AT_ONCE + 2 * hands  # a branch may overrun
        self._rows = np.empty((self._room[1], tree.rules.observation_size), np.int16)
        self._masks = np.empty((self._room[1], tree.rules.num_actions), np.int8)
        self.choices = 0
        """The positions so far in which the responder has one."""
        self.moves: list[NDArray[np.int64]] = []
        """Its moves that are not `greedy`'s, to be found by `position_keys`."""

    def solve(self, root: Level) -> float:
        """This root's part of what a best response wins."""
        self._solve(root, 0)
        own = root.holdings[: root.nodes["end"][0, RESPONDER]]
        return math.fsum(own["reach"] * own["value"])

    def sample(self, root: Level, rng: np.random.Generator) -> None:
        """Follow a few branches at each depth, and tell `heed` what they stand for in all."""
        level, weight = root, 1.0
        for depth in itertools.count():
            answers, branches = self._open(level, depth, weight)
            if not len(branches):
                return
            level, followed, pairs = self._grow(level, answers, rng.permutation(branches)[:_SAMPLE])
            weight *= len(branches) / followed
            self._heed(weight * pairs / PAIRS_IN_A_POSITION, depth)

    def _solve(self, level: Level, depth: int) -> None:
        answers, branches = self._open(level, depth)
        while len(branches):
            below, followed, pairs = self._grow(level, answers, branches)
            self._heed(pairs / PAIRS_IN_A_POSITION, depth)
            self._solve(below, depth + 1)
            _back_up(self._pack, level, below, self._values)
            branches = branches[followed:]
        moves = np.empty(len(level.holdings), np.int64)
        if count := self._kernels.note_moves(self._pack, level, self._rows[0], moves):
            self.moves.append(moves[:count].copy())

    def _open(self, level: Level, depth: int, weight: float = 1) -> tuple[Any, Any]:
        """The agent's answers, and the branches."""
        rows, masks, actions = self._rows, self._masks, self._tree.rules.num_actions
        asked, choices, positions = self._kernels.show(self._pack, level, np.empty(0), rows, masks)
        self._heed(weight * positions, depth)
        self.choices += choices
        answers = self._agent(rows[:asked], masks[:asked]) if asked else np.empty((0, actions))
        branches = np.empty((len(level.nodes) * actions, 2), np.int64)
        return answers, branches[: _list_branches(level, answers, branches)]

    def _grow(self, above: Level, answers: Any, branches: Any) -> tuple[Level, int, int]:
        tree, (most_nodes, most_holdings) = self._tree, self._room
        below = Level(np.empty(most_nodes, tree.node), np.empty(most_holdings, tree.holding))
        followed, nodes, holdings, pairs = self._kernels.grow(
            self._pack, above, answers, branches, self._places, self._lists, below
        )
        return Level(below.nodes[:nodes], below.holdings[:holdings]), followed, pairs
