"""Text files as people save them, and text in aligned columns."""

import io
import itertools
import json
import os
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

# Turning a file's bytes into text.


def encoding_of(start: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, by a file's first four bytes.

    The standard library's rule for JSON serves any text: a byte-order mark, or else the zeros
    around a first ASCII character. It needs no more of the file, so a pipe can be read as it comes.
    Zeros alone are damage, as a crash leaves it, and tell nothing about the lines after them.
    """
    return json.detect_encoding(start) if any(start[:4]) else "utf-8"


# The lines of a text file, however it was saved, one at a time.


class LineError(ValueError):
    """A fault in a file. The message gives the file, the `line` (from 1) and the `cause`."""

    def __init__(self, source: str, line: int, cause: str) -> None:
        super().__init__(source, line, cause)
        self.source, self.line, self.cause = source, line, cause

    def __str__(self) -> str:
        return f"{self.source}, line {self.line}: {self.cause}"


def numbered_lines(
    file: io.BufferedReader, source: str, longest: int, fault: type[LineError] = LineError
) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, stripped, with its number. Closes the file when it ends."""
    for number, line, damage in all_lines(file, longest):
        if damage:
            raise fault(source, number, damage)
        yield number, line


def all_lines(file: io.BufferedReader, longest: int) -> Iterator[tuple[int, str, str]]:
    """The same, for a reader that goes on after a bad line. The third item is its fault, or ""."""
    encoding = encoding_of(file.peek(4))
    # Bad bytes must not raise here, where their line is unknown. Only UTF-8 can escape them.
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    with io.TextIOWrapper(file, encoding, errors) as text:
        for number in itertools.count(1):
            line = text.readline(longest + 1)
            if not line:
                return
            if len(line.rstrip("\n")) > longest:
                yield number, line, f"the line has over {longest:,} characters"
                while line and not line.endswith("\n"):
                    line = text.readline(longest)
            elif "\0" in line or not _is_decoded(line):
                yield number, line, "this is not text in UTF-8, or it is damaged"
            elif line := line.lstrip("\ufeff").strip():  # joined files have marks in the middle
                yield number, line, ""


def _is_decoded(line: str) -> bool:
    try:
        line.encode()
    except UnicodeEncodeError:
        return False
    return True


# A TOML file, however it was saved.


_LARGEST_FILE = 2**20


def read_toml(path: str | os.PathLike[str], holds: str) -> dict[str, Any]:
    """The file's tables. `holds` is for messages, as in "is not a TOML file of settings"."""
    with Path(path).open("rb") as file:
        data = file.read(_LARGEST_FILE + 1)
    if len(data) > _LARGEST_FILE:
        raise ValueError(f"{path} is too large for a file of {holds}")
    try:
        text = data.decode(encoding_of(data))
        return tomllib.loads("\n".join(text.splitlines()))
    except UnicodeDecodeError:
        cause = "it is not text in UTF-8, or it is damaged"
    except RecursionError:
        cause = "it is nested too deeply"
    except ValueError as error:
        cause = str(error)
    raise ValueError(f"{path} is not a TOML file of {holds}: {cause}")


# Text in aligned columns. The libraries load with the first table, not at start-up.


_SIDES = {"<": "left", ">": "right"}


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
