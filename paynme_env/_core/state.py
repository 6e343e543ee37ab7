"""The state and the moves that all the games have: deck, deal, stock, pile, turns and totals."""

from typing import Any

import numpy as np

from paynme_env._core.bits import ACES, CARDS, SUIT, Cards, add, copies, distinct, get, put, remove
from paynme_env._core.compiler.jit import Record, kernel
from paynme_env._core.generator import below, derive, shuffle
from paynme_env._core.intrinsics import popcount
from paynme_env._core.solver.meld_rules import MELD_RULES
from paynme_env.cards import JOKER

NOBODY = NO_CARD = -1
# The phases: before the draw, after it, and at the end of the match. A game may add further ways
# for a turn to begin.
PHASES = ("draw", "play", "over")
DRAW, PLAY, OVER = range(len(PHASES))
NO_TARGET = 0
MAX_SEATS, MAX_CARDS = 8, 3 * (52 + 4)
DRAW_STOCK, DRAW_DISCARD, DISCARD = 0, 1, 2  # action ids; the last is that of `discard AS`

# Uses of a match's seed. Each round's place in the match, from 0 up, is one too.
_DEALER_STREAM, _RESTART_STREAM, HIDDEN_STREAM = -1, -2, -3

Fields = list[tuple[Any, ...]]


def options_dtype(own: Fields) -> np.dtype:
    """A game's options as its kernels read them: the shared fields and its own."""
    shared: Fields = [
        ("players", "i8"),
        ("deck", CARDS),  # every card in play, copies included
        ("max_turns", "i8"),
        ("max_rounds", "i8"),
        ("target", "i8"),  # the total that ends the match, or NO_TARGET
        ("sign", "i8"),  # 1 if the highest total wins, -1 if the lowest
    ]
    return np.dtype(shared + own, align=True)


