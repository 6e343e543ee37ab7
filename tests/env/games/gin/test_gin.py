"""Each rule of Gin, as a position."""

import random

import pytest

from naive.solver import RUMMY, deadwood
from paynme_agents.advice import Position, advise
from paynme_env import Game, GinRules, cards, rules_from_dict
from paynme_env._core.bits import mask_of
from paynme_env._core.compiler.jit import entry
from paynme_env._core.solver.meld_rules import pips
from paynme_env.games.gin.features import loose_cards
from support.positions import idle, legal, play, refused, seen

NEARLY = "AS 2S 3S 7H 7D 7C 9C 10C 4D KD"  # with JC it keeps only 4D loose
RAGGED = "5S 9S JS KS 2H 9H JH KH 2C 5C"


def dealt(other=RAGGED, face_up="JC", own=NEARLY, stock="", **options):
    return Game.from_deal(GinRules(**options), [own, other], face_up, stock)


def at_the_wall(last_discard):
    """Seat 0 holds NEARLY, and is offered that card."""
    named = cards.parse(f"{NEARLY} {RAGGED} QH {last_discard}")
    stock = [card for card in range(52) if card not in named]
    game = dealt(face_up="QH", stock=[*stock[:28], named[-1], *stock[28:]])
    play(game, "pass", "draw discard", "discard QH")
    play(game, "draw discard", "discard KD", "draw discard", "discard KH", "draw discard")
    play(game, "discard QH")
    idle(game, 29)
    return game


def test_the_first_card_is_offered_to_each_and_then_the_stock_is_forced():
    game = dealt()
    assert (game.player, legal(game)) == (0, ["draw discard", "pass"])
    assert "first card" in refused(game, "draw stock")
    play(game, "pass")
    assert (game.player, legal(game)) == (1, ["draw discard", "pass"])
    play(game, "pass")
    assert (game.player, legal(game)) == (0, ["draw stock"])
    assert "both passed" in refused(game, "draw discard")


def test_the_smallest_pack_is_at_the_wall_after_one_draw():
    rules = GinRules(ranks=5, suits=2, cards_dealt=3, knock_limit=0, max_rounds=1)
    game = Game.from_deal(rules, ["AS 3S 5H", "AH 2H 5S"], "4S", stock="3H")
    play(game, "pass", "pass", "draw stock", "discard 3H")
    assert (seen(game, 1).stock_size, legal(game)) == (2, ["draw discard", "pass"])
    play(game, "draw discard")
    assert legal(game) == ["knock 5S"]
    play(game, "knock 5S")
    assert game.scores == (0, 25 + 9)


def test_max_takes_does_not_count_the_first_card():
    game = dealt(max_takes=1, max_rounds=1)
    play(game, "draw discard", "discard KD")
    assert not game.done
    play(game, "draw discard")
    assert (game.done, game.scores) == (True, (0, 0))


def test_a_knock_needs_the_other_ten_within_the_limit():
    game = dealt()
    play(game, "draw discard")
    assert legal(game, "knock") == ["knock 4D", "knock KD"]
    assert "discard JC" in legal(game)
    assert "the limit is 10" in refused(game, "knock AS")
    assert "discard or knock" in refused(game, "pass")


@pytest.mark.parametrize(
    ("own", "other", "scores", "laid_off"),
    [
        (NEARLY, RAGGED, (72 - 4, 0), ""),
        (NEARLY, "4S 5S 7S QC 2H 3H 4H 2D 3D 8H", (13 - 4, 0), "4S 5S 7S QC"),
        (NEARLY, "9H 10H JH QH 5S 5H 5D AH AD 2C", (0, 0), ""),
        (NEARLY, "9H 10H JH QH 5S 5H 5D AH AD 4S", (0, 2 + 25), "4S"),
        ("AS 2S 3S 7H 7D 7C 9C 10C 8C KD", "9H 10H JH QH 5S 5H 5D AH AD 4S", (6 + 25, 0), ""),
    ],
    ids=["knock", "lay-offs", "equal", "undercut", "gin takes no lay-offs"],
)
def test_the_scoring(own, other, scores, laid_off):
    game = dealt(other, own=own)
    play(game, "draw discard", "knock KD")
    result = game.last_round
    assert (result.went_out, result.scores) == (0, scores)
    assert result.layouts[1].laid_off == tuple(sorted(cards.parse(laid_off)))


