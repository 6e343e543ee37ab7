"""The manual's tables of spaces, options and examples, held to the real ones."""

import dataclasses
import inspect
import re

import gymnasium
import numpy as np
import pettingzoo
import pytest

from paynme_env import GAMES, PayMeRules, cards, melds
from support.paths import DOCS

every_game = pytest.mark.parametrize("kind", GAMES.values(), ids=GAMES)


def section(page, heading):
    text = (DOCS / page).read_text(encoding="utf-8")
    return text.split(f"# {heading}\n")[1].split("\n#")[0]


def rows(page, heading):
    """The cells of each row of the tables under a heading, less the tables' own headings."""
    body = re.sub(r"(?m)^\|.*\n\|-.*\n", "", section(page, heading))
    return [[cell.strip(" `") for cell in row.split("|")] for row in re.findall(r"\|(.*)\|", body)]


@every_game
def test_the_observations_fields(kind):
    rules = kind()
    places = rules.decode(np.arange(rules.observation_size))
    low, high = map(rules.decode, rules.observation_bounds)
    real = [
        (f"{name}[53]" if 53 in np.shape(at) else name, f"{low[name].min()}..{high[name].max()}")
        for name, at in sorted(places.items(), key=lambda field: np.min(field[1]))
    ]
    column = 1 + list(GAMES).index(kind.game)
    documented = [(row[0], row[column]) for row in rows("observations.md", "Fields") if row[column]]
    assert documented == real


@every_game
def test_the_actions(kind):
    rules, ids, game = kind(), [], None
    for title, span, first_name, last_name in rows("observations.md", "Action ids"):
        game = title or game
        if game == kind.title:
            first, last = int(span.split("..")[0]), int(span.split("..")[-1])
            assert rules.action_name(first) == first_name
            assert rules.action_name(last) == (last_name or first_name)
            ids += range(first, last + 1)
    assert ids == list(range(rules.num_actions))


@every_game
@pytest.mark.parametrize("players", range(2, 9))
def test_the_sizes_in_the_rules_and_in_every_environment(kind, players):
    size = next(row for row in rows("observations.md", "Size") if row[0] == kind.title)[players - 1]
    if not size:
        with pytest.raises(ValueError, match="players"):
            kind(players=players)
        return
    rules = kind(players=players)
    table = pettingzoo.make("aec", f"paynme/{kind.game.replace('-', '_')}-v0", players=players)
    seat = gymnasium.make(f"paynme_agents:paynme/{kind.title.replace(' ', '')}-v0", players=players)
    low, high = rules.observation_bounds
    assert low.shape == (int(size),) == (rules.observation_size,)
    box = table.observation_space("player_0")["observation"]
    assert box == gymnasium.spaces.Box(low, high, dtype=np.int16)
    assert seat.observation_space == gymnasium.spaces.Box(low, high, dtype=np.float32)
    assert table.action_space("player_0").n == seat.action_space.n == rules.num_actions


@every_game
def test_the_options(kind):
    real = [field.name for field in dataclasses.fields(kind)]
    assert dict(rows("rules.md", "Options"))[kind.__name__].split("`, `") == real
    assert re.findall(r"(?m)^    (\w+): ", inspect.getdoc(kind)) == real


@every_game
def test_the_defaults_that_the_rules_quote(kind):
    text = (DOCS / "rules.md").read_text(encoding="utf-8")
    its_rules = text.split(f"\n## {kind.title}\n")[1].split("\n## ")[0]
    quoted = re.findall(r"`(\w+)` \((\d+)\)", its_rules)
    assert quoted and quoted == [(name, str(getattr(kind(), name))) for name, _ in quoted]


def test_the_examples_of_melds():
    examples = rows("rules.md", "Melds and costs")
    found = melds.deadwood([cards.counts(row[0]) for row in examples], PayMeRules().meld_rules(5))
    assert found.tolist() == [int(row[1]) for row in examples]
