"""`paynme play`: a person against any agents, in the terminal."""

import argparse
import contextlib
import sys
from pathlib import Path

from paynme_agents.registry import is_built_in
from paynme_agents.session import PERSON, Session, persons_seat
from paynme_cli import _flags
from paynme_cli._match import Match, SaveFile, only_record
from paynme_cli._terminal import command_line, show
from paynme_env import Game
from paynme_env._util.signals import Stopped
from paynme_env._util.text import printable
from paynme_env.records import Record

_OPPONENT = "expert"
_SAVE = Path("paynme-match.jsonl")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "A card that an opponent took from the pile stays face up. NO_COLOR turns off colours and "
        "suit symbols. A round's result stays until you press Enter. A move that gives up going "
        "out gets a warning: type it again to play it. Piped input is never asked to go on or to "
        "confirm. An undo does not shuffle, and is marked in the record. Ctrl-C, Ctrl-D, SIGTERM "
        "and SIGHUP stop with the match saved. If the default file exists, the next free name is "
        "used. --resume goes on in its file, or in the one from --save. If saving would lose "
        "anything else in that file, the match moves to a free name beside it. You have the seat "
        "named `you`, or else seat 0. Only built-in agents are taken from a record, so name any "
        "other again. A stateful agent is first shown the match so far."
    )
    parser.add_argument(
        "agents",
        nargs="*",
        metavar="AGENT",
        help=f"one for each other seat, or one for all of them (default: {_OPPONENT})",
    )
    _flags.add_rules(parser)
    _flags.add_seed(parser, default=None)
    parser.add_argument(
        "--save", type=Path, metavar="FILE", help=f"a new file for the match (default: {_SAVE})"
    )
    parser.add_argument("--resume", type=Path, metavar="FILE", help="go on with a saved match")


def run(arguments: argparse.Namespace) -> None:
    record = None if arguments.resume is None else _saved(arguments)
    session = _new(arguments) if record is None else _resumed(record, arguments)
    file = _save_file(arguments, record)
    try:
        Match(session, file).play()
    except Stopped:  # SIGTERM or SIGHUP; Ctrl-C is a way to quit
        with contextlib.suppress(OSError):  # the terminal may be gone
            _save_at_the_end(session, file)
        raise
    except (EOFError, KeyboardInterrupt):
        with contextlib.suppress(OSError):
            print()
    except BaseException:
        _save_at_the_end(session, file)
        raise
    _save_at_the_end(session, file)


def _new(arguments: argparse.Namespace) -> Session:
    named = arguments.agents or [_OPPONENT]
    rules = _flags.rules_from(arguments, players=len(named) + 1)
    names = [PERSON, *_one_each(named, rules.players - 1)]
    return Session(Game(rules, arguments.seed).record(names), seat=0)


def _saved(arguments: argparse.Namespace) -> Record:
    if arguments.rules or _flags.rule_options(arguments) or arguments.seed is not None:
        raise ValueError("a resumed match keeps its game, players, rules and seed: leave them out")
    return only_record(arguments.resume)


def _resumed(record: Record, arguments: argparse.Namespace) -> Session:
    if record.replay().done:
        raise ValueError(f"the match in {arguments.resume} is over; paynme replay shows it")
    seat = persons_seat(record)
    named = arguments.agents and _one_each(arguments.agents, record.rules.players - 1)
    return Session.resume(record, seat, named)


def _one_each(named: list[str], seats: int) -> list[str]:
    if len(named) not in (1, seats):
        counts = "1 agent" if seats == 1 else f"1 agent or {seats}"
        raise ValueError(f"a table of {seats + 1} takes {counts} beside you, not {len(named)}")
    return named * (seats // len(named))


def _save_file(arguments: argparse.Namespace, resumed: Record | None) -> SaveFile:
    if resumed and arguments.save in (None, arguments.resume):
        return SaveFile(arguments.resume, resumed)
    if arguments.save is None:
        return SaveFile.first_free(_SAVE)
    try:
        return SaveFile.new(arguments.save)
    except FileExistsError:
        raise ValueError(
            f"{arguments.save} exists: --save takes a new file, and --resume goes on with a match"
        ) from None


def _save_at_the_end(session: Session, file: SaveFile) -> None:
    try:
        file.save(session.record)
    except OSError:
        print("The match could not be saved. Keep this line in a file:", file=sys.stderr)
        print(session.record.to_json())
        raise
    opponents = [name for seat, name in enumerate(session.record.players) if seat != session.seat]
    again = [] if all(map(is_built_in, opponents)) else opponents
    aim, words = "go on", ["play", "--resume", str(file.path), *again]
    if session.over:
        aim, words = "watch it", ["replay", str(file.path)]
    show(printable(f"Saved. To {aim}: paynme {command_line(words)}"))
