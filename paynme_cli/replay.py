"""`paynme replay`: check a file of records, and show one match as text or as a GIF."""

import argparse
import json
import os
import sys
import warnings
from collections.abc import Iterator

from paynme_cli import _flags, _terminal
from paynme_env import records, render
from paynme_env._util.files import check_writable, is_stream
from paynme_env.records import Record, RecordError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "It tells the table at each deal, each move and mark, and each round's scoring. A line "
        "that is cut off, damaged or wrong is left out with a warning, and keeps its number. It is "
        "an error to ask for that line. With --check or --json the exit status is 2 if any line is "
        "bad. --json prints the numbers of `matches` and `moves`. --gif has a frame for each deal "
        "and move."
    )
    parser.add_argument("file", help="records, one match a line")
    parser.add_argument("--check", action="store_true", help="only check the file")
    parser.add_argument(
        "--match", type=int, metavar="N", help="show the Nth match and read no further (default: 1)"
    )
    _flags.add_rounds(parser, "show these rounds")
    view = parser.add_mutually_exclusive_group()
    view.add_argument("--seat", type=int, help="whose view to show (default: 0)")
    view.add_argument("--all-hands", action="store_true", help="show every hand")
    parser.add_argument("--gif", metavar="FILE", help="write an animation in place of the text")
    parser.add_argument("--force", action="store_true", help="let --gif replace a file")
    _flags.add_rules_file(parser, "rules: check that the matches were played by them")
    _flags.add_json(parser)


def matches_up_to(file: str, wanted: int | None) -> Iterator[tuple[int, Record | RecordError]]:
    """Each line's match or fault, with its place. A fault is a warning, but in the one wanted."""
    if wanted is not None and wanted < 1:
        raise ValueError(f"--match counts from 1, not from {wanted}")
    place = 0
    for place, found in enumerate(records.scan(file), 1):
        if isinstance(found, RecordError):
            if place == wanted:
                raise found
            warnings.warn(f"left out {found}", stacklevel=1)
        yield place, found
        if place == wanted:
            return
    if wanted or not place:
        raise ValueError(f"{file} holds {_matches(place)}, so there is no match {wanted or 1}")


def _matches(count: int) -> str:
    return f"{count:,} {'match' if count == 1 else 'matches'}"


def run(arguments: argparse.Namespace) -> None:
    _check_flags(arguments)
    check_rules, chosen = _flags.rules_check(arguments), None
    matches = moves = bad_lines = 0
    for place, found in matches_up_to(arguments.file, arguments.match):
        if isinstance(found, RecordError):
            bad_lines += 1
            continue
        check_rules(found.rules, place)
        matches, moves = matches + 1, moves + len(found.actions)
        if chosen is None or arguments.match:
            chosen = found
    if chosen is None or (bad_lines and (arguments.check or arguments.json)):
        raise ValueError(
            f"{arguments.file} has {bad_lines:,} bad {'line' if bad_lines == 1 else 'lines'}, "
            f"and {_matches(matches)} with no fault"
        )
    seat = None if arguments.all_hands else arguments.seat or 0
    if arguments.json:
        print(json.dumps({"matches": matches, "moves": moves}))
    elif arguments.check:
        print(f"{_matches(matches)}, {moves:,} moves: every move is legal and every score right.")
    elif arguments.gif is not None:
        render.gif(chosen, arguments.gif, seat, arguments.round, progress=sys.stderr.isatty())
    else:
        for paragraph in render.story(chosen, seat, arguments.round):
            _terminal.show(paragraph)
        if matches > 1 and not arguments.match:
            more = f"That was the first of {_matches(matches)}; --match N shows another."
            print(more, file=sys.stderr)


def _check_flags(arguments: argparse.Namespace) -> None:
    showing = {
        "--round": arguments.round,
        "--seat": arguments.seat,
        "--all-hands": arguments.all_hands or None,
        "--gif": arguments.gif,
    }
    for flag, value in showing.items():
        if value is not None and (arguments.check or arguments.json):
            raise ValueError(f"--check and --json only check the file: leave them out for {flag}")
    if arguments.gif is None:
        if arguments.force:
            raise ValueError("--force lets --gif replace a file: give --gif too, or leave it out")
        return
    if not arguments.gif.lower().endswith(".gif"):
        raise ValueError(f"--gif takes a file name that ends in .gif, not {arguments.gif!r}")
    check_writable(arguments.gif)
    if os.path.lexists(arguments.gif) and not (arguments.force or is_stream(arguments.gif)):
        raise ValueError(f"{arguments.gif} exists: name another file, or replace it with --force")
