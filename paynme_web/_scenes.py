"""Scenes and moves as the page draws them. A `View` has decided which cards are in them."""

from collections.abc import Iterable
from typing import Any

from paynme_env import Game, Rules, cards, melds
from paynme_env._kit.rulebook import words_of
from paynme_env._kit.scenes import FACE_DOWN, Group, Scene, View, groups_of, sentence

_KINDS = ("stock", "pile", "discard")  # every game's verbs begin with these three
_EXAMPLE_HAND = "9S 9H 9D 4C 5C 6C JD AH"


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
    return {"paragraphs": paragraphs, "example": arranged(rules, round, _EXAMPLE_HAND)}
