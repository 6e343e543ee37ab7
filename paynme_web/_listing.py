"""The matches in a file, sorted and filtered. A long file is read a little at each asking."""

import functools
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from paynme_env.records._record import parsed
from paynme_web import _files
from paynme_web._chances import between_rounds
from paynme_web._files import Opened
from paynme_web._matches import outcome
from paynme_web._offer import Offer, Page
from paynme_web._plain import damaged

Row = dict[str, Any]

PAGE_SIZE = 20
_READING_SECONDS = 0.3
_ORDERS: dict[str, Callable[[Row], Any]] = {
    "file": lambda row: row["index"],
    "winner": lambda row: (not row["over"], _winners(row), -row["margin"]),
    "agents": lambda row: sorted(row["players"]),
    "widest": lambda row: -row["margin"],
    "closest": lambda row: (not row["over"], row["margin"]),
    "swing": lambda row: -row["swing"],
}


def _winners(row: Row) -> list[str]:
    return [row["players"][seat] for seat in row["winners"]]


def _is_wanted(row: Row, asked: Page) -> bool:
    return (
        asked.winner in (None, *_winners(row))
        and asked.agent in (None, *row["players"])
        and row["margin"] >= asked.margin
        and row["swing"] >= asked.swing
    )


class _Listing:
    def __init__(self, file: Opened, offer: Offer) -> None:
        self._file, self._title = file, functools.lru_cache(maxsize=64)(offer.title)
        self._rows: dict[int, Row] = {}

    def page(self, asked: Page) -> dict[str, Any]:
        """Of the matches that are `read` so far. Only the file's own order lists damaged lines."""
        count, wanted = _files.count(self._file), range(asked.start, asked.start + PAGE_SIZE)
        is_whole = asked == Page(file=asked.file, start=asked.start)
        if is_whole:
            self._read(wanted)
        self._read(range(count), _READING_SECONDS)
        rows = self._rows.copy()  # another request may be adding to them
        sound = [row for _, row in sorted(rows.items()) if "fault" not in row]
        found = sorted((row for row in sound if _is_wanted(row, asked)), key=_ORDERS[asked.order])
        listed = rows if is_whole else dict(enumerate(found))
        return {
            "count": count,
            "read": len(rows),
            "found": count if is_whole else len(found),
            "agents": sorted({name for row in sound for name in row["players"]}),
            "page_size": PAGE_SIZE,
            "matches": [listed[at] for at in wanted if at in listed],
        }

    def _read(self, indices: range, seconds: float = math.inf) -> None:
        missing = [index for index in indices if index not in self._rows]
        if not missing:
            return
        until = None
        with self._file.lines(missing[0], indices.stop) as lines:
            for index, (line, text, damage) in enumerate(lines, missing[0]):
                until = until or time.monotonic() + seconds
                if index not in self._rows:
                    self._rows[index] = {"index": index} | self._row(line, text, damage)
                if time.monotonic() > until:
                    return

    def _row(self, line: int, text: str, damage: str) -> Row:
        try:
            record = parsed(text, damage)
            chances, game = between_rounds(record)
        except ValueError as error:
            return {"fault": f"Line {line}. {damaged(error)}"}
        second, first = sorted(record.rules.sign * score for score in record.scores)[-2:]
        return outcome(record, game) | {
            "title": self._title(record.rules),
            "margin": first - second,
            "swing": round(100 * float(np.abs(np.diff(chances, axis=0)).max(initial=0))),
        }


listing = functools.lru_cache(maxsize=8)(_Listing)
