"""The page in Chromium, against the command itself."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from paynme_agents import make_agent
from paynme_env import Game, GinRules, PayMeRules, RummyRules, cards, records
from paynme_env.records import Mark
from support.browser import PHONE, played, save, saved, table_process

pytestmark = pytest.mark.slow

MY_TURN = ".prompt:not(:has-text('is playing')), .showdown"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def holder(page, name):
    return page.locator(f'.holder[data-key="{name}/0"]')


def hand(page):
    return page.eval_on_selector_all(".holder .card", "all => all.map(card => card.dataset.card)")


def after(page, act):
    """Do what makes a move, and wait until the page shows the player's next turn."""
    page.evaluate("document.querySelector('.dock').firstChild.classList.add('before')")
    act()
    page.wait_for_function("() => !document.querySelector('.before')")
    page.wait_for_selector(MY_TURN)


def can_go_out():
    return Game.from_deal(PayMeRules(rounds=(1, 2)), ["9H 9S KD", "4C 6D QS"], "9D")


def open_match(page, address, folder, name, game):
    save(folder, name, game)
    page.goto(f"{address}#/play?match={name}")
    page.wait_for_selector(MY_TURN)


@pytest.mark.parametrize(
    ("rules", "seed"),
    [
        (PayMeRules(3, rounds=(1, 2)), 1),
        (PayMeRules.three_thirteen(rounds=(1,)), 1),
        (RummyRules(3, target=1), 2),
        (GinRules.classic(target=1), 2),
    ],
    ids=["pay-me", "three-thirteen", "rummy", "gin"],
)
def test_a_whole_match_by_clicks_is_the_match_that_the_library_plays(
    page, address, folder, rules, seed
):
    name, game = f"{rules.game}-{rules.players}", Game(rules, seed)
    greedy = make_agent("greedy", rules)
    open_match(page, address, folder, name, game)
    while not game.done:
        action = greedy.act(game.observe(game.player)[None], game.action_mask()[None])[0]
        if game.player == 0:
            assert sorted(hand(page)) == sorted(cards.NAMES[c] for c in game.snapshot().hands[0])
            offered = page.eval_on_selector_all(
                "[data-move]", "all => all.map(b => b.dataset.move)"
            )
            assert set(offered) <= set(map(rules.action_name, game.legal_actions()))
            if (move := rules.action_name(action)) not in offered:
                for card in rules.action_cards[action].nonzero()[0]:
                    holder(page, cards.NAMES[card]).click(position={"x": 12, "y": 40})
            after(page, page.locator(f'[data-move="{move}"]').click)
        game.step(action)
        if game.round_done:
            scores = page.locator(".result .score b").all_inner_texts()
            assert scores == [str(n).replace("-", "−") for n in game.last_round.scores]
            if not game.done:
                after(page, lambda: press(page, "Next round"))
    assert saved(folder, name) == game.record(["you", *["greedy"] * (rules.players - 1)])
    verdict = page.inner_text(".showdown h2")
    assert ("You win" in verdict) == (game.winners == (0,))
    assert ("greedy" in verdict) == (0 not in game.winners)


def test_a_match_is_set_up_from_the_form_and_played_by_keyboard_alone(page, address, folder):
    page.set_viewport_size({"width": 1366, "height": 657})
    page.goto(address)
    deal = page.get_by_role("button", name="Deal").bounding_box()
    assert deal["y"] + deal["height"] <= 657
    page.get_by_role("radio", name="2").press("ArrowRight")
    page.get_by_text("house rules").press("Enter")
    page.get_by_label("Rounds", exact=True).fill("twelve")
    page.get_by_role("alert").get_by_text("“Rounds” must list").wait_for()
    assert page.get_by_role("button", name="Deal").is_disabled()
    page.get_by_label("Rounds", exact=True).fill("1")
    page.get_by_label("Turn limit").fill("2")
    page.get_by_text("each player has had 2 turns").wait_for()
    for opponent in (1, 2):
        page.get_by_label(f"Opponent {opponent}").press("g")
    page.get_by_role("button", name="Deal").press("Enter")
    page.wait_for_selector(MY_TURN)
    while not page.locator(".showdown").count():
        after(page, lambda: page.keyboard.press("s"))
        page.keyboard.press("ArrowLeft")
        key = "g" if page.locator(".way-out").count() else "d"
        after(page, lambda key=key: page.keyboard.press(key))
    record = saved(folder, page.url.split("=")[-1])
    assert record.rules == PayMeRules(3, rounds=(1,), max_turns=2)
    assert record.players == ("you", "greedy", "greedy") and record.replay().done


