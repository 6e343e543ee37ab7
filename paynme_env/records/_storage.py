"""Files of records, read and written a line at a time."""

import contextlib
import os
from collections.abc import Iterable, Iterator

from paynme_env._support.checks import shown
from paynme_env._support.files import replacing
from paynme_env._support.lines import LineError, numbered_lines
from paynme_env.records._record import Record

FilePath = str | os.PathLike[str]
LONGEST_LINE = 2**27  # about ten million actions


class RecordError(LineError):
    """A record that is wrong or cut off. It has the `line`, counted from 1, and the `cause`."""


def read(path: FilePath) -> Iterator[Record]:
    """Each record in turn, checked by playing it. A fault raises only when its line is reached."""
    for line, record in unplayed(path):
        with blaming(path, line):
            record.replay()
        yield record


def write(path: FilePath, records: Iterable[Record]) -> int:
    """Replace the file with these records, all or nothing. Returns how many there were."""
    if not isinstance(records, Iterable):
        raise ValueError(f"write takes a sequence of records, not {shown(records)}")
    count = 0
    with replacing(_name(path)) as file:
        for record in records:
            if not isinstance(record, Record):
                raise ValueError(f"item {count} must be a Record, not {shown(record)}")
            line = record.to_json()
            if len(line) > LONGEST_LINE:
                raise ValueError(f"record {count} has over {LONGEST_LINE:,} characters")
            file.write(line.encode() + b"\n")
            count += 1
    return count


def unplayed(path: FilePath) -> Iterator[tuple[int, Record]]:
    """Each line's number and its record, for a caller that plays it inside `blaming`."""
    with open(_name(path), "rb") as file:
        for line, text in numbered_lines(file, _name(path), LONGEST_LINE, RecordError):
            with blaming(path, line):
                record = Record.from_json(text)
            yield line, record


@contextlib.contextmanager
def blaming(path: FilePath, line: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise RecordError(_name(path), line, str(error)) from None


def _name(path: FilePath) -> str:
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"the path must be text or a Path, not {shown(path)}")
    return os.fspath(path)
