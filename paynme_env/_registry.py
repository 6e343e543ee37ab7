"""The games by name."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any

from paynme_env._support.checks import shown
from paynme_env.rules import Rules

GAMES: dict[str, type[Rules]] = {}  # each game's folder enters itself
GAME_EXPORTS: list[str] = []  # and the names that it adds to `paynme_env`


def game_name(text: str) -> str:
    """`Pay Me`, `pay_me` and `payme` are all `pay-me`."""
    plain = re.sub(r"[\s_-]", "", text).lower()
    return next((name for name in GAMES if name.replace("-", "") == plain), text)


def rules_from_dict(options: Mapping[str, Any]) -> Rules:
    """The way back from `rules.to_dict()`. Options left out have their defaults."""
    if not isinstance(options, Mapping):
        raise ValueError(f"rules must be a mapping of options, not {shown(options)}")
    game = options.get("game")
    if not isinstance(game, str) or game not in GAMES:
        raise ValueError(f"game must be one of {', '.join(GAMES)}, not {shown(game)}")
    known = [field.name for field in dataclasses.fields(GAMES[game])]
    for name in options:
        if name != "game" and name not in known:
            title = GAMES[game].title
            raise ValueError(f"{title} has no option {shown(name)}; it has: {', '.join(known)}")
    return GAMES[game](**{name: value for name, value in options.items() if name != "game"})
