import dataclasses
import re

import pytest

from paynme_env import GAMES, Game, PayMeRules, cards, rules_from_dict

OPTIONS = [(kind, field.name) for kind in GAMES.values() for field in dataclasses.fields(kind)]
OPTIONS.remove((GAMES["gin"], "players"))  # it has one value


def other_values(option, value):
    if option == "suits":
        return [3]
    if value is None:
        return [2, 3]
    if isinstance(value, tuple) and len(value) == 13:
        return [(1, *value[1:]), (*value[:-1], 20), tuple(range(1, 14))]
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, tuple):
        return [value[:1], value[-1:], value[1:], value[:-1], value[::-1], value * 2]
    return [value - 1, value - 2] if value >= 10 else [value + 1, value + 2]


@pytest.mark.parametrize(("kind", "option"), OPTIONS)
def test_every_option_changes_the_explanation(kind, option):
    default = getattr(kind(), option)
    values = default, *other_values(option, default)
    texts = [kind(**{option: value}).explain() for value in values]
    assert len(set(texts)) == len(texts)


@pytest.mark.parametrize("kind", GAMES.values())
def test_the_explanation_is_short_and_shows_how_each_move_is_written(kind):
    rules = kind()
    written = rules.explain().splitlines()[-1].removeprefix("Moves are written: ").rstrip(".")
    verbs = {rules.action_verbs[rules.action_id(move)] for move in written.split(", ")}
    assert len(verbs) == len(rules.verbs)
    assert len(rules.explain()) < 2500


@pytest.mark.parametrize("game", ["pay-me-small", "gin-small"])
def test_the_examples_name_only_cards_of_the_pack(game):
    rules = rules_from_dict({"game": game})
    with pytest.raises(ValueError) as refusal:
        rules.action_id("fold")
    for text in (rules.explain(), str(refusal.value)):
        named = cards.parse(" ".join(re.findall(r"\b(?:\d+|[AJQK])[SHDC]\b", text)))
        assert named and set(named) <= set(rules.deck)


def test_jokers_are_named_only_if_there_are_any_and_a_rank_is_no_card():
    for jokers, wild in ((0, "Wild: 2s and kings."), (1, "Wild: jokers, 2s and kings.")):
        rules = PayMeRules(rounds=(11,), jokers_per_deck=jokers)
        for text in (rules.describe(Game(rules, 0).observe(0)), rules.explain()):
            assert wild in text
            assert ("joker" in text) == bool(jokers)
