"""Checks on what users pass in, and on what they have installed."""

from paynme_env._support.checks import (
    MAX_SEED,
    flag,
    for_kernel,
    in_range,
    integer_array,
    penalty,
    seed_or_random,
    shown,
    whole_number,
)
from paynme_env._support.extras import MissingExtraError, require

__all__ = [
    "MAX_SEED",
    "MissingExtraError",
    "flag",
    "for_kernel",
    "in_range",
    "integer_array",
    "penalty",
    "require",
    "seed_or_random",
    "shown",
    "whole_number",
]
