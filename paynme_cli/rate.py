"""`paynme rate`: one agent on a standard benchmark, beside the built-in ones."""

import argparse
import contextlib
import json
import sys

from paynme_agents import rating
from paynme_agents.base import AGENT_KINDS
from paynme_cli import _consent, _flags
from paynme_env._registry import GAMES, game_name, rules_from_file


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help=AGENT_KINDS)
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "--game",
        type=game_name,
        choices=list(GAMES),
        help="its newest protocol, or the one that --out was begun under; default: pay-me",
    )
    which.add_argument("--protocol", help=", ".join(rating.protocols()))
    _flags.add_rules_file(which, "the rules of a protocol that has one table")
    parser.add_argument("--deals", type=int, metavar="N", help="play at most N at each table")
    parser.add_argument("--name", help="what the table calls the agent")
    parser.add_argument(
        "--out", metavar="FOLDER", help="keep the matches there; the same command goes on from them"
    )
    _flags.add_playing(parser)
    _consent.add_yes(parser)
    _flags.add_json(parser)


def _protocol_for(file: str | None) -> str:
    if file is None:
        return "pay-me"
    rules = rules_from_file(file)
    tables = {name: [t.rules for t in own.sittings] for name, own in rating.protocols().items()}
    names = [name for name, own in tables.items() if own == [rules]]
    if not names:
        raise ValueError(
            f"a protocol is fixed, and none has the rules in {file} alone: use paynme arena"
        )
    return names[-1]


def run(arguments: argparse.Namespace) -> None:
    how, out = _flags.playing(arguments), arguments.out
    protocol = arguments.protocol or arguments.game or _protocol_for(arguments.rules)
    is_agreed, kept = arguments.yes or arguments.deals is not None, ""
    with contextlib.redirect_stdout(sys.stderr):  # whatever an agent prints is not a result
        if out is None and (out := _consent.kept_as("rating-{}", arguments.agent)):
            kept = f"The matches are kept in {out}: the same command goes on, as does --out {out}."
        how["confirm"] = _consent.confirming(is_agreed, then=kept)
        rated = rating.rate(
            arguments.agent, protocol, arguments.deals, name=arguments.name, out=out, **how
        )
    print(json.dumps(rated.to_dict(), indent=1) if arguments.json else rated)
