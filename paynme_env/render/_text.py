"""A scene in plain text, and a match told move by move as one viewer saw it.

Cards are written as actions name them, with melds in brackets and `*` on a wild card.
"""

import dataclasses
import textwrap
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from paynme_env import cards
from paynme_env._core.state import DRAW_DISCARD, DRAW_STOCK
from paynme_env._util.checks import shown
from paynme_env.game import Game
from paynme_env.records import Record
from paynme_env.render._scene import Group, Scene, Seat, View, plain_name, share_of, without_dealing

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
    wild = f"Wild (*): {scene.wild_words}" if scene.wild_words else ""
    heading = ". ".join(filter(None, (scene.heading, scene.goal, wild)))
    if scene.scored:
        return f"{heading}\n{scoring(scene)}"
    pile = marked(scene.pile[:1], scene.wild) or "empty"
    if under := marked(scene.pile[1:_PILE_SHOWN], scene.wild):
        more = len(scene.pile) - _PILE_SHOWN
        pile += f"  (over {under}{f' and {more} more' if more > 0 else ''})"
    lines = [heading, f"Stock: {scene.stock}", f"Pile:  {pile}", *_melds_on_table(scene)]
    return "\n".join([*lines, *_seats(scene), scene.status])


# A match, move by move


class Moment(NamedTuple):
    """A deal (with no `sentence`) or a move. `scene` is what the table shows after it."""

    sentence: str
    scene: Scene
    marks: tuple[str, ...] = ()  # what happened between this and the next move


def sentence(view: View, before: Game, after: Game, action: int) -> str:
    """What the viewer saw of one move."""
    rules, seat, was = before.rules, before.player, before.snapshot()
    told, moved = rules._words.tell(action, was), rules._actions.cards[action]
    wild = rules.meld_rules(was.round).wild_cards
    if action <= DRAW_DISCARD:
        moved = tuple(Counter(after.snapshot().hands[seat]) - Counter(was.hands[seat]))
    elif "{}" in told and not moved:
        return f"{view.names[seat]} {told.format(_whole_hand(before, action, wild))}"
    if action == DRAW_STOCK and not view.sees(seat):
        told = told.replace("{} ", "")
    return f"{view.names[seat]} {told.format(marked(moved, wild))}"


def _whole_hand(before: Game, action: int, wild: frozenset[int]) -> str:
    """Where the cards went, for an action that plays a hand without naming them."""
    was, now = before.snapshot(), without_dealing(before, action).snapshot()
    laid = grouped(share_of(now.table, was.hands[was.player]), wild)
    discarded = marked(now.pile[: len(now.pile) - len(was.pile)], wild)
    return f"{laid} and discarded {discarded}" if discarded else laid


def moments(record: Record, seat: int | None, rounds: Collection[int] | None) -> Iterator[Moment]:
    """Checks everything at once, so that a bad record shows nothing."""
    if not isinstance(record, Record):
        raise ValueError(f"a match is shown from a Record, not {shown(record)}")
    game = record.start()
    view, played = View.of(game, seat, record.players), {game.snapshot().round}
    played.update(game.snapshot().round for _ in record._play(game) if game.round_done)
    if not isinstance(rounds, Collection | None) or (rounds is not None and not len(rounds)):
        raise ValueError(f"rounds must list round numbers, like [5], not {shown(rounds)}")
    for number in () if rounds is None else rounds:
        if number not in list(played):
            listed = ", ".join(map(str, sorted(played)))
            raise ValueError(f"this match has no round {shown(number)}; it has: {listed}")
    return _moments(record, view, played if rounds is None else rounds)


def _moments(record: Record, view: View, rounds: Collection[int]) -> Iterator[Moment]:
    game = record.start()
    wanted = game.snapshot().round in rounds
    marks: dict[int, tuple[str, ...]] = defaultdict(tuple)
    for mark in record.marks:
        marks[mark.move] += (plain_name(mark.kind),)
    if wanted:
        yield Moment("", view.scene(game), marks[0])
    for move, (before, action, game) in enumerate(record._moves(), 1):
        deals = game.round_done and not game.done
        if wanted:
            scene = view.showdown(game, before) if game.round_done else view.scene(game)
            yield Moment(sentence(view, before, game, action), scene, () if deals else marks[move])
        if deals:
            wanted = game.snapshot().round in rounds
            if wanted:
                yield Moment("", view.scene(game), marks[move])


def paragraphs(told: Iterator[Moment]) -> Iterator[str]:
    """The table at each deal, a line for each move and mark, and each round's scoring."""
    last = None
    for moment in told:
        if not moment.sentence:
            yield ("\n" if last else "") + table(moment.scene) + "\n"
        else:
            yield f"  {moment.sentence}"
            if moment.scene.scored:
                yield "\n" + scoring(moment.scene)
        yield from (f"  (marked here: {kind})" for kind in moment.marks)
        last = moment
    if last and not last.scene.scored:
        yield ("\n" + table(last.scene) + "\n\n" if last.sentence else "") + "Not finished."


def frames(told: Iterator[Moment]) -> Iterator[tuple[Scene, int]]:
    """Each scene, captioned with the move that led to it, and its time in milliseconds."""
    for words, scene, marks in told:
        status = words.replace("*", "") if words and not scene.scored else scene.status
        status += f" (marked here: {', '.join(marks)})" if marks else ""
        time = 3500 if scene.scored else 900 if words and not marks else 1500
        yield dataclasses.replace(scene, status=status), time
