"""What a run says that it will cost, who must agree to it, and what a server can cache."""

import io
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from paynme_agents import arena, costs, make_agent, text_agent
from paynme_agents.text._agent import prompt
from paynme_cli import _consent
from paynme_cli.main import main
from paynme_env import Game, GinRules, PayMeRules, RummyRules, cards
from paynme_training import Run, Settings
from paynme_training.start import create
from support.chat_server import last_legal
from support.entrants import every_game
from support.paths import SAMPLES

SMALL_RUN = "arena llm=m greedy --rule rounds=1 --rule max_turns=1 --no-luck"


class Terminal(io.StringIO):
    def isatty(self):
        return True


def positions(rules):
    game, greedy = Game(rules, seed=1), make_agent("greedy", rules)
    while not game.done:
        seat = game.player
        yield game, prompt(rules, game.events(seat), game.observe(seat), game.legal_actions())
        game.step(greedy.act(game.observe(seat)[None], game.action_mask()[None])[0])


@pytest.mark.slow
@every_game
def test_every_prompt_begins_with_all_that_is_fixed(short):
    rules = short()
    (beginning,) = {text.partition("HISTORY")[0] for _, text in positions(rules)}
    assert rules.explain() in beginning and '"Move:"' in beginning


@pytest.mark.parametrize("kind", [RummyRules, GinRules])
def test_the_pile_is_listed_in_its_order(kind):
    for game, text in positions(kind(max_rounds=1)):
        assert f"Pile, top first: {cards.text(game.snapshot().pile) or 'none'}\n" in text


@pytest.mark.slow
@pytest.mark.parametrize("rules", [PayMeRules(3, rounds=(1, 5)), GinRules(max_rounds=1)])
def test_the_forecast_is_near_what_is_asked(rules):
    class Greedy:
        def __init__(self, rules, seed):
            self.greedy = make_agent("greedy", rules)

        def act(self, observation, action_mask):
            asked.append((action_mask.sum(axis=1) > 1).sum())
            return self.greedy.act(observation, action_mask)

    asked, others = [], ["greedy"] * (rules.players - 1)
    arena.play([Greedy, *others], rules, 100, luck=False)
    told = costs.forecast([arena.Planned(rules, [text_agent(last_legal), *others], 150, 50)])
    assert told.requests == pytest.approx(sum(asked), rel=0.3)
    assert 500 < told.prompt_tokens / told.requests < 1500
    assert costs.forecast([arena.Planned(rules, ["greedy", *others], 100)]).requests == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "rate llm=m",
        "arena llm=m greedy",
        "arena llm=m greedy expert --game gin --players 2",
        "train --opponent llm=m --out run",
        "train --eval-against llm=m --steps 1000 --out run",
        "exploit llm=m",
        "exploit llm=m --steps 1000 --eval-deals 2",
    ],
)
def test_a_long_run_does_not_begin_unless_it_is_agreed(command, server, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert main(command.split()) == 2
    said = capsys.readouterr().err
    assert re.search(r"about [\d,.]+( million)? requests, with about .* tokens", said)
    assert "--yes" in said and not server.requests and not os.listdir()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "typed", "begins"),
    [
        ("", "Yes\n", True),
        ("", "\n", False),
        ("", "", False),
        ("--yes", "", True),
        ("--deals 1000", "n\n", True),
    ],
)
def test_who_agrees_or_gives_the_size_goes_on(flags, typed, begins, server, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", Terminal(typed))
    server.reply = lambda prompt: (401, "no more")
    assert main(f"{SMALL_RUN} {flags}".split()) == 2
    assert "±2.2 points" in capsys.readouterr().err and bool(server.requests) == begins


@pytest.mark.slow
def test_a_resumed_run_counts_only_what_is_left(server, capsys, monkeypatch):
    def requests():
        return int(re.search(r"about (\d+) requests", capsys.readouterr().err)[1])

    monkeypatch.setattr(_consent, "FEW_REQUESTS", 0)
    server.reply = lambda text: last_legal(text) if len(server.requests) < 50 else (401, "spent")
    assert main(f"{SMALL_RUN} --deals 20 --out run.json".split()) == 2
    whole, played = requests(), len(arena.load("run.json")._played)
    server.reply = last_legal
    assert main(["arena", "--resume", "run.json"]) == 0
    assert played and requests() == pytest.approx(whole * (20 - played) / 20, abs=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "run"),
    [
        ("train --resume run", "run"),
        ("train --resume .", "seed-0"),
        ("exploit llm=m --rule rounds=1 --deals 1 --out run", "run"),
    ],
)
def test_resumed_training_asks_for_what_is_left(command, run, server, capsys):
    table = {"rules": PayMeRules(rounds=(1,)), "opponent": "llm=m", "steps": 100_000}
    settings = Settings(**table, eval_against="llm=m", eval_deals=2, evaluations=1)
    create(settings, Path(run))
    begun = Run(run)
    begun._checkpoint.steps = 75_000
    begun._save()
    if run == "seed-0":  # its second seed has not begun
        stored = {"format": "paynme seeds", "version": 1, "settings": settings.to_dict()}
        Path("seeds.json").write_text(json.dumps(stored | {"seeds": 2}))
    assert main(command.split()) == 2
    said, left = capsys.readouterr().err, "130,000" if run == "seed-0" else "25,000"
    assert f"about {left} requests" in said and "--yes" in said and not server.requests


def test_a_run_begun_with_an_earlier_prompt_goes_on_with_a_warning():
    shutil.copy(SAMPLES / "arena-v1-text.json", "run.json")
    assert arena.resume("run.json", [text_agent(last_legal)]).deals == 1
    stored = json.loads(Path("run.json").read_text())
    Path("run.json").write_text(json.dumps(stored | {"planned_deals": 2}))
    with pytest.warns(UserWarning, match="mixes two prompts"):
        assert arena.resume("run.json", [text_agent(last_legal)]).deals == 2
