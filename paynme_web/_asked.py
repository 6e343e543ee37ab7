"""What the page may send. Nothing here is a path or a seed."""

from typing import Annotated, Any, Literal

import msgspec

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


class Page(Asked):
    file: str
    start: Count = 0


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
