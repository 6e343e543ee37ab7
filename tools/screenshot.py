"""Retakes the pictures of `paynme table` in docs/images. It needs Chromium and the `dev` extra.

python tools/screenshot.py
"""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

from paynme_env import Game, PayMeRules

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from support.browser import PHONE, chromium, played, save, table_process  # noqa: E402

IMAGES = ROOT / "docs/images"
OPPONENTS = ["expert", "champion", "search"]
GAP = 24


def has_drawn_in_round(number: int, game: Game) -> bool:
    """Seat 0 has, after a few turns of the others."""
    now = game.snapshot()
    has_drawn = len(now.hands[0]) > game.rules.hand_size(now.round)
    return now.round == number and has_drawn and len(now.pile) > 2


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, eight = Path(name), PayMeRules(8, rounds=(11, 1))
        four = played(PayMeRules(4), 101, lambda game: has_drawn_in_round(8, game), "expert")
        save(folder, "four", four, OPPONENTS)
        save(folder, "eight", played(eight, 1, lambda game: has_drawn_in_round(11, game)))
        showdown = played(PayMeRules(3), 2, lambda g: g.round_done and g.snapshot().round == 7)
        save(folder, "showdown", showdown, OPPONENTS[:2])
        with table_process(folder) as (_, address), chromium() as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 720})
            page.set_default_timeout(300_000)
            page.goto(f"{address}#/play?match=four")
            page.get_by_role("button", name="Hint").click()
            page.wait_for_selector(".hint[data-done]")
            page.mouse.move(0, 0)
            page.screenshot(path=IMAGES / "table.png")

            page.set_viewport_size(PHONE)
            views = {"play?match=eight": ".crowded", "play?match=showdown": ".showdown"}
            width = PHONE["width"] + GAP
            both = Image.new("RGBA", (2 * width - GAP, PHONE["height"]))
            for place, (view, ready) in enumerate(views.items()):
                page.goto(f"{address}#/{view}")
                page.wait_for_selector(ready)
                both.paste(Image.open(io.BytesIO(page.screenshot())), (place * width, 0))
            both.save(IMAGES / "table-phone.png")


if __name__ == "__main__":
    main()
