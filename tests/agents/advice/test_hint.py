import json
import re
import shlex
from pathlib import Path

import pytest

from paynme_agents.advice import Position, advise
from paynme_agents.coach import Coach
from paynme_cli.main import main
from paynme_env import Game, GinRules, PayMeRules, RummyRules
from support.positions import every_table, named, positions

RUMMY, TEN = "--game rummy", "as 3s 5s 7s 9s 2d 4d 6d 8d qd"


def hint(capsys, line):
    status = main(["hint", *shlex.split(line), "--deals", "128"])
    return status, *capsys.readouterr()


def ranked(capsys, line):
    status, out, err = hint(capsys, f"{line} --json")
    assert status == 0, err
    return [move["name"] for move in json.loads(out)["moves"]]


def test_it_prints_the_moves_best_first(capsys):
    status, out, _ = hint(capsys, "9h,9♠ kd --face-up 9d")
    assert status == 0
    heading, given, _, columns, first, second, *reasons = out.splitlines()
    assert heading == "Pay Me, round 1, before the draw."
    assert given == "Wild: jokers, 2s and 3s. The stock has 47 cards, with 1 named in the pile."
    assert "95% interval" in columns
    assert first.startswith("draw discard") and second.startswith("draw stock")
    assert reasons == [
        "About draw discard:",
        "  Takes 9D, which fits a meld.",
        "  Lets you go out.",
    ]


def test_json_holds_the_figures_and_repeats(capsys):
    line = "'9h 9s joker TD' --round 1 --gone 4c 5c --gone 6c --seed 4 --json"
    answer = json.loads(hint(capsys, line)[1])
    assert (answer["version"], answer["round"], answer["drawn"]) == (1, 1, True)
    best = answer["moves"][0]
    wins = {"win_chance", "win_interval", "win_behind"}
    points = {"points", "interval", "own_points", "behind"}
    assert set(best) == {"action", "name", "deals"} | points | wins
    assert best["name"] == "pay me 10D"
    assert json.loads(hint(capsys, line)[1]) == answer


def test_the_manual_shows_what_it_prints(capsys):
    manual = (Path(__file__).parents[3] / "docs" / "coach.md").read_text(encoding="utf-8")
    line, judge, sample = re.search(
        r"^paynme (hint .*?)$.*?(champion-v\d+).*?```text\n(.*?)```", manual, re.M | re.S
    ).groups()
    main([*line.split(), "--player", judge])
    assert capsys.readouterr().out.replace(judge, "the champion").startswith(sample)


def test_moves_that_chance_ranks_trail_in_chance_and_none_looks_certain(capsys):
    line = "9h 9s kd 4c 5c 6c --face-up 9d --round 3 --rule rounds=1,3 --totals 0 15"
    assert re.search(r"discard 5C .* \d+\.\d% to \d+\.\d% ", hint(capsys, line)[1])
    position = Position(hand="9H 9S KD 4C 5C 6C", face_up="9D", round=3, totals=(0, 15))
    best = advise(PayMeRules(rounds=(1, 3)), position, deals=64)[0]
    assert best.win_chance > 0.99 and best.win_interval[0] < 0.98


def test_cards_that_fit_two_rounds_say_so_and_either_can_be_set(capsys):
    line, other = "4s 9h 9s 5d kc --up 7c", "For round 2, after the draw, give"
    assert f"{other} --moment after." in hint(capsys, line)[1]
    assert other in hint(capsys, "4s 9h 9s 5d kc")[2]
    for more in ("--moment after", "--round 2"):
        out = hint(capsys, f"{line} {more}")[1]
        assert out.startswith("Pay Me, round 2, after the draw.") and "read as" not in out
    position = Position(hand="4S 9H 9S 5D KC", face_up="7C")
    assert f'{other} moment="after".' in Coach(PayMeRules(), position).sharpen(0).notes[0]
    too_high = Position(hand="4S 9H 9S 5D KC", totals=(50, 0))
    assert [each.round for each in too_high.readings(PayMeRules())] == [3]


