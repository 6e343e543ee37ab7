"""A short pack in every environment, agent and command."""

import random

import gymnasium
import numpy as np
import pettingzoo
import pyspiel
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

from paynme_agents import arena, make_agent
from paynme_agents.advice import Position, advise
from paynme_agents.coach import Coach
from paynme_agents.registry import built_in_agents
from paynme_agents.review import review
from paynme_cli.main import main
from paynme_env import Game, GinRules, PayMeRules, cards, open_spiel, render, rules_from_dict
from paynme_env.features import SolverFeatures
from support.positions import play, positions, short_pack

both_games = pytest.mark.parametrize("kind", [PayMeRules, GinRules])
PAY_ME = PayMeRules(rounds=(1,), ranks=5, suits=2, jokers_per_deck=1)
GIN = GinRules(max_rounds=1, ranks=6, suits=2, cards_dealt=3, knock_limit=0, max_takes=2)


def tables(kind, count, seeds):
    return [short_pack(kind, random.Random(seed)) for seed in range(count * len(seeds))]


@pytest.mark.parametrize(
    ("kind", "options", "cause"),
    [
        (PayMeRules, {"ranks": 2}, "ranks"),
        (PayMeRules, {"suits": 5}, "suits"),
        (PayMeRules, {"suits": 2}, "13 ranks and 2 suits has 28 cards, and 2 players need 29"),
        (GinRules, {"ranks": 14}, "ranks"),
        (GinRules, {"suits": 0}, "suits"),
        (GinRules, {"cards_dealt": 11}, "cards_dealt"),
        (GinRules, {"max_takes": 0}, "max_takes"),
        (GinRules, {"ranks": 3, "suits": 3, "cards_dealt": 3}, "9 cards, .* needs 10"),
    ],
)
def test_impossible_rules_are_refused(kind, options, cause):
    with pytest.raises(ValueError, match=cause):
        kind(**options)


def test_stored_rules_name_the_pack_only_if_it_is_short():
    for rules in (PAY_ME, GIN):
        assert rules_from_dict(rules.to_dict()) == rules
        assert not {"ranks", "suits", "cards_dealt", "max_takes"} & type(rules)().to_dict().keys()


def test_a_wild_card_stands_for_a_card_that_the_pack_lacks():
    game = Game.from_deal(PAY_ME, ["5S 5H AS", "AH 4H 4S"], "JK")
    play(game, "draw discard", "pay me AS")
    assert "even one that the pack lacks" in PAY_ME.explain()


def test_the_words_name_only_wild_cards_that_the_pack_has():
    rules = PayMeRules(rounds=(2,), ranks=3, jokers_per_deck=0)
    assert "Wild: 2s." in rules.explain() and "1 deck of 12 cards" in rules.explain()
    game = Game(PayMeRules(rounds=(2,), ranks=3, jokers_per_deck=0, wild_twos=False), 0)
    assert "Wild: none." in game.rules.describe(game.observe(0)) and "Wild" not in render.text(game)


def test_the_features_count_only_the_pack():
    game = Game.from_deal(GIN, ["AS 2S 6H", "AH 3H 5S"], "4H")
    features = SolverFeatures(GIN)
    _, each, slots = features.split(features(game.observe(0)[None]))
    kept_without_4h = each[0, int(slots[0, cards.parse("4H")[0]])]
    chance = (kept_without_4h[features.card_names.index("gin_chance")] / 3) ** 2
    assert chance == pytest.approx(1 / 8)  # 3S, of the eight cards that it has not seen


def test_expert_and_the_coach_know_the_take_that_ends_the_round():
    moves = {}
    for takes in (0, 1):
        row = Position(hand="AS 2S 6H", face_up="3S", turns=1, takes=takes).observation(GIN)
        mask = Game.from_observation(GIN, row).action_mask()
        played = make_agent("expert", GIN).act(row[None], mask[None])[0]
        moves[takes] = GIN.action_name(played), Coach(GIN, row).reasons("draw discard")[-1]
    assert moves[0] == ("draw discard", "Lets you go out.")
    assert moves[1] == ("draw stock", "Ends the round at once, and nobody scores.")


def test_the_coach_sees_no_set_where_there_are_two_suits():
    position = Position(hand="AS 2S 6H 5H", face_up="AH", taken=["5S"])
    assert "not seen to collect 5H" in Coach(GIN, position).reasons("discard 5H")[-1]


@pytest.mark.parametrize("command", ["solve AS 2S 7S", "hint AS 2S 4H --up 7S"])
def test_a_card_that_the_pack_lacks_is_refused_by_name(command, capsys):
    flags = "--game gin --rule ranks=6 --rule suits=2 --rule cards_dealt=3"
    assert main(f"{command} {flags}".split()) == 2
    assert "7S" in (error := capsys.readouterr().err) and "6 ranks and 2 suits has none" in error


@pytest.mark.slow
@both_games
def test_every_position_can_be_imagined_described_and_advised_on(kind, seeds):
    for rules in tables(kind, 3, seeds):
        (low, high), features = rules.observation_bounds, SolverFeatures(rules, True, version=1)
        for step, game in enumerate(positions(rules, 0, noise=0.5)):
            for row in map(game.observe, range(rules.players)):
                assert ((low <= row) & (row <= high)).all() and np.isfinite(features(row)).all()
                dealt = Game.from_observation(rules, row, step).snapshot()
                assert sorted(sum(dealt.hands, dealt.stock + dealt.pile)) == sorted(rules.deck)
            if step % 4 == 0 and not game.done:
                row = game.observe(game.player)
                moves = advise(rules, row, deals=64)
                assert sorted(move.action for move in moves) == game.legal_actions()
                assert Coach(rules, row).reasons(moves[0].name)
        assert review(game.record()).to_dict() and "".join(render.story(game.record()))


@pytest.mark.slow
@both_games
def test_every_agent_plays_it_in_the_arena(kind, seeds):
    for rules in tables(kind, 2, seeds):
        for name in built_in_agents(rules):
            result = arena.play([name, *["greedy"] * (rules.players - 1)], rules, 2, seed=0)
            assert np.isfinite(result.adjusted_margins).all()


@pytest.mark.slow
@both_games
@pytest.mark.filterwarnings("ignore:Action mask numpy array is all zeros")  # after the end
@pytest.mark.filterwarnings("ignore:an illegal action was replaced")  # by Gymnasium's checker
def test_each_librarys_own_checks_pass(kind, seeds):
    for rules in tables(kind, 2, seeds):
        options = {name: value for name, value in rules.to_dict().items() if name != "game"}
        api_test(pettingzoo.make("aec", f"paynme/{rules.game.replace('-', '_')}-v0", **options), 50)
        name = f"paynme_agents:paynme/{rules.title.replace(' ', '')}-v0"
        check_env(gymnasium.make(name, **options).unwrapped, skip_render_check=True)
        spiel, rng = open_spiel.load(rules), random.Random(0)
        pyspiel.random_sim_test(spiel, num_sims=1, serialize=True, verbose=False)
        state = spiel.new_initial_state()
        while not state.is_terminal():
            state.apply_action(rng.choice(state.legal_actions()))
            if rng.random() < 0.2:
                other = state.resample_from_infostate(1, rng.random)
                assert other.information_state_string(1) == state.information_state_string(1)
