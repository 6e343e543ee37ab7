"""`search-v1`, in the games that ship it and in those where it is only measured."""

import functools

import numpy as np
import pytest

import unshipped
from paynme_agents import make_agent
from paynme_agents import search as guided
from paynme_agents._core import simulator
from paynme_agents._core.profile import PROFILES, profile_of
from paynme_agents.registry import identify
from paynme_agents.search import SearchAgent
from paynme_env import Game, PayMeRules, RummyRules
from paynme_env._core.state import DRAW_DISCARD
from paynme_env.batch import batch_of
from support.positions import TABLES, after, name_of, pickled, play, positions
from support.tables import move, play_matches

GUIDED = [rules for rules in TABLES if profile_of(rules).guide or rules.game in unshipped.GUIDES]
every_table = pytest.mark.parametrize("rules", GUIDED, ids=name_of)
every_game = pytest.mark.parametrize("rules", [r for r in GUIDED if r.players == 2], ids=name_of)
search = functools.partial(SearchAgent, version=1, play_outs=12)


@pytest.fixture(autouse=True, scope="module")
def few_rounds_for_the_chance_of_winning():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(simulator, "_AGENTS_ROUNDS", 32)
        yield
    simulator.model_from_play.cache_clear()


@pytest.fixture(autouse=True)
def unshipped_guides(monkeypatch):
    for game, guide in unshipped.GUIDES.items():
        monkeypatch.setitem(vars(PROFILES[game]), "guide", guide)  # kernels are cached by profile


def position(game):
    return game.observe(game.player)[None], game.action_mask()[None]


@pytest.mark.slow
@every_table
def test_every_move_is_legal_and_a_finished_match_gets_0(rules):
    *_, last = play_matches(rules, agent := search(rules), matches=1, noise=0.3)
    assert last.done.all()
    assert agent.act(last.observation, last.action_mask).tolist() == [0]


@every_game
def test_without_play_outs_it_is_the_champion(rules):
    agent, champion = search(rules, play_outs=0), make_agent("champion-v1", rules)
    for game in positions(rules, 0):
        assert game.done or move(agent, game) == move(champion, game)


@pytest.mark.slow
@every_game
def test_a_move_depends_on_the_position_and_the_seed_alone(rules):
    games = [game.copy() for game in positions(rules, 1) if not game.done][:40]
    rows, masks = map(np.concatenate, zip(*map(position, games), strict=True))
    agent = search(rules, 5)
    actions = agent.act(rows, masks).tolist()
    assert pickled(agent).act(rows[::-1].astype(float), masks[::-1] == 1).tolist() == actions[::-1]


@every_game
def test_it_thinks_for_itself_and_the_seed_matters(rules):
    agents = make_agent("champion-v1", rules), *(search(rules, s, play_outs=60) for s in (0, 1))
    games = (game for seed in range(20) for game in positions(rules, seed) if not game.done)
    moves = ([move(agent, game) for agent in agents] for game in games)
    assert any(first == champions != second for champions, first, second in moves)


@every_game
def test_a_garbled_observation_gets_a_legal_move_or_an_error(rules):
    agent, rng, (low, high) = search(rules), np.random.default_rng(0), rules.observation_bounds
    for game in positions(rules, seed=1):
        row, mask = position(game)
        places = rng.integers(row.size, size=rng.integers(1, 4))
        row[0, places] = rng.integers(low[places], high[places], endpoint=True)
        try:
            (action,) = agent.act(row, mask)
        except ValueError:
            continue
        assert mask[0, action] or action == 0


def naive_worth(guided_search, state, first):
    """One play-out, a move at a time."""
    agent, env = guided_search.agent, batch_of(guided_search.agent.rules, state[None].copy())
    step, turns = env.step([first]), guided_search.guide.turns * agent.rules.players
    while not step.round_done[0]:
        chances, values = agent.evaluate(step.observation, step.action_mask)
        if step.player[0] == 0 and env._states["turns"][0] >= state["turns"] + turns:
            return values[0]
        step = env.step(chances.argmax(axis=1))
    model, sign = simulator.model_from_play(agent.policy, agent.rules), agent.rules.sign
    played, dealer = state["rounds_played"], state["dealer"]
    before = model.chances(sign * state["seats"]["total"][:2], played, dealer)
    return (model.chances(sign * step.scores, played + 1, 1 - dealer) - before)[0, 0]


@every_game
def test_play_outs_in_a_batch_are_worth_what_they_are_one_by_one(rules):
    own, agreed = search(rules)._search, []
    for count, game in enumerate(positions(rules, 2)):
        moves = np.array([action for action in game.legal_actions() if action != DRAW_DISCARD][:2])
        if count % 7 or game.done or (dealt := own._deals(position(game)[0][0], 3, 0)) is None:
            continue
        naive = [[naive_worth(own, state, first) for first in moves] for state in dealt]
        agreed += np.isclose(own._worth(dealt, moves), naive, atol=1e-5).ravel().tolist()
    assert len(agreed) > 10 and np.mean(agreed) > 0.9  # a tie may round the other way


def test_after_either_draw_the_next_player_gets_the_same_card():
    rules = PayMeRules(rounds=(5,))
    dealt = search(rules)._search._deals(position(Game(rules, 0))[0][0], 4, 0)
    took, size = dealt.copy(), dealt["stock_size"][0]
    simulator.bury_in_each(took, np.ones(len(took), bool))
    assert (took["stock"][:, size - 1] == dealt["stock"][:, size - 2]).all()
    assert (np.sort(took["stock"][:, :size]) == np.sort(dealt["stock"][:, :size])).all()


def test_a_hand_that_would_have_kept_its_discard_counts_for_little():
    rules = PayMeRules(rounds=(4,))
    weights = []
    for hand in ("AS 2D 2C 3C 4C", "9S 9D 2C 3C 4C"):
        game = Game.from_deal(rules, ["2H 5C 7D 10S QH KS", f"{hand} 9H"], "AC", "3S AH")
        play(game, "draw stock", "discard 3S", "draw stock", "discard 9H")
        weights += search(rules)._search._weights(game._states).tolist()
    assert weights == [1, guided._DOUBT]


def test_it_leaves_a_wild_card_that_no_meld_has_room_for():
    game = Game.from_deal(rules := PayMeRules(), ["JK 2S 8H", "4C 6D QS"], "3D")
    assert {move(make_agent("search", rules, seed), game) for seed in range(3)} == {"draw stock"}


def test_a_large_budget_is_spent_in_small_batches(monkeypatch):
    sizes, rules = [], PayMeRules(rounds=(1,))

    def no_move_is_better(self, dealt, moves):
        sizes.append(len(dealt) * len(moves))
        return np.random.default_rng(0).normal(size=(len(dealt), len(moves)))

    monkeypatch.setattr(guided.GuidedSearch, "_worth", no_move_is_better)
    monkeypatch.setattr(guided, "_LEAST_CHANCE", 0)
    move(search(rules, play_outs=5000, infer=False), after(rules, 1))
    assert max(sizes) <= guided._MOST_AT_ONCE < sum(sizes) <= 5000


def test_results_name_the_weights_that_guide_it():
    own, champion = (identify(name, RummyRules()) for name in ("search", "champion-v1"))
    assert (own.full_name, own.weights_sha256) == ("search-v1", champion.weights_sha256)
    assert identify("search-v0", RummyRules()).weights_sha256 is None