def state_dtype(own: Fields, own_seat: Fields, actions: int, seats: int, cards: int) -> np.dtype:
    """A game's state: the shared fields and its own. What every step reads comes first."""
    seat: Fields = [
        ("hand", CARDS),
        ("known", CARDS),  # the part of the hand that everyone has seen
        ("discarded", "i8"),
        ("passed", "i8"),  # the face-up cards that it did not take
        ("size", "i2"),
        ("total", "i2"),
        ("score", "i2"),  # in the last finished round
        *own_seat,
    ]
    small = ("players", "player", "dealer", "phase", "round_done", "went_out")
    counters = ("round", "rounds_played", "last_round", "turns", "stock_size", "pile_size")
    fields: Fields = [
        *((name, "i1") for name in small),
        *((name, "i2") for name in counters),
        ("legal", "i8", (actions + 63) // 64),  # a bit for each action
        ("seed", "i8"),
        ("rng", "i8"),
        *own,
        ("meld_rules", MELD_RULES),
        ("seats", np.dtype(seat, align=True), seats),
        ("stock", "i1", cards),  # the top is last
        ("pile", "i1", cards),  # likewise
        ("last_hands", CARDS, seats),  # as the last finished round left them
    ]
    return np.dtype(fields, align=True)


@kernel
def seat_after(game: Record, seat: int) -> int:
    return seat + 1 if seat + 1 < game.players else 0


@kernel
def is_before_draw(game: Record) -> bool:
    return game.phase != PLAY and game.phase != OVER


@kernel
def top_card(game: Record) -> int:
    return game.pile[game.pile_size - 1] if game.pile_size else NO_CARD


@kernel
def forbid_all(game: Record) -> None:
    for word in range(len(game.legal)):
        game.legal[word] = 0


@kernel
def allow(game: Record, action: int) -> None:
    game.legal[action >> 6] |= 1 << (action & 63)


@kernel
def allow_cards(game: Record, first: int, mask: int) -> None:
    """Allow action `first + card` for each card in the mask."""
    word, shift = first >> 6, first & 63
    game.legal[word] |= mask << shift
    if shift + JOKER >= 64:
        game.legal[word + 1] |= mask >> 64 - shift


@kernel
def is_legal(game: Record, action: int) -> bool:
    return game.legal[action >> 6] >> (action & 63) & 1 == 1


@kernel
def legal_bits(game: Record, first: int, count: int) -> int:
    """The mask of the legal ones among `count` (under 64) actions from `first` on."""
    word, shift = first >> 6, first & 63
    bits = np.int64(np.uint64(game.legal[word]) >> np.uint64(shift))
    if shift + count > 64:
        bits |= game.legal[word + 1] << 64 - shift
    return int(bits & (1 << count) - 1)


@kernel
def start_match(game: Record, options: Record, seed: int) -> None:
    game.players, game.seed, game.rng = options.players, seed, derive(seed, _DEALER_STREAM)
    game.dealer = below(game, game.players)
    game.rounds_played = game.last_round = game.round_done = 0
    game.went_out = NOBODY
    for seat in range(game.players):
        game.seats[seat].total = game.seats[seat].score = 0


@kernel
def restart_seed(game: Record) -> int:
    return derive(game.seed, _RESTART_STREAM)


@kernel
def shuffle_deck(game: Record, options: Record) -> None:
    """Make all the cards the stock, in an order fixed by the seed and the round's place alone."""
    deck, suited = get(options.deck), 0
    ranks, suits = popcount(distinct(deck) & SUIT), popcount(distinct(deck) & ACES)
    for _ in range(copies(deck, 0)):
        for suit in range(suits):
            for rank in range(13):  # a whole suit is faster to write, and the next covers the rest
                game.stock[np.uint64(suited + rank)] = 13 * suit + rank
            suited += ranks
    jokers = copies(deck, JOKER)
    for joker in range(jokers):
        game.stock[suited + joker] = JOKER
    game.stock_size, game.pile_size = suited + jokers, 0
    game.rng = derive(game.seed, game.rounds_played)
    shuffle(game, game.stock, game.stock_size)


@kernel
def pop_stock(game: Record) -> int:
    game.stock_size -= 1
    return game.stock[game.stock_size]


@kernel
def push_pile(game: Record, card: int) -> None:
    game.pile[game.pile_size] = card
    game.pile_size += 1


@kernel
def deal(game: Record, size: int) -> None:
    """Deal each seat its whole hand, from the one after the dealer on, and turn up a card."""
    game.player = game.dealer
    for _ in range(game.players):
        game.player = seat_after(game, game.player)
        seat = game.seats[game.player]
        put(seat.hand, (0, 0))
        put(seat.known, (0, 0))
        seat.discarded, seat.passed, seat.size = 0, 0, size
        for _ in range(size):
            add(seat.hand, pop_stock(game))
    push_pile(game, pop_stock(game))
    game.player, game.phase, game.turns = seat_after(game, game.dealer), DRAW, 0


@kernel
def receive(game: Record, card: int, seen: bool) -> None:
    """The player draws a card, which the others may have seen."""
    seat = game.seats[game.player]
    add(seat.hand, card)
    if seen:
        add(seat.known, card)
    seat.size += 1
    game.phase = PLAY


@kernel
def swap_hand(seat: Record, hand: Cards) -> None:
    """Give a seat a hand that it might have had, with all the same moves made."""
    put(seat.hand, hand)


@kernel
def take_top(game: Record) -> int:
    card = top_card(game)
    game.pile_size -= 1
    receive(game, card, True)
    return card


@kernel
def pass_top(game: Record) -> None:
    game.seats[game.player].passed |= 1 << top_card(game)


@kernel
def discard(game: Record, card: int) -> None:
    seat = game.seats[game.player]
    remove(seat.hand, card)
    if copies(get(seat.known), card):
        remove(seat.known, card)
    seat.size -= 1
    seat.discarded |= 1 << card
    push_pile(game, card)


@kernel
def next_player(game: Record) -> None:
    game.player, game.phase = seat_after(game, game.player), DRAW


@kernel
def out_of_turns(game: Record, options: Record) -> bool:
    return game.turns >= game.players * options.max_turns


@kernel
def keep_hands(game: Record) -> None:
    for seat in range(game.players):
        put(game.last_hands[seat], get(game.seats[seat].hand))


@kernel
def close_round(game: Record, went_out: int) -> None:
    """Add the seats' scores to their totals."""
    for seat in range(game.players):
        game.seats[seat].total += game.seats[seat].score
    game.round_done, game.went_out, game.last_round = True, went_out, game.round
    game.rounds_played += 1


@kernel
def end_match_at_target(game: Record, options: Record) -> None:
    """For a game that is played until a total reaches a target, or its rounds run out."""
    for seat in range(game.players):
        if game.seats[seat].total >= options.target or game.rounds_played == options.max_rounds:
            game.phase = OVER


@kernel
def pile_mask(game: Record) -> int:
    cards = 0
    for i in range(game.pile_size):
        cards |= 1 << game.pile[i]
    return cards


@kernel
def pass_the_deal(game: Record, options: Record) -> None:
    game.dealer = seat_after(game, game.dealer)
    shuffle_deck(game, options)
