"""The versions of `search` that stand on a champion."""

import functools

import numpy as np
import pytest

import blunders
import search_gain
from paynme_agents import make_agent
from paynme_agents import search as guided
from paynme_agents._core import simulator
from paynme_agents._core.profile import profile_of
from paynme_agents._judge import Judge
from paynme_agents.random import RandomAgent
from paynme_agents.registry import identify
from paynme_agents.search import SearchAgent
from paynme_env import Game, GinRules, PayMeRules, RummyRules
from paynme_env._core.state import DRAW_DISCARD
from paynme_env.batch import batch_of
from support.positions import (
    TABLES,
    after,
    every_game,
    every_table,
    name_of,
    pickled,
    play,
    positions,
)
from support.tables import move, play_matches

search = functools.partial(SearchAgent, play_outs=32)
every_version = pytest.mark.parametrize(
    ("rules", "version"),
    [
        pytest.param(rules, version, id=f"{name_of(rules)}-v{version}")
        for rules in TABLES[::3]
        for version in profile_of(rules).guides
    ],
)


@pytest.fixture(autouse=True, scope="module")
def few_rounds_for_the_chance_of_winning():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(simulator, "_AGENTS_ROUNDS", 32)
        yield
    simulator.model_from_play.cache_clear()


def champion_of(rules, version=2):
    return make_agent(f"champion-v{profile_of(rules).guides[version].champion}", rules)


def position(game):
    return game.observe(game.player)[None], game.action_mask()[None]


@pytest.mark.slow
@every_table
def test_every_move_is_legal_and_a_finished_match_gets_0(rules):
    *_, last = play_matches(rules, agent := search(rules), matches=1, noise=0.3)
    assert last.done.all()
    assert agent.act(last.observation, last.action_mask).tolist() == [0]


@every_version
def test_without_play_outs_it_is_the_champion(rules, version):
    agent, champion = search(rules, play_outs=0, version=version), champion_of(rules, version)
    for game in positions(rules, 0):
        assert game.done or move(agent, game) == move(champion, game)


@pytest.mark.slow
@every_version
def test_a_move_depends_on_the_position_and_the_seed_alone(rules, version):
    games = [game.copy() for game in positions(rules, 1) if not game.done][:40]
    rows, masks = map(np.concatenate, zip(*map(position, games), strict=True))
    agent = search(rules, 5, version=version)
    actions = agent.act(rows, masks).tolist()
    assert pickled(agent).act(rows[::-1].astype(float), masks[::-1] == 1).tolist() == actions[::-1]


@every_game
def test_it_thinks_for_itself_and_the_seed_matters(rules):
    agents = champion_of(rules), *(search(rules, s, play_outs=64) for s in (0, 1))
    games = (game for seed in range(20) for game in positions(rules, seed) if not game.done)
    moves = ([move(agent, game) for agent in agents] for game in games)
    assert any(first == champions != second for champions, first, second in moves)


@pytest.mark.slow
@every_version
def test_a_garbled_observation_gets_a_legal_move_or_an_error(rules, version):
    agent, rng = search(rules, version=version), np.random.default_rng(0)
    low, high = rules.observation_bounds
    for game in positions(rules, seed=1):
        row, mask = position(game)
        places = rng.integers(row.size, size=rng.integers(1, 4))
        row[0, places] = rng.integers(low[places], high[places], endpoint=True)
        try:
            (action,) = agent.act(row, mask)
        except ValueError:
            continue
        assert mask[0, action] or action == 0


def naive_worth(judge, state, first, turns):
    """One play-out, a move at a time."""
    agent, env = judge.agent, batch_of(judge.agent.rules, state[None].copy())
    step = env.step([first])
    while not step.round_done[0]:
        chances, values = agent.evaluate(step.observation, step.action_mask)
        if step.player[0] == 0 and env._states["turns"][0] >= state["turns"] + 2 * turns:
            return values[0]
        step = env.step(chances.argmax(axis=1))
    model = simulator.model_from_play(agent.policy, agent.rules, judge.futures)
    sign, played, dealer = agent.rules.sign, state["rounds_played"], state["dealer"]
    before = model.chances(sign * state["seats"]["total"][:2], played, dealer)
    return (model.chances(sign * step.scores, played + 1, 1 - dealer) - before)[0, 0]


