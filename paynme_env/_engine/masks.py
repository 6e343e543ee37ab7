"""A game's legal actions as a row of bytes, and back, and a random one of them."""

from paynme_env._bits.bitset import without_lowest
from paynme_env._bits.generator import below
from paynme_env._compile.jit import Array, Record, inline, kernel
from paynme_env._compile.simd import LANES, gather, lowest, popcount, spread
from paynme_env._engine.state import legal_bits


@inline
def write_mask(game: Record, actions: int, mask: Array) -> None:
    """16 actions at a time. The last 16 overlap the ones before."""
    for first in range(0, actions - LANES, LANES):
        spread(mask, first, legal_bits(game, first, LANES), 0)
    spread(mask, actions - LANES, legal_bits(game, actions - LANES, LANES), 0)


@inline
def _word_of(mask: Array, actions: int, word: int) -> int:
    """64 actions of a mask, as bits."""
    bits = 0
    for shift in range(0, 64, LANES):
        first = 64 * word + shift
        start = min(first, actions - LANES)
        bits |= gather(mask, start, -1) >> first - start << shift
    return bits


@inline
def read_mask(game: Record, actions: int, mask: Array) -> None:
    for word in range(len(game.legal)):
        game.legal[word] = _word_of(mask, actions, word)


@inline
def narrow_to(game: Record, actions: int, mask: Array) -> int:
    """Leave legal only what a mask allows. Returns an illegal action that it allows, or -1."""
    for word in range(len(game.legal)):
        allowed = _word_of(mask, actions, word)
        if allowed & ~game.legal[word]:
            return 64 * word + lowest(allowed & ~game.legal[word])
        game.legal[word] = allowed
    return -1


@inline
def count_legal(game: Record) -> int:
    choices = 0
    for bits in game.legal:
        choices += popcount(bits)
    return choices


@kernel
def random_action(game: Record, generator: Record) -> int:
    """Any legal action, all equally likely; -1 if there is none."""
    skip = below(generator, count_legal(game))
    for word in range(len(game.legal)):
        bits = game.legal[word]
        if skip < popcount(bits):
            for _ in range(skip):
                bits = without_lowest(bits)
            return 64 * word + lowest(bits)
        skip -= popcount(bits)
    return -1
