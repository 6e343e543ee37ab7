"""Many matches on one `BatchEnv`, with the interface of `SyncVectorEnv`."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from paynme_agents.gym_envs import _arguments, _shown
from paynme_agents.gym_envs._single import SeatEnv
from paynme_agents.seating import Opponents, Seating, Turn
from paynme_agents.seating._dealer import UNKNOWN_SEED
from paynme_env import rules_from_dict

_COLLECTING = ("ansi_list", "rgb_array_list")  # `render` gives the frames since its last call
_VECTOR_KEYWORDS = (
    "num_envs",
    "vectorization_mode",
    "max_episode_steps",
    "disable_env_checker",
    "autoreset_mode",
)


class SeatVectorEnv(VectorEnv):
    """`autoreset_mode` says when episodes restart. Further keywords are the options of the rules.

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
        *,
        features: bool = False,
        episode: str = "match",
        illegal_penalty: float = 0,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        self.rules = rules_from_dict({"game": game, **options})
        self._limit = _arguments.step_limit(max_episode_steps)
        self._seating = Seating(
            self.rules,
            num_envs,
            opponent,
            reward,
            on_illegal,
            self._limit,
            episode,
            illegal_penalty,
        )
        self._observer = _shown.Observer(self.rules, features)
        self.num_envs, self.autoreset_mode = num_envs, _arguments.autoreset_mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        collecting = render_mode in _COLLECTING
        self.render_mode = render_mode if collecting else _shown.known_mode(render_mode)
        if collecting:
            self.metadata["render_modes"] = [*_shown.RENDER_MODES, render_mode]
        self._frames: list[list[Any]] = [[] for _ in range(num_envs if collecting else 0)]
        self.single_observation_space = self._observer.space()
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            self.single_observation_space = _shown.with_zeros(self.single_observation_space)
        self.single_action_space = spaces.Discrete(self.rules.num_actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    @functools.cached_property
    def envs(self) -> list[SeatEnv]:
        """Each match as an environment of its own."""
        mode = self.render_mode and self.render_mode.removesuffix("_list")
        envs = [
            SeatEnv._within(self._seating, i, self._observer, mode) for i in range(self.num_envs)
        ]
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
            turn = self._seating.restart(marked, anew=self._seed_each(seed, marked))
        elif isinstance(seed, int):
            self._seating.dealers.share(*seeding.np_random(seed))
            turn = self._seating.reset()
        else:
            seeded = self._seed_each(seed, marked)
            going_on = (self._seating.paused & ~seeded).any()
            turn = self._seating.restart(marked, seeded) if going_on else self._seating.reset()
        self._draw(marked, fresh=marked)
        return self._observer(turn.observation), self._infos(turn, marked)

    def step(self, actions: ArrayLike) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        ended, everyone = self._seating.turn.ended, np.ones(self.num_envs, bool)
        if self.autoreset_mode == AutoresetMode.DISABLED and ended.any():
            over = f"the episode of match {ended.argmax()} is over"
            raise ResetNeeded(f"{over}: call reset(options={{'reset_mask': ...}})")
        turn = after = self._seating.step(_arguments.heeded(actions, ended))
        self._draw(everyone, fresh=ended)
        info = self._infos(turn, everyone)
        if self.autoreset_mode == AutoresetMode.SAME_STEP and (ended := turn.ended).any():
            after = self._seating.restart(ended)
            self._draw(ended, fresh=ended)
            for name, rows in _shown.infos(self.rules, after).items():
                info[name][ended] = rows[ended]
            info |= self._final(turn)
        flags = turn.terminated.copy(), turn.truncated.copy()
        return self._observer(after.observation), turn.reward.astype(np.float64), *flags, info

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

    def _seed_each(self, seeds: Any, marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Tells which matches got a seed."""
        given = np.zeros(self.num_envs, bool)
        if seeds is None:
            return given
        for game, seeded in _arguments.generators(seeds, marked).items():
            dealer = self._seating.dealers.own(game)
            if seeded is not None:
                (dealer.rng, dealer.seed), given[game] = seeded, True
        return given

    def _infos(self, turn: Turn, marked: NDArray[np.bool_]) -> dict[str, Any]:
        return _shown.vector_infos(_shown.infos(self.rules, turn), marked)

    def _final(self, turn: Turn) -> dict[str, Any]:
        """How the episodes that restart within this step ended."""
        games, observations = np.flatnonzero(turn.ended), np.full(self.num_envs, None, object)
        for game, observation in zip(games, self._observer(turn.observation[games]), strict=True):
            observations[game] = observation
        return {
            "final_obs": observations,
            "_final_obs": turn.ended,
            "final_info": self._infos(turn, turn.ended),
            "_final_info": turn.ended,
        }

    def _draw(self, marked: NDArray[np.bool_], fresh: NDArray[np.bool_]) -> None:
        """Print or collect the marked matches' frames, if the render mode asks for that."""
        if not self._frames and self.render_mode != "human":
            return
        for game in np.flatnonzero(marked).tolist():
            frame = self.envs[game].render()
            if self._frames:
                if fresh[game]:
                    self._frames[game].clear()
                self._frames[game].append(frame)
