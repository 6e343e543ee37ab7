"""What the learners see."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Turn(NamedTuple):
    """What each learner sees. A finished match shows its final position and a mask of ones."""

    observation: NDArray[np.int16]
    action_mask: NDArray[np.int8]
    player: NDArray[np.int64]
    reward: NDArray[np.float32]
    round_done: NDArray[np.bool_]
    done: NDArray[np.bool_]
    illegal: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    terminated: NDArray[np.bool_]  # the match is done, or the round if that is an episode
    seat: NDArray[np.int64]
    scores: NDArray[np.int32]  # (N, players), by seat at the table

    @property
    def ended(self) -> NDArray[np.bool_]:
        """The episodes that are over, by the rules or by the limit on steps."""
        return self.terminated | self.truncated
