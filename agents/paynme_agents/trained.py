"""Trained agents. Those with a built-in network are played without torch.

An agent's file is safetensors: float32 weights, and JSON in its metadata. Nothing in it is code.
"""

import dataclasses
import functools
import math
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._core.legal import Legal
from paynme_agents._core.network import Architecture
from paynme_agents._core.profile import profile_of
from paynme_agents._core.scripted import EMPTY_MASK, check_masks, refusal
from paynme_agents._core.seats import Matches, Player, Table
from paynme_agents.base import Context, checked_mask
from paynme_env import Rules, rules_from_dict
from paynme_env._util.checks import integer_array
from paynme_env._util.imports import is_import_path
from paynme_env._util.stored import Format, checksum, other_features, read_tensors, write_tensors
from paynme_env.rules import checked_rules, compiled

LATEST, BEST, RUN_SETTINGS = "latest.safetensors", "best.safetensors", "run.json"
MATCH_REWARD = "win"  # it is paid once and is not in points, so the trainer does not scale it
_ROWS_AT_ONCE = 256  # so that the activations stay in the processor's cache
_TIE = 1e-6  # logits this close for their size are equal, so that rounding seldom picks the move


class Critic(msgspec.Struct, frozen=True):
    """The training settings that say what a network's value estimates."""

    reward: str
    reward_scale: Annotated[float, msgspec.Meta(ge=1e-6, le=1e3)]
    gamma: Annotated[float, msgspec.Meta(ge=0, le=1)]

    @property
    def scale(self) -> float:
        """What the trainer multiplies each reward by."""
        return 1.0 if self.reward == MATCH_REWARD else self.reward_scale


class _RunSettings(msgspec.Struct):
    settings: Critic


