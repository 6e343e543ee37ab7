"""Many matches on one `BatchEnv`, with the interface of `SyncVectorEnv`."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from paynme_agents.gym_envs import _arguments, _shown
from paynme_agents.gym_envs._single import SeatEnv
from paynme_agents.seating import Opponents, Seating
from paynme_agents.seating._dealer import UNKNOWN_SEED
from paynme_env import rules_from_dict

_COLLECTING = ("ansi_list", "rgb_array_list")  # `render` gives the frames since its last call
_VECTOR_KEYWORDS = ("num_envs", "vectorization_mode", "max_episode_steps", "disable_env_checker")


class SeatVectorEnv(VectorEnv):
    """The step after an episode ends restarts it. Further keywords are the options of the rules.

    `disable_env_checker` is taken because `gymnasium.make` takes it. No checker runs here.
    """

    metadata = SeatEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    autoreset_mode = AutoresetMode.NEXT_STEP

    def __init__(
        self,
        num_envs: int = 1,
        game: str = "pay-me",
        opponent: Opponents = "greedy",
        reward: str = "margin",
        on_illegal: str = "random",
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,
        **options: Any,
    ) -> None:
        self.rules = rules_from_dict({"game": game, **options})
        self._limit = _arguments.step_limit(max_episode_steps)
        self._seating = Seating(self.rules, num_envs, opponent, reward, on_illegal, self._limit)
        self.num_envs, self.metadata = num_envs, dict(self.metadata)
        collecting = render_mode in _COLLECTING
        self.render_mode = render_mode if collecting else _shown.known_mode(render_mode)
        if collecting:
            self.metadata["render_modes"] = [*_shown.RENDER_MODES, render_mode]
        self._frames: list[list[Any]] = [[] for _ in range(num_envs if collecting else 0)]
        self.single_observation_space = _shown.observation_space(self.rules)
        self.single_action_space = spaces.Discrete(self.rules.num_actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    @functools.cached_property
    def envs(self) -> list[SeatEnv]:
        """Each match as an environment of its own."""
        mode = self.render_mode and self.render_mode.removesuffix("_list")
        envs = [SeatEnv._within(self._seating, i, mode) for i in range(self.num_envs)]
        if self.spec is not None:
            given = self.spec.kwargs
            kwargs = {name: given[name] for name in given if name not in _VECTOR_KEYWORDS}
            limit = self._limit if isinstance(self._limit, int) else None
            for env in envs:
                env.spec = dataclasses.replace(self.spec, kwargs=kwargs, max_episode_steps=limit)
        return envs

    @property
    def np_random(self) -> Any:
        """Each match's generator. Matches that were seeded together have the same one."""
        return tuple(self._seating.dealers.of(game).rng for game in range(self.num_envs))

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self._seating.dealers.share(value, UNKNOWN_SEED)

    @property
    def np_random_seed(self) -> Any:
        return tuple(self._seating.dealers.of(game).seed for game in range(self.num_envs))

    def set_opponent(self, opponent: Opponents) -> None:
        """Applies to the matches that start later."""
        self._seating.set_opponent(opponent)

    def action_masks(self) -> NDArray[np.int8]:
        return self._seating.turn.action_mask.copy()

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        """One whole number seeds all the matches together. A list seeds each by itself."""
        marked = np.ones(self.num_envs, bool)
        if options is not None and "reset_mask" in options:
            marked = _arguments.reset_mask(options["reset_mask"], self.num_envs)
            self._seed_each(seed, marked)
            self._seating.restart(marked)
        else:
            if isinstance(seed, int):
                self._seating.dealers.share(*seeding.np_random(seed))
            else:
                self._seed_each(seed, marked)
            self._seating.reset()
        return self._show(marked, fresh=marked)

    def step(self, actions: ArrayLike) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        ended = self._seating.turn.ended
        turn = self._seating.advance(_arguments.heeded(actions, ended), ~ended, ended)
        observation, info = self._show(np.ones(self.num_envs, bool), fresh=ended)
        reward = turn.reward.astype(np.float64)
        return observation, reward, turn.done.copy(), turn.truncated.copy(), info

    def render(self) -> tuple[Any, ...]:
        if not self._frames:
            _ = self._seating.turn  # it refuses before a reset
            return tuple(env.render() for env in self.envs)
        frames, self._frames = self._frames, [[] for _ in self._frames]
        return tuple(frames)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each match's attribute of this name, called if it is a method."""
        if name == "render":
            return self.render(*args, **kwargs)
        if name == "set_opponent":  # one at a time, they would each need their own generator
            self.set_opponent(*args, **kwargs)
            return (None,) * self.num_envs
        found = (getattr(env, name) for env in self.envs)
        return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """A list or a tuple holds one value for each match. Anything else is for them all."""
        count = self.num_envs
        listed = values if isinstance(values, list | tuple) else [values] * count
        if len(listed) != count:
            raise ValueError(f"{count} matches need {count} values of {name}, not {len(listed)}")
        for env, value in zip(self.envs, listed, strict=True):
            setattr(env, name, value)

    def _seed_each(self, seeds: Any, marked: NDArray[np.bool_]) -> None:
        if seeds is None:
            return
        for game, seeded in _arguments.generators(seeds, marked).items():
            dealer = self._seating.dealers.own(game)
            if seeded is not None:
                dealer.rng, dealer.seed = seeded

    def _show(
        self, marked: NDArray[np.bool_], fresh: NDArray[np.bool_]
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        """Every observation, and the infos of the marked matches."""
        turn, info = self._seating.turn, {}
        for name, rows in _shown.infos(turn).items():
            info[name], info[f"_{name}"] = rows.copy(), marked.copy()
            info[name][~marked] = 0
        if self._frames or self.render_mode == "human":
            for game in np.flatnonzero(marked).tolist():
                self._draw(game, fresh[game])
        return _shown.observations(turn), info

    def _draw(self, game: int, fresh: bool) -> None:
        frame = self.envs[game].render()
        if self._frames:
            if fresh:
                self._frames[game].clear()
            self._frames[game].append(frame)
