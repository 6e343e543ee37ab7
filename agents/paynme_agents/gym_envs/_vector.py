"""Many matches on one `BatchEnv`, with the interface of `SyncVectorEnv`."""

import dataclasses
import functools
import math
from collections.abc import Sequence, Sized
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from paynme_agents.gym_envs._seating import UNKNOWN_SEED, Opponents, Seating, Turn
from paynme_agents.gym_envs._single import FeatureSpace, Observer, SeatEnv, infos, known_mode
from paynme_env import rules_from_dict
from paynme_env._util.checks import shown

# Arguments, taken and refused as `SyncVectorEnv` does:

Seeded = tuple[np.random.Generator, int]
_NO_LIMIT = -1  # as in `gymnasium.make`


def _step_limit(steps: Any) -> float:
    if steps is None or steps == _NO_LIMIT:
        return math.inf
    if not isinstance(steps, int):
        raise TypeError(f"max_episode_steps must be an int, not {shown(steps)}")
    if steps < 1:
        raise ValueError(f"max_episode_steps must be at least 1, not {shown(steps)}")
    return steps


def _autoreset_mode(mode: Any) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        known = ", ".join(repr(each.value) for each in AutoresetMode)
        message = f"autoreset_mode must be an AutoresetMode or one of {known}, not {shown(mode)}"
        raise ValueError(message) from None


def _reset_mask(mask: Any, count: int) -> NDArray[np.bool_]:
    if not isinstance(mask, np.ndarray):
        raise TypeError(f"reset_mask must be a numpy array, not {shown(mask)}")
    if mask.shape != (count,):
        raise ValueError(f"reset_mask must have shape {(count,)}, not {mask.shape}")
    if mask.dtype != np.bool_:
        raise TypeError(f"reset_mask must hold booleans, not {mask.dtype}")
    if not mask.any():
        raise ValueError("reset_mask must mark at least one match")
    return mask


def _generators(seeds: Any, marked: NDArray[np.bool_]) -> dict[int, Seeded | None]:
    """For each marked game its generator and seed, or None if it is to go on unseeded."""
    if isinstance(seeds, int):
        seeds = range(seeds, seeds + len(marked))
    if not isinstance(seeds, Sized):
        raise TypeError(f"seed must be an int, a list of seeds or None, not {shown(seeds)}")
    if len(seeds) != len(marked):
        raise ValueError(f"{len(marked)} matches need {len(marked)} seeds, not {len(seeds)}")
    listed: Any = seeds
    plain = [int(seed) if isinstance(seed, np.integer) else seed for seed in listed]
    return {
        game: None if plain[game] is None else seeding.np_random(plain[game])
        for game in np.flatnonzero(marked).tolist()
    }


def _heeded(actions: Any, ignored: NDArray[np.bool_]) -> Any:
    """The actions. In a list, anything at all may stand for one that is ignored."""
    if not isinstance(actions, list | tuple) or len(actions) != len(ignored):
        return actions
    return [0 if skip else action for action, skip in zip(actions, ignored.tolist(), strict=True)]


# The environment:

_COLLECTING = ("ansi_list", "rgb_array_list")  # `render` gives the frames since its last call
_VECTOR_KEYWORDS = (
    "num_envs",
    "vectorization_mode",
    "max_episode_steps",
    "disable_env_checker",
    "autoreset_mode",
)


class SeatVectorEnv(VectorEnv):
    """Many `SeatEnv` matches on one `BatchEnv`. This is what `gymnasium.make_vec` gives.

    It takes the keywords of `SeatEnv`. It has the interface of `SyncVectorEnv` and gives the same
    results, except when one number seeds all the matches. A refused seed or action changes no
    match.

    For `wrappers` or `vector_kwargs`, Gymnasium needs `vectorization_mode="sync"` or `"async"`.
    There the autoreset mode goes in `vector_kwargs`.

    Args:
        max_episode_steps: truncates an episode after so many of the learner's actions.
        disable_env_checker: taken because `gymnasium.make` takes it. No checker runs here.
        autoreset_mode: an `AutoresetMode` or its string. Under "NextStep", the step after an
            ending ignores its action and restarts the episode. Under "SameStep", the same step
            restarts it, and the end is in `infos["final_obs"]` and `infos["final_info"]`. Under
            "Disabled", `step` raises until you restart it with a `reset_mask`.

            TorchRL's `GymWrapper` takes the last two, and passes on the infos under "SameStep".
            That mode widens the observation space to hold the zeros that TorchRL writes.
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
        self._limit = _step_limit(max_episode_steps)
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
        self._observer = Observer(self.rules, features, episode)
        self.num_envs, self.autoreset_mode = num_envs, _autoreset_mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        collecting = render_mode in _COLLECTING
        self.render_mode = render_mode if collecting else known_mode(render_mode)
        if collecting:
            self.metadata["render_modes"] = [*SeatEnv.metadata["render_modes"], render_mode]
        self._frames: list[list[Any]] = [[] for _ in range(num_envs if collecting else 0)]
        space = self._observer.space()
        if self.autoreset_mode == AutoresetMode.SAME_STEP and not isinstance(space, FeatureSpace):
            # TorchRL writes zeros where there is no final observation, and checks them.
            low, high = np.minimum(space.low, 0), np.maximum(space.high, 0)
            space = spaces.Box(low, high, dtype=np.float32)
        self.single_observation_space = space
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
        """Start every match anew, or those that `options["reset_mask"]` marks.

        Args:
            seed: one number gives all the matches one generator, which is fastest. The deals are
                then not those of that seed and the next ones. A list gives each match its own,
                and it plays what `gymnasium.make` does with that seed. Opponents other than
                `greedy` and `expert` are then asked match by match. One number with a
                `reset_mask` seeds each marked match with that number plus its index. None keeps
                the generators that the matches have.
            options: it is left as it is.
        """
        marked = np.ones(self.num_envs, bool)
        if options is not None and "reset_mask" in options:
            marked = _reset_mask(options["reset_mask"], self.num_envs)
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
        turn = after = self._seating.step_all(_heeded(actions, ended))
        self._draw(everyone, fresh=ended)
        info = self._infos(turn, everyone)
        if self.autoreset_mode == AutoresetMode.SAME_STEP and (ended := turn.ended).any():
            after = self._seating.restart(ended)
            self._draw(ended, fresh=ended)
            for name, rows in infos(self.rules, after).items():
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
        for game, seeded in _generators(seeds, marked).items():
            dealer = self._seating.dealers.own(game)
            if seeded is not None:
                (dealer.rng, dealer.seed), given[game] = seeded, True
        return given

    def _infos(self, turn: Turn, marked: NDArray[np.bool_]) -> dict[str, Any]:
        """The marked games' infos, in Gymnasium's vector form."""
        info = {}
        for name, values in infos(self.rules, turn).items():
            info[name], info[f"_{name}"] = values.copy(), marked.copy()
            info[name][~marked] = 0
        return info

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
