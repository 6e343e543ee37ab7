"""`paynme arena`: agents play duplicate deals at one table, or in a tournament."""

import argparse
import contextlib
import functools
import json
import os
import secrets
import sys
import time
from collections.abc import Callable

from paynme_agents import arena
from paynme_agents.base import AGENT_KINDS
from paynme_agents.registry import slow_signature
from paynme_cli import _consent, _flags
from paynme_env import Rules
from paynme_env._util.files import Failures, check_writable, is_stream, write_atomically
from paynme_env._util.signals import stop_deferred
from paynme_env._util.text import printable

_IN_THE_FILE = ("game", "rules", "players", "rule", "seed", "deals", "precision", "no_luck", "out")
_SCREEN = "standard output"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Without --players the table has one seat per agent. With it, any other number of agents "
        "plays a tournament."
    )
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=AGENT_KINDS)
    _flags.add_rules(parser)
    _flags.add_seed(parser, default=None)
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--deals", type=int, help=f"at each table; default: {arena.DEFAULT_DEALS}")
    size.add_argument(
        "--precision",
        type=_number,
        help="play enough deals for intervals of plus or minus this, such as 0.01 or 1%%",
    )
    parser.add_argument(
        "--precision-of",
        type=lambda text: text.strip().lower().replace("-", "_"),
        choices=arena.PRECISION_FIGURES,
        help="default: win_rate",
    )
    parser.add_argument("--no-luck", action="store_true", help="skip the luck adjustment: quicker")
    _flags.add_playing(parser)
    parser.add_argument("--out", metavar="FILE", help="keep the result in a new JSON file")
    parser.add_argument(
        "--resume", metavar="FILE", help="finish the run in such a file, or show it"
    )
    parser.add_argument("--csv", metavar="FILE", help="write the figures as CSV")
    parser.add_argument("--plot", metavar="FILE", help="draw them: .png, .svg or .pdf")
    parser.add_argument("--record", metavar="FILE", help="write every match to a new file")
    _consent.add_yes(parser)
    _flags.add_json(parser)


def _number(text: str) -> float:
    digits = text.strip().removesuffix("%")
    try:
        return float(digits) / (100 if "%" in text else 1)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is no number like 0.01 or 1%") from None


def _check_files(arguments: argparse.Namespace) -> None:
    """Before the matches, so that none are played in vain."""
    flags: dict[str, str] = {}
    for flag in ("out", "resume", "record", "transcripts", "csv", "plot"):
        if (path := getattr(arguments, flag)) is not None:
            first = flags.setdefault(os.path.normcase(os.path.realpath(path)), flag)
            if first != flag:
                raise ValueError(f"--{first} and --{flag} both name {path}")
    for path in (arguments.csv, arguments.plot):
        if path is not None:
            check_writable(path)
    if arguments.plot is not None:
        arena.check_plot_path(arguments.plot)


def _rules(arguments: argparse.Namespace) -> Rules:
    agents = len(arguments.agents)
    if agents < 2:
        raise ValueError(f"name at least two agents: {AGENT_KINDS}")
    _flags.rules_from(arguments)  # any other mistake is the user's own
    try:
        return _flags.rules_from(arguments, players=agents)
    except ValueError as error:
        raise ValueError(
            f"{agents} agents cannot share one table ({error}): give --players for a tournament"
        ) from error


def _new_name() -> str:
    return f"arena-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}.json"


def _confirm_the_rest(yes: bool, tables: list[arena.Planned]) -> None:
    """Any size but the default was given when the run began."""
    _consent.confirming(yes or tables[0].deals != arena.DEFAULT_DEALS, size=None)(tables)


def _play(arguments: argparse.Namespace) -> arena.Result:
    how = _flags.playing(arguments) | {"record": arguments.record}
    if arguments.precision_of is not None and arguments.precision is None:
        raise ValueError("--precision-of needs --precision")
    if arguments.resume is not None:
        for name in _IN_THE_FILE:
            given = getattr(arguments, name)
            if given is not None and given is not False and given != []:
                flag = name.replace("_", "-")
                raise ValueError(f"--resume goes on as the run began, so it takes no --{flag}")
        confirm = functools.partial(_confirm_the_rest, arguments.yes)
        return arena.resume(arguments.resume, arguments.agents, confirm=confirm, **how)
    rules, kept = _rules(arguments), ""
    if arguments.out is None and any(map(slow_signature, arguments.agents)):
        arguments.out = out = _new_name()  # its moves cost money
        kept = f"The matches are kept in {out}: --resume {out} goes on from there."
    return arena.tournament(
        arguments.agents,
        rules,
        arguments.deals,
        arguments.seed or 0,
        luck=not arguments.no_luck,
        precision=arguments.precision,
        precision_of=arguments.precision_of or "win_rate",
        out=arguments.out,
        confirm=_consent.confirming(arguments.yes or arguments.deals is not None, then=kept),
        **how,
    )


def _show(result: arena.Result, arguments: argparse.Namespace, failures: Failures) -> None:
    """Files come first, since the terminal may be gone, and pipes last, since they may wait."""
    writers: list[tuple[str | None, Callable[[str], object]]] = [
        (arguments.csv, lambda path: write_atomically(path, result.to_csv())),
        (arguments.plot, result.plot),
    ]

    def write(streams: bool) -> None:
        for path, writer in writers:
            if path is not None and is_stream(path) == streams:
                with failures.noting(path):
                    writer(path)

    with stop_deferred():
        write(streams=False)
        with failures.noting(_SCREEN):
            print(json.dumps(result.to_dict(), indent=1) if arguments.json else result, flush=True)
    write(streams=True)


def _keep(result: arena.Result | None, arguments: argparse.Namespace, failures: Failures) -> str:
    """Save and show a run that did not go to plan. Returns words that say what is where."""
    path = arguments.out or arguments.resume
    if result is None or not (path or result.started):
        return ""
    if path in failures or (path is None and not result.complete):
        path = _new_name()
        with stop_deferred(), failures.noting(path):
            result.save(path)
    if result.deals:
        _show(result, arguments, failures)
    words = f"; {failures}" if failures else ""
    if path is None or path in failures:
        return words
    if result.complete:
        return f"{words}; the result is in {path}"
    return f"{words}; the matches so far are in {path}, and --resume goes on from there"


def run(arguments: argparse.Namespace) -> None:
    _check_files(arguments)
    try:
        with contextlib.redirect_stdout(sys.stderr):  # whatever an agent prints is not a result
            result = _play(arguments)
    except arena.AgentError as error:
        kept = _keep(error.result, arguments, Failures(error.failures))
        raise ValueError(f"{error}{kept}") from error
    except arena.OutputError as error:
        kept = _keep(error.result, arguments, error.failures)
        raise ValueError(f"every match was played{kept}") from error
    except arena.Interrupted as interrupt:
        if kept := _keep(interrupt.result, arguments, Failures(interrupt.failures)):
            with contextlib.suppress(OSError):
                print(printable(f"paynme: stopping{kept}"), file=sys.stderr)
        raise
    failures = Failures()
    _show(result, arguments, failures)
    if list(failures) == [_SCREEN]:
        raise failures[_SCREEN]  # as from any other command
    failures.raise_if_any()
