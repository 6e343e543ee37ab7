"""Matches as JSON Lines, one a line, and as tables and arrays. See docs/records.md."""

from paynme_env.game import Game
from paynme_env.records._arrays import Transitions, transitions
from paynme_env.records._identity import Identity
from paynme_env.records._marks import Mark
from paynme_env.records._record import Record
from paynme_env.records._storage import RecordError, read, scan, write
from paynme_env.records._tables import move_tables, round_tables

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
