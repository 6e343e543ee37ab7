"""What an agent is."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_env import Rules
from paynme_env._kit.checks import for_kernel


class Agent(Protocol):
    """Anything with this `act`.

    An agent with `stateful = True` is made anew for each match and seat, and gets one row a call.
    One whose `act` has a third parameter, `context`, is given a `Context` with the history.
    """

    def act(self, observation: NDArray[Any], action_mask: NDArray[Any]) -> NDArray[Any]:
        """(N, size) observations and (N, actions) masks -> (N,) action ids."""
        ...


Factory = Callable[[Rules, int], Agent]
"""`factory(rules, seed)` makes an agent."""


class RowsFailedError(ValueError):
    """`act` has no answer for some rows. The arena keeps its answers for the others."""

    def __init__(self, actions: NDArray[np.int64], causes: Mapping[int, str]) -> None:
        super().__init__(actions, causes)
        self.actions, self.causes = actions, dict(causes)

    def __str__(self) -> str:
        return next(iter(self.causes.values()))


class UnusableAgentError(ValueError):
    """An agent failed for a cause that is not its play, so a run stops whatever `on_fault` is."""


AGENT_KINDS = (
    "random, greedy, expert, search, champion, a version such as expert-v0, a run folder, "
    "llm=MODEL, or package.module:factory"
)


def checked_mask(rules: Rules, observation: ArrayLike, action_mask: ArrayLike) -> NDArray[np.int8]:
    """Check the shapes of `act`'s arguments, and give the masks as the kernels take them."""
    shape, mask = np.shape(observation), np.asarray(action_mask)
    if len(shape) != 2 or shape[1] != rules.observation_size:
        raise ValueError(f"observations must have shape (N, {rules.observation_size}), not {shape}")
    if mask.shape != (shape[0], rules.num_actions):
        raise ValueError(f"masks must have shape {(shape[0], rules.num_actions)}, not {mask.shape}")
    if mask.dtype.kind not in "biuf":
        raise ValueError(f"masks must be numbers or booleans, not {mask.dtype}")
    return for_kernel((mask if mask.itemsize == 1 else mask != 0).view(np.int8), np.int8)