@every_game
def test_play_outs_in_a_batch_are_worth_what_they_are_one_by_one(rules):
    judge, agreed = Judge(champion_of(rules), futures=64), []
    for count, game in enumerate(positions(rules, 2)):
        moves = np.array([action for action in game.legal_actions() if action != DRAW_DISCARD][:2])
        if count % 7 or game.done or (dealt := judge.deals(position(game)[0][0], 3, 0)) is None:
            continue
        naive = [[naive_worth(judge, state, first, 2) for first in moves] for state in dealt]
        agreed += np.isclose(judge.worths(dealt, moves, 2), naive, atol=1e-5).ravel().tolist()
    assert len(agreed) > 10 and np.mean(agreed) > 0.9  # a tie may round the other way


def first_deals(rules, count):
    return Judge(champion_of(rules)).guesses(position(Game(rules, 0))[0][0], count, 0)[0]


def test_after_either_draw_the_next_player_gets_the_same_card():
    games, _ = simulator.each_on_each(first_deals(PayMeRules(rounds=(5,)), 4), np.arange(2))
    size, (drew, took) = games["stock_size"][0], (games["stock"][first::2] for first in (0, 1))
    assert (took[:, size - 1] == drew[:, size - 2]).all()
    assert (np.sort(took[:, :size]) == np.sort(drew[:, :size])).all()


def test_the_next_draws_are_spread_evenly_and_no_card_is_lost():
    shuffled = first_deals(GinRules(), 41 * 4)
    simulator.spread_draws(spread := shuffled.copy())
    size = shuffled["stock_size"][0]
    before, now = (dealt["stock"][:, :size] for dealt in (shuffled, spread))
    assert (np.sort(before) == np.sort(now)).all()
    for place in (-1, -2, -3):
        uneven, even = (np.unique(own[:, place], return_counts=True)[1] for own in (before, now))
        assert len(even) == 41 and even.std() < uneven.std() / 2


@pytest.mark.parametrize("version", [1, 2])
def test_a_hand_that_would_have_kept_its_discard_counts_for_little(version):
    rules, weights = RummyRules(), []
    own = search(rules, version=version)._search
    for pair in ("AS 6D", "KC KD"):
        hands = "2H 5C 7D 10S QH 3D 8C JS 4S 6H", f"{pair} 2C 3C 4C 7S 8S 9S 5H KH"
        game = Game.from_deal(rules, hands, "AC", "10D 2D")
        play(game, "draw stock", "discard 10D", "draw stock", "discard KH")
        weights += (own if version == 1 else own.judge)._weights(game._states).tolist()
    assert weights[0] > 3 * weights[1] > 0


def test_a_position_with_no_hidden_card_has_one_deal():
    rules = RummyRules(max_rounds=1)
    game, judge = Game(rules, 0), Judge(champion_of(rules))
    while game._states["stock_size"][0]:
        assert len(judge.deals(position(game)[0][0], 8, 0)) == 8
        game.step(game.legal_actions()[0])
    (dealt,) = judge.deals(position(game)[0][0], 8, 0)
    assert dealt["seats"]["hand"][1] == game._states[0]["seats"]["hand"][1 - game.player]


@pytest.mark.parametrize("name", ["search", "champion"])
@pytest.mark.parametrize(
    ("hand", "face_up"), [("JK 2S 8H", "3D"), ("JK 2S 8H", "JK"), ("2C 3S KH", "JK")]
)
def test_it_leaves_a_wild_card_that_no_meld_has_room_for(name, hand, face_up):
    game = Game.from_deal(rules := PayMeRules(), [hand, "4C 6D QS"], face_up)
    assert {move(make_agent(name, rules, seed), game) for seed in range(3)} == {"draw stock"}


