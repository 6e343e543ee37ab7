"""The classes that OpenSpiel sees. Importing this registers every game with it."""

import dataclasses
import functools
import json
import random
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn

import numpy as np
import pyspiel

from paynme_env import cards
from paynme_env._core.engine import MARGIN, POINTS, REWARDS, WIN, reward_kind
from paynme_env._registry import GAMES
from paynme_env._util.checks import shown, whole_number
from paynme_env.open_spiel._match import DRAW, FIRST_DEALER, MOVE, NOTHING, Match, outcome_name
from paynme_env.open_spiel._resampling import resample
from paynme_env.rules import Rules, at_every_size

_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
_DEALING = "The cards are being dealt."


def _no_tensor(*_: Any, **__: Any) -> NoReturn:
    """Refuses as OpenSpiel's own games do. For a Python game it would give an empty tensor."""
    raise pyspiel.SpielError(
        "this game has no information state tensor: use the observation tensor, "
        "or information_state_string for perfect recall"
    )


class SpielGame(pyspiel.Game):
    def __init__(self, rules: Rules, reward: str) -> None:
        kind = reward_kind(reward)
        low, high = _utility_bounds(rules, kind)
        turns = rules.players * (rules.max_turns + 1)  # one more each, for last turns
        info = pyspiel.GameInfo(
            num_distinct_actions=rules.num_actions,
            max_chance_outcomes=FIRST_DEALER + rules.players,
            num_players=rules.players,
            min_utility=low,
            max_utility=high,
            utility_sum=None if kind == POINTS else 0.0,
            # A turn has two moves, and each further one lays a card. Chance's nodes are fewer:
            # one a turn, and the deal. OpenSpiel takes this for their bound too.
            max_game_length=_most_rounds(rules) * (2 * turns + len(rules.deck)),
        )
        super().__init__(_game_type(rules, kind), info, _parameters(rules, reward))
        self.rules, self.reward, self._start = rules, reward, Match.start(rules, kind)

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def make_py_observer(self, kind: Any = None, params: Any = None) -> "Observer | None":
        """A seat's view: what is public, and its own cards. OpenSpiel expects None for another."""
        if isinstance(kind, Mapping):  # OpenSpiel's C++ passes only the parameters, if no kind
            kind, params = None, kind
        if params:
            raise ValueError(f"the observer takes no parameters, and got {shown(params)}")
        own_cards = pyspiel.PrivateInfoType.SINGLE_PLAYER
        if kind is not None and not (kind.public_info and kind.private_info == own_cards):
            return None
        return Observer(self.rules, perfect_recall=kind is not None and kind.perfect_recall)

    def action_to_string(self, player: int, action: int) -> str:
        return outcome_name(action) if player == _CHANCE else self.rules.action_name(action)

    information_state_tensor_shape = information_state_tensor_size = _no_tensor

    def _state_after(self, actions: Iterable[int]) -> "SpielState":
        state = self.new_initial_state()
        for action in actions:
            state.apply_action(action)
        return state

    def __reduce__(self) -> tuple[Any, ...]:
        return SpielGame, (self.rules, self.reward)


