"""A table on a free port, and Chromium to look at it. tools/screenshot.py uses them too."""

import contextlib
import os
import shutil
import subprocess
import sys

from paynme_agents import make_agent
from paynme_env import Game, records

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 760}


def find_chromium():
    return os.environ.get("PAYNME_CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=flags)
        yield browser
        browser.close()


@contextlib.contextmanager
def table_process(folder, *words, port=0):
    """The command itself. It gives the process and the address that it printed."""
    command = [sys.executable, "-m", "paynme_cli", "table", *map(str, words), "--no-browser"]
    command += ["--matches", str(folder), "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()


def played(rules, seed, until=lambda game: False, agent="greedy"):
    """A match that one agent plays at every seat, up to some point or to its end."""
    game, player = Game(rules, seed), make_agent(agent, rules)
    while not (game.done or until(game)):
        game.step(player.act(game.observe(game.player)[None], game.action_mask()[None])[0])
    return game


def save(folder, name, game, opponents=None):
    opponents = opponents or ["greedy"] * (game.rules.players - 1)
    records.write(folder / f"{name}.jsonl", [game.record(["you", *opponents])])


def saved(folder, name):
    (record,) = records.read(folder / f"{name}.jsonl")
    return record