@pytest.fixture
def made_up_worths(monkeypatch):
    """Makes the favourite worth 0 and the others `lead`, with noise. Lists the batches' sizes."""

    def make_up(lead, noise):
        sizes = []

        def worths(self, dealt, moves, turns):
            sizes.append(len(dealt) * len(moves))
            signs = np.resize([1, -1], (len(dealt), 1))
            return (np.arange(len(moves)) > 0) * (lead + noise * signs)

        monkeypatch.setattr(Judge, "worths", worths)
        monkeypatch.setattr(guided, "_LEAST_ODDS", 1e-30)
        monkeypatch.setattr(guided, "_LEAST_CHANCE", 1e-30)
        return sizes

    return make_up


@pytest.mark.parametrize(
    ("lead", "noise", "departs"), [(0.5, 0.1, True), (0, 0, False), (0.5, 100, False)]
)
def test_it_departs_from_the_champion_only_on_evidence(made_up_worths, lead, noise, departs):
    made_up_worths(lead, noise)
    game = after(rules := RummyRules(), 1)
    assert (move(SearchAgent(rules), game) != move(champion_of(rules), game)) == departs


@pytest.mark.parametrize("version", [1, 2])
def test_a_large_budget_is_spent_in_small_batches(made_up_worths, version):
    sizes, rules = made_up_worths(0, noise=100), RummyRules()
    move(search(rules, play_outs=5000, infer=False, version=version), after(rules, 1))
    assert max(sizes) <= guided._MOST_AT_ONCE < sum(sizes) <= 5000


@every_version
def test_results_name_the_weights_that_guide_it(rules, version):
    own = identify(f"search-v{version}", rules)
    assert own.weights_sha256 == champion_of(rules, version).weights_sha256
    assert identify("search", rules).full_name == "search-v2"
    assert identify("search-v0", rules).weights_sha256 is None


def test_a_game_without_search_v1_names_those_that_it_has():
    with pytest.raises(ValueError, match="has no search-v1; it has search-v0, search-v2"):
        make_agent("search-v1", GinRules())


@pytest.mark.slow
def test_the_estimate_of_a_gain_is_nil_for_the_champion_and_bears_out_a_loss():
    rules = GinRules(max_rounds=1)
    assert search_gain.measure(rules, champion_of(rules), 4, seed=0)["estimate"] == 0.5
    found = search_gain.measure(rules, RandomAgent(rules, 0), 6, seed=0)
    assert found["win_rate"] < 0.2 and found["estimate"] < 0.25


def having_taken_the_queen():
    hands = "4S 6S 7S 7H 7D 8D 9D 10D JD 4C", "AS 2H 3C 5H 9S 10C QS KH KC 5D"
    game = Game.from_deal(GinRules(), hands, "QD")
    game.step(DRAW_DISCARD)
    return game


@pytest.mark.slow
def test_the_miner_tells_a_blunder_from_a_good_move():
    game = having_taken_the_queen()
    rules, row, legal = game.rules, game.observe(0), np.array(game.legal_actions())
    played = [a for a in legal if rules.action_name(a) in ("discard 9D", "knock 6S")]
    decisions = [blunders.Decision(row, action, legal[legal != action]) for action in played]
    (found,) = blunders.blunders_among(Judge(champion_of(rules)), decisions)
    assert len(played) == 2 and found["played"] == "discard 9D"


@pytest.mark.parametrize("turns", [1, 3, 5, 7, 9, 11])
def test_the_champion_keeps_the_queen_that_it_took_for_its_run(turns):
    junk = "KS 2C JH 3S 8H KD AC 10H 2D QH JS 3D 9H AH 10S 5C 2S 9C 8S JC 3H"
    hands = "4S 6S 7S 7H 7D 8D 9D 10D JD 4C", "AS 2H 3C 5H 9S 10C QS KH KC 5D"
    thrown = [*junk.split()[: 2 * turns - 1], "QD"]
    game = Game.from_deal(rules := GinRules(), hands, "6H", thrown)
    play(game, "pass", "pass")
    for card in thrown:
        play(game, "draw stock", f"discard {card}")
    play(game, "draw discard")
    assert move(make_agent("champion", rules), game) != "discard QD"
