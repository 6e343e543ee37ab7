"""How an agent is asked, wherever agents play."""

import inspect
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents.context import Context
from paynme_env import Step
from paynme_env._kit.checks import whole_number
from paynme_env._kit.engine import BatchEnv, Chronicle, states_of
from paynme_env._kit.rulebook import Rules

MAX_CONCURRENCY = 1024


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


class Narrator(Chronicle):
    """A chronicle that gives contexts."""

    def __init__(self, rules: Rules, matches: int) -> None:
        super().__init__(rules, matches)
        self._untold = np.zeros(self.num_slots, np.bool_)

    def begin(self, states: NDArray[Any], rows: NDArray[Any], watched: ArrayLike) -> None:
        super().begin(states, rows, watched)
        self._untold.reshape(-1, self.rules.players)[rows] = True

    def step(
        self, env: BatchEnv, actions: NDArray[Any], matches: NDArray[Any] | None = None
    ) -> Step:
        """`env.step`, noted. `matches` are those in the env's rows, if it holds only some."""
        self.before_step(states_of(env))
        step = env.step(actions)
        self.after_step(states_of(env), actions, matches)
        return step

    def context(self, matches: NDArray[Any], seats: NDArray[Any]) -> Context:
        slots = matches * self.rules.players + seats
        is_first, self._untold[slots] = self._untold[slots], False
        return Context(slots, self.num_slots, is_first, self.take(slots).events)
