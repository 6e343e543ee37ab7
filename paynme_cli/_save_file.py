"""The file that keeps one match in play, and never replaces anything else."""

import contextlib
import itertools
import os
from pathlib import Path

from paynme_env import records
from paynme_env.records import Record


class SaveFile:
    """Writes only over an earlier point of its own match, so that nothing else is ever lost."""

    def __init__(self, path: Path, holding: Record | None = None) -> None:
        self.path = path
        self._known = holding.to_json().encode() if holding else b""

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
        """If the file holds anything else, `path` moves to a free name beside it."""
        data = record.to_json().encode()
        with contextlib.suppress(FileNotFoundError):
            if self.path.read_bytes().strip() not in (self._known, data):
                self.path, self._known = self.first_free(self.path).path, b""
        records.write(os.path.realpath(self.path), [record])
        self._known = data


def only_record(path: Path) -> Record:
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is no plain file, so a match cannot be kept in it")
    found = list(itertools.islice(records.read(path), 2))
    if len(found) != 1:
        amount = "several matches" if found else "no match"
        raise ValueError(f"{path} holds {amount}; --resume takes a file with one")
    return found[0]
