"""What a person may type for a move, and what it means."""

import textwrap

from paynme_env import Game, IllegalActionError, cards
from paynme_env._kit.checks import shown
from paynme_env._kit.rulebook import words_of

_SHORT_FORMS = {
    **dict.fromkeys(("s", "stock"), "draw stock"),
    **dict.fromkeys(("p", "pile", "take", "draw pile"), "draw discard"),
}


def _legal(game: Game) -> list[str]:
    return [game.rules.action_name(action) for action in game.legal_actions()]


def choices(game: Game) -> str:
    short = {"draw stock": "draw stock (s)", "draw discard": "draw discard (p)"}
    names = ("discard CARD" if n.startswith("discard") else n for n in _legal(game))
    glued = (short.get(name, name).replace(" ", "\xa0") for name in dict.fromkeys(names))
    lines = textwrap.fill("You may: " + ", ".join(glued), 79, subsequent_indent="  ")
    return lines.replace("\xa0", " ")


def meaning(game: Game, typed: str) -> str:
    """The action's own text for a short form. Anything else is left for the game to judge."""
    typed = typed.translate(str.maketrans("*[]", "   ")).strip()
    if typed in _SHORT_FORMS:
        return _SHORT_FORMS[typed]
    actions = words_of(game.rules).actions
    for verb in actions.verbs:
        first_two = verb.split()[:2]
        typed = typed.replace("".join(first_two), " ".join(first_two))
    try:
        begun, named = actions.split(typed)
    except ValueError:
        return typed
    if not begun and len(named) < 2:
        return f"discard {cards.text(named)}" if named else typed
    ways = [
        name
        for name, form, own in zip(actions.names, actions.forms, actions.cards, strict=True)
        if own == named and form.verb.startswith(begun)
    ]
    legal = [way for way in ways if way in _legal(game)] or ways[:1] or [typed]
    if len(legal) > 1:
        raise IllegalActionError(f"{shown(typed)} can be `{'` or `'.join(legal)}`: say which")
    return legal[0]
