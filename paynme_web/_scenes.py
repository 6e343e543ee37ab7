"""A record as a line of steps, and its scenes and moves as the page draws them."""

import bisect
import dataclasses
import functools
from collections.abc import Iterable, Iterator
from typing import Any

from paynme_env import Game, Rules, cards, melds
from paynme_env._rulebook import RoundResult
from paynme_env.records import Record
from paynme_env.records._record import Move
from paynme_env.render._scene import FACE_DOWN, Group, Scene, View, groups_of, plain_name
from paynme_env.render._text import sentence
from paynme_env.rules import words_of
from paynme_web._plain import reading_a_match

_KINDS = ("stock", "pile", "discard")  # every game's verbs begin with these three
_EXAMPLE_HAND = "9S 9H 9D 4C 5C 6C JD AH"


class Timeline:
    """A record as a line of steps: each deal, and the table after each move.

    The move that ends a round gives two steps, its showdown and the next deal. So a step's number
    is the moves before it plus the rounds before it. `place` counts a match's rounds from 0.
    Making one checks the record by playing it.
    """

    def __init__(self, record: Record) -> None:
        self.record, game = record, record.start()
        self.results: list[RoundResult] = []
        self.starts, self.numbers = [0], [game.snapshot().round]  # by place
        for move, _ in enumerate(record._play(game), 1):
            if game.round_done and (result := game.last_round):
                self.results.append(result)
                if not game.done:
                    self.starts.append(move)
                    self.numbers.append(game.snapshot().round)
        self.over = game.done
        self.first_steps = [move + place for place, move in enumerate(self.starts)]
        self.last_step = len(record.actions) + len(self.starts) - 1

    def place_of(self, step: int) -> int:
        return bisect.bisect_right(self.first_steps, step) - 1

    def step_before(self, move: int) -> int:
        """The step at which that move is to be played."""
        return move + bisect.bisect_right(self.starts, move) - 1

    def game(self, moves: int) -> Game:
        return self.record._game_after(moves)

    def scene(self, view: View, step: int) -> Scene:
        place = self.place_of(step)
        move = step - place
        game = self.game(move)
        is_scored = game.round_done and move > self.starts[place]
        scene = view.showdown(game, self.game(move - 1)) if is_scored else view.scene(game)
        has_no_target = getattr(game.rules, "max_rounds", None) == 1
        return dataclasses.replace(scene, goal="") if has_no_target else scene

    def moves(self, place: int) -> Iterator[Move]:
        """Those of one round."""
        first, end = [*self.starts, len(self.record.actions)][place : place + 2]
        return self.record._moves(first, end)

    def rounds(self) -> list[dict[str, int]]:
        return [
            {"round": number, "step": first}
            for number, first in zip(self.numbers, self.first_steps, strict=True)
        ]

    def sheet(self, rounds: int | None = None) -> list[dict[str, Any]]:
        return [
            {"round": result.number, "scores": result.scores, "went_out": result.went_out}
            for result in self.results[:rounds]
        ]

    def marks(self) -> list[dict[str, Any]]:
        return [
            {"kind": plain_name(mark.kind), "step": self.step_before(mark.move)}
            for mark in self.record.marks
        ]


@functools.lru_cache(maxsize=16)
def timeline(record: Record) -> Timeline:
    with reading_a_match():
        return Timeline(record)


# Scenes and moves as the page draws them. A `View` has decided which cards are in them.


def names(held: Iterable[int]) -> list[str]:
    """A card that lies face down has no name."""
    return ["" if card == FACE_DOWN else cards.NAMES[card] for card in held]


def _groups(groups: Iterable[Group]) -> list[dict[str, Any]]:
    return [{"kind": group.kind, "cards": names(group.cards)} for group in groups]


def drawn(scene: Scene) -> dict[str, Any]:
    seats = [vars(s) | {"groups": _groups(s.groups), "laid": _groups(s.laid)} for s in scene.seats]
    return vars(scene) | {
        "wild": names(sorted(scene.wild)),
        "seats": seats,
        "pile": names(scene.pile),
        "table": _groups(scene.table),
    }


def action(rules: Rules, action_id: int) -> dict[str, Any]:
    actions = words_of(rules).actions
    verb = int(actions.verb_index[action_id])
    return {
        "name": actions.names[action_id],
        "kind": _KINDS[verb] if verb < len(_KINDS) else "other",
        "cards": names(actions.cards[action_id]),
    }


def told(view: View, before: Game, after: Game, action_id: int) -> dict[str, Any]:
    """What the viewer saw of a move."""
    seat = before.player
    text = sentence(view, before, after, action_id).removeprefix(f"{view.names[seat]} ")
    return {"seat": seat, "kind": action(before.rules, action_id)["kind"], "text": text}


def arranged(rules: Rules, round: int, hand: cards.CardsLike) -> dict[str, Any]:
    """A hand in its best melds."""
    meld_rules = rules.meld_rules(round)
    layout, wild = melds.arrange(hand, meld_rules), meld_rules.wild_cards
    groups = _groups(groups_of(layout, wild))
    return {"groups": groups, "deadwood": layout.cost, "wild": names(sorted(wild))}


def lesson(rules: Rules, round: int) -> dict[str, Any]:
    """The rules in force, for a newcomer, with a hand to show the words on."""
    *paragraphs, _how_moves_are_typed = rules.explain().splitlines()
    hand, pack = cards.parse(_EXAMPLE_HAND), sorted(set(rules.deck))
    if not set(hand) <= set(pack):  # every short pack begins with a run
        hand = sorted({*pack[:3], *pack[-2:]})
    return {"paragraphs": paragraphs, "example": arranged(rules, round, hand)}
