"""A match told move by move, as one viewer saw it."""

import dataclasses
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from paynme_env._engine.state import DRAW_DISCARD, DRAW_STOCK
from paynme_env._support.checks import shown
from paynme_env.game import Game
from paynme_env.records import Record
from paynme_env.render import _text
from paynme_env.render._scene import Scene, View


class Moment(NamedTuple):
    """A deal (with no `sentence`) or a move. `scene` is what the table shows after it."""

    sentence: str
    scene: Scene


def sentence(view: View, before: Game, after: Game, action: int) -> str:
    """What the viewer saw of one move."""
    rules, seat, was = before.rules, before.player, before.snapshot()
    told, moved = rules._words.tell(action, was), rules._actions.cards[action] or was.hands[seat]
    if action <= DRAW_DISCARD:
        moved = tuple(Counter(after.snapshot().hands[seat]) - Counter(was.hands[seat]))
    if action == DRAW_STOCK and not view.sees(seat):
        told = told.replace("{} ", "")
    wild = rules.meld_rules(was.round).wild_cards
    return f"{view.names[seat]} {told.format(_text.marked(moved, wild))}"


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
    if wanted:
        yield Moment("", view.scene(game))
    for _, action in record._play(game):
        if wanted:
            scene = view.showdown(game, before) if game.round_done else view.scene(game)
            yield Moment(sentence(view, before, game, action), scene)
        before = game.copy()
        if game.round_done and not game.done:
            wanted = game.snapshot().round in rounds
            if wanted:
                yield Moment("", view.scene(game))


def paragraphs(told: Iterator[Moment]) -> Iterator[str]:
    """The table at each deal, a line for each move, and each round's scoring."""
    last = None
    for moment in told:
        if not moment.sentence:
            yield ("\n" if last else "") + _text.table(moment.scene) + "\n"
        else:
            yield f"  {moment.sentence}"
            if moment.scene.scored:
                yield "\n" + _text.scoring(moment.scene)
        last = moment
    if last and not last.scene.scored:
        yield ("\n" + _text.table(last.scene) + "\n\n" if last.sentence else "") + "Not finished."


def frames(told: Iterator[Moment]) -> Iterator[tuple[Scene, int]]:
    """Each scene, captioned with the move that led to it, and its time in milliseconds."""
    for words, scene in told:
        if scene.scored or not words:
            yield scene, 3500 if scene.scored else 1500
        else:
            yield dataclasses.replace(scene, status=words.replace("*", "")), 900
