"""`paynme solve`: a hand's best melds, its deadwood, and the cost after each discard."""

import argparse
import json
import os
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from paynme_cli import _flags, _terminal
from paynme_env import Layout, Rules, cards, melds
from paynme_env._util.text import LineError, numbered_lines, table_lines
from paynme_env.render._scene import groups_of
from paynme_env.render._text import grouped, marked
from paynme_env.rules import at_every_size, words_of

_LONGEST_LINE = 10_000
_DECORATION = str.maketrans("\"'[]()*|", " " * 8)  # a spreadsheet's quotes, and our own marks


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "A hand has 1 to 14 cards, separated by spaces, commas or semicolons. Give --round for a "
        "hand that has just drawn. --players sets the number of decks, and a hand with more copies "
        "of a card than that is refused. In a file, blank lines and anything after # are passed "
        "over, and the first impossible hand stops the command. --json prints one object a line, "
        "with game, round, hand, deadwood, melds (each with kind, cards and stands_for), loose, "
        "and for a file line. Its discards list each card, best first, with the deadwood, melds "
        "and loose cards that it leaves."
    )
    parser.add_argument("hand", nargs="*", help='cards, such as "6H 7h 8♥ joker", or a file')
    parser.add_argument("--file", help="a file with one hand a line; - is standard input")
    parser.add_argument(
        "--round", type=int, help="it sets the wild cards (default: the one that deals so many)"
    )
    _flags.add_rules(parser)
    _flags.add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    rules = _flags.rules_from(arguments)
    if arguments.round is not None:
        rules.meld_rules(arguments.round)
    typed, path = " ".join(arguments.hand), arguments.file
    if bool(arguments.hand) == (path is not None):
        raise ValueError('give either one hand, such as "6H 7H JK KS", or --file with many')
    if path is None and not _names_a_file(typed):
        _report(_possible_hand(typed, rules), rules, arguments)
        return
    count = 0
    for count, (line, hand) in enumerate(_hands_in(typed or path, rules), 1):
        if not arguments.json:
            print(("" if count == 1 else "\n") + f"Line {line}")
        _report(hand, rules, arguments, line=line)
    if not count:
        raise ValueError(f"there is no hand in {typed or path}")


def _names_a_file(typed: str) -> bool:
    """Cards come first, so that a file called `7H` changes nothing."""
    try:
        cards.parse(typed.translate(_DECORATION))
    except ValueError:
        return typed == "-" or os.path.exists(typed) or typed.lower().endswith((".txt", ".csv"))
    return False


def _hands_in(path: str, rules: Rules) -> Iterator[tuple[int, list[int]]]:
    source = "standard input" if path == "-" else path
    with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
        for line, text in numbered_lines(file, source, _LONGEST_LINE):
            typed = text.partition("#")[0]
            if typed.translate(_DECORATION).strip(",; \t"):  # a spreadsheet's empty row has these
                try:
                    hand = _possible_hand(typed, rules)
                except ValueError as error:
                    raise LineError(source, line, str(error)) from None
                yield line, hand


def _possible_hand(typed: str, rules: Rules) -> list[int]:
    hand = cards.parse(typed.translate(_DECORATION))
    if not 0 < len(hand) <= melds.MAX_HAND:
        raise ValueError(f"a hand has 1 to {melds.MAX_HAND} cards, not {len(hand)}")
    for card, count in Counter(hand).items():
        if count > (copies := rules.deck.count(card)):
            larger = next((r for r in at_every_size(rules) if r.deck.count(card) >= count), None)
            raise ValueError(
                f"the hand holds {count} of {cards.NAMES[card]}, but "
                f"{words_of(rules).at_this_table()} has {copies or 'none'}"
                + (f": --players {larger.players} has enough decks" if larger else "")
            )
    return hand


def _report(hand: list[int], rules: Rules, arguments: argparse.Namespace, **where: int) -> None:
    numbers = rules.distinct_rounds
    number = arguments.round or min(numbers, key=lambda n: abs(rules.hand_size(n) - len(hand)))
    meld_rules = rules.meld_rules(number)
    wild, best = meld_rules.wild_cards, melds.arrange(hand, meld_rules)
    after = {
        card: melds.arrange((Counter(hand) - Counter([card])).elements(), meld_rules)
        for card in sorted(set(hand))
    }
    discards = sorted(after.items(), key=lambda pair: pair[1].cost)
    if arguments.json:
        head = {"game": rules.game, "round": number, "hand": _names(hand)}
        rest = [{"card": cards.NAMES[card], **_as_dict(layout)} for card, layout in discards]
        print(json.dumps(where | head | _as_dict(best) | {"discards": rest}))
        return
    named = words_of(rules).wild_cards(number)
    heading = f"{rules.title}, round {number}. Wild (*): {named}" if named else rules.title
    lines = [heading, f"Best: {grouped(groups_of(best, wild), wild)}"]
    lines.append(f"Deadwood: {best.cost}")
    rows = [("Discard", "Deadwood", "Leaves")]
    for card, layout in discards:
        left = grouped(groups_of(layout, wild), wild)
        rows.append((marked([card], wild), str(layout.cost), left))
    _terminal.show("\n".join(lines + table_lines(rows, "<><")))
    if arguments.round is None and len(numbers) > 1 and not where:
        print(f"Round {number} is a guess from the hand's size; --round sets it.", file=sys.stderr)


def _names(held: cards.CardsLike) -> list[str]:
    return cards.text(held).split()


def _as_dict(layout: Layout) -> dict[str, Any]:
    found = [
        {"kind": meld.kind, "cards": _names(meld.cards), "stands_for": _names(meld.stands_for)}
        for meld in layout.melds
    ]
    return {"deadwood": layout.cost, "melds": found, "loose": _names(layout.loose)}
