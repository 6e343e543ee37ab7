"""Where a match was won and lost: the graph, the units of an opinion, and the lists of files."""

import dataclasses
import re

import numpy as np
import pytest

from paynme_agents.review import review
from paynme_env import Game, GinRules, PayMeRules, RummyRules, records
from paynme_env.records import Mark
from paynme_web._chances import Course, between_rounds
from paynme_web._files import Files
from support.browser import PHONE, played, save
from support.positions import greedy_move, play

pytestmark = pytest.mark.slow


def luck_thrown_away(other="4C 6D QS", stock="9D KH KC QC", seed=0):
    """Seat 0 draws the card that it needs, and then breaks up its set."""
    game = Game.from_deal(PayMeRules(rounds=(1,)), ["9H 9S KD", other], "JS", stock, seed)
    play(game, "draw stock", "discard 9H", "draw stock", "discard KH", "draw stock")
    return game


def finished(game):
    while not game.done:
        game.step(greedy_move(game))
    return game


def judged(record, seat):
    course = Course(record, seat)
    while course.drawn()["to_judge"]:
        course.judge_some()
    return course.drawn() | {"chances": course.chances.tolist()}


def test_a_seats_graph_is_the_same_whatever_the_hidden_cards_are():
    one, other = luck_thrown_away(), luck_thrown_away("5C 5D 5S", "9D KH KC AS", seed=2**62)
    assert judged(one.record(), 0) == judged(other.record(), 0)
    assert judged(one.record(), None)["chances"] != judged(other.record(), None)["chances"]


def test_a_mistake_on_the_graph_is_the_reviews_and_is_not_called_luck():
    record = finished(luck_thrown_away()).record()
    turns, worst = judged(record, 0)["turns"], review(record, 0).mistakes[0]
    early = [(turn["step"], turn["cause"]) for turn in turns if 0 < turn["step"] <= 4]
    assert early == [(1, "draw"), (1, "mistake")]
    (mistake,) = [turn for turn in turns if (turn["step"], turn["cause"]) == (1, "mistake")]
    assert (mistake["better"], mistake["gain"]) == (worst.better, -worst.win_cost)


def test_a_move_from_before_a_take_over_is_not_told_as_the_new_players():
    record = dataclasses.replace(luck_thrown_away().record(), marks=[Mark("taken over", 1)])
    told = {turn["cause"]: turn["told"] for turn in judged(record, 0)["turns"] if turn["step"] == 1}
    assert (told["draw"]["inherited"], told["mistake"]["inherited"]) == (True, False)
    later = dataclasses.replace(record, marks=[Mark("taken over", 2)])
    assert all(turn["cause"] != "mistake" for turn in judged(later, 0)["turns"] if turn["step"] < 2)


