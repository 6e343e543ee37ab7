"""A set of numbers below 64 as the bits of one word, called a *mask*."""

from paynme_env._compile.jit import inline


@inline
def has(mask: int, member: int) -> bool:
    return mask >> member & 1 == 1


@inline
def lowest_only(mask: int) -> int:
    return mask & -mask


@inline
def without_lowest(mask: int) -> int:
    return mask & (mask - 1)


@inline
def stretch(low: int, size: int) -> int:
    """So many members in a row, from `low` up."""
    return (1 << size) - 1 << low


@inline
def next_subset(subset: int, whole: int) -> int:
    """Counting down from `whole`, this visits each of its subsets once."""
    return (subset - 1) & whole
