"""The games by name."""

import dataclasses
import difflib
import os
import re
from collections.abc import Mapping
from typing import Any

from paynme_env._support.checks import shown
from paynme_env._support.options import plain_names, typed_value
from paynme_env._support.toml import read_toml
from paynme_env.rules import Rules

GAMES: dict[str, type[Rules]] = {}  # each game's folder enters itself
GAME_EXPORTS: list[str] = []  # and the names that it adds to `paynme_env`


def named_games() -> dict[str, tuple[type[Rules], Mapping[str, Any]]]:
    """The games and their presets: by name, the class and the options that it sets."""
    games: dict[str, Any] = {name: (kind, {}) for name, kind in GAMES.items()}
    return games | {n: (kind, own) for kind in GAMES.values() for n, own in kind.presets.items()}


def game_name(text: str) -> str:
    """`Pay Me`, `pay_me` and `payme` are all `pay-me`."""
    plain = re.sub(r"[\s_-]", "", text).lower()
    return next((name for name in named_games() if name.replace("-", "") == plain), text)


def rules_from_dict(options: Mapping[str, Any]) -> Rules:
    """The way back from `rules.to_dict()`. Options left out have their defaults."""
    if not isinstance(options, Mapping):
        raise ValueError(f"rules must be a mapping of options, not {shown(options)}")
    game, games = options.get("game"), named_games()
    if not isinstance(game, str) or game_name(game) not in games:
        raise ValueError(f"game must be one of {', '.join(games)}, not {shown(game)}")
    kind, preset = games[game_name(game)]
    known = [field.name for field in dataclasses.fields(kind)]
    for name in options:
        if name != "game" and name not in known:
            close = difflib.get_close_matches(str(name)[:100], [*known, "game"], 1)
            hint = f"did you mean {close[0]}?" if close else f"it has: {', '.join(known)}"
            raise ValueError(f"{kind.title} has no option {shown(name)}; {hint}")
    return kind(**{**preset, **{name: value for name, value in options.items() if name != "game"}})


def typed_rules(*tables: Mapping[str, Any]) -> dict[str, Any]:
    """Options as people write them, in a file or a flag, as keys of `rules.to_dict()`."""
    options = {name: typed_value(name, value) for name, value in plain_names(*tables).items()}
    if isinstance(options.get("game"), str):
        options["game"] = game_name(options["game"])
    return options


def read_rules(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The options in a TOML file. They may stand under `[rules]`."""
    tables = read_toml(path, "rules")
    try:
        options = plain_names(tables)
        nested = options.pop("rules") if isinstance(options.get("rules"), dict) else {}
        return typed_rules(options, nested)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def rules_from_file(path: str | os.PathLike[str]) -> Rules:
    """A table's own rules. With no `game` they are those of the first game, Pay Me."""
    options = {"game": next(iter(GAMES))} | read_rules(path)
    try:
        return rules_from_dict(options)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