def test_going_out_is_hard_to_miss_and_a_showdown_waits_and_undo_is_marked(page, address, folder):
    open_match(page, address, folder, "out", can_go_out())
    after(page, page.locator(".heap.pile").dblclick)
    assert saved(folder, "out").actions == ("draw discard",)
    assert "You can go out" in page.inner_text(".prompt")
    holder(page, "KD").click()
    page.keyboard.press("d")
    page.get_by_role("dialog", name="Pass up going out?").wait_for()
    press(page, "Cancel")
    after(page, page.locator(".btn.out").click)
    page.reload()
    assert "you went out" in page.inner_text(".showdown h2")
    press(page, "Review the round")
    assert "Luck" in page.inner_text(".figures")
    press(page, "Undo")
    after(page, lambda: press(page, "Reopen it"))
    record = saved(folder, "out")
    assert (record.actions, record.marks) == (("draw discard",), (Mark("undo", 1),))


def test_the_hand_keeps_the_players_own_order_and_a_drag_discards(page, address, folder):
    game = Game.from_deal(PayMeRules(), ["KD 4S 9H", "4C 6D QS"], "5D", stock="7C")
    game.step("draw stock")
    open_match(page, address, folder, "order", game)
    page.get_by_label("Hand", exact=True).select_option("suit")
    assert hand(page) == ["4S", "9H", "7C", "KD"]
    holder(page, "KD").drag_to(holder(page, "4S"), target_position={"x": 12, "y": 40})
    holder(page, "4S").press("Shift+ArrowRight")
    page.reload()
    page.wait_for_selector(MY_TURN)
    assert hand(page) == ["KD", "9H", "4S", "7C"]
    page.get_by_label("Pace").select_option("step")
    holder(page, "7C").drag_to(page.locator(".heap.pile"))
    press(page, "Next move")
    page.wait_for_selector(".said.fresh span")
    assert saved(folder, "order").actions[1] == "discard 7C"
    assert len(saved(folder, "order").actions) == 3


def test_a_second_tab_and_a_killed_server_lose_and_double_nothing(page, tmp_path):
    with table_process(tmp_path) as (_, address):
        open_match(page, address, tmp_path, "kept", can_go_out())
        other = page.context.new_page()
        other.route("**/api/version", lambda route: None)  # so that it stays behind
        other.goto(page.url)
        other.wait_for_selector(MY_TURN)
        after(page, lambda: page.keyboard.press("p"))
        after(other, lambda: other.keyboard.press("s"))
        assert hand(other) == hand(page) and len(hand(page)) == 4
        other.close()
    page.keyboard.press("g")
    page.get_by_text("The connection to the table is lost").wait_for()
    with table_process(tmp_path, port=re.search(r":(\d+)", address)[1]):
        page.wait_for_selector(".showdown")
        assert page.locator("#lost").is_hidden()
    assert saved(tmp_path, "kept").actions[:3] == ("draw discard", "pay me KD", "draw stock")


