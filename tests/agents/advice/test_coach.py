import dataclasses
import itertools
import re

import pytest

from paynme_agents import make_agent
from paynme_agents.advice import Move, Position, advise
from paynme_agents.coach import Coach
from paynme_env import Game, GinRules, PayMeRules, RummyRules, cards
from support.positions import after, every_game, every_table, idle, positions
from support.tables import move as move_of

PAY_ME = PayMeRules()
TABLE = {"table": ["7H 8H 9H", "QS QD QC"], "mine": "7H 8H 9H QS QD QC"}


def coach_at(rules=PAY_ME, **told):
    return Coach(rules, Position(**told))


def sharpened(coach, deals):
    while (hint := coach.sharpen(0)).deals < deals and not hint.done:
        pass
    return hint


def width(interval):
    return interval[1] - interval[0]


@pytest.mark.slow
@every_table
def test_every_legal_move_gets_figures_and_sentences(rules):
    for game in itertools.islice(positions(rules, seed=2), 0, 120, 17):
        if not game.done:
            hint = Coach(rules, game.observe(game.player)).sharpen(0)
            assert sorted(move.action for move in hint.moves) == game.legal_actions()
            for move in hint.moves:
                assert move.interval[0] <= move.points <= move.interval[1]
                assert move.reasons and all(re.fullmatch(r"[A-Z\d].*\.", r) for r in move.reasons)
            assert hint.moves[0].name == move_of(make_agent("champion", rules), game)


@pytest.mark.slow
@every_game
def test_it_agrees_with_advise(rules):
    game = after(rules, 5)
    observation = game.observe(game.player)
    advised = {move.action: move for move in advise(rules, observation, deals=512)}
    for move in sharpened(Coach(rules, observation), 512).moves:
        other = advised[move.action]
        assert abs(move.points - other.points) <= width(move.interval) + width(other.interval)
        assert move.win_chance == pytest.approx(other.win_chance, abs=0.06)
        assert {field.name for field in dataclasses.fields(Move)} < vars(move).keys()


def test_sharpening_narrows_the_intervals_and_a_seed_repeats():
    coach, again = (coach_at(hand="9H 9S KD 4C", round=1) for _ in range(2))
    rough, first, later = coach.sharpen(0), coach.sharpen(0), sharpened(coach, 512)
    assert (rough.deals, rough.done, first.deals, later.deals) == (64, False, 128, 512)
    assert "fast script" in rough.notes[-1] and "fast script" not in " ".join(first.notes)
    assert width(later.moves[0].interval) < width(first.moves[0].interval) / 1.5
    assert again.sharpen(0.5).deals >= 128  # a patient caller gets no rough hint
    assert sharpened(again, 10**6) == sharpened(coach, 10**6)


def test_it_is_done_once_the_best_move_is_clear_and_then_stays_the_same():
    coach = coach_at(hand="9H 9S KD", face_up="9D")
    hint = coach.sharpen(float("inf"))
    assert (hint.done, hint.deals, hint.moves[0].name) == (True, 512, "draw discard")
    assert coach.sharpen() == hint


def test_an_only_move_needs_no_sharpening():
    hint = coach_at(hand="9H 9S KD", declarer=1).sharpen()
    assert (hint.done, hint.deals) == (True, 128) and "last turn" in hint.notes[0]


def test_equal_moves_are_too_close_to_call():
    hint = sharpened(coach_at(hand="4S 4H 4D 4C KH KS", round=3, declarer=1), 256)
    assert {"discard KH", "discard KS"} == {move.name for move in hint.moves[:2]}
    assert hint.notes[-1].startswith("Too close to call: discard K")


def test_it_counts_the_live_cards_that_fit():
    coach = coach_at(hand="9H 9S 4C KD", round=1, face_up="9D", gone="2S JK")
    assert coach.reasons("discard KD")[:2] == (
        "Leaves deadwood 25: 4C 9S 9H.",
        "9 of the 47 live cards would fit a meld: 9C and 8 wild cards.",
    )


