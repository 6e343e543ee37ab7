"""Records as pandas tables, in chunks."""

import itertools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from paynme_env import cards
from paynme_env._support.checks import whole_number
from paynme_env._support.extras import require
from paynme_env.game import Game
from paynme_env.records._record import Record
from paynme_env.records._storage import FilePath, blaming, unplayed

if TYPE_CHECKING:
    from pandas import DataFrame

Rows = Iterator[tuple[Any, ...]]

_WHERE = {"match": "int64", "deal": "int64", "round": "int64", "seat": "int64", "player": "str"}
_MOVE = _WHERE | {"move": "int64", "action": "str"}
_ROUND = _WHERE | {
    "first": "bool",
    "went_out": "bool",
    "moves": "int64",
    "held": "str",
    "score": "int64",
    "total": "int64",
    "won": "bool",
}


def round_tables(path: FilePath, rows: int = 100_000) -> Iterator["DataFrame"]:
    """A row for each seat in each finished round, in tables of at most `rows` rows."""
    return _tables(path, _round_rows, _ROUND, rows)


def move_tables(path: FilePath, rows: int = 100_000) -> Iterator["DataFrame"]:
    """A row for each action, in tables of at most `rows` rows."""
    return _tables(path, _move_rows, _MOVE, rows)


def _round_rows(match: int, record: Record, game: Game) -> Rows:
    deal, first, moves = 1, game.player, [0] * record.rules.players
    for mover, _ in record._play(game):
        moves[mover] += 1
        if game.round_done and (result := game.last_round):
            totals, winners = game.scores, game.winners
            for seat, player in enumerate(record.players):
                where = match, deal, result.number, seat, player
                play = seat == first, seat == result.went_out, moves[seat]
                score = result.scores[seat], totals[seat], seat in winners
                yield *where, *play, cards.text(result.hands[seat]), *score
            deal, first, moves = deal + 1, game.player, [0] * len(moves)


def _move_rows(match: int, record: Record, game: Game) -> Rows:
    deal, number = 1, game.snapshot().round
    for move, (seat, _) in enumerate(record._play(game), 1):
        yield match, deal, number, seat, record.players[seat], move, record.actions[move - 1]
        if game.round_done:
            deal, number = deal + 1, game.snapshot().round


def _tables(
    path: FilePath, rows_of: Callable[[int, Record, Game], Rows], columns: dict[str, str], size: int
) -> Iterator["DataFrame"]:
    pandas, size = require("pandas", "notebooks"), whole_number("rows", size, 1, 2**31)

    def rows() -> Rows:
        for match, line, record in unplayed(path):
            with blaming(path, line):
                yield from rows_of(match, record, record.start())

    def chunks(waiting: Rows) -> Iterator["DataFrame"]:
        for start in itertools.count(0, size):
            chunk = list(itertools.islice(waiting, size))
            if start and not chunk:  # a file with no rows gives one empty table
                return
            index = pandas.RangeIndex(start, start + len(chunk))
            yield pandas.DataFrame(chunk, index, list(columns)).astype(columns)

    return chunks(rows())
