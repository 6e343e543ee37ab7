"""One match at a time, by itself or as one of a vector environment's."""

from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from paynme_agents.gym_envs import _shown
from paynme_agents.seating import Opponents, Seating
from paynme_env import Game, IllegalActionError, rules_from_dict
from paynme_env._kit.checks import whole_number


class SeatEnv(gymnasium.Env):
    """One match at a time. Further keywords are the options of the rules."""

    metadata = {"render_modes": _shown.RENDER_MODES, "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        game: str = "pay-me",
        opponent: Opponents = "greedy",
        reward: str = "margin",
        on_illegal: str = "random",
        render_mode: str | None = None,
        *,
        features: bool = False,
        episode: str = "match",
        illegal_penalty: float = 0,
        **options: Any,
    ) -> None:
        rules = rules_from_dict({"game": game, **options})
        seating = Seating(
            rules, 1, opponent, reward, on_illegal, episode=episode, illegal_penalty=illegal_penalty
        )
        seating.dealers.own(0)
        self._join(seating, 0, _shown.Observer(rules, features), _shown.known_mode(render_mode))

    @classmethod
    def _within(
        cls, seating: Seating, index: int, observer: _shown.Observer, render_mode: str | None
    ) -> Self:
        """The environment whose match is one of many."""
        env = cls.__new__(cls)
        env._join(seating, index, observer, render_mode)
        return env

    def _join(
        self, seating: Seating, index: int, observer: _shown.Observer, render_mode: str | None
    ) -> None:
        self.rules, self._seating, self._index = seating.env.rules, seating, index
        self._observer, self.observation_space = observer, observer.space()
        self.action_space = spaces.Discrete(self.rules.num_actions)
        self.render_mode = render_mode

    # Gymnasium's `np_random` and `np_random_seed` go through these two, and so reach the dealer.
    @property
    def _np_random(self) -> Any:
        return self._seating.dealers.of(self._index).rng

    @_np_random.setter
    def _np_random(self, rng: Any) -> None:
        self._seating.dealers.own(self._index).rng = rng

    @property
    def _np_random_seed(self) -> Any:
        return self._seating.dealers.of(self._index).seed

    @_np_random_seed.setter
    def _np_random_seed(self, seed: Any) -> None:
        self._seating.dealers.own(self._index).seed = seed

    @property
    def game(self) -> Game:
        """A copy of the match, hidden cards and all."""
        return self._seating.game(self._index)

    @property
    def seat(self) -> int:
        """The learner's seat in this match."""
        return int(self._seating.seats[self._index])

    def set_opponent(self, opponent: Opponents) -> None:
        """Applies to the matches that start later."""
        self._seating.dealers.set_opponent(opponent, self._index)

    def action_masks(self) -> NDArray[np.int8]:
        return self._seating.turn.action_mask[self._index].copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        super().reset(seed=seed)
        self._seating.restart(self._marked(), anew=seed is not None)
        return self._show()

    def step(self, action: Any) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        index, marked = self._index, self._marked()
        if self._seating.turn.terminated[index]:
            over = "match" if self._seating.turn.done[index] else "round"
            raise IllegalActionError(f"the {over} is over: call reset()")
        chosen = whole_number("the action", action, 0, self.rules.num_actions - 1)
        turn = self._seating.advance(marked * chosen, marked, np.zeros(len(marked), bool))
        observation, info = self._show()
        done, truncated = bool(turn.terminated[index]), bool(turn.truncated[index])
        return observation, float(turn.reward[index]), done, truncated, info

    def render(self) -> Any:
        return _shown.frame(self._seating, self._index, self.render_mode)

    def _marked(self) -> NDArray[np.bool_]:
        return np.arange(self._seating.env.num_envs) == self._index

    def _show(self) -> tuple[NDArray[np.float32], dict[str, Any]]:
        turn, index = self._seating.turn, self._index
        if self.render_mode == "human":
            self.render()
        info = {
            name: rows[index].copy() if rows.ndim > 1 else rows[index].item()
            for name, rows in _shown.infos(self.rules, turn).items()
        }
        return self._observer(turn.observation[index]), info
