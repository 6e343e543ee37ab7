"""`paynme hint`: ranks the moves of a position from a real table."""

import argparse
import dataclasses
import json
import re
from collections.abc import Sequence
from typing import Any

from paynme_agents import advice
from paynme_agents.advice import Move, Position
from paynme_agents.coach import Coach, other_readings, reading, taken_as_given, why_first
from paynme_cli import _flags
from paynme_env._core.state import PLAY
from paynme_env._util.text import table_lines


def configure(parser: argparse.ArgumentParser) -> None:
    def cards(name: str, *aliases: str, help: str) -> None:
        parser.add_argument(
            name, *aliases, action="append", nargs="+", default=[], metavar="CARDS", help=help
        )

    parser.add_argument("hand", nargs="+", help="your cards; one more than the deal after the draw")
    cards("--face-up", "--up", help="the top card of the pile")
    parser.add_argument(
        "--round", type=int, help="default: the first that fits the hand and the totals"
    )
    parser.add_argument(
        "--moment",
        type=str.lower,
        help="before or after the draw; in Gin also first-offer or second-offer of the first card",
    )
    cards("--gone", help="cards known to be in the pile, the oldest first")
    cards("--taken", help="what an opponent took and still holds; repeat for each, the next first")
    cards("--thrown", help="an opponent's discards that are in the pile; repeat likewise")
    parser.add_argument(
        "--stock", type=int, metavar="N", help="its size, if you cannot name all of the pile"
    )
    parser.add_argument("--turns", type=int, default=0, help="your finished turns in this round")
    parser.add_argument(
        "--declarer", type=int, metavar="N", help="Pay Me: the Nth player after you said `pay me`"
    )
    cards("--table", help="Rummy: a meld on the table; repeat it, or part the melds with /")
    cards("--mine", help="Rummy: the cards on the table that you laid")
    parser.add_argument(
        "--sizes",
        type=int,
        nargs="+",
        action="extend",
        default=[],
        help="Rummy: the sizes of the opponents' hands",
    )
    cards("--took", help="Rummy and Gin: the card that you have just taken from the pile")
    parser.add_argument("--melded", action="store_true", help="Rummy: this turn has had its meld")
    parser.add_argument(
        "--takes", type=int, metavar="N", help="Gin: draws from the pile so far, toward max_takes"
    )
    parser.add_argument(
        "--knock-limit", type=int, metavar="N", help="Gin: this round's, as under oklahoma"
    )
    parser.add_argument(
        "--totals",
        nargs="+",
        action="extend",
        metavar="N",
        help="the match's totals: yours, then the next players'",
    )
    parser.add_argument(
        "--player", metavar="AGENT", help="who judges the moves (default: champion)"
    )
    parser.add_argument(
        "--deals", type=int, default=advice.DEALS, help="deals to play out for the best moves"
    )
    _flags.add_rules(parser)
    _flags.add_seed(parser)
    _flags.add_json(parser)


def _each(groups: list[list[str]]) -> list[str]:
    return [" ".join(words) for words in groups]


def _totals(words: list[str] | None) -> list[int] | None:
    if words is None:
        return None
    try:
        return [int(word) for word in re.findall(r"[^\s,;]+", " ".join(words).replace("−", "-"))]
    except ValueError:
        raise ValueError(f"--totals takes whole numbers, not {' '.join(words)!r}") from None


def _position(arguments: argparse.Namespace) -> Position:
    melds = re.split(r"[/|\[\]()]", "/".join(_each(arguments.table)))
    joined: dict[str, Any] = {
        name: " ".join(_each(getattr(arguments, name)))
        for name in ("face_up", "gone", "mine", "took")
    }
    plain: tuple[str, ...] = ("round", "moment", "turns", "declarer", "sizes", "melded")
    plain += ("takes", "knock_limit", "stock")
    return Position(
        hand=" ".join(arguments.hand),
        taken=_each(arguments.taken),
        thrown=_each(arguments.thrown),
        table=[meld for meld in melds if meld.strip(", ;")],
        totals=_totals(arguments.totals),
        **joined,
        **{name: getattr(arguments, name) for name in plain},
    )


def _behind(move: Move, by_chance: bool) -> str:
    if advice.is_placed_by_chance(move, by_chance):
        return "{:.1%} to {:.1%}".format(*move.win_behind)
    return "{:.1f} to {:.1f}".format(*move.behind)


def _table(moves: Sequence[Move], by_chance: bool) -> str:
    rows = [("Move", "Points", "95% interval", "Behind the first", "Own points", "Wins the match")]
    for move in moves:
        interval = "{:+.1f} to {:+.1f}".format(*move.interval)
        behind = "" if move is moves[0] else _behind(move, by_chance)
        points, own = f"{move.points:+.1f}", f"{move.own_points:+.1f}"
        rows.append((move.name, points, interval, behind, own, chance_of(move)))
    return "\n".join(table_lines(rows, "<>>>>>"))


def chance_of(move: Move) -> str:
    low, high = move.win_interval
    return f"{move.win_chance:.1%} ±{50 * (high - low):.1f}"


def run(arguments: argparse.Namespace) -> None:
    rules = _flags.rules_from(arguments)
    position = _position(arguments)
    doubts = list(other_readings(rules, position, "--moment {}"))
    try:
        observation = position.observation(rules)
    except ValueError as error:
        raise ValueError(". ".join([str(error), *doubts])) from None
    moves = advice.advise(
        rules, position, arguments.seed, deals=arguments.deals, player=arguments.player
    )
    seen = rules.decode(observation)
    number, drawn = int(seen.round), bool(seen.phase == PLAY)
    if arguments.json:
        head = {"version": 1, "rules": rules.to_dict(), "round": number, "drawn": drawn}
        head["readings"] = [
            {"round": p.round, "moment": p.moment} for p in position.readings(rules)
        ]
        print(json.dumps(head | {"moves": [dataclasses.asdict(move) for move in moves]}))
        return
    print(f"{rules.title}, {reading(rules, position)}.")
    print(" ".join(taken_as_given(rules, position)), *doubts, sep="\n")
    by_chance = advice.ranks_by_chance(rules, observation)
    wins = "Your chance in the match sets the order." if by_chance else "More is better."
    print(f"Points are this round's, yours less the others' mean. {wins}")
    print(_table(moves, by_chance))
    for sentence in why_first(moves, by_chance, arguments.player):
        print(sentence)
    print(f"About {moves[0].name}:")
    for reason in Coach(rules, position).reasons(moves[0].name):
        print(f"  {reason}")
