"""`paynme replay`: check a file of records, and show one match as text or as a GIF."""

import argparse
import json
import os
import sys

from paynme_cli import _flags, _terminal
from paynme_env import records, render
from paynme_env._kit.files import check_writable, is_stream


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="records, one match a line")
    parser.add_argument("--check", action="store_true", help="only check the file")
    parser.add_argument(
        "--match", type=int, metavar="N", help="show the Nth match and read no further (default: 1)"
    )
    parser.add_argument(
        "--round", type=int, action="append", metavar="N", help="show this round; may be repeated"
    )
    view = parser.add_mutually_exclusive_group()
    view.add_argument("--seat", type=int, help="whose view to show (default: 0)")
    view.add_argument("--all-hands", action="store_true", help="show every hand")
    parser.add_argument("--gif", metavar="FILE", help="write an animation in place of the text")
    parser.add_argument("--force", action="store_true", help="let --gif replace a file")
    _flags.add_rules_file(parser, "rules: check that the matches were played by them")
    _flags.add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    _check_flags(arguments)
    wanted, chosen = arguments.match or 1, None
    totals = {"matches": 0, "moves": 0}
    check_rules = _flags.rules_check(arguments)
    for record in records.read(arguments.file):
        totals["matches"] += 1
        check_rules(record.rules, totals["matches"])
        totals["moves"] += len(record.actions)
        if totals["matches"] == wanted:
            chosen = record
            if arguments.match:
                break
    counted = f"{totals['matches']:,} {'match' if totals['matches'] == 1 else 'matches'}"
    if chosen is None:
        raise ValueError(f"{arguments.file} holds {counted}, so there is no match {wanted}")
    seat = None if arguments.all_hands else arguments.seat or 0
    if arguments.json:
        print(json.dumps(totals))
    elif arguments.check:
        print(f"{counted}, {totals['moves']:,} moves: every move is legal and every score right.")
    elif arguments.gif is not None:
        render.gif(chosen, arguments.gif, seat, arguments.round, progress=sys.stderr.isatty())
    else:
        for paragraph in render.story(chosen, seat, arguments.round):
            _terminal.show(paragraph)
        if totals["matches"] > wanted:
            print(f"That was the first of {counted}; --match N shows another.", file=sys.stderr)


def _check_flags(arguments: argparse.Namespace) -> None:
    if arguments.match is not None and arguments.match < 1:
        raise ValueError(f"--match counts from 1, not from {arguments.match}")
    if arguments.gif is None:
        return
    if arguments.check or arguments.json:
        raise ValueError("--check and --json only check the file: leave them out to make a GIF")
    if not arguments.gif.lower().endswith(".gif"):
        raise ValueError(f"--gif takes a file name that ends in .gif, not {arguments.gif!r}")
    check_writable(arguments.gif)
    if os.path.lexists(arguments.gif) and not (arguments.force or is_stream(arguments.gif)):
        raise ValueError(f"{arguments.gif} exists: name another file, or replace it with --force")