def test_the_ports_next_holder_is_sent_nothing_that_opens_the_table(page, tmp_path):
    heard = []

    class NextHolder(BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append((self.path, str(self.headers)))
            self.send_response(503)
            self.send_header("Table-Run", run_elsewhere)
            self.end_headers()

        do_GET = do_HEAD = do_POST

    def opened_by_what_was_heard(address):
        starts = {path.split("/")[1] for path, _ in heard}
        root = f"http://{urlsplit(address).netloc}"
        return any(page.request.get(f"{root}/{start}/api/status").ok for start in starts)

    with table_process(tmp_path) as (_, address):
        open_match(page, address, tmp_path, "kept", can_go_out())
    first = urlsplit(address)
    holder = ThreadingHTTPServer((first.hostname, first.port), NextHolder)
    with holder, table_process(tmp_path) as (_, elsewhere):
        run_elsewhere = page.request.get(elsewhere).headers.get("table-run", "")
        threading.Thread(target=holder.serve_forever, daemon=True).start()
        page.get_by_role("link", name="Matches", exact=True).click()
        for _ in range(3):
            page.wait_for_event("response", lambda answer: answer.status == 503)
        holder.shutdown()
        assert len(heard) > 2 and first.path.strip("/") not in str(heard)
        assert not opened_by_what_was_heard(elsewhere)
    with table_process(tmp_path, port=first.port):
        assert not opened_by_what_was_heard(address)
        page.wait_for_selector("a[href$=kept]")
        page.reload()
        page.wait_for_selector("a[href$=kept]")


def test_a_slow_answer_shows_how_far_the_compiling_is(page, address):
    counts = iter(range(10**6))
    page.route("**/api/games", lambda route: None)
    page.route("**/api/status", lambda route: route.fulfill(json={"compiled": next(counts)}))
    page.goto(address)
    page.get_by_text(re.compile(r"Compiling.* \d+ kernels done")).wait_for()
    assert page.locator("#busy progress").is_visible()


def test_eight_players_and_14_cards_fit_a_phone(page, address, folder):
    game = played(PayMeRules(8, rounds=(11,)), 1, lambda g: len(g.snapshot().hands[0]) == 14)
    page.set_viewport_size(PHONE)
    open_match(page, address, folder, "eight", game)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert (page.locator(".seat").count(), len(hand(page))) == (7, 14)
    bottom = page.locator(".dock").bounding_box()["y"]
    for element in page.locator(".holder, .seat, .heap").all():
        box = element.bounding_box()
        assert 0 <= box["x"] <= PHONE["width"] - box["width"]
        assert 0 <= box["y"] <= bottom - box["height"]
    page.locator(".holder").first.tap(position={"x": 12, "y": 40})
    assert page.locator(f'[data-move="discard {hand(page)[0]}"]').is_visible()


def test_a_hint_gives_reasons_and_marks_its_move(page, address, folder):
    open_match(page, address, folder, "hint", can_go_out())
    press(page, "Hint")
    assert "Take from the pile" in page.locator(".hint summary").first.inner_text()
    assert "±" in page.inner_text(".hint ol") and page.locator(".hint ul li").count()
    assert page.locator(".heap.pile.advised").count() == 1
    assert not re.search(r"raw (stock|discard)|by −", page.text_content(".hint"))


def test_the_analysis_board_takes_picked_cards_and_totals(page, address):
    page.goto(f"{address}#/board")
    for name in ("9H", "9S", "KD", "4C"):
        page.click(f'.picker [data-key="{name}"]')
    press(page, "Get the hint")
    press(page, "Round 2, before the draw")
    assert "needs its face-up card" in page.inner_text(".box:last-child .fault")
    press(page, "Top of the pile")
    page.click('.picker [data-key="9D"]')
    page.get_by_label("Your total").fill("40")
    press(page, "Get the hint")
    assert "Take from the pile" in page.locator(".hint summary").first.inner_text()
    assert "ranked by your chance" in page.inner_text(".hint[data-done]")


def test_the_analysis_board_has_a_row_for_each_suit_of_a_short_pack(page, address):
    page.goto(f"{address}#/board")
    page.check('[data-key="Game gin-classic"]')
    page.click("details.options summary")
    for label, value in {"Cards dealt": "3", "Ranks": "6", "Suits": "2", "Take limit": "2"}.items():
        page.get_by_label(label).fill(value)
    page.wait_for_selector('.picker [data-key="6H"]:nth-child(12):last-child')
    aces = [page.locator(f'.picker [data-key="{ace}"]').bounding_box() for ace in ("AS", "AH")]
    assert aces[0]["x"] == aces[1]["x"]
    for name in ("AS", "2S", "6H"):
        page.click(f'.picker [data-key="{name}"]')
    press(page, "Top of the pile")
    page.click('.picker [data-key="3S"]')
    page.get_by_label("Takes from the pile").fill("1")
    press(page, "Get the hint")
    page.wait_for_selector(".hint summary")
    assert "Ends the round at once" in page.text_content(".hint")


def test_an_unfinished_match_is_shown_or_downloaded_only_after_a_marked_confirmation(
    page, address, folder
):
    save(folder, "secret", can_go_out())
    page.goto(f"{address}#/replay?match=secret&seat=all")
    page.wait_for_selector(".seat .back")
    page.get_by_label("View").select_option("all")
    press(page, "Cancel")
    assert not saved(folder, "secret").marks and not page.locator("[data-card=QS]").count()
    page.get_by_label("View").select_option("all")
    press(page, "Show the cards")
    page.wait_for_selector(".seat [data-card=QS]")
    page.get_by_role("link", name="Matches").click()
    page.locator("li:has(a[href$=secret])").get_by_role("button", name="Download").click()
    with page.expect_download() as download:
        page.get_by_role("dialog").get_by_role("button", name="Download").click()
    assert download.value.suggested_filename == "secret.jsonl"
    assert address.split("/")[-2] not in download.value.url
    (record,) = records.read(download.value.path())
    assert record.marks == (Mark("saw all cards", 0), Mark("downloaded", 0))


def test_a_file_is_opened_stepped_through_and_taken_over(page, address, folder, tmp_path):
    game, name = played(PayMeRules(rounds=(2,)), 4), "<img src=x>"
    records.write(tmp_path / "arena.jsonl", [game.record([name, "greedy"])] * 30)
    page.goto(f"{address}#/matches")
    page.set_input_files("[type=file]", tmp_path / "arena.jsonl")
    page.get_by_role("link", name="Next page").click()
    page.locator("li:has-text('Match 30')").get_by_role("link").click()
    page.get_by_text("What champion would play here").wait_for()
    assert name in page.inner_text(".near") and not page.locator("main img").count()
    page.keyboard.press("End")
    page.wait_for_selector(".showdown")
    page.get_by_label("Step").fill("1")
    press(page, "Forward")
    page.wait_for_url(re.compile("step=2&"))
    press(page, "Take over here")
    page.go_back()
    page.wait_for_selector("dialog", state="detached")
    page.go_forward()
    press(page, "Take over here")
    press(page, "Play on")
    page.wait_for_selector(".holder")
    record = saved(folder, page.url.split("=")[-1])
    assert record.actions[:2] == game.record().actions[:2] and record.seed == 4
    assert record.marks == (Mark("taken over", 2),)
