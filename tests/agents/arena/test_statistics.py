"""Intervals, ratings and the luck adjustment, on samples whose truth is known."""

import itertools

import numpy as np
import pytest

import simulated_intervals
from paynme_agents import arena, estimates, make_agent
from paynme_agents._core.luck import DEALT, DRAWN, Meter
from paynme_agents.arena._figures import NO_BOUND, adjusted, ratings
from paynme_agents.estimates import Z, mean_interval, rate_interval
from paynme_env import BatchEnv, PayMeRules, RummyRules
from support.entrants import QUICK, Careless, every_game


def test_wins_and_losses_alone_get_agresti_and_coulls_interval():
    centre = (30 + Z**2 / 2) / (40 + Z**2)
    half = Z * np.sqrt(centre * (1 - centre) / (40 + Z**2))
    assert rate_interval(np.repeat([1.0, 0], [30, 10])) == pytest.approx(
        [centre - half, centre + half]
    )


@pytest.mark.parametrize("deals", [20, 300])
@pytest.mark.parametrize("chances", [(0.1, 0.8, 0.1), (0.05, 0.7, 0.25), (0, 0.02, 0.98)])
def test_win_rate_intervals_hold_the_truth(deals, chances):
    truth = chances[1] / 2 + chances[2]
    samples = np.random.default_rng(0).choice([0, 0.5, 1], (1000, deals), p=chances)
    assert np.mean([low <= truth <= high for low, high in map(rate_interval, samples)]) > 0.935


def test_margin_intervals_hold_the_truth_even_if_few_deals_differ():
    rng = np.random.default_rng(0)
    for share, least, most in ((1, 0.935, 0.97), (0.02, 0.935, 1)):
        samples = rng.normal(10, 30, (1000, 100)) * (rng.random((1000, 100)) < share)
        intervals = [mean_interval(sample, 50) for sample in samples]
        assert least < np.mean([low <= 10 * share <= high for low, high in intervals]) <= most


@pytest.mark.parametrize("deals", [1, 2, 60])
@pytest.mark.parametrize("opponent", ["random", "greedy"])
def test_no_interval_has_zero_width(deals, opponent):
    result = arena.play(["greedy", opponent], PayMeRules(rounds=(3, 5, 7, 9, 11)), deals)
    assert (result.wins[:, 0] == (1 if opponent == "random" else 0.5)).all()
    for agent, name in itertools.product(
        result.to_dict()["agents"], ["win_rate", "margin", "adjusted_margin"]
    ):
        low, high = agent[f"{name}_ci"]
        assert -np.inf < low <= agent[name] <= high < np.inf
        assert low < high
    low, high = result.to_dict()["agents"][1]["rating_ci"]
    assert -np.inf < low < high < np.inf


@pytest.mark.slow
@pytest.mark.parametrize("name", simulated_intervals.TRIALS)
def test_every_kind_of_interval_holds_the_truth(name):
    assert simulated_intervals.held(simulated_intervals.TRIALS[name], 400, seed=0) > 0.92


@pytest.mark.parametrize("players", range(2, 9))
def test_a_win_rates_interval_holds_it_and_never_leans_away_from_the_fair_share(players):
    rng = np.random.default_rng(players)
    for deals, chance in itertools.product((1, 2, 5, 200), (0, 0.05, 1 / players, 0.4, 0.9, 1)):
        found = estimates.rate(rng.binomial(players, chance, deals) / players, players)
        assert found.low <= found.value <= found.high and found.low < found.high
        if found.low > 0 and found.high < 1:
            lean = (found.low + found.high) / 2 - found.value
            assert lean * (1 / players - found.value) > -1e-12


def test_equals_at_a_table_of_seven_are_centred_on_the_fair_share():
    result = arena.play(["greedy"] * 7, PayMeRules(7, rounds=(1,)), 100, luck=False)
    for row in result.to_dict()["agents"]:
        assert np.mean(row["win_rate_ci"]) == pytest.approx(1 / 7)


def test_seeds_that_play_alike_are_no_surer_than_one_of_them():
    run = estimates.Estimate(0.77, 0.68, 0.84)
    found = estimates.across_seeds([run] * 3)
    assert (found.value, found.low, found.high) == pytest.approx((0.77, 0.68, 0.84))


@pytest.mark.parametrize("share", [0.0, 0.5, 1.0])
def test_a_mean_of_rates_stays_open_when_every_deal_comes_out_alike(share):
    few, many = (estimates.mean_of_rates([np.full(n, share)] * 6) for n in (10, 1000))
    assert few.low <= many.low <= many.value == share <= many.high <= few.high
    assert 0 < many.high - many.low < 0.005 and few.high - few.low > 0.1
    assert estimates.mean_of_rates([np.full(1, share)]) == estimates.Estimate(share, 0, 1)


def test_rates_weigh_the_same_and_a_copy_of_one_adds_no_certainty():
    long, short = np.random.default_rng(0).random((2, 2000))
    both = estimates.mean_of_rates([long, short[:50] / 2])
    assert both.value == pytest.approx(long.mean() / 2 + short[:50].mean() / 4)
    once, copied = estimates.mean(long), estimates.mean_of_rates([long] * 5)
    assert copied.high - copied.low == pytest.approx(once.high - once.low, rel=0.01)


