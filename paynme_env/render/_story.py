"""A match told move by move, as one viewer saw it."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from paynme_env._engine.state import DRAW_DISCARD, DRAW_STOCK
from paynme_env._support.checks import shown
from paynme_env.game import Game
from paynme_env.records import Record
from paynme_env.render import _text
from paynme_env.render._ending import without_dealing
from paynme_env.render._scene import Scene, View, plain_name, share_of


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
    return f"{view.names[seat]} {told.format(_text.marked(moved, wild))}"


def _whole_hand(before: Game, action: int, wild: frozenset[int]) -> str:
    """Where the cards went, for an action that plays a hand without naming them."""
    was, now = before.snapshot(), without_dealing(before, action).snapshot()
    laid = _text.grouped(share_of(now.table, was.hands[was.player]), wild)
    discarded = _text.marked(now.pile[: len(now.pile) - len(was.pile)], wild)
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
    before, wanted = game.copy(), game.snapshot().round in rounds
    marks: dict[int, tuple[str, ...]] = defaultdict(tuple)
    for mark in record.marks:
        marks[mark.move] += (plain_name(mark.kind),)
    if wanted:
        yield Moment("", view.scene(game), marks[0])
    for move, (_, action) in enumerate(record._play(game), 1):
        deals = game.round_done and not game.done
        if wanted:
            scene = view.showdown(game, before) if game.round_done else view.scene(game)
            yield Moment(sentence(view, before, game, action), scene, () if deals else marks[move])
        before = game.copy()
        if deals:
            wanted = game.snapshot().round in rounds
            if wanted:
                yield Moment("", view.scene(game), marks[move])


def paragraphs(told: Iterator[Moment]) -> Iterator[str]:
    """The table at each deal, a line for each move and mark, and each round's scoring."""
    last = None
    for moment in told:
        if not moment.sentence:
            yield ("\n" if last else "") + _text.table(moment.scene) + "\n"
        else:
            yield f"  {moment.sentence}"
            if moment.scene.scored:
                yield "\n" + _text.scoring(moment.scene)
        yield from (f"  (marked here: {kind})" for kind in moment.marks)
        last = moment
    if last and not last.scene.scored:
        yield ("\n" + _text.table(last.scene) + "\n\n" if last.sentence else "") + "Not finished."


def frames(told: Iterator[Moment]) -> Iterator[tuple[Scene, int]]:
    """Each scene, captioned with the move that led to it, and its time in milliseconds."""
    for words, scene, marks in told:
        status = words.replace("*", "") if words and not scene.scored else scene.status
        status += f" (marked here: {', '.join(marks)})" if marks else ""
        time = 3500 if scene.scored else 900 if words and not marks else 1500
        yield dataclasses.replace(scene, status=status), time
