import dataclasses
import json

import numpy as np
import pytest

from paynme_agents.advice import Position
from paynme_agents.registry import resolve
from paynme_agents.review import judge, review
from paynme_cli.main import main
from paynme_env import Game, GinRules, PayMeRules, RummyRules, records
from support.positions import greedy_move, play

SHORT = PayMeRules(rounds=(1, 2))


def finish(game, rounds=100):
    while rounds and not game.done:
        game.step(greedy_move(game))
        rounds -= game.round_done
    return game


def blundered(other="4C 6D QS", stock="AS"):
    """Seat 0 could say `pay me`, and breaks up its set instead."""
    game = Game.from_deal(SHORT, ["9H 9S KD", other], face_up="9D", stock=stock)
    play(game, "draw discard", "discard 9H")
    return game


@pytest.mark.slow
def test_it_finds_a_blunder_and_says_why():
    record = finish(blundered()).record(["you", "greedy"])
    found = review(record)
    worst = found.mistakes[0]
    assert (worst.move, worst.place, worst.round) == (1, 1, 1)
    assert (worst.played, worst.better) == ("discard 9H", "pay me KD")
    assert 5 < worst.cost_interval[0] < worst.cost < worst.cost_interval[1] and worst.win_cost > 0
    assert "discard 9H: Plays on, though you could go out now." in worst.reasons
    assert "KD" in worst.position and not {"4C", "6D", "QS"} & set(worst.position.split())
    assert found.margin == record.scores[1] - record.scores[0]
    assert found.skill == pytest.approx(-sum(mistake.cost for mistake in found.mistakes))
    assert json.loads(json.dumps(found.to_dict()))["mistakes"][0]["better"] == "pay me KD"
    assert "Round 1, move 2: discard 9H. Better: pay me KD." in str(found)
    assert review(record, limit=0) == dataclasses.replace(found, mistakes=())


def test_a_chance_that_is_missed_turn_after_turn_is_lost_once():
    rules = PayMeRules(rounds=(1,))
    game = Game.from_deal(rules, ["9H 9S 9D", "4C 6D QS"], "KD", "KH 7C 5S JH 8H")
    for card in ("KH", "7C", "5S", "JH"):
        play(game, "draw stock", f"discard {card}")
    play(game, "draw stock", "pay me 8H")
    (mistake,) = review(finish(game).record()).mistakes
    assert (mistake.played, mistake.better) == ("discard KH", "pay me KH")


def test_hidden_cards_change_no_verdict():
    one, other = (
        review(finish(game).record()).mistakes[0]
        for game in (blundered(), blundered("JK 2S 9C", stock="KS KH"))
    )
    assert one == other


@pytest.mark.slow
def test_it_accuses_neither_of_two_equal_moves():
    """The kings differ only in their suits, but each gets other luck from a deal."""
    rules = PayMeRules()
    observation = Position(hand="KH KS AD AC", round=1, face_up="7D").observation(rules)
    kings = [rules.action_id(f"discard {card}") for card in ("KH", "KS")]
    for seed in range(12):
        assert judge(rules, observation, kings, kings[0], np.random.default_rng(seed)) is None


def test_a_move_that_gains_points_and_loses_the_match_is_a_mistake(monkeypatch):
    """Only gin can make up 70 points in the last round. A script judges, as it never changes."""
    monkeypatch.setattr("paynme_agents.advice.resolve", lambda _: resolve("expert-v0"))
    rules, hand = GinRules(max_rounds=2), "AS 2S 3S 7H 7D 7C 9C 10C JC 9D KD"
    observation = Position(hand=hand, face_up="QH", turns=1, totals=(0, 70)).observation(rules)
    legal = Game.from_observation(rules, observation).legal_actions()
    verdict = judge(
        rules, observation, legal, rules.action_id("knock KD"), np.random.default_rng(0)
    )
    assert rules.action_name(verdict.better).startswith("discard")
    assert verdict.cost < 0 < verdict.win_cost_interval[0] < verdict.win_cost


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [PayMeRules.three_thirteen(3, rounds=(1, 1)), RummyRules(max_rounds=2, max_turns=2)],
    ids=["three-thirteen", "rummy"],
)
def test_rounds_add_up_to_the_match_and_seats_to_nothing(rules):
    record, calls = finish(Game(rules, seed=5)).record(), []
    whole = review(record, limit=100, progress=lambda *call: calls.append(call))
    parts = [review(record, rounds=[place], limit=100) for place in (1, 2)]
    assert calls == [(done, whole.decisions) for done in range(whole.decisions + 1)]
    assert set(whole.mistakes) == {*parts[0].mistakes, *parts[1].mistakes}
    others = [review(record, seat) for seat in range(1, rules.players)]
    for name in ("decisions", "margin", "luck", "skill"):
        assert getattr(whole, name) == pytest.approx(sum(getattr(part, name) for part in parts))
    for name in ("margin", "luck"):
        assert sum(getattr(own, name) for own in (whole, *others)) == pytest.approx(0, abs=1e-4)


def test_a_good_deal_is_luck():
    game = Game.from_deal(PayMeRules(rounds=(1,)), ["9H 9S JK", "KC 6D QS"], "4C", "AS 10H")
    assert review(finish(game).record()).luck > 5


def test_an_unfinished_round_is_left_out():
    game = blundered()
    nothing = review(game.record())
    assert (nothing.decisions, nothing.mistakes, nothing.luck) == (0, (), 0)
    assert "nothing to review" in str(nothing)
    first = review(finish(game, rounds=1).record())
    play(game, "draw stock")
    assert review(game.record()) == first and first.rounds == (1,)
    with pytest.raises(ValueError, match=r"round 2 cannot be reviewed: .* 1 finished round$"):
        review(game.record(), rounds=[2])


@pytest.mark.parametrize(
    "bad",
    [{"seat": 2}, {"rounds": 1}, {"rounds": []}, {"rounds": [0]}, {"limit": -1}, {"progress": 1}],
    ids=str,
)
def test_a_bad_argument_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        review(blundered().record(), **bad)


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    game = finish(Game(PayMeRules(rounds=(2, 1)), seed=1))
    records.write("m.jsonl", [finish(blundered()).record(), game.record(["greedy", "you"])])
    (tmp_path / "ours.toml").write_text("rounds = [1, 2]\n", encoding="utf-8")
    return "m.jsonl"


def test_the_command_reviews_the_person(file, capsys):
    assert main(["review", file, "--rules", "ours.toml"]) == 0
    assert "Better: pay me KD." in capsys.readouterr().out
    assert main(["review", file, "--match", "2", "--round", "1", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["seat"], found["rounds"]) == (1, [2])  # the round numbered 1 came second


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--match 3", "holds 2 matches"),
        ("--match 0", "counts from 1"),
        ("--round 7", "no finished round 7; it has: 1, 2"),
        ("--seat 2", "seat must be from 0 to 1"),
        ("--match 2 --rules ours.toml", "match 2 was not played by ours.toml"),
    ],
)
def test_the_command_names_a_mistake(file, capsys, flags, words):
    assert main(["review", file, *flags.split()]) == 2
    out, err = capsys.readouterr()
    assert not out and words in err
