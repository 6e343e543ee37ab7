"""The experiment code that the notebooks use, against one game at a time and against SciPy."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

from paynme_agents import estimates, make_agent, studies
from paynme_agents.estimates import Estimate
from paynme_agents.expert import ExpertAgent
from paynme_env import Game, PayMeRules, RummyRules, cards

every_table = pytest.mark.parametrize(
    "rules",
    [PayMeRules(rounds=(3, 1)), PayMeRules(players=3, rounds=(2,)), RummyRules(max_rounds=2)],
    ids=["pay-me", "pay-me-3", "rummy"],
)


def played_alone(agents, rules, seed):
    """The finished game, each seat's margin, and seat 0's observation and action at its moves."""
    game, made = Game(rules, seed), [make_agent(agent, rules) for agent in agents]
    margins, moves = np.zeros(rules.players), []
    while not game.done:
        seen = game.observe(game.player)
        (action,) = made[game.player].act(seen[None], game.action_mask()[None])
        if game.player == 0:
            moves.append((seen, action))
        game.step(action)
        margins += game.rewards("margin")
    return game, margins, moves


@every_table
def test_matches_are_those_of_single_games(rules):
    agents = ["expert", *["greedy"] * (rules.players - 1)]
    played = studies.play(agents, rules, 20, seed=1)
    for i in range(20):
        seed = played.env.game(i).seed
        start, (end, margins, _) = Game(rules, seed), played_alone(agents, rules, seed)
        assert played.first[i] == start.player
        assert np.array_equal(played.hands[i], [cards.counts(h) for h in start.snapshot().hands])
        assert played.margins[i] == pytest.approx(margins)
        assert tuple(np.flatnonzero(played.wins[i])) == end.winners
    assert played.wins.sum(axis=1) == pytest.approx(1)


@every_table
def test_a_comparison_forks_at_the_first_different_choice(rules):
    variant, others = partial(ExpertAgent, version=0, wait=7), ["greedy"] * (rules.players - 1)
    both = studies.compare("expert-v0", variant, "greedy", rules, 30, seed=2)
    for i in range(30):
        seed = both.usual.env.game(i).seed
        _, usual, moves = played_alone(["expert-v0", *others], rules, seed)
        _, varied, varied_moves = played_alone([variant, *others], rules, seed)
        forks = [a[0] for a, b in zip(moves, varied_moves, strict=False) if a[1] != b[1]]
        assert both.gains[i] == pytest.approx(varied[0] - usual[0])
        assert both.forked[i] == bool(forks)
        assert not forks or np.array_equal(both.observation[i], forks[0])
    assert 0 < both.forked.sum() < 30


@pytest.mark.parametrize(
    ("players", "seated"), [(2, [[0], [1], [0]]), (3, [[0, 1]] * 3), (4, [[0, 1, 0], [1, 0, 1]])]
)
def test_a_comparison_takes_mixed_opponents(players, seated):
    rules, mixed = PayMeRules(players, rounds=(5,)), ["greedy", "champion-v1"]
    both = studies.compare("greedy", "expert-v0", mixed, rules, 12, seed=2)
    assert both.opponents[: len(seated)].tolist() == seated
    for i, places in enumerate(both.opponents):
        others, seed = [mixed[place] for place in places], both.usual.env.game(i).seed
        for agent, played in (("greedy", both.usual), ("expert-v0", both.varied)):
            assert played.margins[i] == pytest.approx(
                played_alone([agent, *others], rules, seed)[1]
            )
    assert not studies.compare("greedy", "greedy", "greedy", rules, 2).opponents.any()
    with pytest.raises(ValueError, match="number of opponents"):
        studies.compare("greedy", "greedy", [], rules, 2)


def test_a_seed_repeats_and_random_players_differ():
    rules = PayMeRules(rounds=(1,))
    one, same, other = (studies.play(["random"] * 2, rules, 50, seed).points for seed in (1, 1, 2))
    assert np.array_equal(one, same) and not np.array_equal(one, other)
    assert studies.compare("random", "random", "greedy", rules, 50).forked.any()


def answering(answer, **more):
    return lambda rules, seed: SimpleNamespace(act=lambda seen, mask: answer(len(seen)), **more)


@pytest.mark.parametrize(
    ("agents", "matches", "message"),
    [
        (["greedy"], 5, "list of 2"),
        ("ab", 5, "list of 2"),
        (["greedy", "nobody"], 5, "unknown agent"),
        (["greedy"] * 2, 0, "matches must be from 1"),
        (["greedy"] * 2, 10**9, "matches must be from 1"),
        (["greedy", answering(lambda n: np.full(n, -1))], 5, "seat 1 must"),
        (["greedy", answering(lambda n: 0)], 5, "seat 1 must"),
        (["greedy", answering(np.zeros)], 5, "seat 1 must"),
        (["greedy", answering(lambda n: np.zeros(n, int))], 5, "not legal"),
        (["greedy", answering(np.zeros, stateful=True)], 5, "stateful"),
    ],
)
def test_a_bad_study_is_refused(agents, matches, message):
    with pytest.raises(ValueError, match=message):
        studies.play(agents, PayMeRules(), matches)


def test_a_mean_has_students_interval():
    samples = np.random.default_rng(0).normal(size=9)
    found = estimates.mean(samples)
    assert found.value == pytest.approx(samples.mean())
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_1samp(samples, 0).confidence_interval()
    )
    assert estimates.mean([3]) == Estimate(3, -np.inf, np.inf)


def test_a_rate_stays_open_when_nothing_happened():
    never = estimates.rate([False] * 100)
    assert never.value == never.low == 0 and 0.03 < never.high < 0.05


def test_a_slopes_interval_holds_the_truth_when_the_spread_varies():
    rng, held = np.random.default_rng(0), []
    for _ in range(1000):
        x = rng.normal(size=200)
        y = 5 + 2 * x + rng.normal(size=200) * abs(x)
        found = estimates.slope(x, y)
        held.append(found.low < 2 < found.high)
    assert found.value == pytest.approx(np.polyfit(x, y, 1)[0])
    assert 0.93 < np.mean(held) < 0.97
    assert estimates.slope([0, 0, 1], [1, 2, 3]).high == np.inf


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (estimates.mean, [[]], "empty"),
        (estimates.mean, [[1, np.nan]], "finite"),
        (estimates.mean, [[[1, 2]]], "flat"),
        (estimates.mean, [["1"]], "numbers"),
        (estimates.rate, [[0, 2]], "from 0 to 1"),
        (estimates.slope, [[1, 2], [1]], "equally long"),
        (estimates.slope, [[1, 1], [1, 2]], "two values"),
    ],
)
def test_bad_samples_are_refused(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)


def test_an_estimate_is_shown_with_its_interval():
    estimate, axes = Estimate(0.5, 0.25, 0.75), Figure().subplots()
    assert (f"{estimate:+.0%}", str(estimate)) == ("+50% [+25%, +75%]", "0.5 [0.25, 0.75]")
    estimates.plot(axes, [3], [estimate])
    assert axes.lines[0].get_xydata().tolist() == [[3, 0.5]]
    assert axes.collections[0].get_segments()[0].tolist() == [[3, 0.25], [3, 0.75]]