@pytest.mark.parametrize(
    ("rules", "told"),
    [
        (PAY_ME, {"hand": "2S 2C 6D AD 5H 8S", "round": 4, "face_up": "8H"}),
        (GinRules(), {"hand": "AS 4S 6H 10H 8D 9D 10D QD 9C QC", "face_up": "9S"}),
        (RummyRules(), {"hand": "10H 2S KC 5D", "face_up": "JH"} | TABLE),
    ],
)
def test_a_card_fits_a_meld_though_the_deadwood_would_not_fall(rules, told):
    assert coach_at(rules, **told).reasons("draw discard")[0].endswith("which fits a meld.")


@pytest.mark.parametrize(
    ("told", "move", "sentence"),
    [
        ({"taken": ["KD"]}, "discard KH", "holds KD, and may be collecting KH."),
        ({"taken": ["KD KS"]}, "discard KH", "holds KS KD, and could meld KH."),
        ({"taken": ["10C"]}, "discard QC", "holds 10C, and may be collecting QC."),
        ({"taken": ["KD"]}, "discard QC", "is not seen to collect QC."),
        ({"thrown": ["QS"]}, "discard QC", "did not want QS."),
        ({}, "discard 4S", "Breaks up a meld."),
        ({}, "discard JK", "Throws away a wild card."),
    ],
)
def test_what_it_says_of_a_discard(told, move, sentence):
    hand = "4S 4H 4D QC KH JK" if "JK" in move else "4S 4H 4D QC KH AS"
    said = coach_at(hand=hand, round=3, face_up="8C", **told).reasons(move)
    assert any(reason.endswith(sentence) for reason in said)


def test_house_rules_decide_what_is_collected():
    told = {"hand": "4S 4H 4D QC 9H AS", "round": 3, "face_up": "8C", "taken": ["KS"]}
    assert "not seen" in coach_at(**told).reasons("discard AS")[-1]
    assert "collecting" in coach_at(PayMeRules(ace_high=True), **told).reasons("discard AS")[-1]


def test_it_knows_rummys_table():
    coach = coach_at(RummyRules(), hand="10H 5S 5D 6D KC", face_up="2C", **TABLE)
    assert coach.reasons("lay off 10H run") == (
        "Puts 10 points on the table, and your turn goes on.",
        "Leaves deadwood 26: 5S 5D 6D KC.",
    )
    said = coach.reasons("discard 10H")
    assert "still lay" in said[0] and said[-1] == "The next player could lay 10H off."


def test_it_knows_a_stock_that_was_turned_over():
    game = Game(RummyRules(), seed=1)
    idle(game, 31)
    assert "empty" in Coach(game.rules, game.observe(game.player)).reasons("draw stock")[0]
    idle(game)
    said = Coach(game.rules, game.observe(game.player)).reasons("draw stock")[0]
    assert f"it gives {cards.NAMES[game.snapshot().stock[0]]}," in said


def test_it_knows_a_knock():
    coach = coach_at(GinRules(), hand="AS 2S 3S 7H 7D 7C 9C 10C JC 9D KD", face_up="QH", turns=1)
    assert coach.reasons("knock KD") == ("Goes out with deadwood 9.",)
    assert coach.reasons("discard KD")[0] == "Plays on, though you could go out now."


def test_bad_input_is_named():
    game = Game(PAY_ME, seed=1)
    with pytest.raises(ValueError, match="not the observer's turn"):
        Coach(PAY_ME, game.observe(1 - game.player))
    with pytest.raises(ValueError, match="observation"):
        Coach(PAY_ME, [1, 2])
    coach = Coach(PAY_ME, game.observe(game.player))
    for seconds in (-1, float("nan"), "1", None, True):
        with pytest.raises(ValueError, match="seconds must be"):
            coach.sharpen(seconds)
    with pytest.raises(ValueError, match="`pay me` is not legal"):
        coach.reasons("pay me")
