"""The strategies that `ExpertAgent` describes, as positions."""

import itertools

import numpy as np
import pytest

from paynme_agents import make_agent
from paynme_agents._core.profile import read_fitted, write_fitted
from paynme_agents.games.pay_me.players import OUTLOOK, judge_hand, survey
from paynme_agents.holding import HoldingAgent
from paynme_env import Game, PayMeRules, RummyRules, cards, melds
from paynme_env._core.bits import get, mask_of
from paynme_env._core.compiler.jit import entry
from paynme_env._core.solver.meld_rules import completing, melds_with
from paynme_env.games.rummy.engine import MELD_CARDS
from paynme_env.rules import compiled
from support.positions import idle, play
from support.tables import expert_move, move, play_matches

ROUND_3 = PayMeRules(rounds=(3,))  # 5s are wild
OTHER = "AH 4D 7C 10D QC"


def pay_me(hand, face_up="6D", stock="", other=OTHER):
    return Game.from_deal(ROUND_3, [hand, other], face_up, stock)


def rummy(hand, face_up="6D", stock=""):
    return Game.from_deal(RummyRules(), [hand, "AH 3D 5C 7C 9D JC KD 2C 4H 10C"], face_up, stock)


def test_it_takes_a_wild_card_unless_it_would_throw_it_away():
    game = pay_me("AS 4H 7D 10C KS", face_up="JK")
    assert expert_move(game) == "draw discard"
    assert expert_move(game, save_wilds=False) == "draw stock"


def test_it_saves_a_loose_wild_card():
    game = pay_me("AS 4H 7D 10C JK", stock="KS")
    play(game, "draw stock")
    assert expert_move(game) != "discard JK"
    assert expert_move(game, save_wilds=False) == "discard JK"


def test_it_keeps_a_pair_that_would_let_it_go_out():
    game = pay_me("3S 3H 3D KS KH", stock="9C")
    play(game, "draw stock")
    assert expert_move(game) == "discard 9C"  # greedy throws a king


def test_it_declares_at_once_unless_told_to_wait():
    game = pay_me("6S 7S 8S 9S 10S", stock="KH 4C KD")
    play(game, "draw stock")
    assert expert_move(game) == "pay me KH"
    assert expert_move(game, wait=1) == "discard KH"
    play(game, "discard KH")
    idle(game)
    play(game, "draw stock")
    assert expert_move(game, wait=1) == "pay me KD"


def test_it_declares_so_as_to_leave_no_room_for_lay_offs():
    game = Game.from_deal(PayMeRules(), ["9H 9S 9D", "4C 6D QS"], "9C")
    play(game, "draw discard")
    assert expert_move(game) == "pay me"  # a set of four is closed


def test_in_a_last_turn_it_keeps_a_wild_card_to_lay_off():
    game = pay_me("6S 7S 8S 9S 10S", stock="KH KS", other="AH 4D 7C 10D JK")
    play(game, "draw stock", "pay me KH", "draw stock")
    assert expert_move(game) in ("discard KS", "discard 10D")  # greedy throws the joker


@pytest.mark.parametrize(("taken", "safe"), [("Q", "KH"), ("K", "QC")])
def test_it_does_not_feed_the_next_player(taken, safe):
    game = pay_me(f"{taken}S 7D 3C 6H 8C", f"{taken}D", stock="AS", other="4S 4H 4D QC KH")
    play(game, "draw discard", "discard 8C", "draw stock")
    assert expert_move(game) == f"discard {safe}"


@pytest.mark.slow
def test_it_holds_melds_back_for_a_rummy():
    game = rummy("QS QH QD 7H 8H 9H 4S 5S 2D KC", stock="AC")
    play(game, "draw stock")
    assert expert_move(game).startswith("discard")
    assert expert_move(game, hold=0) == "meld QS QH QD"
    assert move(HoldingAgent(game.rules), game) == "discard KC"


def test_it_goes_rummy_at_once_unless_told_to_wait():
    game = rummy("QS QH QD 7H 8H 9H 4S 5S 6S KC", face_up="7S")
    assert expert_move(game) == "draw discard"
    play(game, "draw discard")
    assert expert_move(game) == move(HoldingAgent(game.rules), game) == "rummy"
    assert expert_move(game, wait=1).startswith("discard")


