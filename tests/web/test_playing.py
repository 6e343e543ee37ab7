"""No move that was not meant and none lost, and a card player's words, in Chromium."""

import re

import pytest

from paynme_env import Game, GinRules, PayMeRules, RummyRules
from support.browser import played, save, saved

pytestmark = pytest.mark.slow


def after(game, *actions):
    for action in actions:
        game.step(action)
    return game


def can_go_out(rounds=(1, 2)):
    return Game.from_deal(PayMeRules(rounds=rounds), ["9H 9S KD", "4C 6D QS"], "9D", stock="7H 8C")


@pytest.fixture
def sit(page, address, folder):
    def sit(name, game):
        save(folder, name, game)
        page.goto(f"{address}#/play?match={name}")
        page.wait_for_selector(".dock .btn")

    return sit


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def click_at_once(page, *keys):
    """All before the server has answered the first."""
    script = """async all => {
        for (const control of all.map(each => document.querySelector(each))) {
            control.click();
            await new Promise(next => setTimeout(next));
        }
    }"""
    page.evaluate(script, [f'[data-key="{key}"]' for key in keys])


def told(page, words):
    page.locator("#mention").get_by_text(words).wait_for()


def in_sight(page, selector):
    """Whether each such element's top and bottom are on the screen, and under no other part."""
    return page.eval_on_selector_all(
        selector,
        """all => all.length > 0 && all.every(each => {
            const box = each.getBoundingClientRect(), part = each.closest(".table, .dock, .side");
            const at = y => document.elementFromPoint(box.x + box.width / 2, y);
            return [box.top + 1, box.bottom - 1].every(y => part.contains(at(y)));
        })""",
    )


def test_on_a_small_screen_all_is_in_sight_and_a_swipe_plays_nothing(page, folder, sit):
    def has_drawn_late(game):
        return len(game.history) > 40 and game.player == 0 and game.history[-1] == 0

    game = played(RummyRules(4), 3, has_drawn_late)
    sit("small", game)
    for width, height in [(1366, 657), (844, 390), (360, 640), (375, 553)]:
        page.set_viewport_size({"width": width, "height": height})
        assert in_sight(page, ".holder, .heap, .plate, .dock .btn:not(.narrow-only)"), width
    names = page.locator(".seat .name").all_text_contents()
    assert names == ["greedy 1", "greedy 2", "greedy 3"]
    assert "laid" not in page.inner_text(".felt") and "3 cards melded" in page.inner_text(".near")

    touch = page.context.new_cdp_session(page)
    card, pile = (page.locator(each).first.bounding_box() for each in (".holder", ".heap.pile"))
    start, end = (card["x"] + 9, card["y"] + 20), (pile["x"] + 20, pile["y"] + 20)
    for bend in ((start[0] + 40, start[1]), (start[0], start[1] - 40)):
        for kind, (x, y) in [("Start", start), ("Move", bend), ("Move", end), ("End", end)]:
            points = [{"x": x, "y": y}] * (kind != "End")
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    page.wait_for_function("() => scrollY > 0")
    press(page, "How to play")
    assert in_sight(page, ".tab-body p:first-child") and "Discard:" in page.inner_text(".side")
    press(page, "↑ Table")
    assert in_sight(page, ".holder")
    page.route("**/api/hint", lambda route: None)
    press(page, "Hint")
    page.wait_for_selector(".tab-body progress")
    assert in_sight(page, ".tab-body progress, .holder")
    assert saved(folder, "small").actions == game.record().actions
    page.get_by_role("link", name="Matches").click()
    assert "greedy 3" in page.inner_text(".matches")


