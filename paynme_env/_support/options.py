"""Options of the rules as people type them: NAME=VALUE."""

import json
import re
from collections.abc import Iterable
from typing import Any

_WORDS = {"yes": "true", "no": "false", "none": "null"}


def _value(name: str, text: str) -> Any:
    words = [word for word in re.split(r"[\s,()\[\]]+", text.lower()) if word]
    try:
        values = [json.loads(_WORDS.get(word, word)) for word in words]
    except (ValueError, RecursionError):
        return text  # the rules name the option and say what it takes
    return values[0] if len(values) == 1 and name != "rounds" else values


def option_values(asker: str, assignments: Iterable[str]) -> dict[str, Any]:
    options = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise ValueError(f"{asker} takes NAME=VALUE, not {assignment!r}")
        name = name.strip().lower().replace("-", "_")
        options[name] = _value(name, text)
    return options
