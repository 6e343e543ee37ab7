"""Prompts, the reading of answers, and what a slow agent's run keeps."""

import dataclasses
import functools
import itertools
import json
import re
import threading
import time
from pathlib import Path

import pytest

from paynme_agents import arena, make_agent, text_agent
from paynme_agents.greedy import GreedyAgent
from paynme_agents.text._reading import last_move
from paynme_env import GAMES, Game, PayMeRules, RummyRules, cards, records
from support.chat_server import last_legal, legal_moves
from support.entrants import every_game, figures
from support.positions import play

ONE_ROUND = PayMeRules(rounds=(1,), max_turns=4)


@pytest.mark.parametrize(
    ("answer", "move"),
    [
        ("discard 7H", "discard 7H"),
        ("I could draw discard, but it is no use.\n\n**Move:** `Draw Stock`.", "draw stock"),
        ("I'll draw from the discard pile!", "draw discard"),
        ("draw discard 7H", "draw discard"),
        ('{"move": "discard 10♥"}', "discard 10H"),
        ("Discard the joker\n\nGood luck.", "discard JK"),
        ("PAYME kd", "pay me KD"),
        ("pay me as my hand is complete", "pay me"),
        ("pay me as", "pay me AS"),
        ("discard AS as it is loose", "discard AS"),
        ("I could discard KS, but no: discard 11H 7H", None),
        ("I resign", None),
        ("", None),
        ("discard " * 100_000, None),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_the_move_is_read_from_the_end(answer, move):
    found = last_move(PayMeRules(), answer)
    assert (found if found is None else PayMeRules().action_name(found)) == move


@pytest.mark.parametrize("kind", GAMES.values())
def test_every_action_can_be_read(kind):
    rules = kind()
    for action, name in enumerate(rules.action_names):
        assert last_move(rules, f"Not draw stock, I think. So: {name}.") == action
        assert last_move(rules, name.lower()) == action


def test_a_meld_that_is_none_does_not_fall_back_on_an_earlier_thought():
    assert last_move(RummyRules(), "I could discard KS. meld 7H 8H 9D") is None


def asked(game, answers, **options):
    """The agent's move, and its prompts."""
    prompts, answers = [], iter(answers)
    agent = text_agent(lambda p: prompts.append(p) or next(answers), **options)(game.rules)
    (action,) = agent.act(game.observe(game.player)[None], game.action_mask()[None])
    return game.rules.action_name(action), prompts


def test_a_bad_answer_is_explained_and_asked_for_again():
    game = Game.from_deal(PayMeRules(), ["9H 9S KD", "4C 6D QS"], "9D")
    game.step("draw discard")
    move, prompts = asked(game, ["hmm", "pay me", "pay me KD"], retries=2)
    assert move == "pay me KD" and "You answered" not in prompts[0]
    assert '"hmm", but no move can be read' in prompts[2]
    assert "10 points of deadwood (KD)" in prompts[2]
    assert legal_moves(prompts[2]) == [game.rules.action_name(a) for a in game.legal_actions()]
    with pytest.raises(ValueError, match="it answered 'pay me', but `pay me` is not legal"):
        asked(game, ["hmm", "pay me", "pay me KD"])


def test_a_forced_move_is_not_asked_for():
    game = Game.from_deal(PayMeRules(), ["9H 9S KD", "4C 6D QS"], "9D")
    play(game, "draw discard", "pay me KD")
    assert asked(game, []) == ("draw stock", [])


@every_game
def test_a_prompt_has_the_rules_and_the_history_and_no_hidden_card(short):
    prompts, rules = [], short()
    factory = text_agent(lambda p: prompts.append(p) or last_legal(p), concurrency=1)
    arena.play([factory, "greedy"], rules, 1, names=["mine", "other"], record="all.jsonl")
    expected = 0
    for record in records.read("all.jsonl"):
        game, seat = record.start(), record.players.index("mine")
        for action in record.actions:
            if game.player == seat and len(game.legal_actions()) > 1:
                position, events = rules.describe(game.observe(seat)), game.events(seat)
                prompt = next(p for p in prompts if position in p and str(events[-1]) in p)
                seen = {c for event in events for c in (*event.cards, event.face_up)}
                named = re.findall(r"\b(?:10|[2-9AJQK])[SHDC]\b", prompt.partition("HISTORY")[2])
                assert rules.explain() in prompt and set(cards.ids(named)) <= seen
                assert len(prompt) < 7000
                expected += 1
            game.step(action)
    assert len(prompts) == expected


def test_matches_advance_together_up_to_the_concurrency():
    lock, together, most, now = threading.Lock(), threading.Barrier(4, timeout=60), [0], [0]
    calls = itertools.count()

    def ask(prompt):
        with lock:
            now[0] += 1
            most[0] = max(most[0], now[0])
        if next(calls) < 4:
            together.wait()
        with lock:
            now[0] -= 1
        return last_legal(prompt)

    arena.play([text_agent(ask, concurrency=4), "greedy"], ONE_ROUND, 8, luck=False)
    assert most == [4]


@every_game
def test_a_slow_agent_meets_the_same_deals_and_luck_as_a_fast_one(short):
    class Slow(GreedyAgent):
        concurrency = 3

    rules = short()
    slow, fast = (arena.play([kind, "expert"], rules, 5, seed=4) for kind in (Slow, GreedyAgent))
    assert slow.adjusted_margins.tolist() == fast.adjusted_margins.tolist()
    plans = [dataclasses.replace(result._plan, deals=300) for result in (slow, fast)]
    assert plans[0].deal_seeds(234) == plans[1].deal_seeds(2)[34]
    assert (plans[0].seating(234) == plans[1].seating(2)[34]).all()


@pytest.mark.slow
@pytest.mark.parametrize("concurrency", [1, 6])
@pytest.mark.parametrize("stop", [KeyboardInterrupt, TimeoutError])
def test_a_resumed_run_pays_for_no_finished_deal_again(concurrency, stop):
    def run(calls_left, go):
        def ask(prompt):
            if next(calls_left) <= 0:
                raise stop
            return last_legal(prompt)

        return go([text_agent(ask, concurrency=concurrency), "greedy"])

    def start(agents, **files):
        return arena.play(agents, ONE_ROUND, 10, luck=False, **files)

    whole = run(itertools.repeat(1), functools.partial(start, transcripts="whole.jsonl"))
    calls = len(Path("whole.jsonl").read_text().splitlines())
    with pytest.raises((arena.Interrupted, arena.AgentError)):
        run(itertools.count(calls * 3 // 4, -1), functools.partial(start, out="run.json"))
    stored = json.loads(Path("run.json").read_text())
    finished = {*range(len(stored["blocks"])), *map(int, stored.get("blocks_ahead", ()))}
    resumed = run(itertools.repeat(1), lambda a: arena.resume("run.json", a, transcripts="t.jsonl"))
    again = {json.loads(line)["deal"] for line in Path("t.jsonl").read_text().splitlines()}
    assert finished and again == set(range(10)) - finished
    assert figures(resumed) == figures(whole)


def test_a_deal_that_finishes_early_is_saved_before_the_run_ends():
    class Slow(GreedyAgent):
        concurrency = 3

        def act(self, observation, action_mask):
            while self.is_in_deal_0 and "blocks_ahead" not in Path("run.json").read_text():
                time.sleep(0.01)
            if self.is_in_deal_0:
                raise KeyError("late")
            return super().act(observation, action_mask)

    def factory(rules, seed):
        agent = Slow(rules)
        agent.is_in_deal_0 = seed == first_seed
        return agent

    factory.concurrency, factory.identity = 3, "slow"
    first_seed = arena.play(["greedy"] * 2, ONE_ROUND, 1, luck=False)._plan.agent_seeds(0, 0)[0]
    with pytest.raises(arena.AgentError, match="late"):
        arena.play([factory, "greedy"], ONE_ROUND, 4, luck=False, out="run.json")
    stopped = arena.load("run.json")
    assert stopped.deals == 0 and stopped._ahead
    first_seed = None
    assert arena.resume("run.json", [factory]).deals == 4


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: text_agent("gpt"), "ask must be a function"),
        (lambda: text_agent(print, retries=-1), "retries must be from 0"),
        (lambda: text_agent(print, concurrency=0), "concurrency must be from 1"),
        (lambda: make_agent("llm=", ONE_ROUND), "name the model"),
        (lambda: arena.play([text_agent(print), "greedy"], ONE_ROUND, precision=0.1), "give deals"),
        (lambda: arena.play(["greedy"] * 2, ONE_ROUND, transcripts="t"), "this run has none"),
        (lambda: arena.play([text_agent(len), "greedy"], ONE_ROUND), "ask must return text"),
    ],
)
def test_a_mistake_is_named(make, words):
    with pytest.raises(ValueError, match=words):
        make()