@pytest.mark.parametrize(("face_up", "limit"), [("AH", 0), ("6D", 6), ("QH", 10)])
def test_under_oklahoma_the_first_card_sets_the_limit(face_up, limit):
    assert seen(dealt(face_up=face_up, oklahoma=True, knock_limit=3), 0).knock_limit == limit


def test_at_the_wall_a_card_is_taken_only_to_knock():
    game = at_the_wall("QD")
    assert (game.player, legal(game)) == (0, ["pass"])
    assert "wall" in refused(game, "draw stock")
    play(game, "pass")
    assert (game.last_round.went_out, game.scores) == (None, (0, 0))
    game = at_the_wall("JC")
    play(game, "draw discard")
    assert legal(game) == ["knock KH", "knock 4D"]
    assert "must knock" in refused(game, "discard KH")


def test_a_player_who_took_a_card_at_the_wall_is_imagined_able_to_knock():
    game = at_the_wall("JC")
    play(game, "draw discard")
    for seed in range(20):
        imagined = Game.from_observation(game.rules, game.observe(1), seed)
        assert legal(imagined) == legal(imagined, "knock") != []


def test_classic_gin_is_a_preset_of_gin():
    rules = GinRules.classic(target=50)
    assert rules == GinRules(target=50, tie_undercuts=True, keep_taken=True, take_at_wall=False)
    assert rules == rules_from_dict({"game": "gin-classic", "target": 50})
    assert rules == rules_from_dict(rules.to_dict()) and rules.game == "gin"
    assert rules.explain().startswith("Classic Gin, a form of Gin")
    assert not GinRules.classic(keep_taken=False).keep_taken


@pytest.mark.parametrize(
    ("own", "other", "scores"),
    [
        (NEARLY, "9H 10H JH QH 5S 5H 5D AH AD 2C", (0, 25)),
        ("AS 2S 3S 7H 7D 7C 9C 10C 8C KD", "9H 10H JH QH 5S 5H 5D 2D 3D AD", (25, 0)),
    ],
    ids=["a knock", "but not gin"],
)
def test_under_tie_undercuts_equal_deadwood_undercuts(own, other, scores):
    game = dealt(other, own=own, tie_undercuts=True)
    play(game, "draw discard", "knock KD")
    assert game.scores == scores


def test_under_keep_taken_the_card_from_the_pile_stays_for_that_turn():
    game = dealt(own="AS 2S 3S 7H 7D 7C 9C 10C JC 4D", face_up="6D", keep_taken=True)
    play(game, "draw discard")
    assert legal(game, "knock") == ["knock 4D"] and len(legal(game, "discard")) == 10
    for move in ("discard 6D", "knock 6D"):
        assert "just taken 6D" in refused(game, move)
    play(game, "discard 4D")
    idle(game)
    play(game, "draw stock")
    assert "discard 6D" in legal(game)


def before_the_wall(hand, other, **options):
    """Seat 0 has drawn 6H, the last card that the stock will give."""
    rules = GinRules(ranks=6, suits=2, cards_dealt=3, max_rounds=1, knock_limit=6, **options)
    game = Game.from_deal(rules, [hand, other], "6S", stock="5S 5H 6H")
    play(game, "pass", "pass")
    idle(game, 2)
    play(game, "draw stock")
    return game


def test_without_take_at_wall_the_last_discard_ends_the_round():
    game = before_the_wall("AS 2S 3S", "AH 2H 3H", take_at_wall=False)
    assert "knock 6H" in legal(game)
    play(game, "discard 6H")
    assert (game.done, game.last_round.went_out, game.scores) == (True, None, (0, 0))


