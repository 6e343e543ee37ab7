import functools
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

from naive import best_response as naive
from paynme_agents import arena, exact, make_agent
from paynme_agents._core import tree
from paynme_agents.exact import exploitability
from paynme_agents.trained import champion
from paynme_cli.main import main
from paynme_env import GinRules, PayMeRules, RummyRules, cards, rules_from_dict
from paynme_env._core.bits import unpack
from paynme_env._core.engine import MARGIN


def pay_me(ranks, suits, jokers=0, **options):
    short = {"ranks": ranks, "suits": suits, "jokers_per_deck": jokers}
    return PayMeRules(**{"rounds": (1,), "max_turns": 1, **short} | options)


def gin(ranks, suits, **options):
    return GinRules(**{"max_rounds": 1, "cards_dealt": 3, "ranks": ranks, "suits": suits} | options)


JOKERS, GIN = pay_me(5, 1, jokers=4), gin(5, 2, max_takes=1, knock_limit=4)
CLASSIC = gin(5, 2, max_takes=2, knock_limit=7, **GinRules.presets["gin-classic"])
TINY = "--rule rounds=1 --rule max_turns=1 --rule ranks=5 --rule suits=1 --rule jokers_per_deck=4"


class Whimsical:
    """Its probabilities turn on every number of its observation. It never plays some moves."""

    def __init__(self, rules, seed=0):
        self.weights = np.random.default_rng(0).integers(97, size=rules.observation_size)
        self.rng = np.random.default_rng(seed)

    def evaluate(self, observation, mask):
        whim = (observation @ self.weights)[:, None] * np.arange(1, mask.shape[1] + 1) % 11
        odds = np.where(whim < 4, 0, whim) * mask
        odds = np.where(odds.any(axis=1, keepdims=True), odds, mask)
        return odds / odds.sum(axis=1, keepdims=True), np.zeros(len(mask))

    def act(self, observation, mask):
        running = self.evaluate(observation, mask)[0].cumsum(axis=1)
        return (running > self.rng.random((len(mask), 1)) * running[:, -1:]).argmax(axis=1)


class Decided(Whimsical):
    def act(self, observation, mask):
        return self.evaluate(observation, mask)[0].argmax(axis=1)


def whims(rules):
    agent = Whimsical(rules)
    return lambda rows, masks: agent.evaluate(rows, masks)[0]


@pytest.mark.slow
def test_the_figure_is_that_of_a_recursion_over_real_games():
    rules = pay_me(3, 1, decks=3, costs=range(1, 14), wild_cost=None)
    found = exploitability(Whimsical, rules, mixed=True)
    assert found.exploitability == pytest.approx(naive.exploitability(rules, whims(rules)), 1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "face_up", "hand"),
    [
        (pay_me(4, 2, jokers=1, wild_twos=False), "JK", "AH 2H 3H"),
        (JOKERS, "JK", "5S JK JK"),
        (pay_me(3, 1, decks=3, max_turns=2, reshuffles=1, open_last_turn=True), "AS", "AS 2S 2S"),
        (GIN, "3S", "AS 2H 5H"),
        (CLASSIC, "3S", "AS 2H 5H"),
    ],
    ids=["one joker", "four jokers", "reshuffles", "gin", "classic gin"],
)
def test_a_hand_wins_what_the_recursion_finds(rules, face_up, hand):
    """In Pay Me, the worth of each of these hands turns on draws from a reshuffled stock."""
    whole, (face_up,), hand = tree.Tree(rules, MARGIN), cards.parse(face_up), cards.parse(hand)
    for seat in (0, 1):
        root = whole.root(face_up, seat)
        tree.Walk(whole, whims(rules), lambda *_: None).solve(root)
        own = next(
            own for own in root.holdings if unpack(whole.pack.hands[own["hand"]]) == tuple(hand)
        )
        wins = naive.best_response(rules, whims(rules), face_up, seat, tuple(hand))
        assert 2 * own["reach"] * own["value"] == pytest.approx(wins, 1e-9)


def margin_and_error(player, agent, rules, deals):
    own = arena.play([player, agent], rules, deals, seed=1, luck=False).to_dict()["agents"][0]
    return own["margin"], own["margin_ci"][1] - own["margin"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "rules"),
    [
        ("random", JOKERS),
        (Whimsical, pay_me(3, 1, decks=3, max_turns=2, reshuffles=2)),
        (Decided, pay_me(3, 3, wild_twos=False, max_turns=2)),
        ("expert", gin(5, 2, max_takes=3, oklahoma=True)),
        ("champion", GIN),
        ("expert", CLASSIC),
    ],
)
def test_the_response_wins_what_was_computed_and_no_other_agent_wins_more(agent, rules):
    found = exploitability(agent, rules, mixed=agent is Whimsical)
    margin, error = margin_and_error(pickle.loads(pickle.dumps(found.response)), agent, rules, 4000)
    assert found.exploitability > 4 * error
    assert margin == pytest.approx(found.exploitability, abs=1.5 * error)
    for other in ("greedy", "champion"):
        margin, error = margin_and_error(other, agent, rules, 300)
        assert margin - error < found.exploitability


def test_threads_do_not_change_the_result():
    one, three = (exploitability("random", GIN, threads=threads) for threads in (1, 3))
    assert one == three
    assert np.array_equal(one.response._moves, three.response._moves)


