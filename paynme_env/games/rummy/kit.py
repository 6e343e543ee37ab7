"""Rummy's part of `paynme_env._kit`, for its compiled agents. Nothing here is for users."""

from paynme_env.games.rummy._actions import (
    LAY_OFF_RUN,
    LAY_OFF_SET,
    MELD,
    MELD_CARDS,
    MELD_MASKS,
    RUMMY,
)
from paynme_env.games.rummy._table import fits_a_run, fits_a_set, list_table

__all__ = [
    "LAY_OFF_RUN",
    "LAY_OFF_SET",
    "MELD",
    "MELD_CARDS",
    "MELD_MASKS",
    "RUMMY",
    "fits_a_run",
    "fits_a_set",
    "list_table",
]