def test_ahead_counts_the_others_who_finished_behind():
    result = arena.play(["expert", "greedy", "random", "greedy"], PayMeRules(4, rounds=(2,)), 20)
    scores = result._blocks[0].scores  # fewer points are better
    behind = (np.sign(scores[..., None, :] - scores[..., None]) + 1) / 2
    assert result.ahead == pytest.approx((behind.sum(axis=3) - 0.5).mean(axis=1) / 3)


def test_a_rating_is_left_open_on_the_side_that_no_result_bounds():
    """0 and 1 share their matches, as 1 and 2 do. 3 wins all of its own, and 4 loses all."""
    ahead = {pair: np.ones(20) for pair in itertools.combinations(range(5), 2)}
    ahead |= {(agent, 3): np.zeros(20) for agent in range(3)}
    ahead[0, 1] = ahead[1, 2] = np.resize([0, 0.5, 1], 20)
    _, intervals = ratings(ahead, 5, anchor=0)
    assert np.argwhere(abs(intervals) == NO_BOUND).tolist() == [[3, 1], [4, 0]]
    result = arena.play(["greedy", "greedy", "random"], PayMeRules(3, rounds=(3, 5, 7, 9)), 3)
    assert "[-inf, " in str(result)
    assert result.plot().axes[2].get_xlim()[0] > -NO_BOUND


def test_a_deals_own_result_has_no_say_in_how_its_luck_is_weighed():
    rng = np.random.default_rng(0)
    luck, margins = rng.normal(size=(1100, 3, 3)), rng.normal(size=(1100, 3))
    for deal in (0, 1099):

        def taken_out(margin, times, deal=deal):
            margins[deal], luck[deal] = margin, times * np.arange(9).reshape(3, 3)
            return margins[deal] - adjusted(margins, luck)[deal]

        assert taken_out(500, -3) == pytest.approx(-3 * taken_out(0, 1))


def test_the_weights_of_luck_are_learnt_from_the_other_deals():
    luck = np.random.default_rng(0).normal(size=(2000, 2, 3))
    margins = np.outer(5 + 3 * luck[:, 1, 1], [1, -1])
    assert adjusted(margins, luck)[:, 0] == pytest.approx(5, abs=0.4)


def luck_of(rules, states, actions, starting):
    env, meter = BatchEnv(rules, len(states)), Meter(rules, len(states))
    env._states, meter._starting = states, starting
    meter.add(env, np.array(actions, np.int64))
    return meter.totals


@pytest.mark.parametrize(
    "rules",
    [
        PayMeRules(rounds=(11, 1, 6)),
        PayMeRules(8, (11, 10), jokers_per_deck=4, ace_high=True, reshuffles=1),
        PayMeRules(3, (9,), wild_as_natural=False, lay_offs=False),
        RummyRules(max_rounds=2),
        RummyRules(6, max_rounds=2, max_turns=10),
    ],
    ids=lambda rules: f"{rules.game}-{rules.players}",
)
def test_luck_adds_up_to_nothing_over_all_that_could_have_come(rules):
    """Each card of the stock is put on top in turn, and each deal's hands are moved round."""
    env, greedy, spreads = BatchEnv(rules, 1), make_agent("greedy", rules), []
    step, dealt = env.reset(seed=4), True
    while not step.done[0]:
        actions, size = greedy.act(step.observation, step.action_mask), env._states["stock_size"][0]
        if dealt:
            states = env._states.repeat(rules.players)
            for turn in range(rules.players):
                hands = states["seats"]["hand"][turn, : rules.players]
                hands[:] = np.roll(hands, turn)
            luck = luck_of(rules, states, [1] * len(states), True)[..., DEALT]
            assert luck.any()
            assert luck.sum(axis=0) == pytest.approx(0, abs=1e-6)
        if actions[0] == 0 and size:
            states = env._states.repeat(size)
            states["round_done"] = False
            for turn in range(size):
                states["stock"][turn, :size] = np.roll(states["stock"][turn, :size], turn)
            luck = luck_of(rules, states, [0] * size, False)
            assert luck.sum(axis=0) == pytest.approx(0, abs=1e-6)
            spreads.append(luck[..., DRAWN].std())
        step = env.step(actions)
        dealt = step.round_done[0]
    assert np.mean(spreads) > 0.05


def test_a_stock_whose_order_is_known_brings_no_luck():
    rules = RummyRules()
    env = BatchEnv(rules, 1)
    step = env.reset(seed=0)
    while not rules.decode(step.observation[0]).stock_is_public or not step.action_mask[0, 0]:
        step = env.step(step.action_mask.argmax(axis=1))
    assert not luck_of(rules, env._states, [0], False).any()


@pytest.mark.slow
@every_game
@pytest.mark.parametrize("players", [2, 4])
def test_the_adjusted_margin_agrees_with_the_raw_one_and_is_steadier(short, players):
    result = arena.play([Careless, *["greedy"] * (players - 1)], short(players), 600)
    raw, fair = result.margins[:, 0], result.adjusted_margins[:, 0]
    assert abs((raw - fair).mean()) < 3 * (raw - fair).std() / np.sqrt(600)
    assert fair.var() < (0.75 if players == 2 else 0.95) * raw.var()


def test_without_luck_there_are_no_adjusted_figures():
    result = arena.play(["random", "greedy"], QUICK, 5, luck=False)
    assert result.to_dict()["agents"][0]["adjusted_margin"] is None
    assert "adjusted" not in str(result)
    with pytest.raises(ValueError, match="luck=False"):
        _ = result.adjusted_margins
