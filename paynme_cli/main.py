"""Picks the subcommand, and turns a mistake into one line and exit status 2.

A subcommand is the module of its name in this package, with `configure(parser)` and
`run(arguments)`, which may return an exit status. Only the one in use is imported.
"""

import argparse
import contextlib
import importlib
import importlib.metadata
import os
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from typing import NoReturn

from paynme_cli._terminal import tolerant_output
from paynme_env._util.signals import signal_of, stoppable
from paynme_env._util.text import printable

COMMANDS = {
    "train": "train an agent, or resume a run",
    "arena": "play agents against each other on duplicate deals",
    "rate": "measure an agent on a standard benchmark",
    "quiz": "ask an agent a frozen set of positions, and weigh its moves",
    "exploit": "train a best response to an agent, or compute the exact one",
    "play": "play against agents in the terminal",
    "table": "play, replay and get coached in the browser",
    "hint": "rank the moves of a position from a real table",
    "solve": "show a hand's best melds and discards",
    "rules": "print the rules in force, in plain words",
    "replay": "check a match record and show it",
    "review": "list a seat's costliest decisions in a match, and its luck",
    "bench": "measure speed beside other rummy environments",
}
MISTAKE, PIPE_CLOSED = 2, 141  # a signal's status is 128 plus its number
# torch raises a RuntimeError when memory runs out, in words that differ by system and device.
_NO_MEMORY = re.compile(r"(can't allocate|not enough|out of) memory.*|std::bad_alloc", re.I)
_LESS_MEMORY = "in training, lower --num-envs, --rollout-steps or --batch-size; or use fewer --jobs"


def _complain(message: object) -> None:
    with contextlib.suppress(OSError):
        print(printable(f"paynme: {message}", " "), file=sys.stderr)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # the terminal is gone; Python's own last flush would change the status
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _complain_of_memory(detail: str) -> None:
    _complain(f"out of memory{f' ({detail[:160]})' if detail else ''}: {_LESS_MEMORY}")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _complain(message)
        raise SystemExit(MISTAKE)


def _run(words: Sequence[str]) -> int:
    parser = _Parser(prog="paynme", description="Rummy games for reinforcement learning.")
    parser.add_argument("--version", action="version", version=importlib.metadata.version("paynme"))
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if words and words[0] == name:
            module = importlib.import_module(f"paynme_cli.{name}")
            module.configure(command)
    arguments = parser.parse_args(words)
    status = module.run(arguments)
    sys.stdout.flush()
    return status or 0


@contextlib.contextmanager
def _importing_from_here() -> Iterator[None]:
    """The current folder goes last, so that `my_agent:make` is found and shadows nothing."""
    with contextlib.ExitStack() as afterwards:
        if os.getcwd() not in sys.path:
            sys.path.append(os.getcwd())
            afterwards.callback(sys.path.remove, os.getcwd())
        yield


def main(argv: Sequence[str] | None = None) -> int:
    try:
        with stoppable(), _importing_from_here(), tolerant_output(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *where, **more: _complain(f"warning: {message}")
            return _run(sys.argv[1:] if argv is None else argv)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except OSError as error:
        _complain(f"{error.filename}: {error.strerror}" if error.filename else error)
    except (ValueError, ImportError) as error:
        _complain(error)
    except MemoryError as error:
        _complain_of_memory(str(error))
    except RuntimeError as error:
        if not (words := _NO_MEMORY.search(str(error))):
            raise
        _complain_of_memory(words[0])
    except KeyboardInterrupt as stop:
        _complain("interrupted")
        return 128 + signal_of(stop)
    return MISTAKE
