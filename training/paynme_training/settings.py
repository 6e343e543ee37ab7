"""Everything that decides a training run, in one dataclass."""

import collections
import dataclasses
import difflib
import os
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from paynme_agents._core.network import MAX_WIDTH, Architecture
from paynme_agents._core.profile import profile_of
from paynme_agents.games import tuned_settings
from paynme_agents.selfplay import MATCH, SELF
from paynme_agents.trained import Critic
from paynme_env import PayMeRules, Rules, rules_from_dict
from paynme_env._registry import option_values, plain_names, typed_rules
from paynme_env._util.checks import MAX_SEED, shown
from paynme_env._util.text import read_toml
from paynme_env.features import NEWEST
from paynme_env.rules import checked_rules

WIN = "win"
TABLE = ("game", "players")  # the options of the rules that may stand beside the settings
_DEFAULT_STEPS, MOST_STEPS = 2_000_000, 10**12
_CHOICES = {"reward": ("margin", "points", WIN, MATCH), "precision": ("medium", "high", "highest")}
_CHOICES |= {"optimiser": ("adam", "muon")}
_Name = Annotated[str, msgspec.Meta(min_length=1)]
# The tuned values that all games share.
_SHARED: dict[str, Any] = {"width": 32, "lookahead": False, "num_envs": 1024, "rollout_steps": 32}
_SHARED |= {"batch_size": 1024, "epochs": 1, "sure_share": 0.25, "optimiser": "muon", "doubt": 0.0}
_SHARED |= {"evaluations": 5, "eval_deals": 400, "hold_steps": 0}
_MATCH_SCALE, _HOLD_STEPS = 4.0, 1_400_000
AS_FIRST_RELEASED: dict[str, Any] = {"feature_version": 0, "pool_share": 1.0, "sure_share": 1.0}
AS_FIRST_RELEASED |= {"optimiser": "adam", "doubt": 0.0, "hold_steps": 0}
"""What a stored run did, if it has no such setting."""
_MOST_SAMPLES = 2**20  # in one rollout, which is held in memory


