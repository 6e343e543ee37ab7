"""The secret that begins the table's address, and so keeps out the machine's other users.

It is in the path, since a browser sends a cookie to every port of 127.0.0.1. It is kept with the
matches, so that an open page goes on after a restart.
"""

import contextlib
import html
import os
import re
import secrets
import stat
import tempfile
import webbrowser
from pathlib import Path

_BYTES = 16
_WELL_FORMED = re.compile(rb"[0-9a-f]{%d}" % (2 * _BYTES))


def secret_of(folder: Path) -> str:
    """A new one takes the place of one that is damaged, or that another user could have read."""
    path = folder / ".secret"
    with contextlib.suppress(OSError):
        if _is_private(path.lstat()) and _WELL_FORMED.fullmatch(kept := path.read_bytes()):
            return kept.decode()
    secret = secrets.token_hex(_BYTES)
    with contextlib.suppress(OSError):  # in a read-only folder it lasts as long as the server
        _write_private(path, secret)
    return secret


def open_in_browser(folder: Path, address: str) -> None:
    """By way of a private file, since every user can read a browser's command line."""
    path, link = folder.absolute() / ".open.html", html.escape(address)
    page = (
        f'<!doctype html><meta http-equiv="refresh" content="0; url={link}">'
        f'<title>paynme</title><a href="{link}">Go to the table</a>'
    )
    with contextlib.suppress(OSError):  # the address is printed too
        _write_private(path, page)
        webbrowser.open(path.as_uri())


def _is_private(file: os.stat_result) -> bool:
    """On Windows a file has the rights of its folder, which these fields do not tell."""
    is_own = os.name == "nt" or (file.st_uid == os.getuid() and not file.st_mode & 0o077)
    return stat.S_ISREG(file.st_mode) and is_own


def _write_private(path: Path, text: str) -> None:
    """Unlike `write_atomically`, it keeps neither a link nor the old file's permissions."""
    descriptor, draft = tempfile.mkstemp(prefix=path.name, dir=path.parent)
    try:
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
