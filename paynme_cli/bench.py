"""`paynme bench`: the speed table."""

import argparse
import dataclasses
import json
import sys

from paynme_agents import speed
from paynme_cli import _flags
from paynme_env._registry import rules_from_file
from paynme_env._util.checks import seed_or_random, whole_number
from paynme_env._util.text import table_lines


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The runs of all the rows are interleaved. A step is one player's move, with its "
        "observation, its mask and the choice of a random action. BatchEnv runs 4,096 games, or "
        "32,768 in the rows on threads, spread over whole matches with default rules. Only the "
        "last row uses more than one core. The PettingZoo rows are the usual loop of agent_iter, "
        "last and step. OpenSpiel is driven from Python. Its chance nodes take time but are not "
        "counted as steps. Its melds and lay-offs after a knock are counted, but random players "
        "seldom knock. Each of its games starts with new_initial_state, as in its rl_environment. "
        "That is slow, so a second row clones one start. Its solver is min_deadwood on hands of 10 "
        "cards."
    )
    parser.add_argument("--runs", type=int, default=7, help="of each work; the median is shown")
    parser.add_argument("--seconds", type=float, default=0.5, help="in each run")
    parser.add_argument("--only", default="", metavar="TEXT", help="the work with this in its name")
    _flags.add_rules_file(parser, "house rules: time those beside the game's default ones")
    _flags.add_seed(parser, 1_000_000_000)
    _flags.add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    runs, seed = whole_number("--runs", arguments.runs, 1, 1000), seed_or_random(arguments.seed)
    if not 0 < arguments.seconds <= 60:
        raise ValueError(f"--seconds must be above 0 and at most 60, not {arguments.seconds}")
    house = None if arguments.rules is None else rules_from_file(arguments.rules)
    rows = speed.measure(runs, arguments.seconds, seed, arguments.only, sys.stderr.isatty(), house)
    if any(row.peer and row.ratio is None for row in rows):
        print('For the ratios to OpenSpiel and RLCard: pip install ".[bench]"', file=sys.stderr)
    if arguments.json:
        print(json.dumps([dataclasses.asdict(row) for row in rows], indent=2))
        return
    cells = [("work", "per second", "ratio", "to")]
    for row in rows:
        ratio = "" if row.ratio is None else f"{row.ratio:.{0 if row.ratio >= 10 else 2}f}×"
        cells.append((row.work, f"{row.per_second:,.0f}", ratio, row.peer or ""))
    print("\n".join(table_lines(cells, "<>><")))
    print("OpenSpiel and RLCard play gin rummy: for Pay Me and Rummy it is a different game.")
    print("OpenSpiel also formats its board as text at every action.")
