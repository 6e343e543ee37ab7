"""What the environments show of a turn: observations, infos and frames."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from paynme_agents.network import solver_features
from paynme_agents.seating import Seating, Turn
from paynme_env import Rules, render
from paynme_env.features import SolverFeatures

RENDER_MODES = ["ansi", "human", "rgb_array"]


def observation_space(rules: Rules) -> spaces.Box:
    low, high = rules.observation_bounds
    return spaces.Box(low.astype(np.float32), high.astype(np.float32), dtype=np.float32)


class FeatureSpace(spaces.Box):
    """A box that says which solver features fill it, since different ones can be equally long.

    Users' saved models hold it, pickled as `paynme_agents.gym_envs.FeatureSpace`.
    """

    __module__ = "paynme_agents.gym_envs"

    def __init__(self, features: SolverFeatures) -> None:
        super().__init__(-np.inf, np.inf, (features.size,), np.float32)
        self.identity = features.identity

    def __eq__(self, other: object) -> bool:
        """A plain box says nothing of its features, so it is compared as a box."""
        return super().__eq__(other) and getattr(other, "identity", self.identity) == self.identity

    def __repr__(self) -> str:
        return f"{super().__repr__()} of {self.identity}"


def with_zeros(space: spaces.Box) -> spaces.Box:
    """TorchRL writes zeros where there is no final observation, and checks them against this."""
    if isinstance(space, FeatureSpace):
        return space
    return spaces.Box(np.minimum(space.low, 0), np.maximum(space.high, 0), dtype=np.float32)


class Observer:
    """Turns observations into what a learner is shown: themselves, or their solver features."""

    def __init__(self, rules: Rules, features: bool | SolverFeatures) -> None:
        self._features = solver_features(features, rules)
        self._rules = rules

    def space(self) -> spaces.Box:
        if self._features is None:
            return observation_space(self._rules)
        return FeatureSpace(self._features)

    def __call__(self, observation: NDArray[Any]) -> NDArray[np.float32]:
        if self._features is None:
            return observation.astype(np.float32)
        return self._features(observation)


def infos(rules: Rules, turn: Turn) -> dict[str, NDArray[Any]]:
    """One row for each game. The arrays may be the turn's own."""
    points = rules.sign * turn.scores
    return {
        "action_mask": turn.action_mask,
        "illegal": turn.illegal,
        "round_done": turn.round_done,
        "seat": turn.seat,
        "scores": turn.scores,
        "winners": (points == points.max(axis=1, keepdims=True)) & turn.done[:, None],
    }


def vector_infos(rows: dict[str, NDArray[Any]], marked: NDArray[np.bool_]) -> dict[str, Any]:
    """The marked games' infos, in Gymnasium's vector form."""
    info = {}
    for name, values in rows.items():
        info[name], info[f"_{name}"] = values.copy(), marked.copy()
        info[name][~marked] = 0
    return info


def known_mode(render_mode: str | None) -> str | None:
    if render_mode in (None, *RENDER_MODES):
        return render_mode
    gymnasium.logger.warn(f"render_mode {render_mode!r} is not one of {RENDER_MODES}")
    return None


def frame(seating: Seating, index: int, mode: str | None) -> Any:
    """The table as the learner sees it."""
    game, seat = seating.game(index), int(seating.seats[index])
    if mode == "human":
        print(render.text(game, seat))
    elif mode is not None:
        return render.text(game, seat) if mode == "ansi" else render.picture(game, seat)
    return None
