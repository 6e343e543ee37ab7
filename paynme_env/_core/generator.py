"""A small random generator (SplitMix64) whose whole state is one integer field, `rng`."""

import numpy as np

from paynme_env._core.compiler.jit import Array, Record, kernel

RNG = np.dtype([("rng", "i8")])

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@kernel
def _scramble(bits: int | np.uint64) -> int:
    """63 well-mixed bits."""
    state = np.uint64(bits)  # a kernel's arguments arrive signed, and these shifts must not be
    state = (state ^ state >> np.uint64(30)) * _FIRST
    state = (state ^ state >> np.uint64(27)) * _SECOND
    return int(np.int64((state ^ state >> np.uint64(31)) >> np.uint64(1)))


@kernel
def derive(seed: int, stream: int) -> int:
    """A seed for one of many independent uses of another."""
    return _scramble(np.uint64(_scramble(np.uint64(seed) + _STEP)) + np.uint64(stream) * _STEP)


@kernel
def next_bits(owner: Record) -> int:
    owner.rng = np.int64(np.uint64(owner.rng) + _STEP)
    return _scramble(np.uint64(owner.rng))


@kernel
def below(owner: Record, bound: int) -> int:
    """A number from 0 to `bound - 1`, for a bound of at most 1,024: biased by under 2^-43."""
    return (next_bits(owner) >> 10) * bound >> 53


@kernel
def uniform(owner: Record) -> float:
    return (next_bits(owner) >> 10) / (1 << 53)


@kernel
def shuffle(owner: Record, cards: Array, count: int) -> None:
    for i in range(count - 1, 0, -1):
        j = below(owner, i + 1)
        cards[i], cards[j] = cards[j], cards[i]
