"""Each rule of Rummy, as a position."""

import pytest

from paynme_env import Game, RummyRules, cards, melds
from support.positions import greedy_move, idle, legal, named, play, refused, seen

JUNK = "AC 2C 4C 5C 7C 8C 10C JC KC KD"  # no meld, and worth 67


def deal(first, second=JUNK, *, face_up, stock="", **options):
    return Game.from_deal(RummyRules(**options), [first, second], face_up, stock)


def table(game):
    return [str(meld) for meld in game.snapshot().table]


def hearts_on_the_table(hand, *, face_up, stock=""):
    """Seat 0 has melded 7H 8H 9H, and holds 45 points. Seat 1 is to draw."""
    game = deal(f"7H 8H 9H AC 2C 4C 8C 10C JC {face_up}", hand, face_up="QC", stock=f"KC {stock}")
    play(game, "draw stock", "meld 7H 8H 9H", f"discard {face_up}")
    return game


# The deal, and melds


@pytest.mark.parametrize(("players", "size"), [(2, 10), (3, 7), (4, 7), (5, 6), (6, 6)])
def test_one_deck_with_no_jokers_is_dealt(players, size):
    dealt = Game(RummyRules(players=players), 0).snapshot()
    assert [len(hand) for hand in dealt.hands] == [size] * players
    assert sorted(sum(dealt.hands, dealt.stock + dealt.pile)) == list(range(52))


def test_the_ace_is_worth_one_and_is_low_and_nothing_is_wild():
    rules = RummyRules().meld_rules()
    assert melds.card_costs(rules)[:52].tolist() == [*range(1, 11), 10, 10, 10] * 4
    hands = [cards.counts(hand) for hand in ("AS 2S 3S", "QS KS AS", "9H 9S 2C")]
    assert melds.deadwood(hands, rules).tolist() == [0, 21, 20]


# A turn


def test_every_part_of_a_run_or_set_can_be_melded_but_only_one_a_turn():
    game = deal("AH 2H 3H 4H 9S 9H 9D QS 6D 2D", face_up="9C")
    assert "draw first" in refused(game, "meld AH 2H 3H")
    play(game, "draw discard")
    assert legal(game, "meld AH") == ["meld AH 2H 3H", "meld AH 2H 3H 4H"]
    assert len(legal(game, "meld")) == 3 + 5
    play(game, "meld 9S 9H 9D")
    assert (game.player, legal(game, "meld")) == (0, [])
    assert "at most one meld" in refused(game, "meld AH 2H 3H")


def test_lay_offs_go_before_or_after_the_meld_on_anyones_melds_and_on_this_turns():
    game = hearts_on_the_table("6H 10H JH 3S 3D 3C 3H KS 5D 9D", face_up="AD", stock="QD")
    play(game, "draw stock")
    assert legal(game, "lay off") == ["lay off 6H run", "lay off 10H run"]
    assert "fits no run" in refused(game, "lay off JH run")
    assert "fits no set" in refused(game, "lay off 6H set")
    play(game, "lay off 10H run", "meld 3S 3D 3C", "lay off JH run", "lay off 3H set")
    assert table(game) == ["7H 8H 9H 10H JH", "3S 3H 3D 3C"]
    assert [named(laid) for laid in seen(game, 1).laid] == ["3S 3H 10H JH 3D 3C", "7H 8H 9H"]


def test_the_player_chooses_between_a_run_and_a_set():
    game = hearts_on_the_table("6H 6S 6D 6C 5H AS KS 5D 9D JD", face_up="AD", stock="QS")
    play(game, "draw stock", "meld 6S 6D 6C")
    assert legal(game, "lay off") == ["lay off 6H run", "lay off 6H set"]
    play(game, "lay off 6H set")
    assert legal(game, "lay off") == []


def test_a_card_that_fits_two_runs_joins_the_lower_and_runs_never_join():
    game = hearts_on_the_table("3H 4H 5H 6H AS KS 5D 9D JD 7S", face_up="AD", stock="QS")
    play(game, "draw stock", "meld 3H 4H 5H", "lay off 6H run")
    assert table(game) == ["7H 8H 9H", "3H 4H 5H 6H"]


def test_a_run_does_not_go_on_past_the_king():
    game = deal("JS QS KS AS AH 4H 6H 9D 2D 7D", face_up="9H")
    play(game, "draw discard", "meld JS QS KS")
    assert legal(game, "lay off") == []


