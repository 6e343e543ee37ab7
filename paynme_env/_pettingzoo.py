"""PettingZoo's turn-based interface over `Game`, for every game."""

import itertools
import random
import sys
import warnings
from collections.abc import Iterator
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
import pettingzoo
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from paynme_env import render
from paynme_env._core.engine import reward_kind
from paynme_env._registry import GAMES, rules_from_dict
from paynme_env._util.checks import penalty, shown, whole_number
from paynme_env.game import Game, IllegalActionError
from paynme_env.rules import Rules

_RENDER_MODES = ("ansi", "human", "rgb_array")


def metadata(name: str) -> dict[str, Any]:
    modes = list(_RENDER_MODES)
    return {"name": name, "render_modes": modes, "render_fps": 2, "is_parallelizable": False}


def register(module: ModuleType) -> None:
    """Enter a game by its `NAME_vN` module: in `GAMES`, in PettingZoo, and in the package."""
    GAMES[module.raw_env._kind.game] = module.raw_env._kind
    name = module.raw_env.metadata["name"]
    sys.modules[f"paynme_env.{name}"] = module
    pettingzoo.register("aec", f"paynme/{name.replace('_v', '-v')}", f"paynme_env.{name}:env")


class TableEnv(AECEnv):
    """One match at a time, with the agents `player_0`, `player_1`, … by seat.

    An observation is a dict of `observation` (int16) and `action_mask` (int8). The mask is all
    zero off turn and after the end. An action is an id or its text. The seed decides who acts
    first. `last()` gives all that the agent has earned since its own last action. The end of the
    match terminates every agent, which then steps with None. Nothing is ever truncated.

    `state()` joins every seat's observation, in the order of the seats. `rules` has the rules.
    What a step returns is yours to keep. `copy.deepcopy` and pickle work at any point.

    `env` and `raw_env` are the same class. It checks actions and the order of calls itself,
    because PettingZoo's wrappers cost more than a step does. They can still be put round it.
    It passes PettingZoo's `api_test`, `seed_test` and `render_test` at every number of players.
    `state_test` ignores masks, so it cannot play.

    Args:
        reward: "margin", "points" or "win".
        render_mode: "ansi" returns text, "human" prints it after each reset and step, and
            "rgb_array" returns a picture.
        render_seat: whose view is drawn: a seat, "player" for the seat to act, or "all".
        mask_in: with "info" the observation is the plain array, and the mask is in the agent's
            `info["action_mask"]`.
        on_illegal: "random" plays a random legal action in place of an illegal one, and warns
            the first time. The match's seed picks it. The agent's `info["illegal"]` says
            whether its own last action was replaced. What is no action of the game still raises.
        illegal_penalty: taken from the reward on a step that was replaced. Scores do not change.
        **options: any option of the rules.

    Raises:
        IllegalActionError: an illegal action, or a step after the end. Like the errors below,
            it changes nothing.
        ValueError: a wrong keyword, seed or agent's name.
        RuntimeError: a call before `reset`, or a pass of `agent_iter` without a step.
    """

    _kind: ClassVar[type[Rules]]

    def __init__(
        self,
        *,
        reward: str = "margin",
        render_mode: str | None = None,
        render_seat: int | str = "player",
        mask_in: str = "observation",
        on_illegal: str = "raise",
        illegal_penalty: float = 0.0,
        **options: Any,
    ) -> None:
        super().__init__()
        self.rules = rules = rules_from_dict({"game": self._kind.game} | options)
        if not isinstance(rules, self._kind):
            raise ValueError(f"this environment plays {self._kind.title}, not {rules.title}")
        reward_kind(reward)
        if render_mode not in (None, *_RENDER_MODES):
            modes = ", ".join(_RENDER_MODES)
            raise ValueError(f"render_mode must be one of {modes}, not {shown(render_mode)}")
        if not isinstance(render_seat, str):
            render_seat = whole_number("render_seat", render_seat, 0, rules.players - 1)
        elif render_seat not in ("player", "all"):
            raise ValueError(f"render_seat is a seat, 'player' or 'all', not {shown(render_seat)}")
        self.render_mode, self._render_seat, self._reward = render_mode, render_seat, reward
        self._plain = _one_of("mask_in", mask_in, "observation", "info") == "info"
        self._replaces = _one_of("on_illegal", on_illegal, "raise", "random") == "random"
        self._penalty = penalty(illegal_penalty)
        self._warned = False

        self.possible_agents = [f"player_{seat}" for seat in range(rules.players)]
        self._names = tuple(self.possible_agents)
        self._seats = {agent: seat for seat, agent in enumerate(self._names)}
        self.action_spaces = {agent: spaces.Discrete(rules.num_actions) for agent in self._names}
        self.observation_spaces = {
            agent: _observation_space(rules, self._plain) for agent in self._names
        }
        low, high = (np.tile(bound, rules.players) for bound in rules.observation_bounds)
        self.state_space = spaces.Box(low, high, dtype=np.int16)
        self.agents: list[str] = []
        self._game: Game | None = None
        self._num_actions = rules.num_actions
        self._paid = self._stepped = False

    @property
    def game(self) -> Game:
        """The match in play. Read it or copy it; step it through the environment only."""
        if self._game is None:
            raise RuntimeError("call reset() first")
        return self._game

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[self._names[self._seat_of(agent)]]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[self._names[self._seat_of(agent)]]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start `Game(rules, seed)`. With no seed, one is derived from the last match's.

        The rules stay as they were made: `options` is accepted, and has no meaning here.
        """
        if seed is None and self._game is not None:
            seed = random.Random(self._game.seed).getrandbits(63)
        self._game = Game(self.rules, seed)
        self.agents = list(self._names)
        self.agent_selection = self._names[self._game.player]
        self.rewards = dict.fromkeys(self._names, 0.0)
        self._cumulative_rewards = dict.fromkeys(self._names, 0.0)
        self.terminations = dict.fromkeys(self._names, False)
        self.truncations = dict.fromkeys(self._names, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self._names}
        self._skip_agent_selection = None
        self._paid, self._stepped = False, True
        if self._replaces:
            self._stand_ins = random.Random(f"stand-ins {self._game.seed}")
            self.infos = {agent: {"illegal": False} for agent in self._names}
        if self._plain:
            self._show_masks(self._game)
        if self.render_mode == "human":
            self.render()

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:  # type: ignore[override]
        self.game  # noqa: B018 (it raises before a reset)
        return self._agents_in_turn(max_iter)

    def _agents_in_turn(self, max_iter: int) -> Iterator[str]:
        for count in itertools.count():
            if not self.agents or count >= max_iter:
                return
            if count and not self._stepped:
                raise RuntimeError("call step() or reset() in each pass of an agent_iter() loop")
            self._stepped = False
            yield self.agent_selection

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise RuntimeError("no agent is in play: call reset() first")
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def observe(self, agent: str) -> Any:
        """A dict of the observation and the mask, or with `mask_in="info"` the array alone."""
        game = self._game or self.game
        seat = game._player if agent is self._names[game._player] else self._seat_of(agent)
        if self._plain:
            return game.observe(seat)
        return {"observation": game.observe(seat), "action_mask": self._mask(game, seat)}

    def _mask(self, game: Game, seat: int) -> NDArray[np.int8]:
        return game.action_mask() if seat == game._player else np.zeros(self._num_actions, np.int8)

    def _show_masks(self, game: Game) -> None:
        for agent, info in self.infos.items():
            info["action_mask"] = self._mask(game, self._seats[agent])

    def state(self) -> NDArray[np.int16]:
        """Every seat's observation, joined in the order of the seats."""
        return np.concatenate([self.game.observe(seat) for seat in range(self.rules.players)])

    def step(self, action: int | str | None) -> None:
        """Play an action, as its id or its text. A finished agent's one last action is None."""
        game = self._game or self.game
        self._stepped = True
        if not self.agents:
            raise IllegalActionError("the match is over: call reset()")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            if action is not None:
                raise IllegalActionError(f"the match is over: {agent} must step with None")
            self._leave()
            return
        illegal = False
        if self._replaces:
            illegal = self._play_or_replace(game, action)
        else:
            game.step(action)  # type: ignore[arg-type]
        # The caller may have kept the last infos, and PettingZoo's wrappers write into these.
        self.infos = infos = self.infos.copy()
        for name in infos:
            infos[name] = infos[name].copy()
        if self._replaces:
            self.infos[agent]["illegal"] = illegal
        self._cumulative_rewards[agent] = 0.0
        self.agent_selection = self._names[game._player]
        if self._paid or game._round_done:
            self._pay(game)
        if illegal:
            self._charge(agent)
        if self._plain:
            self._show_masks(game)
        if self.render_mode == "human":
            self.render()

    def _leave(self) -> None:
        """PettingZoo strikes a finished agent out in place, so it is given copies to change."""
        for name in ("agents", "rewards", "terminations", "truncations", "infos"):
            setattr(self, name, getattr(self, name).copy())
        self._was_dead_step(None)

    def _play_or_replace(self, game: Game, action: Any) -> bool:
        """Whether it was replaced. What is no action of this game at all is still refused."""
        chosen = game._action_id(action)
        illegal = 0 <= chosen < self._num_actions and not game.action_mask()[chosen]
        if illegal and not self._warned:
            message = "an illegal action was replaced by a random one: use the action mask"
            warnings.warn(message, stacklevel=3)
            self._warned = True
        game.step(self._stand_ins.choice(game.legal_actions()) if illegal else chosen)
        return illegal

    def _charge(self, agent: str) -> None:
        self.rewards = self.rewards | {agent: self.rewards[agent] - self._penalty}
        self._cumulative_rewards[agent] -= self._penalty
        self._paid = True

    def _pay(self, game: Game) -> None:
        """Pays a round that has ended. On the step after a payment, rewards go back to zero."""
        self.rewards = dict(zip(self._names, game.rewards(self._reward).tolist(), strict=True))
        self._accumulate_rewards()
        self._paid = game.round_done
        if game.done:
            self.terminations = dict.fromkeys(self._names, True)

    def render(self) -> str | NDArray[np.uint8] | None:
        game = self.game
        if self.render_mode is None:
            warnings.warn("render() needs a render_mode, given when the env is made", stacklevel=2)
            return None
        view = self._render_seat
        seat = view if isinstance(view, int) else game.player if view == "player" else None
        if self.render_mode == "rgb_array":
            return render.picture(game, seat, self._names)
        text = render.text(game, seat, self._names)
        if self.render_mode == "ansi":
            return text
        print(text, end="\n\n")
        return None

    def close(self) -> None:
        """Nothing is held open."""

    def _seat_of(self, agent: str) -> int:
        try:
            return self._seats[agent]
        except (KeyError, TypeError):
            last = self._names[-1]
            raise ValueError(f"no agent {shown(agent)}: there are player_0 to {last}") from None


def _one_of(name: str, value: Any, *choices: str) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {shown(value)}")
    return value


def _observation_space(rules: Rules, plain: bool) -> spaces.Space[Any]:
    observation = spaces.Box(*rules.observation_bounds, dtype=np.int16)
    mask = spaces.Box(0, 1, (rules.num_actions,), np.int8)
    return observation if plain else spaces.Dict(observation=observation, action_mask=mask)
