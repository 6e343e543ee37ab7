"""Reads what an agent is given, and trusts no mask: the observation says what is legal."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from paynme_env._kit.engine import ALL_GOOD, OVER, Engine, compiled, is_within, masks
from paynme_env._kit.kernels import Array, Record, entry, inline, named
from paynme_env._kit.rulebook import Rules

# What reading a row finds. From 0 up, it is an action that the mask allows and the rules do not.
TO_ACT, FINISHED, NO_POSITION, EMPTY_MASK, TOO_NARROW = range(-5, 0)


@functools.cache
def reader(engine: Engine) -> Callable[[Record, Record, Array, Array, Array], int]:
    """The kernel that fills a state from one row, with the legal actions that its mask allows."""
    read, num_actions = engine.read, engine.num_actions
    check_legal = engine.check_legal or engine.update_legal

    @inline
    @named(engine.name)
    def read_position(game: Record, options: Record, bounds: Array, row: Array, mask: Array) -> int:
        if not (is_within(row, bounds) and read(game, options, row)):
            return NO_POSITION
        if game.phase == OVER:
            return FINISHED
        if game.player != 0:
            return NO_POSITION
        masks.read_mask(game, num_actions, mask)
        check_legal(game)
        illegal = masks.narrow_to(game, num_actions, mask)
        if illegal >= 0:
            return illegal
        return TO_ACT if masks.count_legal(game) else EMPTY_MASK

    return read_position


@functools.cache
def _loop(engine: Engine) -> Callable[..., tuple[int, int]]:
    read_position = reader(engine)

    @entry
    @named(engine.name)
    def check(
        games: Array,
        options: Array,
        bounds: Array,
        rows: Array,
        allowed: Array,
        needs_position: bool,
    ) -> tuple[int, int]:
        for i in range(len(rows)):
            found = read_position(games[0], options[0], bounds, rows[i], allowed[i])
            if found > FINISHED and (needs_position or found != NO_POSITION):
                return i, found
        return ALL_GOOD, TO_ACT

    return check


def refusal(rules: Rules, row: int, found: int) -> ValueError:
    causes = {
        NO_POSITION: f"row {row} is not the observation of a player who is to act",
        EMPTY_MASK: f"the mask in row {row} allows no action",
        TOO_NARROW: f"the mask in row {row} forbids the legal move that this agent would make, "
        "and its script has no next choice",
    }
    if found in causes:
        return ValueError(causes[found])
    return ValueError(
        f"the mask in row {row} allows `{rules.action_name(found)}`, which is not legal in that "
        "row's observation"
    )


def check_masks(
    rules: Rules, rows: NDArray[np.int16], allowed: NDArray[np.int8], needs_position: bool = True
) -> None:
    """Raise unless each mask allows some of its observation's legal actions, and no other."""
    engine, options, layout = own = compiled(rules)
    row, found = _loop(engine)(
        own.new_states(1), options, layout.bounds, rows, allowed, needs_position
    )
    if row != ALL_GOOD:
        raise refusal(rules, row, found)
