"""Each rule of Pay Me, as a position."""

import pytest

from paynme_env import Game, Meld, PayMeRules, cards, melds
from support.positions import greedy_move, idle, legal, named, play, refused, seen


def deal(*hands, face_up, stock="", **options):
    """A match of one round: the one that deals hands of this size."""
    options.setdefault("rounds", (len(hands[0].split()) - 2,))
    return Game.from_deal(PayMeRules(players=len(hands), **options), hands, face_up, stock)


def deadwood(hand, round=5, **options):
    return melds.deadwood(cards.counts(hand), PayMeRules(**options).meld_rules(round))


def lay_off(hand, *table, round=11, **options):
    return melds.arrange(hand, PayMeRules(**options).meld_rules(round), table)


def run(held, places=None):
    return Meld("run", held, places or held)


# The deal


@pytest.mark.parametrize(("players", "decks"), [(2, 1), (3, 2), (4, 2), (5, 3), (8, 3)])
@pytest.mark.parametrize("options", [{}, {"jokers_per_deck": 0}, {"jokers_per_deck": 4}])
def test_the_decks_follow_the_players_and_each_has_two_jokers(players, decks, options):
    table = Game(PayMeRules(players=players, **options), 0).snapshot()
    counts = cards.counts(sum(table.hands, table.stock + table.pile))
    assert counts.tolist() == [decks] * 52 + [decks * options.get("jokers_per_deck", 2)]


def test_eleven_rounds_deal_three_to_thirteen_cards_and_the_deal_moves_on():
    game = Game(PayMeRules(players=3, max_turns=1), 0)
    first_dealer = game.snapshot().dealer
    for number in range(1, 12):
        table = game.snapshot()
        assert (table.round, [len(hand) for hand in table.hands]) == (number, [number + 2] * 3)
        assert table.dealer == (first_dealer + number - 1) % 3
        assert (game.player, len(table.pile), game.done) == ((table.dealer + 1) % 3, 1, False)
        idle(game, 3)
    assert game.done


def test_rounds_are_played_in_the_order_given():
    game, played = Game(PayMeRules(rounds=(11, 2, 2), max_turns=1), 0), []
    while not game.done:
        idle(game, 2)
        played.append(game.last_round.number)
    assert played == [11, 2, 2]


@pytest.mark.parametrize(("round", "rank"), list(enumerate([*"3456789", "10", *"JQK"], 1)))
def test_jokers_twos_and_the_rank_of_the_deal_are_wild(round, rank):
    wild = cards.parse(f"JK 2S 2H 2D 2C {rank}S {rank}H {rank}D {rank}C")
    assert PayMeRules().meld_rules(round).wild_cards == set(wild)


def test_a_wild_card_turned_up_stays_and_can_be_taken():
    game = deal("9H 9S KD", "4C 6D QS", face_up="JK")
    play(game, "draw discard")
    assert named(seen(game, 0).hand) == "9S 9H KD JK"


# Melds, in round 5: the 7s are wild


@pytest.mark.parametrize(
    "meld",
    [
        "2C 2S 2D",
        "7C 7S 7D",
        "9H 9S JK",
        "9H 9S JK 2C",
        "6H 7H JK",
        "AH 2H 3H",
        "2H JK 4H",
        "8S JK JK JS",
        "8S 9S JK JK JK KS",
        "AD 2D 3D 4D 5D 6D 7D 8D 9D 10D JD QD KD",
    ],
)
def test_is_a_meld(meld):
    assert deadwood(meld) == 0


@pytest.mark.parametrize(
    ("hand", "cost"),
    [
        ("9H JK 2C", 40),  # two of three used wild
        ("6H 7S JK", 35),
        ("JK JK JK", 45),
        ("9H 9H 9S", 30),  # a suit twice
        ("9H 9S 9D 9C JK", 10),  # a set has at most four cards
        ("8S 9S JK JK JK", 15),  # at most two of five
        ("QS KS AS", 25),  # the ace is low
        ("8S 9H 10S", 30),
    ],
)
def test_is_no_meld(hand, cost):
    assert deadwood(hand) == cost


