"""Setting up a match and a position in Chromium, and what the page says when that goes wrong."""

import re

import pytest

from paynme_env import PayMeRules
from support.browser import PHONE, saved

pytestmark = pytest.mark.slow

PYTHON = re.compile(r"[a-z]_[a-z]|None|True|False|=|`|\[\d|\(\d+,|JSON")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def field(page, label):
    return page.get_by_label(label, exact=True)


def pick(page, place, names):
    press(page, place)
    for name in names.split():
        page.locator(f'.picker [data-key="{name}"]').dispatch_event("click")


def placed(page):
    return page.eval_on_selector_all(".zone .card", "all => all.map(card => card.dataset.card)")


def test_the_board_asks_what_it_cannot_tell_and_keeps_what_it_was_told(page, address):
    page.set_viewport_size(PHONE)
    page.goto(f"{address}#/board")
    pick(page, "Your hand", "4S 9H 9S 5D KC")
    pick(page, "Top of the pile", "7C")
    pick(page, "Opponent took", "QD")
    assert "Opponent 1" not in page.inner_text(".deck")
    size = page.locator(".picker button").first.bounding_box()
    assert size["width"] >= 24 and size["height"] >= 38
    field(page, "Opponent's total").fill("15")
    field(page, "Cards in the stock").fill("30")
    press(page, "Get the hint")
    press(page, "Round 2, after the draw")
    assert page.inner_text(".reading").startswith(
        "Round 2, after the draw. Wild: jokers, 2s and 4s"
    )
    assert "The stock has 30 cards, with 1 named in the pile, and 14 not" in page.inner_text(
        ".reading"
    )
    assert "Discard" in page.locator(".hint summary").first.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    entered = placed(page)
    page.check('[data-key="Seats 8"]')
    for place in ("Opponent 7 took", "Your hand"):
        press(page, place)
        page.locator(".zone.active").evaluate("zone => zone.scrollIntoView({block: 'center'})")
        for part in (".picker", ".zone.active", ".in-reach"):
            box = page.locator(part).bounding_box()
            assert 0 <= box["y"] <= PHONE["height"] - box["height"], part
    assert field(page, "Opponent 1's total").input_value() == "15" and placed(page) == entered
    page.reload()
    assert field(page, "Opponent 1's total").input_value() == "15" and placed(page) == entered
    assert field(page, "Round").input_value() == "2"

    press(page, "Clear")
    page.check('[data-key="Game gin-classic"]')
    page.click(".options summary")
    field(page, "Oklahoma").check()
    page.wait_for_selector('[data-key="Takes from the pile"]')
    pick(page, "Your hand", "AS 2S 3S 4H 5H 6H 9C 9D 7D KC")
    pick(page, "Top of the pile", "9S")
    press(page, "Get the hint")
    press(page, "Round 1, with the first card passed to you")
    assert "Knock at 9." in page.inner_text(".reading")
    assert "Lets you go out" in page.text_content(".hint") and "Pass" in page.text_content(".hint")
    field(page, "Moment").select_option("before")
    press(page, "Get the hint")
    assert "needs this round's knock limit" in page.inner_text(".answer .fault")
    field(page, "This round's limit").fill("6")
    press(page, "Get the hint")
    assert "Knock at 6." in page.inner_text(".reading")
    assert "Lets you go out" not in page.text_content(".hint")

    page.get_by_role("link", name="New match").click()
    page.wait_for_selector(".hero")
    assert page.is_checked('[data-key="Game pay-me"]') and page.is_checked('[data-key="Seats 2"]')


def test_the_form_explains_its_options_and_its_faults(page, address, folder, tmp_path):
    page.set_viewport_size(PHONE)
    page.goto(address)
    page.click(".options summary")
    for game in ("rummy", "gin", "pay-me"):
        page.check(f'[data-key="Game {game}"]')
        lines = page.locator(".options small").all_inner_texts()
        assert len(lines) == page.locator(".options input").count() and all(lines)
        assert not PYTHON.search(page.inner_text(".options"))
    assert field(page, "Decks").input_value() == ""
    page.check('[data-key="Length 3 rounds"]')
    assert field(page, "Rounds").input_value() == "1-3"
    page.get_by_text("The match is rounds 1 to 3").wait_for()
    field(page, "Rounds").fill("9-12")
    fault = page.inner_text('.helped:has([data-key="Rounds"]) .fault:not(:empty)')
    assert fault == "Each of “Rounds” must be from 1 to 11."
    field(page, "Rounds").fill("1 to 2, 5")
    field(page, "Wild card's cost").fill("")
    page.get_by_text("even if it is wild").wait_for()
    assert not page.locator('[name="Length"]:checked').count()
    field(page, "Opponent 1").select_option("random")
    press(page, "Deal")
    page.wait_for_url(re.compile("match="))
    assert saved(folder, page.url.split("=")[-1]).rules == PayMeRules(
        rounds=(1, 2, 5), wild_cost=None
    )

    (tmp_path / "list.txt").write_text("milk\neggs\n")
    page.goto(f"{address}#/matches")
    page.set_input_files("[type=file]", tmp_path / "list.txt")
    said = page.locator("[role=alert]:has-text('is not a file of matches')").inner_text()
    assert "Open a match" in said and not PYTHON.search(said)
    page.reload()