@pytest.mark.parametrize(
    "rules", [PayMeRules(3, rounds=(1, 2)), RummyRules(target=30), GinRules.classic(target=30)]
)
def test_the_chances_add_up_end_with_the_result_and_never_look_ahead(rules):
    game = played(rules, 3)
    half = played(rules, 3, lambda so_far: len(so_far.history) == len(game.history) // 2)
    for seat in (0, None):
        whole, early = (Course(each.record(), seat).chances for each in (game, half))
        assert np.allclose(whole.sum(axis=1), 1) and len(np.unique(whole)) > 6
        assert tuple(np.flatnonzero(whole[-1])) == game.winners
        assert np.allclose(whole[: len(early) - 1], early[:-1], atol=1e-4)


def test_only_the_tables_own_copy_of_a_file_is_ever_deleted(tmp_path):
    data = luck_thrown_away().record().to_json().encode()
    named = [tmp_path / run / "duel.jsonl" for run in "ab"] + [tmp_path / "opened/x.0123abcd.jsonl"]
    for path in [*named, dropped := tmp_path / "opened/dropped.jsonl"]:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(data)
    files = Files(tmp_path, named)
    files.keep("дуэль.jsonl", data)
    names = {file["name"] for file in files.listed()}
    assert names == {"a/duel.jsonl", "b/duel.jsonl", "x.jsonl", "dropped.jsonl", "дуэль.jsonl"}
    for file in 2 * files.listed():
        files.remove(file["file"])
    assert not files.listed() and set(tmp_path.rglob("*.jsonl")) == {*named, dropped}


# In the browser


def at_step(page, step):
    page.wait_for_url(re.compile(f"step={step}&"))


def test_the_graph_tells_luck_from_a_mistake_and_leads_to_the_move(page, address, folder):
    game = finished(luck_thrown_away())
    save(folder, "thrown", game)
    page.goto(f"{address}#/replay?match=thrown")
    page.get_by_role("button", name=re.compile(r"Mistake: You −\d+%")).first.click()
    at_step(page, 1)
    told = " ".join(page.inner_text(".latest").split())
    assert re.search(r"Lucky draw: You \+\d+% Mistake next: .* You discarded .* Better: pay", told)
    assert page.locator(".plot polyline").count() == 2
    page.get_by_role("button", name="Swings").click()
    assert "Better: pay me" in page.locator(".turn[data-cause=mistake]").first.inner_text()
    page.keyboard.press("End")
    at_step(page, len(game.history))
    assert ("You 100%" in page.inner_text(".legend")) == (game.winners == (0,))
    width = page.locator(".plot").bounding_box()["width"]
    page.locator(".plot").click(position={"x": width * 2 / len(game.history), "y": 2})
    at_step(page, 2)
    page.keyboard.press("Shift+T")
    at_step(page, 1)
    page.get_by_role("button", name="Review", exact=True).click()
    page.get_by_role("button", name="Review the match").click()
    page.keyboard.press("Home")
    page.get_by_role("link", name="See it on the table").first.click()
    at_step(page, 1)
    assert page.locator(".review .figures").is_visible()
    assert "finds your costliest" in page.inner_text(".side")
    page.get_by_role("button", name="Help").click()
    assert "turning point" in page.inner_text(".keys")

    page.set_viewport_size(PHONE)
    page.goto(f"{address}#/play?match=thrown")
    page.get_by_role("button", name=re.compile("^Review")).first.click()
    page.wait_for_selector(".review .figures")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    for mark in page.locator(".review .plot .mark").all():
        mark.tap(trial=True, timeout=10_000)  # no other covers it
    page.locator(".review .plot [data-cause=mistake]").first.tap()
    page.wait_for_url(re.compile("replay.*step=1&seat=0"))


def test_a_value_is_written_in_the_unit_that_its_critic_learnt(page, address, folder):
    def as_told(route):
        frame = route.fetch().json()
        assert frame["critic"]["reward"] == "match"
        frame["log"][0]["opinion"] |= {"value": 0.324, "probability": 0.5}
        route.fulfill(json=frame | {"critic": reward and {"reward": reward, "gamma": 1}})

    save(folder, "units", luck_thrown_away())
    page.route("**/api/frame", as_told)
    page.route("**/api/graph", lambda route: route.fulfill(status=400, body="Not needed here."))
    for step, (reward, figure, words) in enumerate(  # noqa: B007
        [
            ("match", "+32.4%", "chance of winning the match"),
            ("margin", "+0.3", "points that it expects the player to gain"),
            ("points", "+0.3", "the player's points"),
            ("win", "+0.32", "−1 for a loss"),
            (None, "", "does not say what its values measure"),
        ]
    ):
        page.goto(f"{address}#/replay?match=units&step={step}")
        page.locator(".terms").get_by_text(words).wait_for()
        assert page.locator(".steps li:first-child .figure").all_inner_texts() == ["50%", figure]
    assert "how likely champion was to make that move" in page.inner_text(".terms")
    assert "Take from the pile" in page.inner_text(".odds")


def test_2000_matches_are_sorted_and_filtered_and_their_file_is_removed(
    page, address, folder, tmp_path
):
    kinds = [played(PayMeRules(rounds=(1, 2, 3)), seed) for seed in range(8)]
    matches = [kinds[at % 7].record(["ann", "bob" if at % 3 else "cy"]) for at in range(1999)]
    matches.append(kinds[7].record(["dee", "dee"]))
    for these in (matches[:1], matches):
        records.write(tmp_path / "duel.jsonl", these)
        page.goto(f"{address}#/matches")
        page.set_input_files("[type=file]", tmp_path / "duel.jsonl")
        page.wait_for_selector(".matches a[href*=index]")
    assert page.inner_text("h1") == "duel.jsonl (2)"

    def is_first(index):
        page.wait_for_selector(f".matches li:first-child a[href$='index={index}']")

    margins = [abs(match.scores[0] - match.scores[1]) for match in matches]
    swings = [np.abs(np.diff(between_rounds(game.record())[0], axis=0)).max() for game in kinds]
    page.get_by_label("Played by").select_option("dee")
    is_first(1999)
    page.get_by_label("Played by").select_option("")
    page.get_by_label("Sort by").select_option("swing")
    is_first([*range(7), 1999][np.argmax(swings)])
    page.get_by_label("Sort by").select_option("widest")
    page.get_by_label("Won by").select_option("cy")
    page.get_by_label("Least margin").fill("5")
    page.keyboard.press("Enter")
    won = [
        at
        for at, match in enumerate(matches)
        if match.players[1] == "cy" and match.scores[1] <= match.scores[0] - 5
    ]
    page.get_by_text(f"{len(won)} of 2,000 matches").wait_for()
    page.reload()
    is_first(max(won, key=margins.__getitem__))

    page.get_by_role("link", name="Matches").click()
    for answer, left in (("Cancel", 2), ("Remove", 1)):
        page.locator("li:has-text('(2)')").get_by_role("button", name="Remove").click()
        page.get_by_role("dialog").get_by_role("button", name=answer).click()
        page.wait_for_function(f"() => document.querySelectorAll('[href*=file]').length == {left}")
        assert len(list((folder / "opened").iterdir())) == left
    assert (tmp_path / "duel.jsonl").exists()