def test_undo_asks_before_it_reopens_and_takes_the_review_with_it(page, folder, sit):
    sit("undo", after(can_go_out(), "draw discard", "pay me KD", "draw stock", "discard QS"))
    assert "Round 1 of 2" in page.inner_text(".strip")
    assert "on the table" not in page.inner_text(".showdown")
    assert page.locator(".sum").all_text_contents() == ["15 for 7 6 4 "]
    press(page, "Next round")
    page.wait_for_selector(".prompt:has-text('Your turn')")
    page.route(re.compile("/api/(hint|review|graph)"), lambda route: None)
    press(page, "Hint")
    press(page, "Review the last round")
    page.keyboard.press("u")
    page.get_by_role("dialog", name="Reopen the finished round?").wait_for()
    press(page, "Cancel")
    assert page.locator(".review").is_visible() and not saved(folder, "undo").marks
    press(page, "Undo")
    press(page, "Reopen it")
    page.wait_for_selector(".way-out")
    assert not page.locator(".review").count()
    page.get_by_label("Pace").select_option("step")
    page.get_by_label("Pace").press("g")
    for wait_for in (".said.fresh span", ".showdown"):
        press(page, "Next move")
        page.wait_for_selector(wait_for)
    press(page, "Next round")
    page.reload()
    page.get_by_text("Round 2 of 2").wait_for()


def test_a_quick_second_click_is_played_or_refused_in_words(page, folder, sit):
    sit("quick", can_go_out((1,)))
    click_at_once(page, "pile", "stock")
    told(page, "Draw from the stock was not played")
    page.locator(".btn.out").dispatch_event("click", {"detail": 2})
    told(page, "double click")
    page.get_by_label("Pace").select_option("step")
    click_at_once(page, "pay me KD", "Undo")
    press(page, "Scores")
    page.get_by_text("undo (1)").wait_for()
    assert saved(folder, "quick").actions == ("draw discard",)
    page.get_by_label("Pace").select_option("instant")
    page.keyboard.press("g")
    page.wait_for_selector(".showdown")
    page.keyboard.press("u")
    page.get_by_role("dialog", name="Reopen the finished match?").wait_for()


def test_a_take_over_marks_only_when_made_and_its_past_is_not_the_players(page, address, folder):
    save(folder, "theirs", after(can_go_out(), "draw stock", "discard KD", "draw stock"))
    page.route("**/api/graph", lambda route: None)
    page.goto(f"{address}#/replay?match=theirs&step=3")
    for answer in ("Cancel", "Play on"):
        assert not saved(folder, "theirs").marks
        press(page, "Take over here")
        assert "will be marked" in page.inner_text("dialog")
        page.get_by_label("Your seat").select_option("1")
        press(page, answer)
    page.wait_for_selector(".holder")
    assert [mark.kind for mark in saved(folder, "theirs").marks] == ["saw all cards"]
    page.keyboard.press("u")
    told(page, "no move to take back")
    press(page, "Moves")
    assert page.locator(".log b").first.inner_text() == "The player in your seat"


def test_gin_passes_by_key_and_an_undercut_is_told_as_one_in_a_replay_too(
    page, address, folder, sit
):
    hands = ["AS 2S 3S 4H 5H 6H 7D 8D 9D 8C", "JS JH JD QS QH QD KS KH KD 2C"]
    game = Game.from_deal(GinRules.classic(), hands, "10C", stock="9C")
    sit("gin", game)
    page.get_by_label("Pace").select_option("step")
    assert "Take the first card, or pass" in page.inner_text(".prompt")
    page.keyboard.press("x")
    page.get_by_role("button", name="Next move").wait_for()
    assert saved(folder, "gin").actions == ("pass",)
    save(folder, "cut", after(game, "pass", "pass", "draw stock", "knock 9C"))
    page.route("**/api/graph", lambda route: None)
    for view in ("play?match=cut", "replay?match=cut&step=4"):
        page.goto(f"{address}#/{view}")
        page.wait_for_selector(".scrub" if "step" in view else ".showdown")
        assert "greedy won it by an undercut" in page.inner_text(".showdown h2")
        assert page.inner_text(".result.lit .sum") == (
            "8 for the other's deadwood − 2 for own deadwood + 25 as the undercut bonus = 31"
        )
        assert "knocked with 8" in page.inner_text(".result:not(.lit)")
