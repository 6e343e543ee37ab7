"""The games by name, and their rules from options as people type them."""

import dataclasses
import difflib
import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from paynme_env._util.checks import shown
from paynme_env._util.text import read_toml
from paynme_env.rules import Rules

GAMES: dict[str, type[Rules]] = {}  # each game's folder enters itself
_WORDS = {"yes": "true", "on": "true", "no": "false", "off": "false", "none": "null"}
_RANGE = re.compile(  # its dash may be any of Unicode's
    r"(?<![\d.-])(\d{1,3})\s*(?:[-\u2010-\u2015\u2212]|\.{2,3}|to|through)\s*(\d{1,3})(?![\d.-])",
    re.IGNORECASE,
)


def _plain(name: object) -> str:
    return re.sub(r"[\s-]+", "_", str(name).strip().lower())


def plain_names(*tables: Mapping[str, Any]) -> dict[str, Any]:
    """One table, in lower case with underscores. A name that comes twice is a `ValueError`."""
    plain: dict[str, Any] = {}
    for name, value in (item for table in tables for item in table.items()):
        if _plain(name) in plain:
            raise ValueError(f"it gives {_plain(name)!r} twice")
        plain[_plain(name)] = value
    return plain


def spelled_out(text: str) -> str:
    """With the numbers of each range, such as `1-3`, `1 to 3` or `3..1`, in its place."""

    def numbers(found: re.Match[str]) -> str:
        first, last = map(int, found.groups())
        step = 1 if first <= last else -1
        return " ".join(map(str, range(first, last + step, step)))

    return _RANGE.sub(numbers, text)


def _typed_value(name: str, text: Any) -> Any:
    """Text is read as people type it. A value of another type stays, but one round is a list."""
    if name == "rounds" and isinstance(text, list) and str in map(type, text):
        text = ", ".join(map(str, text))
    if not isinstance(text, str):
        return [text] if name == "rounds" and type(text) is int else text
    words = [word for word in re.split(r"[\s,;()\[\]]+", spelled_out(text).lower()) if word]
    try:
        values = [json.loads(_WORDS.get(word, word)) for word in words]
    except (ValueError, RecursionError):
        values = []
    if not values:
        return text  # the rules name the option and say what it takes
    return values[0] if len(values) == 1 and name != "rounds" else values


def option_values(asker: str, assignments: Iterable[str]) -> dict[str, Any]:
    options = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise ValueError(f"{asker} takes NAME=VALUE, not {assignment!r}")
        options[_plain(name)] = _typed_value(_plain(name), text)
    return options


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
    options = {name: _typed_value(name, value) for name, value in plain_names(*tables).items()}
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
    """A table's own rules, from a TOML file. With no `game` they are Pay Me's.

    The keys are `game` and the options, in any letter case. TOML has no None, so write "none".
    A range of rounds goes in quotes, as in `rounds = "1-3"`.

    Raises:
        ValueError: a key or a value is wrong. For a mistyped key it gives the nearest name.
    """
    options = {"game": next(iter(GAMES))} | read_rules(path)
    try:
        return rules_from_dict(options)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
