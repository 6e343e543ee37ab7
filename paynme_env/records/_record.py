"""One match as a value and as a line of JSON, and files of such lines."""

import dataclasses
import functools
import json
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeVar

import msgspec

from paynme_env import cards
from paynme_env._registry import rules_from_dict
from paynme_env._rulebook import RoundResult
from paynme_env._util.checks import MAX_SEED, shown, whole_number
from paynme_env._util.files import FilePath, replacing
from paynme_env._util.stored import Format, NewerFormatError
from paynme_env._util.text import LineError, all_lines
from paynme_env.game import Deal, Game, IllegalActionError
from paynme_env.rules import INT16_MAX, Rules, checked_rules


@dataclass(frozen=True)
class Identity:
    """Exactly which agent played."""

    full_name: str
    """With its version if it has one, such as `expert-v0`."""
    paynme_version: str | None = None
    weights_sha256: str | None = None
    """Of a trained agent's weights."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, str) and (value is not None or name == "full_name"):
                raise ValueError(f"an agent's {name} must be text, not {shown(value)}")


@dataclass(frozen=True)
class Mark:
    """What happened in a match beside its moves, such as a move taken back.

    `kind` is any text, as "undo". `move` counts the record's actions that came before it.
    Moves that an undo took back are not kept, and a mark among them moves to the undo's place.
    """

    kind: str
    move: int

    def __post_init__(self) -> None:
        if not isinstance(self.kind, str):
            raise ValueError(f"a mark's kind must be text, not {shown(self.kind)}")
        object.__setattr__(self, "move", whole_number("a mark's move", self.move, 0, MAX_SEED))


class Move(NamedTuple):
    """An action's id, between the games before and after it."""

    before: Game
    action: int
    after: Game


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
        object.__setattr__(self, "marks", _marks(self.marks, len(self.actions)))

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
        return self._game_after(None)

    def _play(
        self, game: Game, first: int = 0, end: int | None = None
    ) -> Iterator[tuple[int, int]]:
        """The one loop over a record's moves. It yields the seat and the action's id after each.

        `game` has had the `first` moves, and is stepped in place until it has had `end`. With no
        `end` it is played to the last move, and its scores are checked.
        """
        ids = self.rules._actions.by_name
        for move, name in enumerate(self.actions[first:end], first + 1):
            seat, action = game.player, ids[name]
            try:
                game.step(action)
            except IllegalActionError as error:
                raise ValueError(f"move {move} (seat {seat}): {error}") from None
            yield seat, action
        if end is None and game.scores != self.scores:
            why = "" if game.done else "; they stop before the match ends"
            raise ValueError(
                f"the scores are {list(self.scores)}, but the {len(self.actions)} actions "
                f"give {list(game.scores)}{why}"
            )

    def _game_after(self, moves: int | None) -> Game:
        game = self.start()
        for _ in self._play(game, end=moves):
            pass
        return game

    def _moves(self, first: int = 0, end: int | None = None) -> Iterator[Move]:
        """Those of `actions[first:end]`, with games that the caller may keep."""
        game = self._game_after(first)
        before = game.copy()
        for _, action in self._play(game, first, end):
            move = Move(before, action, game.copy())
            yield move
            before = move.after

    def _results(self) -> list[RoundResult]:
        """Of the finished rounds, in order."""
        game = self.start()
        return [result for _ in self._play(game) if game.round_done and (result := game.last_round)]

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


def _marks(marks: object, moves: int) -> tuple[Mark, ...]:
    listed = _listed("marks", marks)
    for mark in listed:
        if not isinstance(mark, Mark):
            raise ValueError(f"marks must each be a Mark, not {shown(mark)}")
        whole_number("a mark's move", mark.move, 0, moves)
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


# Files of records

Outcome = TypeVar("Outcome")
LONGEST_LINE = 2**27  # about ten million actions
_MOST_BAD_AT_FIRST = 100  # lines; a file that begins with more is no file of records


class RecordError(LineError):
    """A record that is wrong or cut off. It has the `line`, counted from 1, and the `cause`."""


def read(path: FilePath) -> Iterator[Record]:
    """Each record in turn, checked by playing it.

    A line that is cut off, damaged or wrong is left out, with a warning that names it. Blank
    lines are passed over. The file is UTF-8, with any line ends. A line may hold 2²⁷ characters,
    which is about ten million actions.

    Raises:
        RecordError: if the file has lines but no sound record in the first 100, or on reaching a
            record in a later version of the format.
    """
    return played(path, _checked)


def scan(path: FilePath) -> Iterator[Record | RecordError]:
    """For each line, its record, checked by playing it, or else what is wrong with it.

    Only a file with no record in it raises.
    """
    return _outcomes(path, _checked)


def write(path: FilePath, records: Iterable[Record]) -> int:
    """Replace the file with these records, all or nothing. Returns how many there were."""
    if not isinstance(records, Iterable):
        raise ValueError(f"write takes a sequence of records, not {shown(records)}")
    count = 0
    with replacing(_name(path)) as file:
        for record in records:
            if not isinstance(record, Record):
                raise ValueError(f"item {count} must be a Record, not {shown(record)}")
            line = record.to_json()
            if len(line) > LONGEST_LINE:
                raise ValueError(f"record {count} has over {LONGEST_LINE:,} characters")
            file.write(line.encode() + b"\n")
            count += 1
    return count


def played(path: FilePath, play: Callable[[int, Record], Outcome]) -> Iterator[Outcome]:
    """`play(place, record)` for each sound record, as `read` tells. `play` finds a wrong one out.

    A line that is left out keeps its place, so that damage renumbers no match.
    """
    faults: list[RecordError] = []
    is_readable = False
    for found in _outcomes(path, play):
        if not isinstance(found, RecordError):
            is_readable = True
        elif isinstance(found.__cause__, NewerFormatError):
            raise found from None
        else:
            faults.append(found)
        while is_readable and faults:
            warnings.warn(f"left out {faults.pop(0)}", stacklevel=2)
        if not isinstance(found, RecordError):
            yield found
    if faults:
        raise faults[0]


def _checked(place: int, record: Record) -> Record:
    record.replay()
    return record


def _outcomes(
    path: FilePath, play: Callable[[int, Record], Outcome]
) -> Iterator[Outcome | RecordError]:
    """Bad lines at the start are held back until a record shows that it is a file of records."""
    source, has_records = _name(path), False
    held: list[Outcome | RecordError] = []
    with open(source, "rb") as file:
        for place, (line, text, damage) in enumerate(all_lines(file, LONGEST_LINE), 1):
            if len(text) > LONGEST_LINE:  # it may have no end
                raise RecordError(source, line, damage)
            try:
                record = parsed(text, damage)
                has_records = True
                held.append(play(place, record))
            except ValueError as error:
                fault = RecordError(source, line, str(error))
                fault.__cause__ = error if isinstance(error, NewerFormatError) else None
                held.append(fault)
            if has_records:
                yield from held
                held.clear()
            elif len(held) > _MOST_BAD_AT_FIRST:
                break
    if held and isinstance(held[0], RecordError):
        raise held[0] from None


def parsed(text: str, damage: str) -> Record:
    """The record on a line, as `all_lines` gives it."""
    if damage:
        raise ValueError(damage)
    return Record.from_json(text)


def _name(path: FilePath) -> str:
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"the path must be text or a Path, not {shown(path)}")
    return os.fspath(path)
