"""Everything that decides a training run, in one dataclass."""

import dataclasses
import difflib
import math
import numbers
import os
from collections.abc import Mapping
from typing import Any

from paynme_agents.games import tuned_settings
from paynme_agents.network import MAX_WIDTH, Architecture
from paynme_env import PayMeRules, Rules, rules_from_dict
from paynme_env._kit import text as text_files
from paynme_env._kit.checks import MAX_SEED, flag, shown, whole_number
from paynme_env._kit.engine import reward_kind
from paynme_env.games import game_name

SELF = "self"
DEFAULT_STEPS = 2_000_000
_MOST_STEPS = 10**12
_MOST_SAMPLES = 2**20  # in one rollout, which is held in memory


def _setting(default: Any, kind: type, text: str, low: float = 0, high: float = 1) -> Any:
    metadata = {"kind": kind, "help": text, "low": low, "high": high}
    return dataclasses.field(default=default, metadata=metadata)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """A setting left as None takes the value tuned for the game. docs/training.md lists them."""

    rules: Rules = dataclasses.field(default_factory=PayMeRules)
    seed: int = _setting(0, int, "the same seed gives the same weights on the CPU", 0, MAX_SEED)
    steps: int | None = _setting(None, int, "stop after so many moves in all", 1, _MOST_STEPS)
    minutes: float | None = _setting(None, float, "or after so many minutes in all", 1e-4, 1e6)
    opponent: tuple[str, ...] = _setting(("greedy",), tuple, "any agents, or `self`")
    reward: str = _setting("margin", str, "margin, points or win")
    policy: str = _setting("cards", str, "cards (shared across cards) or mlp (plain)")
    width: int = _setting(48, int, "of the network", 1, MAX_WIDTH)
    lookahead: bool = _setting(False, bool, "Pay Me's look-ahead features: stronger and slower")
    init: str | None = _setting(None, str, "start from this trained agent's network and weights")
    clone: str | None = _setting(None, str, "start by imitating this agent")
    clone_share: float = _setting(0.1, float, "the share of the run spent imitating")
    pool_size: int = _setting(5, int, "earlier versions that `self` keeps", 1, 100)
    pool_every: int = _setting(500_000, int, "moves between those versions", 1, _MOST_STEPS)
    num_envs: int = _setting(1024, int, "matches played at once", 1, 2**16)
    rollout_steps: int = _setting(32, int, "moves in each of them between updates", 2, 2**16)
    batch_size: int = _setting(1024, int, "samples in a gradient step", 2, _MOST_SAMPLES)
    epochs: int = _setting(2, int, "passes over each rollout", 1, 100)
    learning_rate: float = _setting(None, float, "at the start; it falls to zero", 1e-8, 1)
    gamma: float = _setting(1.0, float, "the discount")
    gae_lambda: float = _setting(None, float, "of the advantage estimate")
    entropy: float = _setting(None, float, "the weight of the entropy bonus; it falls to zero")
    clip_range: float = _setting(0.2, float, "PPO's clipping", 1e-4, 1)
    reward_scale: float = _setting(None, float, "multiplies rewards in points", 1e-6, 1e3)
    evaluations: int = _setting(10, int, "arena evaluations against greedy in the run", 1, 10_000)
    eval_deals: int = _setting(200, int, "duplicate deals in each", 2, 100_000)
    checkpoint_seconds: float = _setting(30.0, float, "the most time between checkpoints", 0, 1e6)
    device: str = _setting("cpu", str, "the torch device, such as cuda")
    threads: int = _setting(1, int, "torch's threads on the CPU", 1, 256)

    def __post_init__(self) -> None:
        tuned = tuned_settings(self.rules)
        for field in setting_fields():
            value = getattr(self, field.name)
            if value is not None or field.default is not None:
                value = _checked(field, value)
            object.__setattr__(self, field.name, tuned.get(field.name) if value is None else value)
        if self.steps is None and self.minutes is None:
            object.__setattr__(self, "steps", DEFAULT_STEPS)
        reward_kind(self.reward)
        _ = self._architecture  # checks the policy's name
        if self.num_envs * self.rollout_steps > _MOST_SAMPLES:
            raise ValueError(f"num_envs × rollout_steps must be at most {_MOST_SAMPLES}")
        if self.num_envs * self.rollout_steps % self.batch_size == 1:
            raise ValueError("batch_size must not leave a last batch of one sample")

    @property
    def _architecture(self) -> Architecture:
        return Architecture(self.policy, self.width, self.lookahead)

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON. `from_dict` is the way back."""
        own = {field.name: getattr(self, field.name) for field in setting_fields()}
        return {"rules": self.rules.to_dict(), **own, "opponent": list(self.opponent)}

    @classmethod
    def from_dict(cls, given: Mapping[str, Any]) -> "Settings":
        """`game` and `players` may stand beside the settings, or in `rules` with its options."""
        values = _by_plain_names(given)
        options = values.pop("rules", {})
        if not isinstance(options, Mapping):
            raise ValueError(f"rules must be a table of options, not {shown(options)}")
        table = {name: values.pop(name) for name in ("game", "players") if name in values}
        known = [field.name for field in setting_fields()]
        for name in values.keys() - set(known):
            close = difflib.get_close_matches(name, [*known, "game", "players", "rules"], 1)
            hint = f"did you mean {close[0]}?" if close else "options of the game go in [rules]"
            raise ValueError(f"unknown setting {shown(name)}: {hint}")
        options = {"game": "pay-me"} | _by_plain_names(options) | table
        if isinstance(options["game"], str):
            options["game"] = game_name(options["game"])
        return cls(rules=rules_from_dict(options), **values)

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> "Settings":
        return cls.from_dict(read_toml(path))


def setting_fields() -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(Settings) if field.metadata]


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    given = text_files.read_toml(path, "settings")
    try:
        return _by_plain_names(given)
    except ValueError as error:
        raise ValueError(f"{path} is not a TOML file of settings: {error}") from None


def _by_plain_names(given: Mapping[str, Any]) -> dict[str, Any]:
    plain = {str(name).strip().lower().replace("-", "_"): value for name, value in given.items()}
    if len(plain) < len(given):
        raise ValueError("a setting is given twice, in different spellings")
    return plain


def _checked(field: dataclasses.Field[Any], value: Any) -> Any:
    name, kind, low, high = field.name, *(field.metadata[key] for key in ("kind", "low", "high"))
    if kind is bool:
        return flag(name, value)
    if kind is int:
        whole = isinstance(value, float) and math.isfinite(value) and value.is_integer()
        return whole_number(name, int(value) if whole else value, low, high)
    if kind is float:
        if (
            isinstance(value, bool)
            or not isinstance(value, numbers.Real)
            or not low <= value <= high
        ):
            raise ValueError(
                f"{name} must be a number from {low:g} to {high:g}, not {shown(value)}"
            )
        return float(value)
    words = value if kind is tuple and isinstance(value, list | tuple) else [value]
    if not words or not all(isinstance(word, str | os.PathLike) and word for word in words):
        raise ValueError(f"{name} must be a name, not {shown(value)}")
    names = [os.fspath(word).strip() for word in words]
    if name in ("reward", "policy", "device"):
        return names[0].lower()
    return tuple(SELF if n.lower() == SELF else n for n in names) if kind is tuple else names[0]
