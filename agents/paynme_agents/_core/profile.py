"""What the shared agents ask of a game. Each folder in `games` registers its `Profile`."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paynme_env import Rules
from paynme_env._core.compiler.jit import Array, Record
from paynme_env._util.checks import flag, whole_number
from paynme_env._util.files import write_atomically
from paynme_env.rules import INT16_MAX, checked_rules

Policy = Callable[[Record, Record, Array], int]
"""A kernel `policy(game, options, settings) -> action`; `CompiledAgent` plays one."""


@dataclass(frozen=True, eq=False)
class Script:
    """The expert of one game."""

    policy: Policy
    quick: Policy  # for play-outs
    weigh: Callable[[Record, Record, Array, Record], None]
    options: dict[str, bool | int]  # with their defaults, in their order in the settings
    weights: NDArray[np.float64]

    def settings(self, **given: Any) -> NDArray[np.float64]:
        for name, value in given.items():
            if name not in self.options:
                raise ValueError(f"expert has {', '.join(self.options)} in this game, not {name!r}")
            if isinstance(self.options[name], bool):
                flag(name, value)
            else:
                whole_number(name, value, 0, INT16_MAX)
        return np.array([*(self.options | given).values(), *self.weights], np.float64)


class Temper(NamedTuple):
    """How `search-v0` thinks in one game. All but the budget are in points of a round's margin."""

    play_outs: int  # for two players; at larger tables they take longer, so there are fewer
    noise: float  # the spread of the difference between two moves in one deal
    doubt: float  # the spread of the error in such a difference by expert's scores
    trust: float  # what one point of expert's score is worth
    haste: float  # what a play-out loses by the quick discard after a draw from the stock
    victory: float  # what winning the match adds, in a round that ends it


class Guide(NamedTuple):
    """How one of the later versions of `search` thinks in one game."""

    champion: int  # the version that it stands on
    play_outs: int  # for two players, as in `Temper`
    turns: int  # that each player has in a play-out
    trust: float  # the head start for a unit of the champion's logits, in chances of winning


class Inference(NamedTuple):
    """The kernels that judge a guess at one seat's hand. `inference_from` makes them."""

    find_traits: Callable[[Record, int, Record], None]
    log_odds: Callable[[Record, int], float]


class Sitting(NamedTuple):
    """One table of a protocol. The agent meets each opponent there, in all the other seats."""

    rules: Rules
    deals: int  # against each
    name: str = ""  # what sets it apart from the protocol's first, in labels and in files' names


class Protocol(NamedTuple):
    """A standard benchmark. Once released, none of it changes: a new one gets the next number."""

    name: str
    opponents: tuple[str, ...]
    sittings: tuple[Sitting, ...]  # the first has the default rules for two, and the most deals
    seed: int = 2_000_000_000

    @property
    def rules(self) -> Rules:
        return self.sittings[0].rules

    @property
    def deals(self) -> int:
        return self.sittings[0].deals


@dataclass(frozen=True, eq=False, kw_only=True)
class Profile:
    rules: type[Rules]
    folder: Path  # of its weights
    greedy: Policy
    experts: tuple[Script, ...]  # by version
    champions: range  # the versions in `folder`
    inference: Inference
    temper: Temper
    guides: Mapping[int, Guide]  # by the version of `search`, in order
    look: Callable[[Record, Record, Record], None]  # begins the scene for the estimate of luck
    position_fields: tuple[str, ...]  # those of `Position` that not every game has
    read_position: Callable[..., list[tuple[int, str]]]  # each round and moment that its cards fit
    fill_position: Callable[..., None]
    protocols: tuple[Protocol, ...]  # the newest last; `folder` has each one's published figures
    training: Mapping[str, float]  # the trainer's tuned settings
    self_play: Mapping[str, float]  # those that differ with `self` or the `match` reward
    own_moments: tuple[tuple[str, str], ...] = ()  # for `Position.moment`, each with its words
    held_back: tuple[str, ...] = ()  # the verbs that a learner does without, for `hold_steps`

    def versions(self, agent: str) -> Sequence[int]:
        """Of `expert`, `search` or `champion`."""
        experts, searches = range(len(self.experts)), (0, *self.guides)
        return {"expert": experts, "search": searches, "champion": self.champions}[agent]

    def checked_version(self, agent: str, version: int | None) -> int:
        """None is the newest."""
        known = self.versions(agent)
        if version is None and known:
            return known[-1]
        if version is None or whole_number("version", version, 0, 10**9) not in known:
            has = ", ".join(f"{agent}-v{number}" for number in known) or "none"
            wanted = agent if version is None else f"{agent}-v{version}"
            raise ValueError(f"{self.rules.title} has no {wanted}; it has {has}")
        return int(version)


PROFILES: dict[str, Profile] = {}


def register(profile: Profile) -> None:
    PROFILES[profile.rules.game] = profile


def profile_of(rules: Rules) -> Profile:
    return PROFILES[checked_rules(rules).game]


# Fitted numbers: a JSON file in a game's folder, with a row of weights for each term of each table.


def read_fitted(path: Path, terms: Sequence[str]) -> NDArray[np.float64]:
    """(tables, terms, columns). A term that a table leaves out has weights of 0."""
    tables = json.loads(path.read_bytes())
    zeros = np.zeros_like(next(iter(tables[0].values())))
    return np.array([[table.get(term, zeros) for term in terms] for table in tables])


def write_fitted(path: Path, terms: Sequence[str], weights: NDArray[np.float64]) -> None:
    """To three decimals, and a term to a line, so that two fits can be compared."""
    tables = []
    for table in weights.round(3) + 0.0:
        rows = zip(terms, table.tolist(), strict=True)
        lines = ",\n".join(f'    "{term}": {row}' for term, row in rows if any(row))
        tables.append("  {\n" + lines + "\n  }")
    write_atomically(path, "[\n" + ",\n".join(tables) + "\n]\n")
