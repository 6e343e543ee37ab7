"""One match at a time, by itself or as one of a vector environment's."""

from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from paynme_agents._core.network import solver_features
from paynme_agents.gym_envs._seating import Opponents, Seating, Turn
from paynme_env import Game, IllegalActionError, Rules, render, rules_from_dict
from paynme_env._util.checks import whole_number
from paynme_env.features import SolverFeatures

# What the environments show of a turn: observations and infos.

RENDER_MODES = ["ansi", "human", "rgb_array"]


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


class Observer:
    """Turns observations into what a learner is shown: themselves, or their solver features.

    Its space names the features and the kind of `episode`, for saved models.
    """

    def __init__(
        self, rules: Rules, features: bool | SolverFeatures, episode: str | None = None
    ) -> None:
        self._rules, self._episode = rules, episode
        self._features = solver_features(features, rules)

    def space(self) -> spaces.Box:
        low, high = self._rules.observation_bounds
        space: Any = spaces.Box(low.astype(np.float32), high.astype(np.float32), dtype=np.float32)
        if self._features is not None:
            space = FeatureSpace(self._features)
        space.episode = self._episode
        return space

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


def known_mode(render_mode: str | None) -> str | None:
    if render_mode in (None, *RENDER_MODES):
        return render_mode
    gymnasium.logger.warn(f"render_mode {render_mode!r} is not one of {RENDER_MODES}")
    return None


class SeatEnv(gymnasium.Env):
    """One seat of one match at a time. This is what `gymnasium.make` gives.

    The observation is the flat vector as float32. A step pays all that the seat has earned since
    its last action, or since the deal. A match that ends before the learner acts is dealt again.
    Every ending is a termination, unless Gymnasium's `max_episode_steps` cuts the episode short.
    The seed of `reset` decides the deals, the seats and the opponents' own randomness.

    `info` holds `action_mask`, `illegal`, `round_done`, the learner's `seat`, `scores` and
    `winners`. The last two are in the table's order, so the learner's total is `scores[seat]`.
    `winners` is all false until the match is over. `rules` has the rules.

    An action that is no id always raises, and so does a step after the end. If an opponent
    raises or plays illegally, the error reaches you and the environment needs a `reset`.

    Args:
        opponent: an agent's name or factory, or a list of them. Each match draws one for all the
            other seats. One that takes a `context` gets one. Its `finish` is called when a match
            ends or a reset cuts it short, but not after an opponent's error.
        reward: "margin", "points" or "win".
        on_illegal: "random" plays a random legal action, sets `info["illegal"]` and warns once.
            "raise" raises, and changes nothing.
        render_mode: "ansi", "human" or "rgb_array", from the learner's seat. Another only warns.
        features: True shows the solver features, without look-ahead, in place of the
            observation. Give a `SolverFeatures` to choose the look-ahead and the version.
        episode: "match" or "round". The step that ends a round shows the learner's first turn of
            the next, and `reset()` starts from there. It deals a new match only if the match is
            over, the round is not, or you give a seed. A round in which the learner never acts
            is paid with a neighbour. "round" refuses `reward="win"`.
        illegal_penalty: taken from the reward of a step whose action was illegal.
        **options: any option of the rules.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 2}  # noqa: RUF012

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
        self._join(seating, 0, Observer(rules, features, episode), known_mode(render_mode))

    @classmethod
    def _within(
        cls, seating: Seating, index: int, observer: Observer, render_mode: str | None
    ) -> Self:
        """The environment whose match is one of many."""
        env = cls.__new__(cls)
        env._join(seating, index, observer, render_mode)
        return env

    def _join(
        self, seating: Seating, index: int, observer: Observer, render_mode: str | None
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
        """The legal actions. In a finished match it is all ones."""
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
        if self.render_mode == "human":
            print(render.text(self.game, self.seat))
        elif self.render_mode is not None:
            show = render.text if self.render_mode == "ansi" else render.picture
            return show(self.game, self.seat)
        return None

    def _marked(self) -> NDArray[np.bool_]:
        return np.arange(self._seating.env.num_envs) == self._index

    def _show(self) -> tuple[NDArray[np.float32], dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        return self._observer(self._seating.turn.observation[self._index]), self._info()

    def _info(self) -> dict[str, Any]:
        return {
            name: rows[self._index].copy() if rows.ndim > 1 else rows[self._index].item()
            for name, rows in infos(self.rules, self._seating.turn).items()
        }
