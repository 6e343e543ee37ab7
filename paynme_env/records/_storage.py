"""Files of records, read and written a line at a time."""

import contextlib
import json
import os
import warnings
from collections.abc import Iterable, Iterator

from paynme_env._support.checks import shown
from paynme_env._support.files import replacing
from paynme_env._support.lines import LineError, all_lines
from paynme_env.records._record import Record

FilePath = str | os.PathLike[str]
LONGEST_LINE = 2**27  # about ten million actions
_MOST_BAD_AT_FIRST = 100  # lines; a file that begins with more is no file of records


class RecordError(LineError):
    """A record that is wrong or cut off. It has the `line`, counted from 1, and the `cause`."""


class _DamageError(RecordError):
    """A line that is not even a whole JSON object, such as the last one of a killed process."""


def read(path: FilePath) -> Iterator[Record]:
    """Each record in turn, checked by playing it.

    A line that is cut off or damaged is left out, with a warning. A whole record that is wrong
    raises `RecordError` when its line is reached, and so does a file with no record in it.
    """
    for _, line, record in unplayed(path):
        with blaming(path, line):
            record.replay()
        yield record


def scan(path: FilePath) -> Iterator[Record | RecordError]:
    """For each line, its record, checked by playing it, or else what is wrong with it.

    Only a file with no record in it raises.
    """
    for line, found in _entries(path):
        if isinstance(found, Record):
            try:
                found.replay()
            except ValueError as error:
                found = RecordError(_name(path), line, str(error))
        yield found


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


def unplayed(path: FilePath) -> Iterator[tuple[int, int, Record]]:
    """Each record with its place and its line, for a caller that plays it inside `blaming`.

    A line that is left out keeps its place, so that damage renumbers no match.
    """
    for place, (line, found) in enumerate(_entries(path), 1):
        if isinstance(found, _DamageError):
            warnings.warn(f"left out {found}", stacklevel=3)
        elif isinstance(found, RecordError):
            raise found
        else:
            yield place, line, found


def _entries(path: FilePath) -> Iterator[tuple[int, Record | RecordError]]:
    """Bad lines at the start are held back until a record shows that it is a file of records."""
    held: list[RecordError] = []
    has_records = False
    with open(_name(path), "rb") as file:
        for line, text, damage in all_lines(file, LONGEST_LINE):
            if len(text) > LONGEST_LINE:  # it may have no end
                raise RecordError(_name(path), line, damage)
            found = _entry(_name(path), line, text, damage)
            if has_records or isinstance(found, Record):
                yield from ((fault.line, fault) for fault in held)
                held, has_records = [], True
                yield line, found
            elif len(held) < _MOST_BAD_AT_FIRST:
                held.append(found)
            else:
                break
    if held:
        raise RecordError(held[0].source, held[0].line, held[0].cause)


def _entry(source: str, line: int, text: str, damage: str) -> Record | RecordError:
    if damage:
        return _DamageError(source, line, damage)
    try:
        return Record.from_json(text)
    except ValueError as error:
        return (RecordError if _is_json_object(text) else _DamageError)(source, line, str(error))


def _is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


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
