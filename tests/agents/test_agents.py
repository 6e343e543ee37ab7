"""What holds for `expert` and `search` alike, in every game."""

import functools

import numpy as np
import pytest

from paynme_agents import arena, make_agent
from paynme_agents.expert import ExpertAgent
from paynme_agents.search import SearchAgent
from paynme_env import Game, PayMeRules, RummyRules
from support.positions import TABLES, after, every_game, name_of, pickled, positions
from support.tables import move, play_matches

QUICK_SEARCH = functools.partial(SearchAgent, version=0, play_outs=32)
both_agents = pytest.mark.parametrize(
    "factory", [ExpertAgent, QUICK_SEARCH], ids=["expert", "search"]
)
EVERY_TABLE = [
    *TABLES,
    *(PayMeRules(players, rounds=(11, 1, 4)) for players in range(4, 8)),
    PayMeRules(rounds=(11, 10), jokers_per_deck=0, lay_offs=False, reshuffles=3),
    PayMeRules(rounds=(6, 2), max_turns=1),
    *(RummyRules(players, max_rounds=2, max_turns=30) for players in (4, 5)),
]


@pytest.mark.slow
@both_agents
@pytest.mark.parametrize("rules", EVERY_TABLE, ids=name_of)
@pytest.mark.parametrize("noise", [0, 0.7])  # random moves lead to empty stocks and odd hands
def test_every_move_is_legal(rules, factory, noise):
    *_, last = play_matches(rules, factory(rules), matches=3, noise=noise)
    assert last.done.all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "options"),
    [(TABLES[0], {"save_wilds": False}), (TABLES[3], {"hold": 0}), (TABLES[3], {"hold": 99})]
    + [(rules, each) for rules in TABLES[::3] for each in ({"watch": False}, {"wait": 12})],
)
def test_each_option_is_legal_and_changes_the_play(rules, options):
    usual, changed = ExpertAgent(rules), ExpertAgent(rules, **options)
    differences = 0
    for step in play_matches(rules, changed, matches=40):
        position = step.observation, step.action_mask
        differences += np.count_nonzero(usual.act(*position) != changed.act(*position))
    assert differences


@both_agents
@every_game
def test_a_move_depends_on_the_position_and_the_seed_alone(rules, factory):
    steps = list(play_matches(rules, make_agent("greedy", rules), matches=2))[:30]
    rows = np.concatenate([step.observation for step in steps])
    masks = np.concatenate([step.action_mask for step in steps])
    agent = factory(rules, 5)
    actions = agent.act(rows, masks).tolist()
    assert agent.act(rows[::-1].astype(np.float32), masks[::-1] == 1).tolist() == actions[::-1]
    assert factory(rules, 5).act(rows, masks).tolist() == actions


@both_agents
@every_game
def test_an_agent_survives_pickling(rules, factory):
    agent, game = factory(rules, 3), after(rules, 5)
    assert move(pickled(agent), game) == move(agent, game)


@both_agents
@every_game
def test_hidden_cards_change_no_move(rules, factory):
    agent, others = factory(rules, 1), 0
    for seed, game in enumerate(positions(rules, seed=2)):
        if not game.done and seed < 60:
            twin = Game.from_observation(rules, game.observe(game.player), seed)
            others += twin.snapshot().stock != game.snapshot().stock
            assert move(agent, twin) == move(agent, game)
    assert others


@every_game
def test_search_without_play_outs_is_expert(rules):
    expert, search = ExpertAgent(rules, version=0), SearchAgent(rules, version=0, play_outs=0)
    for step in play_matches(rules, expert, matches=4):
        position = step.observation, step.action_mask
        assert search.act(*position).tolist() == expert.act(*position).tolist()


@pytest.mark.slow
@every_game
def test_search_thinks_for_itself(rules):
    searches = (SearchAgent(rules, seed, version=0, play_outs=200) for seed in (0, 1))
    agents = ExpertAgent(rules, version=0), *searches
    moves = [[move(a, game) for a in agents] for game in positions(rules, 0) if not game.done]
    assert any(expert != first for expert, first, _ in moves)
    assert any(first != second for _, first, second in moves)


@pytest.mark.slow
@pytest.mark.parametrize(("rules", "deals"), [(PayMeRules(), 100), (RummyRules(), 20)])
def test_expert_beats_greedy(rules, deals):
    figures = arena.play(["expert", "greedy"], rules, deals, luck=False).to_dict()["agents"][0]
    assert figures["margin_ci"][0] > 0


@pytest.mark.parametrize("name", ["expert", "search"])
@every_game
def test_a_position_that_is_not_the_agents_is_refused(rules, name):
    agent, game = make_agent(name, rules), Game(rules, 0)
    rows = np.stack([game.observe(game.player), game.observe(1 - game.player)])
    masks = np.stack([game.action_mask()] * 2)
    with pytest.raises(ValueError, match="row 1"):
        agent.act(rows, masks)
    with pytest.raises(ValueError, match="row 0"):
        agent.act(rows[:1], 0 * masks[:1])
    with pytest.raises(ValueError, match="shape"):
        agent.act(rows[0], masks[0])
    assert agent.act(rows[:0], masks[:0]).shape == (0,)


@pytest.mark.slow
@both_agents
@every_game
def test_a_garbled_observation_gets_a_legal_move_or_an_error(rules, factory):
    agent, rng, (low, high) = factory(rules), np.random.default_rng(0), rules.observation_bounds
    for game in positions(rules, seed=1):
        for _ in range(8):
            row, mask = game.observe(game.player), game.action_mask()
            places = rng.integers(len(row), size=rng.integers(1, 4))
            row[places] = rng.integers(low[places], high[places], endpoint=True)
            try:
                (action,) = agent.act(row[None], mask[None])
            except ValueError:
                continue
            assert mask[action] or action == 0


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: ExpertAgent(PayMeRules(), hold=3), "save_wilds, watch, wait in this game"),
        (lambda: ExpertAgent(RummyRules(), save_wilds=False), "not 'save_wilds'"),
        (lambda: ExpertAgent(RummyRules(), hold=-1), "hold must be from 0"),
        (lambda: ExpertAgent(RummyRules(), wait=True), "wait must be a whole number"),
        (lambda: ExpertAgent(PayMeRules(), watch="no"), "watch must be True or False"),
        (lambda: ExpertAgent("rummy"), "rules must be"),
        (lambda: SearchAgent(RummyRules(), play_outs=10**9), "play_outs must be from 0"),
        (lambda: SearchAgent(RummyRules(), infer=1), "infer must be True or False"),
        (lambda: make_agent("paynme_agents.holding:HoldingAgent", PayMeRules()), "plays Rummy"),
    ],
)
def test_a_wrong_option_is_named(make, words):
    with pytest.raises(ValueError, match=words):
        make()
