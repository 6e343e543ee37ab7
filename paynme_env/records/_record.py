"""One match as a value, and as a line of JSON."""

import dataclasses
import functools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import msgspec

from paynme_env import cards
from paynme_env._registry import rules_from_dict
from paynme_env._support.checks import MAX_SEED, shown, whole_number
from paynme_env._support.stored import Format
from paynme_env.game import Deal, Game, IllegalActionError
from paynme_env.records._identity import Identity
from paynme_env.records._marks import Mark, checked_marks
from paynme_env.rules import INT16_MAX, Rules, checked_rules

_Cards = Any  # text, or a list of names or ids: `cards.ids` checks them


class _StoredDeal(msgspec.Struct):
    hands: list[_Cards]
    face_up: str | int
    stock: _Cards = ""
    totals: Sequence[int] | msgspec.UnsetType = msgspec.UNSET
    round: int | msgspec.UnsetType = msgspec.UNSET


class _StoredRecord(msgspec.Struct, kw_only=True, omit_defaults=True):
    rules: dict[str, Any]
    seed: int
    first_deal: _StoredDeal | None = None
    players: Sequence[str]
    agents: Sequence[Identity | None] = ()
    scores: Sequence[int]
    actions: Sequence[str]
    marks: Sequence[Mark] | None = None


_FORMAT = Format("a record", _StoredRecord)


@dataclass(frozen=True)
class Record:
    """A match, finished or not. `players` and `scores` are by seat; `actions` are text.

    Making one checks its form. `replay` checks that it is a match that can be played.
    """

    rules: Rules
    seed: int
    players: Sequence[str]
    actions: Sequence[str]
    scores: Sequence[int]
    first_deal: Deal | None = None
    marks: Sequence[Mark] = ()
    agents: Sequence[Identity | None] = dataclasses.field(default=(), compare=False, kw_only=True)
    """By seat, exactly who played, with None for a person. Empty if that was not kept."""

    def __post_init__(self) -> None:
        seats = checked_rules(self.rules).players
        checked = {
            "seed": whole_number("seed", self.seed, 0, MAX_SEED),
            "players": checked_names(self.players, seats),
            "actions": _as_written(self.rules, _listed("actions", self.actions)),
            "scores": tuple(
                whole_number("a score", score, -INT16_MAX - 1, INT16_MAX)
                for score in _listed("scores", self.scores, seats)
            ),
        }
        checked["agents"] = _identities(self.agents, seats)
        if not isinstance(self.first_deal, Deal | None):
            raise ValueError(f"first_deal must be a Deal or None, not {shown(self.first_deal)}")
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        marks = checked_marks(_listed("marks", self.marks), len(self.actions))
        object.__setattr__(self, "marks", marks)

    @classmethod
    def from_game(cls, game: Game, players: Sequence[str] | None = None) -> Self:
        """The match so far. With no names, the players are `player_0` and so on."""
        if not isinstance(game, Game):
            raise ValueError(f"a record is made from a Game, not {shown(game)}")
        rules, history = game.rules, game.history
        if history is None:
            raise ValueError("this game began in the middle of a match, so it has no record")
        if players is None:
            players = [f"player_{seat}" for seat in range(rules.players)]
        actions = [rules.action_names[action] for action in history]
        return cls(rules, game.seed, players, actions, game.scores, game.first_deal)

    def to_json(self) -> str:
        """One line of ASCII, with no line end."""
        stored = _StoredRecord(
            rules=self.rules.to_dict(),
            seed=self.seed,
            first_deal=None if self.first_deal is None else _stored_deal(self.first_deal),
            players=self.players,
            agents=self.agents,
            scores=self.scores,
            actions=self.actions,
            marks=self.marks or None,
        )
        return json.dumps(_FORMAT.to_dict(stored), separators=(",", ":"))

    @classmethod
    def from_json(cls, line: str) -> Self:
        """The way back from `to_json`. Fields that the format does not name are passed over."""
        if not isinstance(line, str):
            raise ValueError(f"a record's line must be text, not {shown(line)}")
        stored = _FORMAT.from_json(line.strip(), "the line")
        rules = _shared(rules_from_dict(stored.rules))
        deal = None if stored.first_deal is None else _deal(stored.first_deal)
        return cls(
            rules,
            stored.seed,
            stored.players,
            stored.actions,
            stored.scores,
            deal,
            stored.marks or (),
            agents=stored.agents,
        )

    def start(self) -> Game:
        """The game before its first action."""
        return Game._at_the_start(self.rules, self.seed, self.first_deal)

    def replay(self) -> Game:
        """The game after the last action. Raises if an action is illegal or a score is wrong."""
        game = self.start()
        for _ in self._play(game):
            pass
        return game

    def _play(self, game: Game) -> Iterator[tuple[int, int]]:
        """Step `game` from the start, yielding the seat and the action id after each move."""
        ids = self.rules._actions.by_name
        for move, name in enumerate(self.actions, 1):
            seat, action = game.player, ids[name]
            try:
                game.step(action)
            except IllegalActionError as error:
                raise ValueError(f"move {move} (seat {seat}): {error}") from None
            yield seat, action
        if game.scores != self.scores:
            why = "" if game.done else "; they stop before the match ends"
            raise ValueError(
                f"the scores are {list(self.scores)}, but the {len(self.actions)} actions "
                f"give {list(game.scores)}{why}"
            )

    def __repr__(self) -> str:
        return (
            f"<Record of {self.rules.title}, seed {self.seed}, players {self.players}, "
            f"scores {self.scores}, {len(self.actions)} actions>"
        )


