"""A scene in plain text: cards as actions name them, melds in brackets, `*` on a wild card."""

import textwrap
from collections.abc import Iterable

from paynme_env import cards
from paynme_env.render._scene import Group, Scene

_WIDTH = 79
_PILE_SHOWN = 12
_GLUE = "\xa0"  # keeps a meld on one line


def marked(held: Iterable[int], wild: frozenset[int]) -> str:
    return " ".join(cards.NAMES[card] + "*" * (card in wild) for card in held)


def grouped(groups: Iterable[Group], wild: frozenset[int]) -> str:
    return "  ".join(_group(group, wild) for group in groups)


def _group(group: Group, wild: frozenset[int]) -> str:
    if group.kind == "hidden":
        return " ".join("##" for _ in group.cards)
    names = marked(group.cards, wild)
    if group.is_meld:
        return f"[{names}]"
    return f"({group.kind} {names})" if group.kind in ("laid off", "played") else names


def _wrapped(label: str, groups: Iterable[Group], wild: frozenset[int]) -> str:
    parts = (_group(group, wild).replace(" ", _GLUE if group.is_meld else " ") for group in groups)
    lines = textwrap.wrap("  ".join(parts), _WIDTH - len(label), break_long_words=False)
    return label + ("\n" + " " * len(label)).join(lines).replace(_GLUE, " ")


def _seats(scene: Scene) -> list[str]:
    """The viewer comes last, next to a prompt."""
    lines, after = [], scene.near + 1
    for seat in (*scene.seats[after:], *scene.seats[:after]):
        facts = [] if seat.score is None else [f"score {seat.score}"]
        facts += [f"total {seat.total}", *seat.notes]
        facts += [] if seat.deadwood is None else [f"deadwood {seat.deadwood}"]
        lines.append(f"{'>' if seat.lit else ' '} {seat.name}: {', '.join(facts)}")
        lines += [_wrapped("    ", seat.groups, scene.wild)] if seat.groups else []
    return lines


def _melds_on_table(scene: Scene) -> list[str]:
    return [_wrapped("Table: ", scene.table, scene.wild)] if scene.table else []


def scoring(scene: Scene) -> str:
    return "\n".join([scene.status, *_melds_on_table(scene), *_seats(scene)])


def table(scene: Scene) -> str:
    heading = scene.heading + (f". Wild (*): {scene.wild_words}" if scene.wild else "")
    if scene.scored:
        return f"{heading}\n{scoring(scene)}"
    pile = marked(scene.pile[:1], scene.wild) or "empty"
    if under := marked(scene.pile[1:_PILE_SHOWN], scene.wild):
        more = len(scene.pile) - _PILE_SHOWN
        pile += f"  (over {under}{f' and {more} more' if more > 0 else ''})"
    lines = [heading, f"Stock: {scene.stock}", f"Pile:  {pile}", *_melds_on_table(scene)]
    return "\n".join([*lines, *_seats(scene), scene.status])
