"""An agent that plays as another does, but for one habit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents import _asking
from paynme_agents.base import Factory
from paynme_agents.registry import AgentSpec, make_agent, resolve
from paynme_env import Rules
from paynme_env._kit.checks import shown
from paynme_env._kit.rulebook import Decoded

Never = Callable[[Decoded, NDArray[np.int8]], ArrayLike]
Instead = Callable[[Decoded, NDArray[np.int8], NDArray[np.int64]], ArrayLike]


def _checked_marks(given: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    marks = np.asarray(given)
    if marks.dtype.kind not in "biu" or marks.shape not in (shape, shape[1:]):
        what = f"{marks.dtype} of shape {marks.shape}" if marks.ndim else shown(given)
        raise ValueError(
            f"never must give true or false for each action, of shape {shape[1:]} or {shape}, "
            f"not {what}"
        )
    return marks != 0


@dataclass(frozen=True)
class _Variant:
    usual: Factory
    never: Never | None
    instead: Instead | None

    def __call__(self, rules: Rules, seed: int | None = 0) -> "_VariantAgent":
        return _VariantAgent(self, rules, seed)


class _VariantAgent:
    def __init__(self, variant: _Variant, rules: Rules, seed: int | None) -> None:
        self._variant, self._rules = variant, rules
        self._usual = make_agent(variant.usual, rules, seed)
        if _asking.wants_context(self._usual) or _asking.is_stateful(self._usual):
            raise ValueError("a variant is of an agent that needs no history")

    def act(self, observation: Any, action_mask: Any) -> NDArray[np.int64]:
        seen, legal = self._rules.decode(observation), np.asarray(action_mask)
        allowed = legal
        if self._variant.never is not None:
            allowed = legal * ~_checked_marks(self._variant.never(seen, legal), legal.shape)
            allowed = np.where(allowed.any(axis=1, keepdims=True), allowed, legal)
        actions = np.asarray(self._usual.act(observation, allowed))
        if self._variant.instead is None:
            return actions
        return np.asarray(self._variant.instead(seen, legal, actions))


def except_that(
    agent: AgentSpec, *, never: Never | None = None, instead: Instead | None = None
) -> Factory:
    """A factory of "this agent, except…". `seen` is `rules.decode` of a batch of observations.

    Args:
        never: `never(seen, action_mask)` marks the actions to avoid, as (N, actions) or (actions,).
            The agent picks among the others, if there are any. A scripted one raises where it has
            no next choice.
        instead: `instead(seen, action_mask, actions)` turns the agent's moves into those to play.
    """
    if not any(map(callable, (never, instead))) or not all(
        own is None or callable(own) for own in (never, instead)
    ):
        raise ValueError("except_that takes a function as `never`, as `instead`, or as both")
    return _Variant(resolve(agent), never, instead)