@pytest.mark.parametrize("gone", ["QH QC", "KS KD"])
def test_it_breaks_the_pair_whose_other_cards_are_gone(gone):
    hands = ["3S 4S 5S 7H 8H 9H QS QD KC KH", "AH 3D 5C 7C 9D JC 6D 2C 4H 10C"]
    game = Game.from_deal(RummyRules(), hands, "AD", f"{gone} 6S")
    idle(game, 2)
    play(game, "draw stock")
    assert expert_move(game).startswith(f"discard {gone[0]}")


def test_the_holding_agent_lays_nothing_but_a_rummy():
    rules = RummyRules(max_rounds=3)
    for step in play_matches(rules, HoldingAgent(rules), matches=5):
        assert not rules.decode(step.observation[~step.done]).laid.any()
    assert step.scores.any()


@entry
def partner_masks(card, first, second):
    return completing(first), melds_with(1 << card, first, second)


def test_the_masks_of_partners_agree_with_the_list_of_melds():
    rng, triples = np.random.default_rng(0), [set(meld) for meld in MELD_CARDS if len(meld) == 3]
    for card in range(52):
        first, second = (set(rng.choice(52, 20).tolist()) - {card} for _ in range(2))
        outs, ways = partner_masks(card, mask_of(first), mask_of(second))
        wanted = {c for meld in triples for c in meld if meld - {c} <= first}
        assert outs & ~mask_of(first) == mask_of(wanted - first)
        pairs = (itertools.permutations(meld - {card}) for meld in triples if card in meld)
        assert ways == sum(a in first and b in second for both in pairs for a, b in both)


@entry
def look_ahead(games, options, outlooks):
    game = games[0]
    survey(game, options[0], True, outlooks[0])
    judge_hand(game, get(game.seats[game.player].hand), outlooks[0])


@pytest.mark.parametrize("number", [1, 4, 8, 11])
def test_the_look_ahead_agrees_with_trying_every_draw(number):
    rules, outlooks = PayMeRules(rounds=(number,)), np.zeros(1, OUTLOOK)
    meld_rules = rules.meld_rules(number)
    for seed in range(10):
        game = Game(rules, seed)
        shown = game.snapshot()
        hand, left = list(shown.hands[game.player]), []
        for card in (*shown.stock, *shown.hands[1 - game.player]):
            drawn = cards.counts([*hand, cards.JOKER if card in meld_rules.wild_cards else card])
            after = melds.deadwood_after_discard(drawn, meld_rules)
            plain = [after[c] for c in np.flatnonzero(drawn) if c not in meld_rules.wild_cards]
            least = min(*plain, melds.deadwood(cards.counts(hand), meld_rules))
            left.append(least if melds.deadwood(drawn, meld_rules) else 0)
        look_ahead(game._states, compiled(rules).options, outlooks)
        assert outlooks["terms"]["next_deadwood"][0] == pytest.approx(np.mean(left))
        assert outlooks["terms"]["goes_out"][0] == pytest.approx(np.mean(np.equal(left, 0)))


@pytest.mark.parametrize(
    ("name", "move"), [("expert-v0", "draw discard"), ("expert-v1", "draw stock")]
)
def test_the_newer_expert_leaves_a_wild_card_that_no_meld_has_room_for(name, move):
    game = Game.from_deal(rules := PayMeRules(), ["JK 2S 8H", "4C 6D QS"], "3D")
    (action,) = make_agent(name, rules).act(game.observe(0)[None], game.action_mask()[None])
    assert rules.action_name(action) == move


def test_fitted_numbers_come_back_by_name_and_to_three_decimals(tmp_path):
    path, weights = tmp_path / "fitted.json", np.array([[[1.2344, -2], [0, 0]], [[0, 0], [3, 4]]])
    write_fitted(path, ["loose", "outs"], weights)
    by_other_order = read_fitted(path, ["outs", "loose"])
    assert by_other_order.tolist() == [[[0, 0], [1.234, -2]], [[3, 4], [0, 0]]]