class SpielState(pyspiel.State):
    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self._match = game._start

    def current_player(self) -> int:
        match = self._match
        if match.waits_for == MOVE:
            return match.game.player
        return _TERMINAL if match.waits_for == NOTHING else _CHANCE

    def is_terminal(self) -> bool:
        return self._match.waits_for == NOTHING

    def _legal_actions(self, player: int) -> list[int]:
        return self._match.game.legal_actions()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return self._match.chances()

    def _apply_action(self, action: int) -> None:
        self._match = self._match.after(action)

    def _action_to_string(self, player: int, action: int) -> str:
        return self.get_game().action_to_string(player, action)

    def rewards(self) -> list[float]:
        return list(self._match.paid)

    def returns(self) -> list[float]:
        return list(self._match.returns)

    information_state_tensor = _no_tensor

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SpielState":
        """A state with a history of its own, which the player cannot tell from this one."""
        game = self.get_game()
        player = whole_number("the player", player, 0, game.rules.players - 1)
        return game._state_after(
            resample(game._start, self._match, player, random.Random(sampler()))
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return SpielGame._state_after, (self.get_game(), self.history())

    def __str__(self) -> str:
        match = self._match
        if not match.is_dealt:
            return (
                f"Totals: {match.game.scores}. Dealt so far: {cards.text(match.dealt) or 'none'}."
            )
        table = match.game.snapshot()
        turn = "is drawing" if match.waits_for == DRAW else "is to act"
        lines = [
            f"Round {table.round}. Totals: {table.scores}. Dealer: player {table.dealer}.",
            "The match is over." if match.game.done else f"Player {table.player} {turn}.",
            *(f"Player {seat}: {cards.text(hand)}" for seat, hand in enumerate(table.hands)),
            *(f"On the table: {meld}" for meld in table.table),
            f"Pile, top first: {cards.text(table.pile)}",
            f"Cards in the stock: {len(table.stock)}",
        ]
        return "\n".join(lines)


class Observer:
    """With perfect recall a seat's events, which have no tensor; else its observation."""

    def __init__(self, rules: Rules, perfect_recall: bool) -> None:
        self.tensor = None if perfect_recall else np.zeros(rules.observation_size, np.float32)
        self.dict = {} if perfect_recall else {"observation": self.tensor}

    def set_from(self, state: SpielState, player: int) -> None:
        if self.tensor is not None:
            self.tensor[:] = state._match.game.observe(player) if state._match.is_dealt else 0

    def string_from(self, state: SpielState, player: int) -> str:
        match = state._match
        player = whole_number("the player", player, 0, match.rules.players - 1)
        if self.tensor is not None:
            return match.rules.describe(match.game.observe(player)) if match.is_dealt else _DEALING
        lines = [f"You are player {player}.", *[seen.lines[player] for seen in match.seen]]
        if match.waits_for == DRAW:
            lines.append("A card is being drawn from the stock.")
        return "\n".join(lines)


def _utility_bounds(rules: Rules, reward: int) -> tuple[float, float]:
    limits = rules._own_limits()
    low, high = sorted(rules.sign * limits[name] for name in ("lowest_total", "highest_total"))
    if reward == POINTS:
        return low, high
    return (low - high, high - low) if reward == MARGIN else (-1, 1)


def _parameters(rules: Rules, reward: str) -> dict[str, Any]:
    """OpenSpiel has no lists, and splits a game's name at commas. So a list is `[1;2]`.

    It has no `None` either, and no option that may be that can be 0. So 0 stands for it.
    """
    options = {name: 0 if own is None else own for name, own in dataclasses.asdict(rules).items()}
    return {"reward": reward} | {
        name: value if isinstance(value, int) else json.dumps(value, separators=(";", ":"))
        for name, value in options.items()
    }


def _from_parameters(kind: type[Rules], parameters: Mapping[str, Any]) -> SpielGame:
    options = dict(parameters)
    reward = options.pop("reward")
    for name, value in options.items():
        try:
            options[name] = json.loads(value.replace(";", ",")) if isinstance(value, str) else value
        except ValueError:
            raise ValueError(f"{name} must be a list such as [1;2], not {shown(value)}") from None
    for field in dataclasses.fields(kind):
        if type(None) in typing.get_args(field.type):
            options[field.name] = options[field.name] or None
    return SpielGame(kind(**options), reward)


def _most_rounds(rules: Rules) -> int:
    return int(rules._compiled.options["max_rounds"][0])


def _game_type(rules: Rules, reward: int) -> Any:
    spiel, kind, tables = pyspiel.GameType, type(rules), at_every_size(type(rules)())
    pays_at_the_end = reward == WIN or _most_rounds(rules) == 1
    return spiel(
        short_name=f"paynme_{kind._engine.name}",
        long_name=f"{kind.title} (paynme)",
        dynamics=spiel.Dynamics.SEQUENTIAL,
        chance_mode=spiel.ChanceMode.EXPLICIT_STOCHASTIC,
        information=spiel.Information.IMPERFECT_INFORMATION,
        utility=spiel.Utility.GENERAL_SUM if reward == POINTS else spiel.Utility.ZERO_SUM,
        reward_model=spiel.RewardModel.TERMINAL if pays_at_the_end else spiel.RewardModel.REWARDS,
        max_num_players=tables[-1].players,
        min_num_players=tables[0].players,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_parameters(kind(), REWARDS[MARGIN]),
    )


def _register(kind: type[Rules]) -> None:
    make = functools.partial(_from_parameters, kind)
    # OpenSpiel lets go of this after Python has shut down, and freeing it then aborts the process.
    vars(make)["never_freed"] = make
    pyspiel.register_game(_game_type(kind(), MARGIN), make)


for _kind in GAMES.values():
    _register(_kind)
