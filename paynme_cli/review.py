"""`paynme review`: a seat's costliest decisions in a recorded match, and its luck."""

import argparse
import json
import sys

from tqdm import tqdm

from paynme_agents.review import review
from paynme_agents.session import PERSON, persons_seat
from paynme_cli import _flags, _terminal
from paynme_cli.replay import matches_up_to
from paynme_env.records import Record


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="records, one match a line")
    parser.add_argument(
        "--match", type=int, default=1, metavar="N", help="review the Nth match (default: 1)"
    )
    parser.add_argument(
        "--seat", type=int, metavar="N", help=f"whose play (default: `{PERSON}`, or else seat 0)"
    )
    _flags.add_rounds(parser, "only these rounds")
    parser.add_argument(
        "--limit", type=int, default=5, metavar="N", help="the most mistakes to list (default: 5)"
    )
    _flags.add_rules_file(parser, "rules: check that the match was played by them")
    _flags.add_seed(parser)
    _flags.add_json(parser)


def _places(record: Record, numbers: list[int]) -> list[int]:
    """Of the finished rounds with these numbers, which are those that `paynme replay` shows."""
    finished = [result.number for result in record._results()]
    for number in numbers:
        if number not in finished:
            listed = ", ".join(map(str, sorted(set(finished)))) or "none"
            raise ValueError(f"this match has no finished round {number}; it has: {listed}")
    return [place for place, number in enumerate(finished, 1) if number in numbers]


def run(arguments: argparse.Namespace) -> None:
    check_rules = _flags.rules_check(arguments)
    matches = matches_up_to(arguments.file, arguments.match)
    record = next(found for place, found in matches if place == arguments.match)
    assert isinstance(record, Record)  # a fault in that line was raised
    check_rules(record.rules, arguments.match)
    seat = persons_seat(record) if arguments.seat is None else arguments.seat
    rounds = arguments.round and _places(record, arguments.round)
    with tqdm(unit=" decisions", leave=False, disable=not sys.stderr.isatty()) as bar:

        def progress(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        found = review(
            record,
            seat,
            rounds=rounds,
            limit=arguments.limit,
            seed=arguments.seed,
            progress=progress,
        )
    if arguments.json:
        print(json.dumps(found.to_dict()))
    else:
        _terminal.show(str(found))
