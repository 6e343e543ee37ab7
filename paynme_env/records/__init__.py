"""Matches as JSON Lines, one a line, and as tables and arrays. See docs/records.md."""

from paynme_env.game import Game
from paynme_env.records._record import Identity, Mark, Record, RecordError, read, scan, write
from paynme_env.records._tables import Transitions, move_tables, round_tables, transitions

__all__ = [
    "Identity",
    "Mark",
    "Record",
    "RecordError",
    "Transitions",
    "move_tables",
    "read",
    "round_tables",
    "scan",
    "transitions",
    "write",
]

Game._make_record = Record.from_game
