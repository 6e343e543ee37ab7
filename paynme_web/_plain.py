"""What went wrong, in the table's words and with what to do. Python's own are for programs."""

import contextlib
import logging
import re
from collections.abc import Iterator

import msgspec

from paynme_env import Rules
from paynme_env._util.stored import NewerFormatError
from paynme_env._util.text import LineError

_WHAT_TO_OPEN = (
    "Open a match that you downloaded from Matches, or a file that paynme recorded. "
    "Their names end in .jsonl."
)
_UPGRADE = "was saved by a newer paynme. Upgrade paynme, and open it again."


def plain(error: Exception) -> str:
    """One or two sentences. A `ValueError` of no special kind is in the table's words already."""
    if isinstance(error, LineError):
        if _is_newer(error):
            return f"“{error.source}” {_UPGRADE}"
        return f"“{error.source}” is not a file of matches, or is damaged. {_WHAT_TO_OPEN}"
    if isinstance(error, OSError):
        why = error.strerror or "it gave no reason"
        return f"The computer could not read or save a file: {why}. Put that right, and try again."
    if isinstance(error, ImportError):
        return f"This needs something that is not installed: {error}. Then start the table again."
    if isinstance(error, msgspec.DecodeError) or not isinstance(error, ValueError):
        return "The table did not understand the page. Reload it, or go back to Matches."
    words = str(error)
    return words[:1].upper() + words[1:] + "." * (not words.endswith((".", "?")))


def damaged(error: Exception) -> str:
    """Why one stored match cannot be shown."""
    if _is_newer(error):
        return f"This match {_UPGRADE}"
    move = re.search(r"\bmove (\d+)", str(error))
    where = f" at move {move[1]}" if move else ", or cut off"
    return f"This match is damaged{where}. Open another copy of its file, if you have one."


@contextlib.contextmanager
def reading_a_match() -> Iterator[None]:
    """A `ValueError` in the block is the fault of the match's file."""
    try:
        yield
    except ValueError as error:
        raise ValueError(damaged(error)) from None


@contextlib.contextmanager
def running_agents() -> Iterator[None]:
    """An agent's own exception goes to the terminal, where its author can read all of it."""
    try:
        yield
    except Exception as error:
        failed = re.match(r"agent (.+?) in seat \d+ failed: ", str(error))
        if not failed and isinstance(error, ValueError | OSError | ImportError):
            raise
        logging.getLogger(__name__).error("An agent failed.", exc_info=error.__cause__ or error)
        who = f"the agent “{failed[1]}”" if failed else "an opponent's agent"
        raise ValueError(
            f"{who} failed, and the terminal that runs the table says why. The match is saved. "
            "Try again, or open its replay and take over against another opponent"
        ) from None


def of_option(error: ValueError, rules: Rules) -> str:
    """An option goes by its label. What was typed is left out, since the form shows it."""
    found = re.match(r"(each of )?(\w+) (must .*?)(, not .*)?$", str(error))
    if not found or found[2] not in rules._help:
        return str(error)
    return f"{found[1] or ''}“{rules._help[found[2]].label}” {found[3]}"


def _is_newer(error: Exception) -> bool:
    """A `LineError` keeps only the words of its cause."""
    return isinstance(error, NewerFormatError) or str(error).endswith(": upgrade it")
