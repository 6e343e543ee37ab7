"""The file that keeps one match in play, and never replaces anything else."""

import contextlib
import itertools
import os
from pathlib import Path

from paynme_env import records
from paynme_env.records import Record


class SaveFile:
    """Writes only over what it last read or wrote itself."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._known = path.read_bytes()

    @classmethod
    def new(cls, path: Path) -> "SaveFile":
        """Claim a name. Raises `FileExistsError` if it is taken."""
        path.touch(exist_ok=False)
        return cls(path)

    @classmethod
    def first_free(cls, path: Path) -> "SaveFile":
        """Claim `match.jsonl`, else `match-2.jsonl`, and so on."""
        number, choice = 1, path
        while True:
            with contextlib.suppress(FileExistsError):
                return cls.new(choice)
            number += 1
            choice = path.with_stem(f"{path.stem}-{number}")

    def save(self, record: Record) -> None:
        """If something else has changed the file, `path` moves to a free name beside it."""
        data = record.to_json().encode() + b"\n"
        with contextlib.suppress(FileNotFoundError):
            if self.path.read_bytes() not in (self._known, data):
                self.path, self._known = self.first_free(self.path).path, b""
        records.write(os.path.realpath(self.path), [record])
        self._known = data


def only_record(path: Path) -> Record:
    found = list(itertools.islice(records.read(path), 2))
    if len(found) != 1:
        amount = "several matches" if found else "no match"
        raise ValueError(f"{path} holds {amount}; --resume takes a file with one")
    return found[0]