def test_each_reading_of_gins_first_card_is_the_real_position():
    game = Game.from_deal(GinRules(oklahoma=True), [TEN, "2H 3H 4H 5H 6H 7H 8H 9H 10H JH"], "7C")
    first, _, ordinary = Position(hand=TEN, face_up="7C").readings(game.rules)
    assert (first.observation(game.rules) == game.observe(0)).all()
    game.step("pass")
    second = Position(hand=game.snapshot().hands[1], face_up="7C", moment="second-offer")
    told, real = map(game.rules.decode, (second.observation(game.rules), game.observe(1)))
    assert [name for name in real if (told[name] != real[name]).any()] == ["passed"]
    assert Game.from_observation(GinRules(), ordinary.observation(GinRules())).legal_actions() == [
        0,
        1,
    ]


def test_an_oklahoma_round_has_its_own_limit(capsys):
    line = "--game gin --rule oklahoma=on as 2s 3s 4h 5h 6h 9c 9d 9s 7d kc --up qd"
    assert "needs this round's knock limit" in hint(capsys, line)[2]
    assert "knock KC" in ranked(capsys, f"{line} --knock-limit 7")
    assert "knock KC" not in ranked(capsys, f"{line} --knock-limit 6")


def test_a_card_that_lets_you_out_in_several_moves_says_so():
    table = {"table": ["7H 8H 9H", "2C 3C 4C 5C 6C 7C"], "mine": "2C 3C 4C 5C 6C 7C"}
    position = Position(hand="5S 5D 10H KD", face_up="5H", **table)
    assert "Lets you go out." in Coach(RummyRules(), position).reasons("draw discard")


def test_a_last_turn_draws_from_the_stock(capsys):
    assert ranked(capsys, "9h 9s kd --declarer 2 --players 3") == ["draw stock"]


def test_it_minds_what_an_opponent_took(capsys):
    line = "4s 4h 4d qc kh as --round 3 --up 8c --thrown 8c --deals 2000 --json --taken"
    for taken, safe in (("qd", "discard KH"), ("kd", "discard QC")):
        main(["hint", *line.split(), taken, "--player", "champion-v1"])
        assert json.loads(capsys.readouterr().out)["moves"][0]["name"] == safe


def test_rummy_knows_the_table_and_the_card_just_taken(capsys):
    table = "--table '7h 8h 9h / qs qd qc' --table 2c 3c 4c --mine qs qd qc 2c 3c 4c"
    names = ranked(capsys, f"{RUMMY} 10h qh 5s 5d 5h {table} --took 10h")
    assert {"lay off 10H run", "lay off QH set", "meld 5S 5H 5D", "discard QH"} <= set(names)
    assert "discard 10H" not in names
    assert "meld 5S 5H 5D" not in ranked(capsys, f"{RUMMY} 10h qh 5s 5d 5h {table} --melded")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("9h 9s 1x --up 4c", "unknown card '1x'"),
        ("9h 9h kd --up 4c", "1 of 9H, but there is 2 in your hand"),
        ("9h 9s kd --up 9h", "1 of 9H, but there is 1 in your hand and 1 face up"),
        ("9h 9s kd --up 4c --gone kd", "of KD"),
        ("9h 9s kd --up 4c --taken 9s", "of 9S"),
        ("9h 9s kd --up 4c --thrown 9s", "of 9S"),
        ("jk jk 9s --up joker", "2 of JK"),
        ("9h 9s kd", "needs its face-up card"),
        ("9h 9s kd --up 4c 5c", "one card, not 4C 5C"),
        ("9h 9s kd --up 4c --round 5", "you hold 7 cards, or 8 after the draw, not 3"),
        ("9h 9s kd --up 4c --moment after", "correct the cards or the moment"),
        ("9h 9s kd --up 4c --moment first-offer", "must be before or after"),
        (f"--game gin {TEN} --up kc --gone kd --moment first-offer", "fit round 1, before the"),
        ("9h 9s kd --up 4c --round 12", "round must be from 1 to 11"),
        ("9h 9s kd --up 4c --round 1 --rule rounds=2", "no round 1"),
        ("9h 9s kd --up 4c --taken as 2s 3s 4s", "cannot hold AS 2S 3S 4S"),
        ("9h 9s kd --up 4c --taken as --taken 2s", "room for 1"),
        ("9h 9s kd --up 4c --turns -1", "turns must be from 0"),
        ("9h 9s kd --declarer 0", "declarer must be from 1 to 1"),
        ("9h 9s kd --declarer 1 --taken as 6d qc", "no deal fits"),
        ("9h 9s kd --up 4c --table 2c 3c 4c", "table has no meaning in Pay Me"),
        (
            "9h 9s kd --up 4c --round 1 --totals 900 3",
            "cannot be 900 3 in round 1: it is the first",
        ),
        ("9h 9s kd 4d --up 4c --totals 50 0", "the rounds before it cost at most 45"),
        ("9h 9s kd 4d --up 4c --totals 12 0", "a multiple of 5"),
        ("9h 9s kd 4d --up 4c --totals 5 0 --totals 0 5", "totals must be 2 numbers"),
        ("9h 9s kd --up 4c --gone 5c 6c --rule max_turns=1", "show 2 turns"),
        ("9h 9s kd --gone 4c --declarer 1 --rule open_last_turn=true", "needs its face-up card"),
        (f"--game gin {TEN} --up kc --round 2 --totals 5 5", "at least 2 finished rounds"),
        (f"{RUMMY} {TEN} --up kc --round 1 --totals 0 -5", "at least 1 finished round"),
        (f"{RUMMY} {TEN} --up kc --round 3 --totals 300 0", "at least 3 finished rounds"),
        (f"{RUMMY} {TEN} --up kc --rule max_rounds=1 --totals 5 0", "in round 1"),
        (f"{RUMMY} {TEN[3:]} --up kc --table 7h 8h 9h --mine 7h", "one player began [7H 8H 9H]"),
        (f"{RUMMY} 9h --up 4c --declarer 1", "declarer has no meaning in Rummy"),
        (f"{RUMMY} 9h jk --up 4c", "none of JK"),
        (f"{RUMMY} 9h 9s --up 4c", "you hold 2 cards and have laid 0"),
        (f"{RUMMY} 9h --up 4c --table qs ks as", "[AS QS KS] on the table is no set"),
        (f"{RUMMY} 9h --up 4c --table 7h 8h 9h", "of 9H"),
        (f"{RUMMY} 9h --up 4c --mine 7h", "you laid 7H"),
        (f"{RUMMY} 9h --up 4c --took 7h", "you took 7H"),
        (f"{RUMMY} as 2s 3s 4s 5s 6s 7s --up 4c --players 3 --sizes 7 6", "add up to 14"),
        (f"{RUMMY} as 2s 3s 4s 5s 6s 7s --up 4c --players 3 --melded", "after the draw"),
    ],
)
def test_an_impossible_position_gets_one_line(capsys, line, words):
    status, out, err = hint(capsys, line)
    assert (status, out) == (2, "")
    assert words in err.splitlines()[-1]