def test_a_loose_card_costs_15_if_wild_else_5_or_10():
    costs = melds.card_costs(PayMeRules().meld_rules(3))
    assert costs.tolist() == [5, 15, 5, 5, 15, 5, 5, 10, 10, 10, 10, 10, 10] * 4 + [15]


def test_without_wild_as_natural_a_wild_card_always_counts_as_used_wild():
    assert deadwood("2C 2S 2D", wild_as_natural=False) == 45
    assert deadwood("6H 7H JK", wild_as_natural=False) == 35
    assert deadwood("6H 7H 8H", wild_as_natural=False) == 0


def test_a_high_ace_follows_the_king_but_no_run_wraps_round():
    assert deadwood("QS KS AS", ace_high=True) == deadwood("AS 2S 3S", ace_high=True) == 0
    assert deadwood("KS AS 3S 4S 2S", ace_high=True, wild_as_natural=False) == 10
    whole_suit = run("AS 2S 3S 4S 5S 6S 7S 8S 9S 10S JS QS KS")
    assert lay_off("AS", whole_suit, ace_high=True).cost == 5


# A turn


def test_a_turn_begins_with_a_draw_even_from_a_finished_hand():
    game = deal("9H 9S 9D", "4C 6D QS", face_up="KD")
    assert legal(game) == ["draw stock", "draw discard"]
    assert "draw first" in refused(game, "pay me")


def test_the_card_just_taken_may_be_discarded():
    game = deal("9H 9S KD", "4C 6D QS", face_up="5H")
    play(game, "draw discard")
    assert legal(game) == ["discard 9S", "discard 5H", "discard 9H", "discard KD"]
    assert "drawn already" in refused(game, "draw stock")
    assert "do not hold 4C" in refused(game, "discard 4C")


def test_pay_me_with_a_discard_needs_the_rest_to_meld_and_is_never_forced():
    game = deal("9H 9S KD", "4C 6D QS", face_up="9D")
    play(game, "draw discard")
    assert legal(game, "pay me") == ["pay me KD"]
    assert "30 points of deadwood" in refused(game, "pay me 9D")
    assert "10 points of deadwood (KD)" in refused(game, "pay me")
    play(game, "discard KD")
    assert legal(game) == ["draw stock", "draw discard"]


def test_pay_me_without_a_discard_needs_every_card_to_meld_and_may_empty_the_pile():
    game = deal("8H 9H JH", "4C 6D QS", face_up="10H")
    play(game, "draw discard")
    assert legal(game, "pay me") == ["pay me 8H", "pay me JH", "pay me"]
    play(game, "pay me")
    assert (game.snapshot().pile, legal(game)) == ((), ["draw stock"])


# The end of a round


def test_a_last_turn_cannot_take_the_pile():
    game = deal("9H 9S KD", "4C 6D QS", face_up="9D")
    play(game, "draw discard", "pay me KD")
    assert legal(game) == ["draw stock"]
    assert "stock only" in refused(game, "draw discard")


def test_a_last_turn_may_keep_a_finished_hand_but_makes_no_second_declarer():
    game = deal("9H 9S KD", "4C 5C 6C", "8C QS KH", face_up="9D", stock="7C KS")
    play(game, "draw discard", "pay me KD", "draw stock")
    assert legal(game, "pay me") == ["pay me"]
    assert "last turn" in refused(game, "pay me 7C")
    play(game, "pay me", "draw stock")
    assert legal(game, "pay me") == []
    play(game, "discard KS")
    assert (game.last_round.went_out, game.scores) == (0, (0, 0, 30))  # 8C has nowhere to go


