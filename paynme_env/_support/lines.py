"""The lines of a text file, however it was saved, one at a time."""

import io
import itertools
from collections.abc import Iterator

from paynme_env._support.encoding import encoding_of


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
