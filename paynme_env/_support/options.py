"""Options of the rules as people type them: NAME=VALUE."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

_WORDS = {"yes": "true", "no": "false", "none": "null"}
_WORDS |= {"on": "true", "off": "false"}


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


def typed_value(name: str, text: Any) -> Any:
    """Text is read as people type it. A value of another type stays, but one round is a list."""
    if not isinstance(text, str):
        return [text] if name == "rounds" and type(text) is int else text
    words = [word for word in re.split(r"[\s,()\[\]]+", text.lower()) if word]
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
        options[_plain(name)] = typed_value(_plain(name), text)
    return options
