"""The Stable-Baselines3 `VecEnv`: a finished match restarts within the same step."""

import time
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

from paynme_agents.gym_envs import observation_space
from paynme_agents.seating import Opponents, Seating, Turn
from paynme_env import Rules
from paynme_env._kit.checks import seed_or_random

_DECIMALS = 6  # as `Monitor` rounds


class SeatVecEnv(VecEnv):
    """The learner holds one seat of each match. `make_vec_env` makes one."""

    def __init__(
        self,
        rules: Rules,
        num_envs: int,
        opponent: Opponents,
        seed: int | None,
        reward: str,
        on_illegal: str,
    ) -> None:
        self.rules, self.render_mode = rules, None
        self._seating = Seating(rules, num_envs, opponent, reward, on_illegal)
        self.seed(seed)
        super().__init__(num_envs, observation_space(rules), spaces.Discrete(rules.num_actions))
        self._returns, self._made = np.zeros(num_envs), time.monotonic()

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Takes effect at the next `reset`. One generator serves all the matches."""
        chosen = seed_or_random(seed)
        self._next_rng = np.random.default_rng(chosen)
        return [chosen] * self._seating.env.num_envs

    def set_opponent(self, opponent: Opponents) -> None:
        """Applies to the matches that start later."""
        self._seating.set_opponent(opponent)

    def action_masks(self) -> NDArray[np.int8]:
        return self._seating.turn.action_mask.copy()

    def reset(self) -> NDArray[np.float32]:
        self._returns[:] = 0
        return self._seating.reset(self._next_rng).observation.astype(np.float32)

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        turn = self._seating.step(self._actions)
        infos = self._infos(turn)
        after = self._seating.restart_finished() if turn.done.any() else turn
        for info, mask in zip(infos, after.action_mask.copy(), strict=True):
            info["action_mask"] = mask
        return after.observation.astype(np.float32), turn.reward, turn.done.copy(), infos

    def _infos(self, turn: Turn) -> list[dict[str, Any]]:
        infos: list[dict[str, Any]] = [
            {"illegal": illegal, "TimeLimit.truncated": False} for illegal in turn.illegal.tolist()
        ]
        self._returns += turn.reward
        for game in np.flatnonzero(turn.done):
            infos[game] |= {
                "terminal_observation": turn.observation[game].astype(np.float32),
                "episode": {
                    "r": round(float(self._returns[game]), _DECIMALS),
                    "l": int(self._seating.steps[game]),
                    "t": round(time.monotonic() - self._made, _DECIMALS),
                },
            }
            self._returns[game] = 0
        return infos

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._for_all(attr_name, indices)
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        if method_name == "action_masks":
            masks = self.action_masks()
            return masks if indices is None else masks[list(self._get_indices(indices))]
        self._for_all(method_name, indices)
        return [getattr(self, method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        """It passes for `Monitor`, so evaluations read `info["episode"]`, not scaled rewards."""
        return [issubclass(Monitor, wrapper_class) for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release."""

    def _for_all(self, name: str, indices: Any) -> None:
        if sorted(self._get_indices(indices)) != list(range(self.num_envs)):
            raise ValueError(f"{name} is shared by all the matches: give no indices")
