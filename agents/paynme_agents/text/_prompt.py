"""What a language model is told."""

import json
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from paynme_env import Event
from paynme_env._kit.rulebook import Rules, seat_name

_MOST_EVENTS = 80  # of the round in play; the position sums up the earlier ones
_MOST_QUOTED = 300  # characters of an answer that failed
_HOW_TO_ANSWER = (
    'You may think first. End with one line that has "Move:" and then exactly one of these '
    "legal moves:"
)


def prompt(
    rules: Rules,
    events: Sequence[Event],
    observation: NDArray[Any],
    legal: Sequence[int],
    failed: Sequence[tuple[str, str]] = (),
) -> str:
    """`failed` has each earlier answer to this position, and what was wrong with it."""
    parts = [
        f"You are playing {rules.title}. Play to win the match.",
        f"RULES\n{rules.explain()}",
        f"HISTORY\n{_history(events)}" if events else "",
        f"POSITION (seat +1 plays after you)\n{rules.describe(observation)}",
        *(f"You answered {_quoted(answer)}, but {problem}." for answer, problem in failed),
        "\n".join([_HOW_TO_ANSWER, *map(rules.action_name, legal)]),
    ]
    return "\n\n".join(filter(None, parts))


def _quoted(answer: str) -> str:
    """On one line. Half a character, as in an answer that was cut off, could not be sent."""
    return json.dumps(answer[-_MOST_QUOTED:].encode(errors="replace").decode(), ensure_ascii=False)


def _history(events: Sequence[Event]) -> str:
    """Of an earlier round only the scores still matter."""
    dealt = max(place for place, event in enumerate(events) if event.action is None)
    lines = [
        f"Round {result.number}: "
        + ", ".join(f"{seat_name(seat)} scored {n}" for seat, n in enumerate(result.scores))
        + "."
        for event in events[:dealt]
        if (result := event.result)
    ]
    deal, *moves = map(str, events[dealt:])
    left_out = [f"({len(moves) - _MOST_EVENTS} moves are left out.)"] * (len(moves) > _MOST_EVENTS)
    return "\n".join([*lines, deal, *left_out, *moves[-_MOST_EVENTS:]])