def test_every_other_player_has_one_last_turn_before_the_cards_are_shown():
    game = deal("4C 6D QS", "9H 9S KD", "8C QS KH", "AS 5H JC", face_up="AH", stock="KC 9D")
    idle(game)
    play(game, "draw stock", "pay me KD")
    for seat in (2, 3, 0):
        assert (game.player, game.last_round, game.scores) == (seat, None, (0, 0, 0, 0))
        idle(game)
    assert (game.last_round.went_out, game.scores) == (1, (20, 0, 30, 20))


def test_lay_offs_go_on_the_declarers_melds_as_earlier_players_left_them():
    game = deal("6H 7H KD", "9H 4C QS", "10H 5H KS", face_up="8H")
    play(game, "draw discard", "pay me KD")
    idle(game, 2)
    declarer, second, third = game.last_round.layouts
    assert game.scores == (0, 15, 10)
    assert (str(declarer.melds[0]), declarer.table) == ("6H 7H 8H", ())
    assert (cards.text(second.laid_off), str(second.table[0])) == ("9H", "6H 7H 8H 9H")
    assert str(third.table[0]) == "5H 6H 7H 8H 9H 10H"


def test_an_earlier_player_cannot_build_on_a_later_ones_lay_off():
    game = deal("6H 7H KD", "10H 4C QS", "9H 5C KS", face_up="8H")
    play(game, "draw discard", "pay me KD")
    idle(game, 2)
    assert game.scores == (0, 25, 15)


def test_a_place_that_an_earlier_player_filled_is_taken():
    game = deal("9H 9S KD", "9C 4C QS", "9C 4C QS", face_up="9D")
    play(game, "draw discard", "pay me KD")
    idle(game, 2)
    assert game.scores == (0, 15, 25)


def test_without_lay_offs_everyone_scores_their_own_deadwood():
    game = deal("6H 7H KD", "9H 4C QS", face_up="8H", lay_offs=False)
    play(game, "draw discard", "pay me KD")
    idle(game)
    assert (game.scores, game.last_round.layouts[1].table) == ((0, 25), ())


def test_a_player_is_given_the_cheapest_mix_of_melds_and_lay_offs():
    layout = lay_off("9H 9S 9D 10H JH QH", run("6H 7H 8H"))
    assert (layout.cost, layout.loose) == (0, ())
    layout = lay_off("9H 9S 9D 10H 5H", run("6H 7H 8H"))
    assert (layout.cost, cards.text(layout.laid_off)) == (10, "5H")


def test_the_limit_on_wild_use_holds_for_all_that_one_player_adds():
    half_wild = run("5H JK JK 8H", "5H 6H 7H 8H")
    assert lay_off("2C", half_wild).cost == 15
    assert lay_off("2C 10H", half_wild).cost == 0  # neither could go first alone


def test_a_card_in_a_run_keeps_its_place():
    assert lay_off("6H", run("5H JK 7H", "5H 6H 7H")).cost == 5
    assert lay_off("8H", run("JK 5H 6H", "4H 5H 6H")).cost == 10


def test_two_runs_never_join():
    layout = lay_off("6H", run("3H 4H 5H"), run("7H 8H 9H"))
    assert sorted(len(meld.cards) for meld in layout.table) == [3, 4]


def test_a_set_keeps_its_rank_but_its_wild_card_is_tied_to_no_suit():
    nines = Meld("set", "9H 9S JK", "9H 9S 9D")
    assert lay_off("9D", nines).cost == lay_off("9C", nines).cost == 0
    assert lay_off("9H", nines).cost == lay_off("9D 9C", nines).cost == 10


def test_the_order_of_a_hand_does_not_change_its_layout():
    assert lay_off("JK 5H 6H 5S 2C 5D 7H") == lay_off("7H 5D 2C 5S 6H 5H JK")


def test_an_empty_stock_ends_the_round_with_no_declarer_and_no_lay_offs():
    game = deal("6H 7H 8H", "9H 4C QS", face_up="KD")
    idle(game, 46)
    assert (len(game.snapshot().stock), game.done) == (1, False)
    idle(game)
    assert (game.last_round.went_out, game.scores) == (None, (0, 25))


