"""What an agent is, what it is told, and how it is asked."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_env import Event
from paynme_env._util.checks import for_kernel, shown, whole_number
from paynme_env.rules import Rules


class Context:
    """For each row of a call: whose turn it is, and what that seat has seen since its last.

    An agent whose `act` has a `context` parameter gets one in the arena, in `paynme play`, in
    `studies.play`, in training, and as an opponent in the Gymnasium environments. No history is
    kept unless an agent has that parameter.

    The first call of a match holds all of it so far. That is many moves after `--resume`, or after
    an undo in `paynme play`. The history has the move that was played, which after a fault is not
    the agent's.

    If the agent has a method `finish(context)`, that is given the last events of finished matches.
    There `is_first` marks a seat that never moved.

    Attributes:
        slot: (N,) numbers below `num_slots`, one for each match and seat. A slot is used again
            after its match.
        num_slots: how many memories the agent needs.
        is_first: (N,) whether this is the slot's first move of a match. If so, clear its memory.
    """

    def __init__(
        self,
        slot: NDArray[np.int64],
        num_slots: int,
        is_first: NDArray[np.bool_],
        events: Callable[[], list[tuple[Event, ...]]],
        recent: Callable[[int], NDArray[np.int16]],
    ) -> None:
        self.slot = slot
        """(N,) ints below `num_slots`: one for each match and seat, used again after the match."""
        self.num_slots = num_slots
        self.is_first = is_first
        """(N,): whether this is the slot's first move of a match."""
        self._events, self._recent = events, recent

    @functools.cached_property
    def events(self) -> list[tuple[Event, ...]]:
        """For each row, the events since that slot last acted, its own move included."""
        return self._events()

    def recent(self, length: int) -> NDArray[np.int16]:
        """The last events of the round as each row's seat saw them. Call it before `act` returns.

        Args:
            length: how many, at most 256.

        Returns:
            (N, length, 3) `int16`, oldest first, and padded in front with -1. An event is:

            - the seat that moved, counted from the observer;
            - its action's id;
            - the one card that the observer saw move. It is -1 for another seat's draw from the
              stock, for a move with no card, and for a meld, whose id names its cards.

            A round's first event is its deal: the dealer, `rules.num_actions` and the face-up card.
        """
        return self._recent(length)


class Agent(Protocol):
    """Anything with this `act`.

    The rows of a call are different matches, and some are the same deal from other seats.

    An agent whose `act` has a third parameter, `context`, is given a `Context` with the history. An
    agent with `stateful = True` is instead made anew for each match and seat. It gets one row a
    call, which is far slower.
    """

    def act(self, observation: NDArray[Any], action_mask: NDArray[Any]) -> NDArray[Any]:
        """(N, size) observations and (N, actions) masks -> (N,) action ids."""
        ...


Factory = Callable[[Rules, int], Agent]
"""`factory(rules, seed)` makes an agent."""


class RowsFailedError(ValueError):
    """Raise this from `act` if only some rows failed. The arena keeps the answers for the others.

    Args:
        actions: the answers, with -1 in the rows that failed.
        causes: what went wrong, by row.
    """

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


MAX_CONCURRENCY = 1024


def made_by(factory: Factory, rules: Rules, seed: int) -> Agent:
    made = factory(rules, seed)
    if not callable(getattr(made, "act", None)):
        raise ValueError(f"the factory {shown(factory)} gave {shown(made)}, which has no act()")
    return made


def wants_context(agent: Any) -> bool:
    """Reading a signature is slow: in a loop, ask once."""
    try:
        return "context" in inspect.signature(agent.act).parameters
    except (TypeError, ValueError):  # one that is not written in Python
        return False


def is_stateful(agent: Any) -> bool:
    return bool(getattr(agent, "stateful", False))


def concurrency_of(factory: Any) -> int | None:
    """How many questions a slow agent takes at once. None for an agent that is not slow."""
    given = getattr(factory, "concurrency", None)
    return None if given is None else whole_number("concurrency", given, 1, MAX_CONCURRENCY)


def act(agent: Any, observation: NDArray[Any], mask: NDArray[Any], context: Context | None) -> Any:
    """`context` is None for an agent that wants none."""
    if context is None:
        return agent.act(observation, mask)
    return agent.act(observation, mask, context=context)


def finish(agent: Any, context: Context) -> None:
    if hasattr(agent, "finish"):
        agent.finish(context)


def is_by_round(episode: Any, reward: str | None = None) -> bool:
    if not isinstance(episode, str) or episode not in ("match", "round"):
        raise ValueError(f"episode must be 'match' or 'round', not {shown(episode)}")
    if episode == "round" and reward == "win":
        raise ValueError("reward='win' is paid once a match, so it needs episode='match'")
    return episode == "round"