def test_the_card_just_taken_cannot_be_discarded_until_the_next_turn():
    game = deal("JS QS 3S AS AH 4H 6H 9D 2D 7D", face_up="9H")
    play(game, "draw discard")
    assert "same turn" in refused(game, "discard 9H")
    play(game, "discard JS")
    idle(game)
    play(game, "draw stock")
    assert "discard 9H" in legal(game)


def test_a_meld_may_not_leave_only_the_card_just_taken():
    game = deal("AS 2S 3S 4S 5S 6S 7S 8S 9S 10S", face_up="KH")
    play(game, "draw discard")
    assert "leave only KH" in refused(game, "meld AS 2S 3S 4S 5S 6S 7S 8S 9S 10S")
    play(game, "meld AS 2S 3S 4S 5S 6S 7S 8S 9S")
    assert "leave only KH" in refused(game, "lay off 10S run")
    assert legal(game) == ["discard 10S"]


@pytest.mark.parametrize(
    "actions",
    [
        ["meld AS 2S 3S 4S 5S 6S 7S 8S 9S 10S"],
        ["meld AS 2S 3S 4S 5S 6S 7S 8S 9S", "lay off 10S run"],
    ],
)
def test_unless_that_card_can_then_be_laid_off(actions):
    game = deal("AS 2S 3S 4S 5S 6S 7S 8S 9S 10S", face_up="JS")
    play(game, "draw discard", *actions)
    assert legal(game) == ["lay off JS run"]


def test_an_empty_stock_is_the_whole_pile_turned_over_and_its_order_is_public():
    game = deal("JS QS 3S AS AH 4H 6H 9D 2D 7D", face_up="9H")
    idle(game, 30)
    assert not seen(game, 1).stock.any()
    idle(game)
    pile = game.snapshot().pile
    assert (game.snapshot().stock, legal(game)) == ((), ["draw stock", "draw discard"])
    play(game, "draw stock")
    assert (game.snapshot().pile, game.snapshot().stock) == ((), pile[-2::-1])
    for seat in (0, 1):
        assert seen(game, seat).stock[list(pile[-2::-1])].tolist() == list(range(1, 32))
    assert named(seen(game, 0).known[1]) == "9H"  # the oldest card, and everyone saw who drew it


# Going out, and scoring


@pytest.mark.parametrize(
    ("drawn", "actions", "score"),
    [
        ("8D", ["meld 5D 6D 7D 8D"], 28 + 26),
        ("8S", ["meld 5D 6D 7D", "lay off 8S run"], 28 + 26),
        ("KH", ["meld 5D 6D 7D", "discard KH"], 28 + 18),
    ],
)
def test_a_meld_a_lay_off_or_the_discard_goes_out(drawn, actions, score):
    game = deal("AS 2S 3S 4S 5S 6S 7S 5D 6D 7D", face_up="9H", stock=f"QH JH {drawn}")
    play(game, "draw stock", "meld AS 2S 3S 4S 5S 6S 7S", "discard QH")
    idle(game)
    play(game, "draw stock")
    assert "no card on the table" in refused(game, "rummy")
    play(game, *actions)
    result = game.last_round
    assert (result.went_out, result.rummy, result.scores) == (0, False, (score, -67))
    assert (game.snapshot().round, game.snapshot().dealer, game.player, table(game)) == (
        2,
        0,
        1,
        [],
    )


def test_going_out_in_one_turn_is_a_rummy_without_the_action_too():
    game = deal("AS 2S 3S 4S 5S 6S 7S 8S 9S 10S", face_up="KH", stock="QH")
    play(game, "draw stock", "meld AS 2S 3S 4S 5S 6S 7S 8S 9S 10S", "discard QH")
    assert (game.last_round.rummy, game.scores) == (True, (55, -134))


def test_rummy_plays_any_number_of_melds_and_lay_offs_at_once():
    game = hearts_on_the_table("3S 3D 3H 5S 6S 7S 10H JH 6H 5H", face_up="KD", stock="9D")
    play(game, "draw stock", "rummy")
    result = game.last_round
    assert (result.went_out, result.rummy) == (1, True)
    assert result.scores == (24 - 2 * 45, 9 + 18 + 31)  # only the held cards count double


def test_rummy_comes_straight_after_the_draw():
    game = deal("AS 2S 3S 5H 6H 7H 9S 9H 9D 9C", face_up="KH", stock="QH")
    assert "draw first" in refused(game, "rummy")
    play(game, "draw stock")
    assert "rummy" in legal(game)
    play(game, "meld AS 2S 3S")
    assert "rummy" not in legal(game)


