"""The forms in which cards and hands are taken, and the ones that are refused."""

import dataclasses

import numpy as np
import pytest

from paynme_env import Meld, PayMeRules, RummyRules, cards, melds

ROUND_5, RUMMY = PayMeRules().meld_rules(5), RummyRules().meld_rules()
HAND = cards.counts("6H 7H JK KS")
both_solvers = pytest.mark.parametrize("solve", [melds.deadwood, melds.deadwood_after_discard])


def test_an_id_is_13_times_the_suit_plus_the_rank():
    assert cards.parse("AS KS AH 10H QD KC JK") == [0, 12, 13, 22, 37, 51, 52]
    assert cards.parse(cards.text(range(53))) == list(range(53))
    assert cards.from_counts(cards.counts("JK 2S JK")) == [1, 52, 52]


def test_cards_are_read_as_people_type_them():
    typed = "\ufeff7h,7♥\ufe0f ; 10h\tTH\r\njoker\u00a0q♤ "
    assert cards.text(cards.parse(typed)) == "7H 7H 10H 10H JK QS"
    assert cards.parse("") == []


@pytest.mark.parametrize("wrong", ["1H", "11S", "7", "7X", "\x1b[2J", [53], [-1], [1.0], [True], 7])
def test_unknown_cards_are_refused_in_plain_text(wrong):
    with pytest.raises(ValueError, match="card") as error:
        cards.counts(wrong)
    assert str(error.value).isprintable()


@both_solvers
@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", ">i4", "i8", "u8"])
def test_counts_may_be_any_integers_in_any_shape_strided_or_read_only(solve, dtype):
    wide = np.asfortranarray(np.tile(np.repeat(HAND, 2), (2, 3, 1)).astype(dtype))[..., ::2]
    expected = solve(HAND, ROUND_5)
    for counts in (wide, np.broadcast_to(HAND.astype(dtype), (2, 3, 53)), wide.tolist()):
        assert np.array_equal(solve(counts, ROUND_5), [[expected] * 3] * 2)
    assert solve(np.zeros((0, 4, 53), dtype), ROUND_5).shape == (0, 4, *expected.shape)


def counts_with(card, count, dtype=int):
    counts = np.zeros((2, 53), dtype)
    counts[1, card] = count
    return counts


@both_solvers
@pytest.mark.parametrize(
    ("counts", "rules", "message"),
    [
        (cards.counts(range(15)), ROUND_5, "the hand has 15 cards"),
        (counts_with(0, 4), ROUND_5, "hand 1 holds 4 of AS"),
        (counts_with(0, -1, "i1"), ROUND_5, "-1 of AS"),
        (counts_with(0, 256), ROUND_5, "256 of AS"),
        (counts_with(51, 129, "u1"), ROUND_5, "129 of KC"),
        (counts_with(52, 13), ROUND_5, "13 of JK"),
        (counts_with(52, 1), RUMMY, "no jokers"),
        (HAND[:52], ROUND_5, "shape"),
        (3, ROUND_5, "shape"),
        (HAND * 1.0, ROUND_5, "integers"),
        ("6H 7H JK", ROUND_5, "integers"),
        (HAND, PayMeRules(), "meld_rules"),
    ],
)
def test_what_is_no_hand_is_refused(solve, counts, rules, message):
    with pytest.raises(ValueError, match=message):
        solve(counts, rules)


@pytest.mark.parametrize(
    ("hand", "table", "message"),
    [
        (range(15), [], "15 cards"),
        ("AS AS AS AS", [], "4 of AS"),
        ("AS", None, "sequence of Meld"),
        ("AS", ["4S 5S 6S"], "Meld objects"),
        ("AS", [Meld("run", "4S 5S", "4S 5S")], "3 to 13 cards"),
        ("AS", [Meld("run", "4S 5S 8S", "4S 5S 8S")], "consecutive"),
        ("AS", [Meld("run", "QS KS AS", "QS KS AS")], "consecutive"),
        ("AS", [Meld("run", "4S 5S 9D", "4S 5S 6S")], "9D is not wild"),
        ("AS", [Meld("run", "4S JK JK", "4S 5S 6S")], "more than half"),
        ("AS", [Meld("set", "4S 4H 5D", "4S 4H 5D")], "one rank"),
        ("AS", [Meld("set", "4S 4H 4H", "4S 4H 4D")], "4H is not wild"),
        ("AS", [Meld("run", "4S 5S 6S", "4S 5S 6S")] * 5, "at most 4 melds"),
    ],
)
def test_arrange_refuses_what_is_no_hand_or_no_table(hand, table, message):
    with pytest.raises(ValueError, match=message):
        melds.arrange(hand, ROUND_5, table)


@pytest.mark.parametrize("round", [0, 12, 1.0, None])
def test_a_round_is_one_of_the_eleven(round):
    with pytest.raises(ValueError, match="round"):
        PayMeRules().meld_rules(round)


def test_layouts_and_melds_are_frozen_and_print_as_cards():
    layout = melds.arrange("KS JK 7H 6H", ROUND_5)
    assert str(layout) == "[6H 7H JK]  loose: KS  cost 10"
    assert layout.melds == (Meld("run", "6H 7H JK", "6H 7H 8H"),)
    for value in (layout, layout.melds[0]):
        with pytest.raises(dataclasses.FrozenInstanceError):
            value.cards = ()
