"""Text files as people save them, and text in aligned columns."""

import io
import itertools
import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

_ENCODING = "utf-8-sig"  # UTF-8, with or without a byte-order mark
_NOT_UTF_8 = "not text in UTF-8: it is damaged, or was saved in another encoding, such as UTF-16"
_UNDECODED = re.compile(r"[\udc80-\udcff]")  # as `surrogateescape` keeps a bad byte
_BARE_RANGE = re.compile(r"=[ \[\d,]*\d *([-\u2013]|\.\.|to) *\d")
_LARGEST_TOML = 2**20
_SIDES = {"<": "left", ">": "right"}


class LineError(ValueError):
    """A fault in a file. The message gives the file, the `line` (from 1) and the `cause`."""

    def __init__(self, source: str, line: int, cause: str) -> None:
        super().__init__(source, line, cause)
        self.source, self.line, self.cause = source, line, cause

    def __str__(self) -> str:
        return f"{self.source}, line {self.line}: {self.cause}"


def numbered_lines(file: io.BufferedReader, source: str, longest: int) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, stripped, with its number. Closes the file when it ends."""
    for number, line, damage in all_lines(file, longest):
        if damage:
            raise LineError(source, number, damage)
        yield number, line


def all_lines(file: io.BufferedReader, longest: int) -> Iterator[tuple[int, str, str]]:
    """The same, for a reader that goes on after a bad line. The third item is its fault, or ""."""
    # Bad bytes must not raise here, where their line is unknown.
    with io.TextIOWrapper(file, _ENCODING, "surrogateescape") as text:
        for number in itertools.count(1):
            line = text.readline(longest + 1)
            if not line:
                return
            if len(line.rstrip("\n")) > longest:
                yield number, line, f"the line has over {longest:,} characters"
                while line and not line.endswith("\n"):
                    line = text.readline(longest)
            elif "\0" in line or (not line.isascii() and _UNDECODED.search(line)):
                yield number, line, f"this is {_NOT_UTF_8}"
            elif line := line.lstrip("\ufeff").strip():  # joined files have marks in the middle
                yield number, line, ""


def printable(text: object, stand_in: str = "?") -> str:
    """With nothing that a terminal would act on."""
    return "".join(c if c.isprintable() else stand_in for c in str(text))


def read_toml(path: str | os.PathLike[str], holds: str) -> dict[str, Any]:
    """The file's tables. `holds` is for messages, as in "is not a TOML file of settings"."""
    with Path(path).open("rb") as file:
        data = file.read(_LARGEST_TOML + 1)
    if len(data) > _LARGEST_TOML:
        raise ValueError(f"{path} is too large for a file of {holds}")
    try:
        text = data.decode(_ENCODING)
        return tomllib.loads("\n".join(text.splitlines()))
    except UnicodeDecodeError:
        cause = f"it is {_NOT_UTF_8}"
    except RecursionError:
        cause = "it is nested too deeply"
    except ValueError as error:
        advice = '; a range goes in quotes, as in "1-3"' if _BARE_RANGE.search(text) else ""
        cause = f"{error}{advice}"
    raise ValueError(f"{path} is not a TOML file of {holds}: {cause}")


# Columns. Their libraries load with the first table, not at start-up.


def table_lines(rows: Iterable[Sequence[str]], align: str) -> list[str]:
    """A line for each row, with two spaces between columns. A heading is a row like any other.

    `align` has `<` or `>` for each column. Cells stay as written, even if they look like numbers.
    """
    from tabulate import tabulate

    text = tabulate(
        rows,
        tablefmt="plain",
        colalign=[_SIDES[side] for side in align],
        disable_numparse=True,
        preserve_whitespace=True,
    )
    return text.split("\n")


def text_width(line: str) -> int:
    """The columns that a line takes in a terminal."""
    from wcwidth import wcswidth

    return wcswidth(line)
