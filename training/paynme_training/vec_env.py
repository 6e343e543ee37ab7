"""The Stable-Baselines3 `VecEnv`: a finished episode restarts within the same step."""

import time
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

from paynme_agents import gym_envs
from paynme_agents.seating import Opponents, Seating, Turn
from paynme_env import Rules
from paynme_env._kit.checks import seed_or_random
from paynme_env.features import SolverFeatures

_DECIMALS = 6  # as `Monitor` rounds


class SharedVecEnv(VecEnv):
    """One object plays all the matches, so its attributes and methods are every match's."""

    def action_masks(self) -> NDArray[Any]:
        raise NotImplementedError

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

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


class SeatVecEnv(SharedVecEnv):
    """The learner holds one seat of each match. `make_vec_env` makes one."""

    def __init__(
        self,
        rules: Rules,
        num_envs: int,
        opponent: Opponents,
        seed: int | None,
        reward: str,
        on_illegal: str,
        *,
        features: bool | SolverFeatures = False,
        episode: str = "match",
        illegal_penalty: float = 0,
    ) -> None:
        self.rules, self.render_mode = rules, None
        self._seating = Seating(
            rules,
            num_envs,
            opponent,
            reward,
            on_illegal,
            episode=episode,
            illegal_penalty=illegal_penalty,
        )
        self._observer = gym_envs.Observer(rules, features)
        self.seed(seed)
        super().__init__(num_envs, self._observer.space(), spaces.Discrete(rules.num_actions))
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
        return self._observer(self._seating.reset(self._next_rng).observation)

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        turn = self._seating.step(self._actions)
        episodes, after = self._episodes(turn), self._seating.restart_finished()
        rows = gym_envs.infos(self.rules, turn) | {"action_mask": after.action_mask}
        rows["TimeLimit.truncated"] = turn.truncated
        columns = [each.copy() if each.ndim > 1 else each.tolist() for each in rows.values()]
        infos = [dict(zip(rows, values, strict=True)) for values in zip(*columns, strict=True)]
        if episodes:
            last = self._observer(turn.observation[turn.terminated])
            for (game, episode), observation in zip(episodes.items(), last, strict=True):
                infos[game] |= {"terminal_observation": observation, "episode": episode}
        return self._observer(after.observation), turn.reward, turn.terminated.copy(), infos

    def _episodes(self, turn: Turn) -> dict[int, dict[str, Any]]:
        """Add up the rewards. Gives, by game, what `Monitor` says of an episode that has ended."""
        self._returns += turn.reward
        seconds = round(time.monotonic() - self._made, _DECIMALS)
        episodes = {
            game: {
                "r": round(float(self._returns[game]), _DECIMALS),
                "l": int(self._seating.steps[game]),
                "t": seconds,
            }
            for game in np.flatnonzero(turn.terminated).tolist()
        }
        self._returns[turn.terminated] = 0
        return episodes
