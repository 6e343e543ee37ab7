"""Gymnasium environments in which the learner holds one seat, drawn anew each match."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from paynme_agents.seating._seating import Opponents, Seating
from paynme_env import Game, IllegalActionError, Rules, render, rules_from_dict
from paynme_env._kit.checks import whole_number

_RENDER_MODES = ["ansi", "human", "rgb_array"]
_FRAMES_PER_SECOND = 2


def observation_space(rules: Rules) -> spaces.Box:
    low, high = rules.observation_bounds
    return spaces.Box(low.astype(np.float32), high.astype(np.float32), dtype=np.float32)


def _known_mode(render_mode: str | None) -> str | None:
    if render_mode in (None, *_RENDER_MODES):
        return render_mode
    gymnasium.logger.warn(f"render_mode {render_mode!r} is not one of {_RENDER_MODES}")
    return None


def _frame(seating: Seating, index: int, mode: str | None) -> Any:
    """The table as the learner sees it."""
    game, seat = seating.env.game(index), int(seating.seats[index])
    if mode == "human":
        print(render.text(game, seat))
    elif mode is not None:
        return render.text(game, seat) if mode == "ansi" else render.picture(game, seat)
    return None


class SeatEnv(gymnasium.Env):
    """One match at a time. Further keywords are the options of the rules."""

    metadata = {"render_modes": _RENDER_MODES, "render_fps": _FRAMES_PER_SECOND}  # noqa: RUF012

    def __init__(
        self,
        game: str = "pay-me",
        opponent: Opponents = "greedy",
        reward: str = "margin",
        on_illegal: str = "random",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.rules = rules_from_dict({"game": game, **options})
        self._seating = Seating(self.rules, 1, opponent, reward, on_illegal)
        self.observation_space = observation_space(self.rules)
        self.action_space = spaces.Discrete(self.rules.num_actions)
        self.render_mode = _known_mode(render_mode)

    @property
    def game(self) -> Game:
        """A copy of the match, hidden cards and all."""
        return self._seating.env.game(0)

    @property
    def seat(self) -> int:
        """The learner's seat in this match."""
        return int(self._seating.seats[0])

    def set_opponent(self, opponent: Opponents) -> None:
        """Applies to the matches that start later."""
        self._seating.set_opponent(opponent)

    def action_masks(self) -> NDArray[np.int8]:
        return self._seating.turn.action_mask[0].copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        super().reset(seed=seed)
        self._seating.reset(self.np_random)
        return self._show()

    def step(self, action: Any) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        if self._seating.turn.done[0]:
            raise IllegalActionError("the match is over: call reset()")
        chosen = whole_number("the action", action, 0, self.rules.num_actions - 1)
        turn = self._seating.step([chosen])
        observation, info = self._show()
        return observation, float(turn.reward[0]), bool(turn.done[0]), False, info

    def render(self) -> Any:
        return _frame(self._seating, 0, self.render_mode)

    def _show(self) -> tuple[NDArray[np.float32], dict[str, Any]]:
        turn = self._seating.turn
        if self.render_mode == "human":
            self.render()
        info = {"action_mask": self.action_masks(), "illegal": bool(turn.illegal[0])}
        return turn.observation[0].astype(np.float32), info


class SeatVectorEnv(VectorEnv):
    """Many matches on one `BatchEnv`. The step after a match ends restarts it."""

    metadata = SeatEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        game: str = "pay-me",
        opponent: Opponents = "greedy",
        reward: str = "margin",
        on_illegal: str = "random",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.rules = rules_from_dict({"game": game, **options})
        self._seating = Seating(self.rules, num_envs, opponent, reward, on_illegal)
        self.num_envs, self.render_mode = num_envs, _known_mode(render_mode)
        self.single_observation_space = observation_space(self.rules)
        self.single_action_space = spaces.Discrete(self.rules.num_actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def set_opponent(self, opponent: Opponents) -> None:
        """Applies to the matches that start later."""
        self._seating.set_opponent(opponent)

    def action_masks(self) -> NDArray[np.int8]:
        return self._seating.turn.action_mask.copy()

    def reset(
        self, *, seed: int | list[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        if options and "reset_mask" in options:
            raise ValueError("matches restart by themselves: reset_mask is not supported")
        if isinstance(seed, list):
            seed = int(np.random.SeedSequence(seed).generate_state(1)[0])
        super().reset(seed=seed)
        self._seating.reset(self.np_random)
        return self._show()

    def step(self, actions: ArrayLike) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        turn = self._seating.step(actions)
        observation, info = self._show()
        return observation, turn.reward, turn.done.copy(), np.zeros(self.num_envs, bool), info

    def render(self) -> tuple[Any, ...]:
        return tuple(_frame(self._seating, i, self.render_mode) for i in range(self.num_envs))

    def _show(self) -> tuple[NDArray[np.float32], dict[str, Any]]:
        turn = self._seating.turn
        info = {"action_mask": self.action_masks(), "illegal": turn.illegal}
        info |= {f"_{name}": np.ones(self.num_envs, bool) for name in info}
        return turn.observation.astype(np.float32), info