def test_too_many_cards_gone():
    with pytest.raises(ValueError, match="too many cards are gone"):
        Position(hand=[0, 1, 2], face_up=3, gone=range(4, 51)).observation(PayMeRules())


@pytest.mark.parametrize("field", ["taken", "thrown", "table", "sizes"])
def test_a_list_is_not_text(field):
    with pytest.raises(ValueError, match=f"{field} must be a list"):
        position = Position(hand=range(10), face_up="KC", **{field: "7H 8H 9H"})
        position.observation(RummyRules())


def as_told(game):
    """The position as the player to act would type it."""
    seen, shown = game.rules.decode(game.observe(game.player)), game.snapshot()
    told = {"hand": named(seen.hand), "face_up": shown.pile[:1], "gone": shown.pile[:0:-1]}
    told |= {"totals": seen.total, "round": shown.round}
    told |= {"taken": [named(held) for held in seen.known[1:]]}
    if "declarer" in seen:
        return Position(**told, declarer=int(seen.declarer) if seen.declarer > 0 else None)
    if "knock_limit" in seen:
        took = [int(seen.taken)] if seen.taken >= 0 else []
        return Position(**told, took=took, turns=int(seen.turns > 0))
    return Position(
        **told,
        table=[meld.cards for meld in shown.table],
        mine=named(seen.laid[0]),
        sizes=seen.hand_size[1:],
        took=[int(seen.taken)] if seen.taken >= 0 and seen.hand[seen.taken] else [],
        melded=bool(seen.melded),
    )


@pytest.mark.slow
@every_table
def test_a_position_as_told_has_the_moves_of_the_real_one(rules):
    for game in positions(rules, seed=4):
        forced = rules.decode(game.observe(0)).get("passes") == 2  # there is nothing to advise
        if not (game.done or forced):
            told = Game.from_observation(rules, as_told(game).observation(rules), seed=0)
            assert told.legal_actions() == game.legal_actions()