class _StoredArchitecture(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A field that is not known here would describe another network."""

    policy: str
    width: int
    lookahead: bool
    feature_version: int = 0


class _StoredAgent(msgspec.Struct, kw_only=True):
    rules: dict[str, Any]
    steps: int | float
    architecture: _StoredArchitecture
    features: str | None = None  # what the weights were fitted to; None is the first release's
    critic: Critic | None = None


_FORMAT = Format("a paynme agent", _StoredAgent, "paynme agent", strict=False)


@dataclasses.dataclass(frozen=True, eq=False)
class TrainedPolicy:
    """Weights, with the rules they were trained under. It is a factory: `policy(rules, seed)`."""

    rules: Rules
    steps: int
    architecture: Architecture
    weights: Mapping[str, NDArray[np.float32]] = dataclasses.field(repr=False)
    critic: Critic | None = None  # None if nothing says how it was trained
    features: str | None = None  # what it was fitted to; None if nothing says

    def __post_init__(self) -> None:
        if self.architecture.is_code:  # it is imported only to play, and may hold a mask of -inf
            if any(np.isnan(array).any() for array in self.weights.values()):
                raise ValueError("its weights are not all numbers")
            return
        if not all(np.isfinite(array).all() for array in self.weights.values()):
            raise ValueError("its weights are not all finite numbers")
        if not self.architecture.build(self.rules).fits(self.weights):
            raise ValueError("its weights do not fit its network")
        if not all(array.dtype == np.float32 for array in self.weights.values()):
            raise ValueError("its weights are not all float32 numbers")

    @classmethod
    def load(cls, path: str | os.PathLike[str], network: str | None = None) -> "TrainedPolicy":
        """From an agent's file, or from a run folder, which gives its latest weights.

        `network` is `package.module:Class`, for weights of a network of your own.
        """
        file = Path(path, LATEST) if os.path.isdir(path) else Path(path)
        stored, weights = read_tensors(file, _FORMAT)
        critic, own = stored.critic or _critic_of_run(file), stored.architecture.policy
        if is_import_path(own) and network is None:
            raise ValueError(
                f"{path} holds weights for your own network, and a file never runs code: "
                f"name the class again, as in {path}@{own}"
            )
        if network is not None and not is_import_path(own):
            raise ValueError(f"{path} holds a built-in network, so it takes no @{network}")
        try:
            fields = msgspec.structs.asdict(stored.architecture)
            fields["policy"] = network or own
            architecture, rules = Architecture(**fields), rules_from_dict(stored.rules)
            if architecture.is_code or stored.features in (None, architecture.features(rules)):
                return cls(rules, int(stored.steps), architecture, weights, critic, stored.features)
        except (ValueError, OverflowError) as error:
            raise ValueError(f"{file} is damaged: {error}") from None
        raise other_features(file, stored.features, str(architecture.features(rules)))

    @functools.cached_property
    def weights_sha256(self) -> str:
        return checksum(self.weights)

    def save(self, path: str | os.PathLike[str]) -> None:
        stored = _StoredAgent(
            rules=self.rules.to_dict(),
            steps=self.steps,
            architecture=_StoredArchitecture(**dataclasses.asdict(self.architecture)),
            features=self.architecture.features(self.rules) or self.features,
            critic=self.critic,
        )
        write_tensors(Path(path), _FORMAT, stored, self.weights)

    def __call__(self, rules: Rules, seed: int | None = 0) -> "TrainedAgent":
        agent = TrainedAgent(self, rules)
        return _Reader(self, rules) if agent.history else agent


def _critic_of_run(file: Path) -> Critic | None:
    """For a file that stores none: from its run folder's settings, if it lies in one."""
    settings = file.with_name(RUN_SETTINGS)
    if file.name not in (LATEST, BEST) or not settings.is_file():
        return None
    try:
        return msgspec.json.decode(settings.read_bytes(), type=_RunSettings).settings
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return None  # the weights play without it


class TrainedAgent:
    """Plays the legal action that its policy rates highest, and the lowest id among equals.

    Another processor's rounding can change the choice between two nearly equal cards.
    """

    def __init__(self, policy: TrainedPolicy, rules: Rules) -> None:
        self.rules, self.policy, trained = checked_rules(rules), policy, policy.rules
        if rules.game != trained.game:
            raise ValueError(f"this agent was trained at {trained.title}, not {rules.title}")
        self._network = policy.architecture.build(rules)
        if not self._network.fits(policy.weights):
            if rules.players == trained.players:
                raise ValueError(f"these weights do not fit {policy.architecture.policy}")
            raise ValueError(
                f"this agent's network plays {trained.players} players only, not {rules.players}"
            )
        if policy.architecture.is_code and policy.features not in (None, self._network.features):
            raise ValueError(
                f"these weights were fitted to the features {policy.features}, and "
                f"{policy.architecture.policy} reads {self._network.features}"
            )
        self._predict = self._network.predictor(policy.weights)
        self.history = self._network.history
        """How many of the round's events its network reads."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.policy, self.rules)

    @property
    def weights_sha256(self) -> str:
        return self.policy.weights_sha256

    def act(self, observation: ArrayLike, action_mask: ArrayLike) -> NDArray[np.int64]:
        """(N, size) observations and (N, actions) masks -> (N,) action ids."""
        return self._choose(*self._checked(observation, action_mask))[0]

    def evaluate(
        self, observation: ArrayLike, action_mask: ArrayLike, events: ArrayLike | None = None
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """What the network thinks of each position. It takes and checks what `act` does.

        A value estimates what the seat to act has yet to earn. Higher is better in every game. Its
        unit is the reward that the network learnt from:

        - "match": this round's change in the chance of winning the match.
        - "margin" or "points": that reward for this round, in points.
        - "win": the match's result, from -1 to 1.

        The estimate is for the table and the opponents of its training. It is discounted by the
        run's `gamma`, which is 1 by default and for the champions. The `reward_scale` is divided
        out.

        A weights file stores these three settings as `critic`. For an older file they are read from
        the `run.json` beside it. If there is none, the values are NaN.

        Args:
            events: for a network that reads the history, as `Context.recent` gives them.

        Returns:
            (N, actions) probabilities and (N,) values, both float64. The probabilities are the
            policy that training sampled from. An illegal action has exactly 0, and the highest is
            the move that `act` plays.
        """
        rows, allowed = self._checked(observation, action_mask)
        probabilities, values = np.zeros(allowed.shape), np.empty(len(allowed))
        for part, legal, behind, value in self._forward(rows, allowed, events):
            odds = np.exp(-behind.astype(np.float64))
            total = odds.sum(axis=1, keepdims=True, where=legal.real)
            np.put_along_axis(probabilities[part], legal.ids, odds / total, axis=1)
            values[part] = value
        critic = self.policy.critic
        return probabilities, values / (math.nan if critic is None else critic.scale)

    def _choose(
        self, rows: NDArray[np.int16], allowed: NDArray[Any], events: ArrayLike | None = None
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The actions, and the values as the critic gives them. Nothing is checked."""
        actions, values = np.empty(len(allowed), np.int64), np.empty(len(allowed))
        for part, legal, behind, value in self._forward(rows, allowed, events):
            actions[part] = legal.ids[np.arange(len(value)), behind.argmin(axis=1)]
            values[part] = value
        return actions, values

    def _checked(
        self, observation: ArrayLike, action_mask: ArrayLike
    ) -> tuple[NDArray[np.int16], NDArray[Any]]:
        allowed = checked_mask(self.rules, observation, action_mask)
        rows = compiled(self.rules).layout.checked(observation)
        check_masks(self.rules, rows, allowed)
        if not allowed.any(axis=1).all():  # a finished match
            raise refusal(self.rules, int(allowed.any(axis=1).argmin()), EMPTY_MASK)
        return rows, allowed

    def _forward(
        self, rows: NDArray[np.int16], allowed: NDArray[Any], events: ArrayLike | None
    ) -> Iterator[tuple[slice, Legal, NDArray[np.float32], NDArray[np.float32]]]:
        """Some rows at a time: how far each legal logit is behind the best, and the values."""
        read = []
        if self.history:
            if events is None:
                raise ValueError("this network reads the history, so it needs `events`")
            read = [integer_array("events", events, (len(rows), self.history, 3))]
        for first in range(0, len(allowed), _ROWS_AT_ONCE):
            part = slice(first, first + _ROWS_AT_ONCE)
            shown = self._network.inputs(rows[part]), allowed[part], *(own[part] for own in read)
            legal, logits, values = self._predict(*shown)
            best = logits.max(axis=1, keepdims=True)
            if not np.isfinite(best).all():
                raise ValueError("the network gave logits that are not finite numbers")
            behind = best - logits
            behind[behind <= _TIE * np.abs(best)] = 0
            yield part, legal, behind, values


class _Reader(TrainedAgent):
    """One whose network reads the history."""

    def act(
        self, observation: ArrayLike, action_mask: ArrayLike, context: Context | None = None
    ) -> NDArray[np.int64]:
        if context is None:
            raise ValueError("this network reads the history, so it needs a `context`")
        events = context.recent(self.history)
        return self._choose(*self._checked(observation, action_mask), events)[0]


class TrustedPlayer(Player):
    """A trained agent, asked without the checks that a stranger's rows and answers need."""

    agent: TrainedAgent

    def act(self, table: Table, matches: Matches) -> NDArray[np.int64]:
        step = table.step
        return self.agent._choose(step.observation[matches], step.action_mask[matches])[0]


@functools.cache
def shipped(file: Path) -> TrainedPolicy:
    """Every caller gets the same weights, so none may change them."""
    policy = TrainedPolicy.load(file)
    for array in policy.weights.values():
        array.flags.writeable = False
    return policy


def champion(rules: Rules, seed: int | None = 0, *, version: int | None = None) -> TrainedAgent:
    """The trained agent that ships with the package.

    Each is the "cards" network, in a safetensors file of under 0.5 MB. In Pay Me it reads the
    look-ahead features. `champion-v2` has width 64 and version 2 of the features, and the earlier
    ones have width 48.

    `champion-v0` learnt with two players and the "margin" reward. The trainer of paynme 0.1.0
    repeats it, with the commands in `git show 71dd659:docs/champion.md`. `champion-v1` learnt
    with the "match" reward, by `tools/train_champion.py` of commit 269bbeb.

    Args:
        version: the N of `champion-vN`; by default the game's newest.
    """
    profile = profile_of(rules)
    name = f"champion-v{profile.checked_version('champion', version)}.safetensors"
    return shipped(profile.folder / name)(rules, seed)