def test_a_saved_network_is_played_mixed_or_at_its_best_move(tmp_path):
    champion(JOKERS).policy.save(tmp_path / "latest.safetensors")
    best, mixed = (exploitability(tmp_path, JOKERS, mixed) for mixed in (False, True))
    assert best == exploitability("champion", JOKERS)
    assert mixed.information_states > best.information_states
    assert mixed.exploitability != best.exploitability


def test_the_win_reward_is_what_the_response_wins_more_often_than_it_loses():
    found = exploitability("random", JOKERS, reward="win")
    own = arena.play([found.response, "random"], JOKERS, 2000, luck=False).to_dict()["agents"][0]
    assert 2 * own["win_rate"] - 1 == pytest.approx(found.exploitability, abs=0.03)


def test_a_response_keeps_to_its_rules_and_plays_on_against_any_opponent():
    response = exploitability("greedy", JOKERS).response
    assert margin_and_error(response, "random", JOKERS, 200)[0] > 0
    with pytest.raises(ValueError, match="only by its own rules"):
        make_agent(response, GIN)


class Remembering(Decided):
    def act(self, observation, mask, context):
        return super().act(observation, mask)


class Stateful(Decided):
    stateful = True


class Moody(Decided):
    """It counts its calls, and does not say so."""

    calls = 0

    def act(self, observation, mask):
        self.calls += 1
        return mask.argmax(axis=1) if self.calls % 2 else super().act(observation, mask)


class Seeded(Decided):
    def __init__(self, rules, seed):
        self.weights = np.random.default_rng(seed).integers(97, size=rules.observation_size)


class Illegal(Decided):
    def act(self, observation, mask):
        return mask.argmin(axis=1)


class Answering(Decided):
    def __init__(self, answer, rules, seed):
        self.evaluate = lambda observation, mask: answer(mask)


@pytest.mark.parametrize(
    ("agent", "mixed", "cause"),
    [
        (Remembering, False, "has memory"),
        (Stateful, False, "has memory"),
        (Moody, False, "hidden chance or memory"),
        (Whimsical, False, "hidden chance"),
        (Seeded, False, "hidden chance"),
        ("search-v0", False, "hidden chance"),
        (Illegal, False, "is not legal"),
        ("greedy", True, "has no `evaluate`"),
        (functools.partial(Answering, lambda mask: mask / 2), True, "must return probabilities"),
        (functools.partial(Answering, lambda mask: (mask, 0)), True, "sum to 1"),
        (functools.partial(Answering, lambda mask: (mask * np.nan, 0)), True, "sum to 1"),
    ],
)
def test_an_agent_is_refused_with_the_cause(agent, mixed, cause):
    with pytest.raises(ValueError, match=cause):
        exploitability(agent, JOKERS, mixed)


@pytest.mark.parametrize(
    ("rules", "reward", "cause"),
    [
        (pay_me(13, 4, players=3), "margin", "two players, not 3"),
        (pay_me(5, 2, rounds=(1, 1)), "margin", "one round, and these rules allow 2"),
        (gin(5, 2, max_rounds=3), "margin", "one round, and these rules allow 3"),
        (JOKERS, "points", "not zero-sum"),
        (pay_me(13, 4), "margin", "292,825 different hands, and the limit is 8,192"),
        (RummyRules(max_rounds=1), "margin", "different hands"),
        (pay_me(7, 2, max_turns=2), "margin", "limit of 300,000,000"),
        (pay_me(3, 3, max_turns=16000, reshuffles=9), "margin", "too large"),
        (gin(5, 2), "margin", "too large"),
    ],
)
def test_a_game_is_refused_with_the_cause(rules, reward, cause):
    with pytest.raises(ValueError, match=cause):
        exploitability("random", rules, reward=reward)


def test_a_walk_stops_at_the_limit_even_if_the_sample_missed_it(monkeypatch):
    monkeypatch.setattr(tree.Walk, "sample", lambda *_: None)
    monkeypatch.setattr(exact, "MOST_POSITIONS", 10_000)
    with pytest.raises(ValueError, match="limit of 10,000"):
        exploitability("random", rules_from_dict({"game": "gin-small"}))


def test_the_command_prints_the_figures(capsys, monkeypatch):
    found, words = exploitability("random", JOKERS), ["exploit", "random", "--exact", *TINY.split()]
    assert main([*words, "--json", "--mixed"]) == 0
    assert json.loads(capsys.readouterr().out) == {
        "exploitability": found.exploitability,
        "information_states": found.information_states,
    }
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main(words) == 0
    printed, progress = capsys.readouterr()
    assert f"{found.exploitability:.4f}" in printed
    assert "0/12" in progress


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--exact --minutes 1", "takes no --minutes"),
        ("--exact --out there", "takes no --out"),
        ("--exact --reward points", "not zero-sum"),
        ("--mixed", "needs --exact"),
    ],
)
def test_the_command_refuses_a_flag_that_it_would_not_heed(flags, cause, capsys):
    assert main(["exploit", "greedy", "--game", "gin-small", *flags.split()]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.slow
def test_the_command_needs_no_torch():
    code = "import sys; sys.modules['torch'] = None; from paynme_cli.main import main; exit(main())"
    words = ["exploit", "champion", "--exact", *TINY.split()]
    subprocess.run([sys.executable, "-c", code, *words], check=True, timeout=120)