def _setting(default: Any, kind: type, text: str, low: float = 0, high: float = 1) -> Any:
    """`low` and `high` bound a number. A `tuple` holds names."""
    number = Annotated[kind, msgspec.Meta(ge=low, le=high)]  # type: ignore[valid-type]
    names = Annotated[tuple[_Name, ...], msgspec.Meta(min_length=1 if default else 0)]
    schema = {int: number, float: number, bool: bool, str: _Name, tuple: names}[kind]
    metadata = {"kind": kind, "help": text, "schema": schema}
    return dataclasses.field(default=default, metadata=metadata)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """Everything that decides a training run.

    Each setting is also a flag of `paynme train`, such as `--learning-rate`, and a key of its TOML
    file. The command refuses a flag that would have no effect, such as `--clone-share` without
    `--clone`.

    A setting left as None takes the value tuned for the game. Below, a default in brackets is for
    a run with `self` among its opponents, or with the `match` reward.

    Args:
        rules: Pay Me for two by default. The flags are `--game`, `--players`, `--rules` and
            `--rule`.
        seed: the same seed, `steps` and `workers` give the same weights, on one kind of processor
            and without a stop.
        steps: how many moves the learner makes, in any seat. The run ends with the rollout that
            reaches this or `minutes`. With neither, it makes 2,000,000.
        minutes: a limit on the time. Compiling is not counted.
        opponent: any agents, and `self`. Each name gets an equal share of the matches, so repeat
            one to give it more. Against `self` the learner holds every seat, and a seat's next
            state is its own next decision. Any other opponent holds all the seats but one.
        reward: "margin", "points", "win" or "match". Under "win" an episode is a match. Under the
            others it is a round, which keeps the luck of later rounds out of the returns.
            "match" pays each round's change in the chance of winning, so a match's payments add
            up to its win less an even chance. The chance is the seat's share of 256 futures from
            the present totals. Their rounds are drawn from the run's last 4,096 of each kind,
            which a resumed run gathers anew.
        policy: "cards", "mlp", or `package.module:Class` for a network of your own (see `train`).
            "cards" applies one small network to each card in the hand, pools the results, and
            scores each card again in that light. An action's logit is a term for its verb, plus
            that verb's score of each card that it names. "mlp" has two layers of 4 × `width`.
        width: of the network. 32, in Pay Me 24.
        lookahead: Pay Me's look-ahead features, which are stronger, and take a third of the time.
            On in Pay Me.
        feature_version: of the solver features that "cards" reads. Version 0 knows no more of the
            totals than the lead. Version 2 is the champions': it shows the house rules too, and
            is slower.
        init: a trained agent to start from. The run takes its weights, `policy`, `width` and
            `lookahead`. Weights for older features start out ignoring the newer ones.
        clone: an agent to imitate first, on positions that partly come from the learner's play.
        clone_share: the share of the run that is spent imitating.
        hold_steps: in Rummy, for so many steps the learner may put cards down only by `rummy`, but
            for at most a fifth of the run. 1,400,000 against `self` from scratch, and otherwise 0.
        pool_share: the share of `self`'s matches that are against an earlier version.
        pool_size: how many earlier versions `self` keeps.
        pool_every: the steps between those versions.
        also: further rules to play, each as changes such as "players=4 ace_high=true".
        also_share: the share of the matches that those rules get together. Each gets an equal
            part, so repeat one to give it more.
        num_envs: the matches played at once. 1,024.
        rollout_steps: the moves in each match between updates. 32. A rollout holds at most 2²⁰
            moves in all.
        batch_size: PPO's minibatch. 1,024, for all the workers together.
        epochs: PPO's passes over a rollout. 1.
        sure_share: of the decisions made with over 98% probability, the share that is learnt
            from. 0.25.
        optimiser: "muon", which is Muon for the hidden matrices and Adam for the rest, or "adam".
        learning_rate: at the start, from where it falls evenly to zero. 0.005, in Rummy 0.006.
        gamma: PPO's discount.
        gae_lambda: of the advantage estimate. It is low where the luck of later draws swamps a
            move's effect. Pay Me 0.55, Rummy 0.88, Gin 0.85.
        entropy: the bonus for trying things, which also falls to zero. 0.01 (Rummy 0.03, Gin
            0.015). With a pack of at most 16 cards it is 0.05.
        doubt: the bonus for the mean log-probability of the legal moves, which falls to zero too.
            Unlike `entropy`, it still pulls on a move that is almost never played. 0 (Rummy 0.008,
            Gin 0.012). With a pack of at most 16 cards it is 0.03.
        bonus_floor: the share of `entropy` and `doubt` that is left at the end. With 1 they do not
            fall at all.
        clip_range: PPO's clipping.
        reward_scale: multiplies every reward but "win". Pay Me 0.05, Rummy 0.02, Gin 0.04. For
            "match" it is 4.
        evaluations: how many arena evaluations are spread over the run. 5.
        eval_against: the agents that each evaluation meets. The first is used for the learning
            curve and for `best.safetensors`.
        eval_deals: the deals of an evaluation, which are the same each time. 400.
        eval_exact: whether each evaluation also finds the exact exploitability, mixed and at the
            best move. It needs a game that is small enough, such as "gin-small". Its time does not
            count toward `minutes`.
        snapshots: whether to keep the weights of every evaluation.
        checkpoint_seconds: the most time between checkpoints. Each evaluation makes one too.
        device: torch's device. With "cuda", a rollout stays on the GPU.
        precision: torch's, for matrix products. "medium" uses bfloat16 inside them. That is faster
            on hardware that has it. It is slower on a processor that emulates it, as those with
            early AVX-512 do.
        workers: the processes that share the matches. By default there is one for each core that
            the run may use, but only as many as get 128 matches each and 100,000 steps each. A run
            on a GPU, with a callback, or with code from `__main__` has one. Under `torchrun`, its
            processes are the workers.
        threads: in each worker. On the processor they are torch's. With a GPU they share the
            matches, so give each 1,000 or more of `num_envs`. There they change a seed's deals.

    Raises:
        ValueError: if a setting has the wrong type or is out of range. The message names it.
    """

    rules: Rules = dataclasses.field(default_factory=PayMeRules)
    seed: int = _setting(0, int, "the same seed gives the same weights on the CPU", 0, MAX_SEED)
    steps: int | None = _setting(None, int, "stop after so many moves in all", 1, MOST_STEPS)
    minutes: float | None = _setting(None, float, "or after so many minutes in all", 1e-4, 1e6)
    opponent: tuple[str, ...] = _setting(("greedy",), tuple, "any agents, or `self`")
    reward: str = _setting("margin", str, "margin, points, win or match")
    policy: str = _setting("cards", str, "cards, mlp (plain), or package.module:Class")
    width: int = _setting(None, int, "of the network", 1, MAX_WIDTH)
    lookahead: bool = _setting(None, bool, "Pay Me's look-ahead features: stronger and slower")
    feature_version: int = _setting(1, int, "of the solver features", 0, NEWEST)
    init: str | None = _setting(None, str, "start from this trained agent's network and weights")
    clone: str | None = _setting(None, str, "start by imitating this agent")
    clone_share: float = _setting(0.1, float, "the share of the run spent imitating")
    hold_steps: int = _setting(None, int, "the first moves, without melds", 0, MOST_STEPS)
    pool_share: float = _setting(0.0, float, "of `self`'s matches: those against earlier versions")
    pool_size: int = _setting(5, int, "earlier versions that `self` keeps", 1, 100)
    pool_every: int = _setting(500_000, int, "moves between those versions", 1, MOST_STEPS)
    also: tuple[str, ...] = _setting((), tuple, "further rules to play, such as players=4")
    also_share: float = _setting(0.25, float, "the share of the matches that those get together")
    num_envs: int = _setting(None, int, "matches played at once", 1, 2**16)
    rollout_steps: int = _setting(None, int, "moves in each of them between updates", 2, 2**16)
    batch_size: int = _setting(None, int, "samples in a gradient step", 2, _MOST_SAMPLES)
    epochs: int = _setting(None, int, "passes over each rollout", 1, 100)
    sure_share: float = _setting(None, float, "of the nearly certain moves: those learnt from")
    optimiser: str = _setting(None, str, "adam, or muon for the hidden matrices")
    learning_rate: float = _setting(None, float, "at the start; it falls to zero", 1e-8, 1)
    gamma: float = _setting(1.0, float, "the discount")
    gae_lambda: float = _setting(None, float, "of the advantage estimate")
    entropy: float = _setting(None, float, "the weight of the entropy bonus; it falls to zero")
    doubt: float = _setting(None, float, "the weight that keeps every move in play; it falls too")
    bonus_floor: float = _setting(0.0, float, "the share of those two that is left at the end")
    clip_range: float = _setting(0.2, float, "PPO's clipping", 1e-4, 1)
    reward_scale: float = _setting(None, float, "multiplies every reward but win", 1e-6, 1e3)
    evaluations: int = _setting(None, int, "arena evaluations in the run", 1, 10_000)
    eval_against: tuple[str, ...] = _setting(("greedy",), tuple, "the agents that each one meets")
    eval_deals: int = _setting(None, int, "duplicate deals against each of those", 2, 100_000)
    eval_exact: bool = _setting(False, bool, "also find the exact exploitability, in a small game")
    snapshots: bool = _setting(False, bool, "keep the weights of every evaluation")
    checkpoint_seconds: float = _setting(30.0, float, "the most time between checkpoints", 0, 1e6)
    device: str = _setting("cpu", str, "the torch device, such as cuda")
    precision: str = _setting("highest", str, "of torch's matrix products: medium, high or highest")
    workers: int | None = _setting(None, int, "processes; by default one for each core", 1, 1024)
    threads: int = _setting(1, int, "torch's, or with a GPU those that play the matches", 1, 256)

    def __post_init__(self) -> None:
        checked_rules(self.rules)
        for field in setting_fields():
            value = getattr(self, field.name)
            if value is not None or field.default is not None:
                object.__setattr__(self, field.name, _checked(field, value))
        for name, value in self._tuned().items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, value)
        if self.steps is None and self.minutes is None:
            object.__setattr__(self, "steps", _DEFAULT_STEPS)
        for name, known in _CHOICES.items():
            if (value := getattr(self, name)) not in known:
                raise ValueError(f"{name} must be one of {', '.join(known)}, not {shown(value)}")
        if len(set(self.eval_against)) < len(self.eval_against) or SELF in self.eval_against:
            raise ValueError("eval_against must name each agent once, and cannot name `self`")
        _ = self._architecture, self._matches_by_rules()  # they check the policy's name and `also`
        if self.num_envs * self.rollout_steps > _MOST_SAMPLES:
            raise ValueError(f"num_envs × rollout_steps must be at most {_MOST_SAMPLES}")
        if self.num_envs * self.rollout_steps % self.batch_size == 1:
            raise ValueError("batch_size must not leave a last batch of one sample")

    def _tuned(self) -> dict[str, Any]:
        tuned = _SHARED | tuned_settings(self.rules, SELF in self.opponent or self.reward == MATCH)
        if SELF in self.opponent and not (self.init or self.clone) and self._held_back.any():
            tuned["hold_steps"] = _HOLD_STEPS
        return tuned | ({"reward_scale": _MATCH_SCALE} if self.reward == MATCH else {})

    @property
    def _held_back(self) -> NDArray[np.bool_]:
        """(actions,): those that the learner does without, for `hold_steps`."""
        verbs = np.array(self.rules.verbs)[self.rules.action_verbs]
        return np.isin(verbs, profile_of(self.rules).held_back)

    @property
    def _architecture(self) -> Architecture:
        return Architecture(self.policy, self.width, self.lookahead, self.feature_version)

    @property
    def _critic(self) -> Critic:
        return Critic(self.reward, self.reward_scale, self.gamma)

    def _matches_by_rules(self) -> list[tuple[Rules, int]]:
        """How `num_envs` is shared out. The run's own rules come first."""
        each = max(1, int(self.num_envs * self.also_share) // max(1, len(self.also)))
        others = collections.Counter[Rules]()
        for changes in self.also:
            options = option_values("also", changes.split())
            options = options if "game" in options else self.rules.to_dict() | options
            if isinstance(rules := rules_from_dict(options), type(self.rules)):
                others[rules] += each
            else:
                raise ValueError("also cannot change the game")
        if others.total() >= self.num_envs:
            raise ValueError("also leaves the run's own rules no match: lower also_share")
        return [(self.rules, self.num_envs - others.total()), *others.items()]

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON. `from_dict` is the way back."""
        own = {field.name: getattr(self, field.name) for field in setting_fields()}
        lists = {name: list(value) for name, value in own.items() if isinstance(value, tuple)}
        return {"rules": self.rules.to_dict(), **own, **lists}

    @classmethod
    def from_dict(cls, given: Mapping[str, Any]) -> "Settings":
        """`game` and `players` may stand beside the settings, or in `rules` with its options."""
        values = plain_names(given)
        options = values.pop("rules", {})
        if not isinstance(options, Mapping):
            raise ValueError(f"rules must be a table of options, not {shown(options)}")
        table = {name: values.pop(name) for name in TABLE if name in values}
        known = [field.name for field in setting_fields()]
        for name in values.keys() - set(known):
            close = difflib.get_close_matches(name, [*known, "game", "players", "rules"], 1)
            hint = f"did you mean {close[0]}?" if close else "options of the game go in [rules]"
            raise ValueError(f"unknown setting {shown(name)}: {hint}")
        options = {"game": "pay-me"} | typed_rules(options) | typed_rules(table)
        return cls(rules=rules_from_dict(options), **values)

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> "Settings":
        return cls.from_dict(read_settings(path))


def setting_fields() -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(Settings) if field.metadata]


def read_settings(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The settings. `game` and `players` stand beside them, and other options under `rules`."""
    tables = read_toml(path, "settings")
    try:
        given = plain_names(tables)
        if isinstance(given.get("rules"), dict):
            beside = {name: given[name] for name in TABLE if name in given}
            options = given["rules"] = typed_rules(beside, given["rules"])
            given |= {name: options.pop(name) for name in TABLE if name in options}
    except ValueError as error:
        raise ValueError(f"{path} is not a TOML file of settings: {error}") from None
    return given


def _checked(field: dataclasses.Field[Any], given: Any) -> Any:
    name, value = field.name, _plain(given)
    if field.metadata["kind"] is tuple and not isinstance(value, list):
        value = [value]
    try:
        value = msgspec.convert(value, field.metadata["schema"], strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(f"{name} cannot be {shown(given)}: {error}") from None
    if name in (*_CHOICES, "device") or (name == "policy" and ":" not in value):
        return value.lower()
    if isinstance(value, tuple):
        return tuple(SELF if word.lower() == SELF else word for word in value)
    return value


def _plain(value: Any) -> Any:
    """Paths and NumPy's values as msgspec takes them, and text with no spaces around it."""
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, str | os.PathLike):
        return os.fspath(value).strip()
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value
