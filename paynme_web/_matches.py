"""The folder of matches. Each is one file with one record, and the file is the truth."""

import contextlib
import dataclasses
import functools
import io
import threading
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from paynme_agents.session import PERSON, Session, persons_seat
from paynme_env import Game, records
from paynme_env._util.checks import shown
from paynme_env.records import Mark, Record
from paynme_env.render._scene import View, plain_name
from paynme_web import _files
from paynme_web._files import LONGEST_RECORD, MATCH_NAME
from paynme_web._offer import Offer
from paynme_web._plain import plain, reading_a_match, running_agents
from paynme_web._scenes import timeline

_MARKS = {"cards": "saw all cards", "file": "downloaded"}
_SESSIONS_KEPT = 16


def version(record: Record) -> str:
    """Changes with every move and undo, outlives the server, and is made of nothing hidden."""
    return f"{len(record.marks)}-{zlib.crc32(','.join(record.actions).encode()):08x}"


class Matches:
    def __init__(self, folder: Path, offer: Offer) -> None:
        self._folder, self._offer = folder, offer
        self._sessions: dict[str, Session] = {}
        self._locks: dict[Path, threading.RLock] = defaultdict(threading.RLock)

    def listed(self) -> list[dict[str, Any]]:
        """The newest first. A file that cannot be read is listed with its fault."""
        found = []
        for path in self._folder.glob("*.jsonl"):
            if MATCH_NAME.fullmatch(path.stem) and path.is_file() and not path.is_symlink():
                about: dict[str, Any] = {"match": path.stem, "time": path.stat().st_mtime}
                try:
                    about |= self.summary(self.record(path.stem))
                except (ValueError, OSError) as error:
                    about["fault"] = plain(error)
                found.append(about)
        return sorted(found, key=lambda about: -about["time"])

    def summary(self, record: Record) -> dict[str, Any]:
        return {"title": self._offer.title(record.rules)} | _outcome(record)

    def record(self, match: str) -> Record:
        path = self._path(match)
        if path.is_symlink() or not path.is_file():
            raise _files.NotFoundError(f"there is no match {match}: choose one under Matches")
        with path.open("rb") as file:
            return _parsed(file.read(LONGEST_RECORD + 1))

    def start(self, match: str, record: Record) -> None:
        """Asked again under the same name, it leaves the match as it is."""
        path = self._path(match)
        with self._locks[path]:
            if not path.exists() and not path.is_symlink():
                session = Session(record, record.players.index(PERSON))
                records.write(path, [session.record])
                self._keep(match, session)

    @contextlib.contextmanager
    def session(self, match: str, at: str | None = None) -> Iterator[Session]:
        """The match to oneself, if it is still `at` that version. What the block plays is saved.

        If the block or the saving fails, the match goes on from its file.
        """
        path = self._path(match)
        with self._locks[path]:
            record = self.record(match)
            if at not in (None, version(record)):
                raise _files.StaleError("the match has moved on: reload the page")
            session = self._sessions.pop(match, None)
            if session is None or session.record != record:
                timeline(record)  # it tells of any damage in the table's words
                seat = persons_seat(record)
                with running_agents():
                    session = Session.resume(record, seat, self._offer.opponents_in(record, seat))
            yield session
            if session.record != record:
                records.write(path, [session.record])
            self._keep(match, session)

    def reveal(self, match: str, what: str) -> None:
        """Mark that the player looks at what an unfinished match hides."""
        path = self._path(match)
        with self._locks[path]:
            if not is_open(record := self.record(match), what):
                marks = [*record.marks, Mark(_MARKS[what], len(record.actions))]
                records.write(path, [dataclasses.replace(record, marks=marks)])

    def file(self, match: str) -> str:
        check_open(record := self.record(match), "file")
        return record.to_json() + "\n"

    def _keep(self, match: str, session: Session) -> None:
        self._sessions[match] = session
        for old in list(self._sessions)[:-_SESSIONS_KEPT]:
            self._sessions.pop(old, None)

    def _path(self, match: str) -> Path:
        if not MATCH_NAME.fullmatch(match):
            raise _files.NotFoundError(
                f"there is no match {shown(match)}: choose one under Matches"
            )
        return self._folder / f"{match}.jsonl"


def is_open(record: Record, what: str) -> bool:
    """Whether the match is over, or the player has confirmed a look since the last move."""
    return Mark(_MARKS[what], len(record.actions)) in record.marks or timeline(record).over


def check_open(record: Record, what: str) -> None:
    if not is_open(record, what):
        raise _files.HiddenError(
            "the match is not finished, so that needs a confirmation: ask for it again"
        )


@functools.lru_cache(maxsize=1024)
def _parsed(data: bytes) -> Record:
    if len(data) > LONGEST_RECORD or len(data.strip().splitlines()) != 1:
        raise ValueError("this file does not hold just one match: open it as a file, under Matches")
    with reading_a_match():
        return _files.first_record(io.BufferedReader(io.BytesIO(data)), "the file")


@functools.lru_cache(maxsize=1024)
def _outcome(record: Record) -> dict[str, Any]:
    with reading_a_match():
        return outcome(record, record.replay())


def outcome(record: Record, game: Game) -> dict[str, Any]:
    """`game` is the record's, after its last move."""
    return {
        "players": [plain_name(name) for name in record.players],
        "names": View.of(game, None, record.players).names,  # two of one kind are numbered
        "seat": persons_seat(record),
        "scores": record.scores,
        "winners": game.winners,
        "over": game.done,
        "round": game.snapshot().round,
        "marks": sorted({plain_name(mark.kind) for mark in record.marks}),
    }
