"""`paynme rules`: the rules in force, in plain words."""

import argparse
import dataclasses
import json
import textwrap

from paynme_cli import _flags, _terminal

_WIDTH = 79


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "--json lists every option. A stored file names a house rule only if it is in use."
    )
    _flags.add_rules(parser)
    _flags.add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    rules = _flags.rules_from(arguments)
    if arguments.json:
        print(json.dumps(rules.to_dict() | dataclasses.asdict(rules)))
        return
    *paragraphs, _how_moves_are_typed = rules.explain().replace("`", '"').splitlines()
    _terminal.show("\n\n".join(textwrap.fill(paragraph, _WIDTH) for paragraph in paragraphs))
