"""The flags that the subcommands share."""

import argparse
import sys
from collections.abc import Callable
from typing import Any

from paynme_env import Rules, rules_from_dict
from paynme_env._registry import game_name, named_games, option_values, read_rules, spelled_out


def add_rules(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--game", type=game_name, choices=list(named_games()), help="default: pay-me"
    )
    add_rules_file(parser, "a table's own rules; the other flags override them")
    parser.add_argument("--players", type=int, help="seats at the table")
    parser.add_argument(
        "--rule",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any option of the rules, such as ace_high=true or rounds=1-3; may be repeated",
    )


class _Once(argparse.Action):
    """Others of the rules' flags add up, so a second file must not replace the first unsaid."""

    def __call__(self, parser: Any, found: Any, value: Any, flag: str | None = None) -> None:
        if getattr(found, self.dest) not in (None, value):
            parser.error(f"{flag} takes one file, and was given two")
        setattr(found, self.dest, value)


def add_rules_file(parser: Any, use: str) -> None:
    parser.add_argument("--rules", action=_Once, metavar="FILE", help=f"a TOML file of {use}")


def rules_check(arguments: argparse.Namespace) -> Callable[[Rules, int], None]:
    """For a command that reads records: it refuses the Nth match if `--rules` did not set it."""
    options = None if arguments.rules is None else {"game": "pay-me"} | read_rules(arguments.rules)

    def check(rules: Rules, match: int) -> None:
        if options and rules_from_dict({"players": rules.players} | options) != rules:
            raise ValueError(f"match {match} was not played by {arguments.rules}")

    return check


def add_rounds(parser: argparse.ArgumentParser, use: str) -> None:
    def rounds(text: str) -> list[int]:
        return [int(word) for word in spelled_out(text).replace(",", " ").split() or [text]]

    help = f"{use}, such as 3 or 1-3; may be repeated"
    parser.add_argument("--round", type=rounds, action="extend", metavar="N", help=help)


def add_seed(parser: argparse.ArgumentParser, default: int | None = 0) -> None:
    parser.add_argument("--seed", type=int, default=default, help="the same seed, the same result")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for programs")


def add_playing(parser: argparse.ArgumentParser) -> None:
    """How an arena's matches are played."""
    parser.add_argument(
        "--on-fault",
        type=str.lower,
        choices=("stop", "random"),
        help="after an agent's fault: stop (the default), or play a random move",
    )
    parser.add_argument(
        "--transcripts", metavar="FILE", help="add a language model's prompts and answers to a file"
    )
    parser.add_argument("--jobs", type=int, default=1, help="local processes")
    parser.add_argument("--ray", metavar="ADDRESS", help="a Ray cluster: HOST:PORT, auto or local")


def playing(arguments: argparse.Namespace) -> dict[str, Any]:
    """Those flags as the arena's keywords."""
    given = {name: getattr(arguments, name) for name in ("on_fault", "transcripts", "jobs", "ray")}
    return {k: v for k, v in given.items() if v is not None} | {"progress": sys.stderr.isatty()}


def rule_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Only what the user gave, as keys of `rules.to_dict()`."""
    options = {} if arguments.rules is None else read_rules(arguments.rules)
    typed = option_values("--rule", arguments.rule)
    for name, value in {"game": arguments.game, "players": arguments.players}.items():
        if value is not None and typed.setdefault(name, value) != value:
            raise ValueError(f"--{name} {value} and --rule {name}={typed[name]} disagree")
    return options | typed


def rules_from(arguments: argparse.Namespace, **defaults: Any) -> Rules:
    return rules_from_dict({"game": "pay-me"} | defaults | rule_options(arguments))