def test_rummy_cannot_discard_two_cards():
    game = deal("AS 2S 3S 5H 6H 7H 9S 9H 9D QS", face_up="KH", stock="QH")
    play(game, "draw stock")
    assert "at most one discard" in refused(game, "rummy")


def test_rummy_cannot_discard_the_card_just_taken():
    game = deal("AS 2S 3S 5H 6H 7H 9S 9H 9D 9C", face_up="KH")
    play(game, "draw discard")
    assert "rummy" not in legal(game)


@pytest.mark.parametrize(
    ("hand", "discarded"),
    [
        ("AS 2S 3S 4S 5H 6H 7H 9S 9H 9D 9C", ""),
        ("AS 2S 3S 4S 5H 6H 7H 9S 9H 9D KH", "KH"),
        ("9C 10C JC QC 10H JH QH 10D JD QD 10S", "9C"),  # or 10S
        ("JS QS KS JH QH KH QD 10C JC QC KC", "QD"),  # or 10C
    ],
)
def test_rummy_discards_nothing_if_it_can_else_the_least_value_then_the_lowest_id(hand, discarded):
    *held, drawn = hand.split()
    game = deal(
        " ".join(held), "AC 2C 4C 5C AD 2D AH 2H 4D 5D", face_up="7C", stock=drawn, target=1
    )
    play(game, "draw stock", "rummy")
    assert cards.text(game.snapshot().pile[:-1]) == discarded


def test_the_limit_on_turns_ends_the_round_and_melds_in_hand_count_against():
    game = deal("AS 2S 3S 5H 6H 7H 9S 9H 9D QS", face_up="KH", stock="QH", max_turns=2)
    play(game, "draw stock", "meld 9S 9H 9D", "discard QH")
    idle(game, 2)
    assert game.last_round is None
    idle(game)
    result = game.last_round
    assert (result.went_out, result.rummy, result.scores) == (None, False, (27 - 34, -67))


@pytest.mark.parametrize(
    ("options", "over"),
    [({"target": 55}, True), ({"target": 56}, False), ({"max_rounds": 1}, True)],
)
def test_the_match_ends_at_the_target_or_the_last_round(options, over):
    game = deal("AS 2S 3S 4S 5S 6S 7S 8S 9S 10S", face_up="KH", stock="QH", **options)
    play(game, "draw stock", "rummy")
    assert (game.scores, game.done, game.winners) == ((55, -134), over, (0,) if over else ())
    assert game.rewards("points").tolist() == [55, -134]
    assert game.rewards("margin").tolist() == [189, -189]
    assert game.rewards("win").tolist() == ([1, -1] if over else [0, 0])


def test_the_highest_total_wins_and_ties_share():
    hands = ["AS 2S 4S 5S 7S 8S 10S", "AH 2H 4H 5H 7H 8H 10H", "AD 2D 4D 5D 7D 9D 10D"]
    game = Game.from_deal(RummyRules(players=3, max_turns=1, max_rounds=1), hands, "KC")
    idle(game, 3)
    assert (game.scores, game.winners) == ((-37, -37, -38), (0, 1))
    assert game.rewards("win").tolist() == [0.5, 0.5, -1]


def test_greedy_takes_what_it_can_lay_off_then_melds_lays_off_and_drops_its_loneliest_card():
    game = hearts_on_the_table("AS 2S 3S 5D 5S 5C 6H KS QS 9D", face_up="10H")
    for move in [
        "draw discard",
        "meld 5S 5D 5C",
        "lay off 10H run",
        "lay off 6H run",
        "discard 9D",
    ]:
        assert greedy_move(game) == move
        play(game, move)


def test_many_melds_allows_a_second_and_winner_collects_scores_the_others_cards():
    hands = ["AS 2S 3S 7H 7D 7C 9C 10C JC KD", "5S 9S JS KS 2H 9H JH KH 2C 5C"]
    game = Game.from_deal(RummyRules(many_melds=True, winner_collects=True), hands, "QC")
    play(game, "draw discard", "meld AS 2S 3S", "meld 7H 7D 7C")
    assert game.rules.decode(game.observe(0)).melded == 1
    play(game, "meld 9C 10C JC QC", "discard KD")
    assert (game.last_round.rummy, game.scores) == (True, (2 * 72, 0))
