"""What one task of a run gives."""

import dataclasses

import numpy as np
from numpy.typing import NDArray


@dataclasses.dataclass(frozen=True)
class Block:
    """What one task gives. Agents are in the table's order, wherever they sat."""

    scores: NDArray[np.int32]  # (deals, rotations, agents)
    luck: NDArray[np.float64] | None  # (deals, agents, kinds of luck), each with expectation 0
    moves: list[int]  # (agents,): those that were timed
    seconds: list[float]
    faults: list[int]  # the moves that were replaced by random ones
    actions: list[NDArray[np.int16]] | None = None  # of each match, if they are to be recorded
