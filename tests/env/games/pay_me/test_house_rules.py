"""Pay Me's house rules and Three Thirteen, as positions."""

import dataclasses

import numpy as np
import pytest

from paynme_agents import make_agent
from paynme_env import BatchEnv, Game, PayMeRules, rules_from_dict
from paynme_env._core.compiler.jit import compile_seconds
from support.positions import greedy_move, legal, play, refused

HOUSE = {
    "wild_twos": False,
    "wild_limit": False,
    "free_sets": True,
    "costs": tuple(range(1, 14)),
    "wild_cost": None,
    "joker_cost": 50,
    "decks": 2,
    "must_discard": True,
    "open_last_turn": True,
}


def test_must_discard_leaves_no_bare_declaration_not_even_in_a_last_turn():
    rules = PayMeRules(must_discard=True)
    game = Game.from_deal(rules, ["9H 9S 9C", "4C 4D 4S"], "9D", stock="4H")
    play(game, "draw discard")
    assert "pay me" not in legal(game) and "declare with a discard" in refused(game, "pay me")
    play(game, "pay me 9D", "draw stock")
    assert legal(game) == legal(game, "discard")
    assert "ends with a discard" in refused(game, "pay me")


def test_an_open_last_turn_may_take_the_pile_if_it_has_a_card():
    rules = PayMeRules(open_last_turn=True)
    game = Game.from_deal(rules, ["9H 9S KD", "KC KS 4D"], "9D")
    play(game, "draw discard", "pay me KD")
    assert legal(game) == ["draw stock", "draw discard"] and greedy_move(game) == "draw discard"
    game = Game.from_deal(rules, ["9H 9S 9C", "KC KS 4D"], "9D")
    play(game, "draw discard", "pay me")
    assert legal(game) == ["draw stock"] and "pile is empty" in refused(game, "draw discard")


def test_each_kind_of_loose_card_costs_what_the_table_says():
    rules = PayMeRules(costs=range(1, 14), wild_cost=None, joker_cost=40, lay_offs=False)
    game = Game.from_deal(rules, ["9H 9S KD", "JK 3C QS"], "9D", stock="AH")
    play(game, "draw discard", "pay me KD", "draw stock", "discard AH")
    assert game.scores == (0, 40 + 3 + 12)


def test_a_free_set_takes_lay_offs_of_any_suit_beyond_four():
    rules = PayMeRules(free_sets=True, decks=3, rounds=(1,))
    game = Game.from_deal(rules, ["9H 9H 9S", "9H 9S KD"], "9D", stock="QC")
    play(game, "draw discard", "pay me", "draw stock", "discard QC")
    assert game.scores == (0, 10) and len(game.last_round.layouts[1].table[0].cards) == 6


def test_three_thirteen_is_a_preset_of_pay_me():
    rules = PayMeRules.three_thirteen(3, reshuffles=2)
    assert (rules.game, rules.players, rules.reshuffles, len(rules.deck)) == ("pay-me", 3, 2, 104)
    assert rules == rules_from_dict({"game": "three-thirteen", "players": 3, "reshuffles": 2})
    assert rules == rules_from_dict(rules.to_dict())
    assert "Wild: the rank that matches" in rules.explain() and "15" not in rules.explain()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"players": 4, "decks": 1}, "54 cards, and 4 players need 57 in round 11"),
        ({"decks": 4}, "decks must be from 1 to 3"),
        ({"costs": (5,) * 12}, "13 numbers"),
        ({"costs": (0,) * 13}, "each of costs"),
        ({"joker_cost": None}, "joker_cost"),
        ({"wild_cost": 51}, "wild_cost"),
        ({"free_sets": "yes"}, "free_sets"),
        ({"rounds": (11,) * 51, "wild_cost": 50}, "a total could pass"),
    ],
)
def test_a_wrong_house_rule_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        PayMeRules(**options)


def test_a_house_rule_changes_no_id_or_layout_and_compiles_nothing():
    def some_play(rules):
        env, agents = BatchEnv(rules, 8), [make_agent(n, rules) for n in ("expert", "champion")]
        step, (low, high) = env.reset(0), rules.observation_bounds
        for move in range(60):
            step = env.step(agents[move // 2 % 2].act(step.observation, step.action_mask))
            assert np.all((low <= step.observation) & (step.observation <= high))

    some_play(usual := PayMeRules(rounds=(1, 6)))
    before = compile_seconds()
    for option in (*({name: value} for name, value in HOUSE.items()), HOUSE):
        some_play(rules := dataclasses.replace(usual, **option))
        assert (rules.action_names, rules.observation_size) == (usual.action_names, 547)
        assert rules.to_dict().keys() - usual.to_dict().keys() == option.keys()
    assert compile_seconds() == before