def checked_names(names: object, seats: int) -> tuple[str, ...]:
    listed = _listed("players", names, seats)
    for name in listed:
        if not isinstance(name, str):
            raise ValueError(f"a player's name must be text, not {shown(name)}")
    return listed


def _identities(agents: object, seats: int) -> tuple[Identity | None, ...]:
    listed = _listed("agents", agents, seats if agents else None)
    for agent in listed:
        if not isinstance(agent, Identity | None):
            raise ValueError(f"each of agents must be an Identity or None, not {shown(agent)}")
    return listed


def _listed(name: str, values: object, seats: int | None = None) -> tuple[Any, ...]:
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
        raise ValueError(f"{name} must be a list, not {shown(values)}")
    listed = tuple(values)
    if seats not in (None, len(listed)):
        raise ValueError(f"{name} must list one for each of {seats} seats, not {len(listed)}")
    return listed


def _as_written(rules: Rules, actions: tuple[Any, ...]) -> tuple[str, ...]:
    """The rules' own strings for the actions, which all records then share."""
    ids, names, written = rules._actions.by_name, rules.action_names, []
    for move, text in enumerate(actions, 1):
        action = ids.get(text) if isinstance(text, str) else None
        try:
            written.append(names[rules.action_id(text) if action is None else action])
        except ValueError as error:
            raise ValueError(f"move {move}: {error}") from None
    return tuple(written)


@functools.lru_cache(maxsize=64)
def _shared(rules: Rules) -> Rules:
    """The first of equal rules, which has its tables built already."""
    return rules


def _stored_deal(deal: Deal) -> _StoredDeal:
    hands = [cards.text(hand) for hand in deal.hands]
    totals, number = deal.totals or msgspec.UNSET, deal.round or msgspec.UNSET
    return _StoredDeal(hands, cards.text([deal.face_up]), cards.text(deal.stock), totals, number)


def _deal(stored: _StoredDeal) -> Deal:
    hands = tuple(tuple(cards.ids(hand)) for hand in stored.hands)
    totals = None if stored.totals is msgspec.UNSET else tuple(stored.totals)
    number = None if stored.round is msgspec.UNSET else stored.round
    return Deal(
        hands, cards.ids([stored.face_up])[0], tuple(cards.ids(stored.stock)), totals, number
    )
