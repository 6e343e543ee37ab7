"""A position whose stock is smaller than its named cards would leave."""

import dataclasses

import numpy as np
import pytest

from paynme_agents.advice import Position, advise, decision_at
from paynme_agents.coach import Coach, taken_as_given
from paynme_env import GinRules, PayMeRules, RummyRules, cards

TEN = "AS 2S 3S 4H 5H 6H 9C 9D 7D KC"
every_game = pytest.mark.parametrize(
    ("rules", "hand"), [(GinRules(), TEN), (RummyRules(), TEN), (PayMeRules(), "9C 9D 7D KC")]
)


def at(hand, **fields):
    return Position(hand=hand, face_up="JS", gone="QD 8C", taken=["5C"], **fields)


@every_game
def test_the_rest_lies_under_the_named_cards_and_differs_from_deal_to_deal(rules, hand):
    views = decision_at(rules, at(hand, stock=9), None).views(100, seed=0)
    named = cards.ids(f"{hand} JS QD 8C 5C")
    for row, pile in views:
        seen = rules.decode(row)
        assert (seen.stock_size, seen.pile_size) == (9, len(pile))
        assert 9 + len(pile) + seen.hand_size.sum() == len(rules.deck)
        assert list(pile[:3]) == cards.ids("JS 8C QD")
        assert set(np.flatnonzero(seen.pile)) == set(pile)
    assert {card for _, pile in views for card in pile[3:]} == set(rules.deck) - set(named)


@every_game
def test_the_size_that_the_cards_imply_changes_nothing(rules, hand):
    implied = int(rules.decode(at(hand).observation(rules)).stock_size)
    assert advise(rules, at(hand, stock=implied), deals=64) == advise(rules, at(hand), deals=64)


@every_game
def test_no_stand_in_is_called_dead(rules, hand):
    full, short = Coach(rules, at(hand)), Coach(rules, at(hand, stock=9))
    assert short.reasons("draw stock") == full.reasons("draw stock")


@pytest.mark.parametrize("player", [None, "champion"])
def test_the_play_outs_end_when_the_stock_does(player):
    rules, position = GinRules(), at("AS 3S 5H 7H 9C JC KD 10D 2C 4D QH")

    def unscored(stock):
        decision = decision_at(rules, dataclasses.replace(position, stock=stock), None)
        played = decision.play_out(decision.actions[:1], 64, 0, True, player, to_rank=True)
        return (played.margins == 0).mean()

    assert unscored(2) > unscored(None) + 0.3


def test_a_smaller_stock_in_gin_rules_out_the_offer_and_can_be_the_wall():
    rules, position = GinRules(), Position(hand=TEN, face_up="9S", stock=2)
    assert [own.moment for own in position.readings(rules)] == ["before"]
    assert len(dataclasses.replace(position, stock=31).readings(rules)) == 3
    assert {move.name for move in advise(rules, position, deals=64)} == {"draw discard", "pass"}
    assert "The stock has 2 cards, with 1 named in the pile, and 29 not named." in taken_as_given(
        rules, position
    )


@pytest.mark.parametrize(
    ("rules", "position", "words"),
    [
        (GinRules(), at(TEN, stock=30), "from 2 to 29, not 30"),
        (GinRules(), at(TEN, stock=1), "from 2 to 29, not 1"),
        (GinRules(), at(TEN, stock="few"), "the stock's size"),
        (RummyRules(), at(TEN, stock=-1), "the stock's size"),
        (PayMeRules(), at("9C 9D 7D", stock=9, declarer=1), "does not matter in a last turn"),
    ],
)
def test_an_impossible_stock_is_refused(rules, position, words):
    with pytest.raises(ValueError, match=words):
        advise(rules, position)