def test_at_the_wall_the_knock_that_follows_must_be_a_legal_one():
    for keep_taken, moves in ((False, ["draw discard", "pass"]), (True, ["pass"])):
        game = before_the_wall("AS 2S 4S", "AH 2H 3H", keep_taken=keep_taken)
        play(game, "discard 6H")
        assert legal(game) == moves


def test_a_player_who_took_a_card_at_the_wall_is_imagined_able_to_knock_and_keep_it():
    game = before_the_wall("3S 3H 4S", "AS AH 2H", keep_taken=True)
    play(game, "discard 4S", "draw discard")
    for seed in range(20):
        imagined = Game.from_observation(game.rules, game.observe(0), seed)
        assert cards.text(imagined.snapshot().hands[1]).count("A") == 2 and legal(imagined)


def test_a_hint_refuses_a_turn_at_the_wall_where_there_is_none():
    rules = GinRules.classic(ranks=6, suits=2, cards_dealt=3)
    last_draw = Position(hand="AS 2S 3S 6H", face_up="5H", gone="6S 5S")
    assert advise(rules, last_draw, deals=64)[0].name == "knock 6H"
    with pytest.raises(ValueError, match="leave 2 in the stock"):
        Position(hand="AS 2S 3S", face_up="6H", gone="6S 5S 5H").observation(rules)


def test_two_turns_that_return_the_card_end_the_round():
    game = dealt(face_up="QH")
    play(game, "draw discard", "discard QH", "draw discard")
    assert not game.round_done
    play(game, "discard QH")
    assert (game.round_done, game.last_round.went_out, game.scores) == (True, None, (0, 0))


def test_the_fiftieth_take_after_the_first_card_ends_the_round():
    game = dealt(face_up="QH")
    for _ in range(50):
        play(game, "draw discard")
        taken = cards.NAMES[seen(game, 0).taken]
        play(game, next(move for move in legal(game, "discard") if move != f"discard {taken}"))
    assert not game.round_done
    play(game, "draw discard")
    assert (game.round_done, game.last_round.went_out) == (True, None)


def test_the_match_ends_at_the_target():
    for target, done in ((68, True), (69, False)):
        game = dealt(target=target)
        play(game, "draw discard", "knock KD")
        assert (game.done, game.winners) == (done, (0,) * done)


@pytest.mark.parametrize(
    "wrong",
    [
        {"players": 3},
        {"knock_limit": 11},
        {"gin_bonus": 101},
        {"undercut_bonus": -1},
        {"oklahoma": 1},
        {"keep_taken": "yes"},
    ],
    ids=str,
)
def test_a_wrong_option_is_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        GinRules(**wrong)


@entry
def quick_deadwood(hand):
    return pips(loose_cards(hand))


def test_the_quick_split_is_as_cheap_as_the_naive_solvers(seeds):
    rng = random.Random(0)
    for _ in range(150 * len(seeds)):
        low = rng.randrange(9)
        hand = rng.sample([card for card in range(52) if low <= card % 13 < low + 5], 11)
        assert quick_deadwood(mask_of(hand)) == deadwood(hand, RUMMY), cards.text(hand)


def test_a_hint_knows_the_first_card_from_a_later_one():
    rules = GinRules()
    for turns, other in ((0, "pass"), (1, "draw stock")):
        observation = Position(hand=NEARLY, face_up="JC", turns=turns).observation(rules)
        assert [move.name for move in advise(rules, observation, deals=64)] == [
            "draw discard",
            other,
        ]


@pytest.mark.parametrize(
    ("position", "cause"),
    [
        (Position(hand="AS 2S 3S", face_up="JC"), "you hold 10 cards"),
        (Position(hand=NEARLY), "face-up card"),
        (Position(hand=NEARLY, face_up="JC", took="KD"), "after the draw"),
        (Position(hand=NEARLY, face_up="JC", melded=True), "no meaning in Gin"),
    ],
)
def test_an_impossible_position_names_the_cause(position, cause):
    with pytest.raises(ValueError, match=cause):
        position.observation(GinRules())
