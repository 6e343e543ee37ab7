"""Printing cards, names and commands, on any system and in any encoding."""

import codecs
import contextlib
import io
import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence

_CARD = re.compile(r"(?<![^\s\[(])(?:(10|[2-9AJQK])([SHDC])|JK)(\*?)(?![^\s\]),.:`])")
_SYMBOLS = {"S": "♠", "H": "♥", "D": "♦", "C": "♣"}
_RED, _WILD, _PLAIN = "\x1b[91m", "\x1b[1;33m", "\x1b[0m"
_STAND_INS = {"±": "+-", "×": "x", "…": "..."} | {sign: suit for suit, sign in _SYMBOLS.items()}
_ENCODING_ERRORS = "paynme-stand-ins"


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    return _STAND_INS.get(character) or ascii(character)[1:-1], error.start + 1


codecs.register_error(_ENCODING_ERRORS, _stand_in)


@contextlib.contextmanager
def tolerant_output() -> Iterator[None]:
    """A character that the output's encoding lacks is printed as a stand-in or an escape."""
    stream = sys.stdout
    if not isinstance(stream, io.TextIOWrapper):
        yield
        return
    before = stream.errors
    stream.reconfigure(errors=_ENCODING_ERRORS)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):  # it flushes, and the pipe may be closed
            stream.reconfigure(errors=before)


def _on_windows() -> bool:
    return sys.platform == "win32"


def command_line(words: Sequence[str]) -> str:
    """The words as this system's shell takes them. Windows has no single quotes."""
    if not _on_windows():
        return shlex.join(words)
    return " ".join(word if re.fullmatch(r"[\w./\\:-]+", word) else _quoted(word) for word in words)


def _quoted(word: str) -> str:
    """Backslashes are doubled before a quotation mark, the closing one too."""
    escaped = re.sub(r'(\\*)("|\Z)', lambda end: 2 * end[1] + (end[2] and '\\"'), word)
    return f'"{escaped}"'


def _takes_colours() -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    # The old Windows console prints the codes as they are, and sets neither of these.
    return not _on_windows() or "WT_SESSION" in os.environ or "TERM" in os.environ


def _coloured(card: re.Match[str]) -> str:
    rank, suit, star = card.groups()
    name = rank + _SYMBOLS[suit] if suit else "JK"
    name = _RED + name + _PLAIN if suit in ("H", "D") else name
    return name + (_WILD + star + _PLAIN if star else "")


def show(text: str = "") -> None:
    """Print a line. A terminal gets suit symbols and colours, unless `NO_COLOR` is set."""
    encoding = sys.stdout.encoding or "ascii"
    if sys.stdout.isatty() and encoding.lower().startswith("utf") and _takes_colours():
        text = _CARD.sub(_coloured, text)
    print(text.encode(encoding, _ENCODING_ERRORS).decode(encoding))
