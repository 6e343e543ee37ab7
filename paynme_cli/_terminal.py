"""Printing text that names cards."""

import os
import re
import sys

_CARD = re.compile(r"(?<![^\s\[(])(?:(10|[2-9AJQK])([SHDC])|JK)(\*?)(?![^\s\]),.:`])")
_SYMBOLS = {"S": "♠", "H": "♥", "D": "♦", "C": "♣"}
_RED, _WILD, _PLAIN = "\x1b[91m", "\x1b[1;33m", "\x1b[0m"


def _coloured(card: re.Match[str]) -> str:
    rank, suit, star = card.groups()
    name = rank + _SYMBOLS[suit] if suit else "JK"
    name = _RED + name + _PLAIN if suit in ("H", "D") else name
    return name + (_WILD + star + _PLAIN if star else "")


def show(text: str = "") -> None:
    """Print a line. A terminal gets suit symbols and colours, unless `NO_COLOR` is set."""
    encoding = sys.stdout.encoding or "ascii"
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    if sys.stdout.isatty() and encoding.lower().startswith("utf") and not plain:
        text = _CARD.sub(_coloured, text)
    print(text.encode(encoding, "replace").decode(encoding))


def printable(text: object) -> str:
    return "".join(c if c.isprintable() else "?" for c in str(text))
