"""What the page may send, and the games and agents that it may choose from."""

import contextlib
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, get_args

import msgspec

from paynme_agents.advice import Position
from paynme_agents.registry import as_stored, built_in_agents, is_built_in, make_agent, resolve
from paynme_agents.trained import TrainedAgent, TrainedPolicy
from paynme_env import Rules, cards, rules_from_dict
from paynme_env._registry import GAMES, named_games, option_values
from paynme_env._util.checks import shown
from paynme_env.records import Record
from paynme_env.rules import at_every_size
from paynme_web._plain import of_option
from paynme_web._scenes import lesson

_STAND_IN = "expert"

# What the page may send. Nothing here is a path or a seed.

Count = Annotated[int, msgspec.Meta(ge=0, le=2**31)]


class Asked(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """By itself, a call that takes nothing."""


class Choice(Asked):
    """One of the tables on offer, with its options as they were typed."""

    game: str
    players: int | None = None
    options: dict[str, str] = {}


class NewMatch(Asked):
    match: str
    """The page names the match, so that asking twice starts only one."""
    choice: Choice
    opponents: list[str]


class Match(Asked):
    match: str


class Turn(Match):
    version: str
    """That of the state which the page shows."""


class Move(Turn):
    move: str


class Reveal(Match):
    what: Literal["cards", "file"]


class File(Asked):
    file: str


class Page(File):
    start: Count = 0
    order: Literal["file", "winner", "agents", "widest", "closest", "swing"] = "file"
    winner: str | None = None
    agent: str | None = None
    margin: Count = 0
    swing: Count = 0
    """The least, like `margin`. It is in percent."""


class Source(Asked):
    """A match of the table's own, or the one at `index` in a file."""

    match: str | None = None
    file: str | None = None
    index: Count = 0


class Frame(Asked):
    source: Source
    step: Count = 0
    seat: Count | Literal["all", "own"] = "own"
    agent: str | None = None


class Graph(Asked):
    source: Source
    seat: Count | None
    judge: bool = False
    """Whether to spend a moment on looking for mistakes."""


class TakeOver(Asked):
    match: str
    source: Source
    move: Count
    seat: Count
    opponents: list[str]


class Review(Asked):
    source: Source
    seat: Count
    place: Count | None = None
    """Of a round in the match, from 1. None is every finished round."""


class Analysis(Asked):
    choice: Choice
    position: dict[str, Any]


# What it may choose from


class Offer:
    """Only the command line adds to it, so no request and no record can name code or a path."""

    def __init__(self, agents: Sequence[str], tables: Mapping[str, Rules]) -> None:
        self._named = {name: resolve(name) for name in agents}
        self._tables = {f"file:{title}": (title, rules) for title, rules in tables.items()}
        first = [kind._most_played or name for name, kind in GAMES.items()]
        for name in dict.fromkeys([*first, *named_games()]):
            rules = rules_from_dict({"game": name})
            self._tables[name] = rules.title if name in GAMES else rules._preset_title(name), rules

    def games(self) -> list[dict[str, Any]]:
        return [
            {
                "game": name,
                "title": title,
                "line": rules._table_help.get(name, f"Your own rules for {rules.title}."),
                "players": rules.players,
                "seats": [table.players for table in at_every_size(rules)],
                "options": _options(rules),
                "lengths": _lengths(rules),
            }
            for name, (title, rules) in self._tables.items()
        ]

    def title(self, rules: Rules) -> str:
        """That of the most particular table on offer all of whose house rules these keep."""
        own, usual = _house_rules(rules), _house_rules(type(rules)())
        fitting = [
            (len(special), title)
            for title, table in reversed(self._tables.values())
            if table.game == rules.game and (special := _house_rules(table) - usual) <= own
        ]
        return max(fitting, key=lambda fit: fit[0])[1]

    def rules(self, choice: Choice) -> Rules:
        if choice.game not in self._tables:
            raise ValueError(f"this table has no game {shown(choice.game)}: choose another")
        usual = self._tables[choice.game][1]
        optional = [f.name for f in dataclasses.fields(usual) if type(None) in get_args(f.type)]
        empty = {name: "none" for name in optional if not choice.options.get(name, "0").strip()}
        typed = [f"{name}={text}" for name, text in (choice.options | empty).items()]
        seats = {} if choice.players is None else {"players": choice.players}
        try:
            return rules_from_dict(usual.to_dict() | option_values("an option", typed) | seats)
        except ValueError as error:
            raise ValueError(of_option(error, usual)) from None

    def about(self, rules: Rules) -> dict[str, Any]:
        return {
            "lesson": lesson(rules, rules.distinct_rounds[0]),
            "agents": self.agents(rules),
            "deck": [cards.NAMES[card] for card in rules.deck],
            "fields": Position.fields_in(rules),
            "moments": Position.moments_in(rules),
        }

    def agents(self, rules: Rules) -> list[str]:
        named = [name for name in self._named if self._plays(name, rules)]
        return list(dict.fromkeys([*named, *built_in_agents(rules)]))

    def checked(self, rules: Rules, opponents: Sequence[str]) -> list[str]:
        if len(opponents) != rules.players - 1:
            raise ValueError(f"choose an opponent for each of the {rules.players - 1} other seats")
        offered = self.agents(rules)
        for name in opponents:
            if name not in offered:
                raise ValueError(f"{shown(name)} is not on offer: choose {' or '.join(offered)}")
        return list(opponents)

    def opponents_in(self, record: Record, seat: int) -> list[str]:
        """The other seats' names, if each is built in or was named on the command line."""
        identities = record.agents or [None] * len(record.players)
        for other, (name, identity) in enumerate(zip(record.players, identities, strict=True)):
            stored = as_stored(name, identity)
            if other != seat and not (is_built_in(stored) or stored in self._named):
                raise ValueError(
                    f"this match was played against {shown(stored)}: name that agent when you "
                    "start paynme table, or replay the match and take it over"
                )
        return [name for other, name in enumerate(record.players) if other != seat]

    def stand_ins(self, record: Record) -> list[str]:
        """By seat, the agent on offer that is most like the record's."""
        offered = self.agents(record.rules)
        plain = (name if name in offered else name.rpartition("-v")[0] for name in record.players)
        return [name if name in offered else _STAND_IN for name in plain]

    def trained(self, rules: Rules) -> list[str]:
        """The agents on offer that can give their probabilities and their value."""
        return [
            name
            for name in self.agents(rules)
            if name.startswith("champion") or isinstance(self._named.get(name), TrainedPolicy)
        ]

    def judge(self, name: str, rules: Rules) -> TrainedAgent:
        known = name in self.trained(rules)
        made = make_agent(self._named.get(name, name), rules) if known else None
        if not isinstance(made, TrainedAgent):
            raise ValueError(f"{shown(name)} is no trained agent of {rules.title}: choose another")
        return made

    def _plays(self, name: str, rules: Rules) -> bool:
        if isinstance(policy := self._named[name], TrainedPolicy):
            try:
                policy(rules)
            except ValueError:  # it was trained at another game, or for another number of seats
                return False
        return True


def _options(rules: Rules) -> list[dict[str, Any]]:
    return [
        {"name": name, "usual": _as_typed(value)} | rules._help[name]._asdict()
        for name, value in dataclasses.asdict(rules).items()
        if name != "players"
    ]


def _lengths(rules: Rules) -> list[dict[str, Any]]:
    """The usual ones, as far as the pack has the cards for them."""
    lengths = []
    for label, options in rules._lengths.items():
        with contextlib.suppress(ValueError):
            dataclasses.replace(rules, **options)
            typed = {name: _as_typed(value) for name, value in options.items()}
            lengths.append({"label": label, "options": typed})
    return lengths


def _as_typed(value: object) -> bool | str:
    """A flag as itself, and any other option as one would type it."""
    if isinstance(value, tuple):
        is_range = len(value) > 1 and value == tuple(range(value[0], value[0] + len(value)))
        return f"{value[0]}-{value[-1]}" if is_range else ", ".join(map(str, value))
    return value if isinstance(value, bool) else "" if value is None else str(value)


def _house_rules(rules: Rules) -> set[tuple[str, Any]]:
    return {option for option in dataclasses.asdict(rules).items() if option[0] != "players"}
