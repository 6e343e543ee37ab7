"""A scene in plain text: cards as actions name them, melds in brackets, `*` on a wild card."""

import textwrap
from collections.abc import Iterable

from paynme_env import cards
from paynme_env.render._scene import Group, Scene, Seat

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
    return f"({group.kind} {names})" if group.kind == "laid off" else names


def _glued(groups: Iterable[Group], wild: frozenset[int]) -> str:
    return "  ".join(_group(g, wild).replace(" ", _GLUE if g.is_meld else " ") for g in groups)


def _held_and_laid(seat: Seat, wild: frozenset[int]) -> str:
    laid = _glued((g if g.is_meld else g._replace(kind="loose") for g in seat.laid), wild)
    return (_glued(seat.groups, wild) + (f"  (laid{_GLUE}{laid})" if laid else "")).strip()


def _wrapped(label: str, text: str) -> str:
    lines = textwrap.wrap(text, _WIDTH - len(label), break_long_words=False)
    return label + ("\n" + " " * len(label)).join(lines).replace(_GLUE, " ")


def _seats(scene: Scene) -> list[str]:
    """The viewer comes last, next to a prompt."""
    lines, after = [], scene.near + 1
    score = "penalty" if scene.penalties else "score"
    for seat in (*scene.seats[after:], *scene.seats[:after]):
        facts = [] if seat.score is None else [f"{score} {seat.score}"]
        facts += [f"total {seat.total}", *seat.notes]
        facts += [] if seat.deadwood is None else [f"deadwood {seat.deadwood}"]
        lines.append(f"{'>' if seat.lit else ' '} {seat.name}: {', '.join(facts)}")
        if held_and_laid := _held_and_laid(seat, scene.wild):
            lines.append(_wrapped("    ", held_and_laid))
    return lines


def _melds_on_table(scene: Scene) -> list[str]:
    return [_wrapped("Table: ", _glued(scene.table, scene.wild))] if scene.table else []


def scoring(scene: Scene) -> str:
    return "\n".join([scene.status, *_melds_on_table(scene), *_seats(scene)])


def table(scene: Scene) -> str:
    wild = f"Wild (*): {scene.wild_words}" if scene.wild else ""
    heading = ". ".join(filter(None, (scene.heading, scene.goal, wild)))
    if scene.scored:
        return f"{heading}\n{scoring(scene)}"
    pile = marked(scene.pile[:1], scene.wild) or "empty"
    if under := marked(scene.pile[1:_PILE_SHOWN], scene.wild):
        more = len(scene.pile) - _PILE_SHOWN
        pile += f"  (over {under}{f' and {more} more' if more > 0 else ''})"
    lines = [heading, f"Stock: {scene.stock}", f"Pile:  {pile}", *_melds_on_table(scene)]
    return "\n".join([*lines, *_seats(scene), scene.status])