def test_so_does_the_limit_on_turns():
    game = deal("6H 7H 8H", "9H 4C QS", face_up="KD", max_turns=2)
    idle(game, 3)
    assert not game.done
    idle(game)
    assert (game.last_round.went_out, game.scores) == (None, (0, 25))


def test_the_limit_on_turns_does_not_cut_last_turns_short():
    game = deal("9H 4C QS", "6H 7H 8H", face_up="KD", stock="KS KC", max_turns=1)
    idle(game)
    play(game, "draw stock", "pay me KC")
    idle(game)
    assert (game.last_round.went_out, game.scores) == (1, (15, 0))


def test_a_last_turn_gets_a_new_stock_though_there_are_no_reshuffles():
    game = deal("6H 7H 8H", "9H 4C QS", face_up="KD")
    idle(game, 46)
    before = game.snapshot()
    play(game, "draw stock", f"pay me {cards.text(before.stock)}")
    table = game.snapshot()
    assert (table.pile, sorted(table.stock)) == (before.stock, sorted(before.pile))
    idle(game)
    assert game.scores == (0, 15)


def test_a_reshuffle_refills_the_stock_from_under_the_top_card_so_many_times_a_round():
    game = deal("6H 7H 8H", "9H 4C QS", face_up="KD", reshuffles=2, rounds=(1, 1))
    for count in (1, 2):
        idle(game, 46)
        before = game.snapshot()
        idle(game)
        table = game.snapshot()
        assert (table.pile, sorted(table.stock)) == (before.stock, sorted(before.pile))
        assert table.stock not in (before.pile, before.pile[::-1])
        assert seen(game, 0).reshuffles == count
    idle(game, 47)
    assert (game.round_done, seen(game, 0).reshuffles) == (True, 0)


# Winning, and rewards


def test_the_lowest_total_wins_and_ties_share():
    game = deal("6H 7H KD", "4C 5C 6C", "AS 4D QS", "AS 8D KS", face_up="8H")
    play(game, "draw discard", "pay me KD")
    assert (game.winners, game.rewards().tolist()) == ((), [0, 0, 0, 0])
    idle(game, 3)
    assert (game.scores, game.winners) == ((0, 0, 20, 25), (0, 1))
    assert game.rewards("points").tolist() == [0, 0, -20, -25]
    assert game.rewards("margin").tolist() == pytest.approx([15, 15, -35 / 3, -55 / 3])
    assert game.rewards("win").tolist() == [0.5, 0.5, -0.5, -0.5]


def test_nobody_is_paid_for_a_win_that_all_share():
    game = deal("6H 7H 8H", "4C 5C 6C", face_up="KD", max_turns=1)
    idle(game, 2)
    assert (game.winners, game.rewards("win").tolist()) == ((0, 1), [0, 0])


# greedy


@pytest.mark.parametrize(
    ("hand", "face_up", "moves"),
    [
        ("8H 9H JH", "10H", ["draw discard", "pay me"]),
        ("9H 9S KD", "9D", ["draw discard", "pay me KD"]),
        ("9H 9S 9D", "KD", ["draw discard", "pay me KD"]),  # it could then declare
        ("9H 5S KD", "JK", ["draw discard", "discard KD"]),  # a wild card is taken, and kept
        ("9H 9S KD", "AC", ["draw stock", "discard KD"]),  # cheaper, but it melds nothing
    ],
)
def test_greedy(hand, face_up, moves):
    game = deal(hand, "4C 6D QS", face_up=face_up, stock="KC")
    for move in moves:
        assert greedy_move(game) == move
        play(game, move)


def test_greedy_discards_a_wild_card_in_a_last_turn():
    game = deal("9H 9S KD", "4C JK QS", face_up="9D", stock="7H")
    play(game, "draw discard", "pay me KD", "draw stock")
    assert greedy_move(game) == "discard JK"
