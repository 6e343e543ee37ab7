"""Turning a file's bytes into text."""

import json


def encoding_of(start: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, by a file's first four bytes.

    The standard library's rule for JSON serves any text: a byte-order mark, or else the zeros
    around a first ASCII character. It needs no more of the file, so a pipe can be read as it comes.
    Zeros alone are damage, as a crash leaves it, and tell nothing about the lines after them.
    """
    return json.detect_encoding(start) if any(start[:4]) else "utf-8"
