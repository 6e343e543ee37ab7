"""Duplicate deals at one table, and tournaments of many."""

import itertools
import json
from collections import Counter

import numpy as np
import pytest

from paynme_agents import arena, make_agent
from paynme_env import Game, PayMeRules, records
from support.entrants import QUICK, Careless, every_game, figures


def by_deal(path, players):
    matches = list(records.read(path))
    return [matches[i : i + players] for i in range(0, len(matches), players)]


@every_game
@pytest.mark.parametrize("players", [2, 3])
def test_the_figures_are_those_of_the_recorded_matches(short, players):
    agents, names = ["greedy", Careless, "random"][:players], ["a", "b", "c"][:players]
    result = arena.play(agents, short(players), 12, seed=3, names=names, record="m.jsonl")
    margins, wins = np.zeros((2, 12, players))
    for deal, rotations in enumerate(by_deal("m.jsonl", players)):
        assert len({match.seed for match in rotations}) == 1
        assert all(
            sorted(seat) == names for seat in zip(*(m.players for m in rotations), strict=True)
        )
        for match in rotations:
            game = match.replay()
            assert game.done
            points = np.array(game.scores) * (
                1 if game.scores[game.winners[0]] == max(game.scores) else -1
            )
            for seat, name in enumerate(match.players):
                margins[deal, names.index(name)] += points[seat] - np.delete(points, seat).mean()
                wins[deal, names.index(name)] += (seat in game.winners) / len(game.winners)
    assert result.margins == pytest.approx(margins / players)
    assert result.wins == pytest.approx(wins / players)
    for index, agent in enumerate(result.to_dict()["agents"]):
        assert (agent["name"], agent["matches"]) == (names[index], 12 * players)
        assert agent["win_rate"] == pytest.approx(result.wins[:, index].mean())
        assert agent["margin"] == pytest.approx(result.margins[:, index].mean())
        assert agent["seconds_per_move"] > 0


def test_each_seat_is_played_by_the_agent_named_for_it():
    arena.play(["greedy", "random", "random"], PayMeRules(3, (4,)), 5, record="m.jsonl")
    for match in records.read("m.jsonl"):
        game, greedy = (
            Game(match.rules, match.seed),
            make_agent("greedy", match.rules),
        )
        for action in match.actions:
            if match.players[game.player] == "greedy":
                (chosen,) = greedy.act([game.observe(game.player)], [game.action_mask()])
                assert match.rules.action_name(chosen) == action
            game.step(action)


def test_every_order_round_the_table_is_as_likely():
    rules = PayMeRules(4, (1,), max_turns=1)
    arena.play(["greedy"] * 4, rules, 300, names=list("abcd"), luck=False, record="m.jsonl")
    orders = Counter(min("".join(m.players) for m in deal) for deal in by_deal("m.jsonl", 4))
    assert len(orders) == 6
    assert min(orders.values()) >= 30


def test_three_greedy_players_beside_a_random_one_come_out_level():
    result = arena.play(["random", *["greedy"] * 3], PayMeRules(4, (2, 5)), 400, luck=False)
    for first, second in itertools.combinations(result.margins.T[1:], 2):
        assert abs((first - second).mean()) < 3 * (first - second).std() / 20


@every_game
def test_the_seed_decides_the_result(short):
    first, again, other = (
        arena.play([Careless, "random"], short(), 20, seed) for seed in (1, 1, 2)
    )
    assert figures(first) == figures(again)
    assert not np.array_equal(first.margins, other.margins)


def test_a_longer_run_begins_with_the_blocks_of_a_shorter_one_with_or_without_luck():
    short = arena.play([Careless, "greedy"], QUICK, 100, luck=False)
    assert np.array_equal(arena.play([Careless, "greedy"], QUICK, 130).margins[:100], short.margins)


def test_agents_are_made_for_each_block_on_seeds_of_their_own():
    seeds = []

    def watched(rules, seed):
        seeds.append(seed)
        return make_agent("random", rules, seed)

    arena.play([watched, watched], PayMeRules(rounds=(1,), max_turns=2), 201, record="m.jsonl")
    assert len(seeds) == len(set(seeds)) == 6
    assert all(0 <= seed < 2**32 for seed in seeds)  # numpy's legacy seeding takes no more
    assert not set(seeds) & {match.seed for match in records.read("m.jsonl")}


@every_game
def test_a_stateful_agent_follows_one_seat_of_one_match(short):
    made = []

    class Diarist:
        stateful = True

        def __init__(self, rules, seed):
            self.greedy, self.actions, self.seed = make_agent("greedy", rules), [], seed
            made.append(self)

        def act(self, observation, action_mask):
            (action,) = self.greedy.act(observation, action_mask)
            self.actions.append(self.greedy.rules.action_name(action))
            return [action]

    arena.play([Diarist, "random"], short(), 4, names=["diarist", "random"], record="m.jsonl")
    diaries = []
    for match in records.read("m.jsonl"):
        game = Game(match.rules, match.seed)
        diaries.append([])
        for action in match.actions:
            diaries[-1] += [action] * (match.players[game.player] == "diarist")
            game.step(action)
    assert sorted(agent.actions for agent in made) == sorted(diaries)
    assert len({agent.seed for agent in made}) == 8


def test_an_agent_may_scribble_on_what_it_is_given():
    class Scribbler(Careless):
        def act(self, observation, action_mask):
            actions = super().act(observation, action_mask)
            observation[:], action_mask[:] = 7, 0
            return actions.astype(np.uint8)

    tidy, untidy = (arena.play([agent, "greedy"], QUICK, 20) for agent in (Careless, Scribbler))
    assert np.array_equal(tidy.adjusted_margins, untidy.adjusted_margins)


def test_a_tournament_of_pairs_gives_what_each_pair_gives_alone():
    agents = [Careless, "random", "greedy"]
    result = arena.tournament(agents, QUICK, 110)
    pairs = {(pair["agent"], pair["opponent"]): pair for pair in result.to_dict()["pairs"]}
    for i, j in itertools.combinations(range(3), 2):
        alone = arena.play([agents[i], agents[j]], QUICK, 110).to_dict()["agents"]
        for pair, agent in zip((pairs[i, j], pairs[j, i]), alone, strict=True):
            assert pair["ahead_rate_ci"] == pytest.approx(agent["win_rate_ci"])
            for name in ("matches", "margin_ci", "adjusted_margin", "adjusted_margin_ci"):
                assert pair[name] == pytest.approx(agent[name])
    careless, random, greedy = result.to_dict()["agents"]
    assert random["rating_ci"][1] < careless["rating"] < greedy["rating"] == 0
    assert "How often the row wins against the column" in str(result)


@pytest.mark.parametrize(
    ("agents", "players", "tables"),
    [
        (4, 3, [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]]),
        (2, 3, [[0, 0, 1], [0, 1, 1]]),
        (2, 4, [[0, 0, 1, 1]]),
        (3, 8, [[0, 0, 0, 1, 1, 1, 2, 2], [0, 0, 0, 1, 1, 2, 2, 2], [0, 0, 1, 1, 1, 2, 2, 2]]),
    ],
)
def test_any_number_of_agents_at_any_table(agents, players, tables):
    named = ["greedy", "random", Careless, "greedy"][:agents]
    result = arena.tournament(named, PayMeRules(players, (1,)), 15)
    summary = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert summary["tables"] == tables
    assert result.wins.mean(axis=1) == pytest.approx(1 / players)
    assert result.adjusted_margins.sum(axis=1) == pytest.approx(0)
    assert summary["pairs"][0]["ahead_rate_ci"][0] > 0.5
    assert summary["agents"][0]["matches"] == 15 * players * sum(0 in table for table in tables)


def test_precision_sizes_the_run_from_deals_that_it_throws_away():
    agents = [Careless, "greedy"]
    result = arena.play(agents, QUICK, precision=0.012, luck=False)
    low, high = result.to_dict()["agents"][0]["win_rate_ci"]
    assert 0.009 < (high - low) / 2 < 0.0125
    assert figures(result) == figures(arena.play(agents, QUICK, result.deals, luck=False))

    first_hands = []

    def watched(rules, seed):
        agent = Careless(rules, seed)
        act, seen = agent.act, []
        first_hands.append(seen)
        agent.act = lambda observation, mask: seen.append(observation) or act(observation, mask)
        return agent

    assert arena.play([watched, "greedy"], QUICK, precision=0.4, luck=False).deals == 100
    *pilot, run = (seen[0].tobytes() for seen in first_hands)
    assert pilot
    assert run not in pilot


@pytest.mark.slow
def test_precision_of_a_margin():
    result = arena.play([Careless, "greedy"], QUICK, precision=0.2, precision_of="adjusted_margin")
    low, high = result.to_dict()["agents"][0]["adjusted_margin_ci"]
    assert 0.13 < (high - low) / 2 < 0.22


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"agents": "greedy"}, "agents must be a list"),
        ({"agents": ["greedy"] * 3}, "one per seat"),
        ({"agents": itertools.repeat("greedy")}, "one per seat"),
        ({"agents": ["greedy", "nobody"]}, "unknown agent 'nobody'"),
        ({"agents": ["greedy", 7]}, "a name or a factory"),
        ({"rules": "pay-me"}, "rules must be"),
        ({"deals": 0}, "deals must be from 1"),
        ({"deals": 10**12}, "deals must be from 1"),
        ({"deals": 2.5}, "whole number"),
        ({"seed": -1}, "seed must be"),
        ({"luck": "no"}, "luck must be"),
        ({"names": ["a"]}, "2 agents need 2 names"),
        ({"names": ["a", 1]}, "must be text"),
        ({"jobs": 0}, "jobs must be"),
        ({"jobs": 2, "ray": "auto"}, "not both"),
        ({"deals": 5, "precision": 0.1}, "not both"),
        ({"precision": float("nan")}, "precision must be from"),
        ({"precision": 1}, "0.01 is"),
        ({"precision": 1e-5}, "over the limit"),
        ({"precision": 1, "precision_of": "luck"}, "precision_of must be"),
        ({"precision": 1, "precision_of": "adjusted_margin", "luck": False}, "switched off"),
        ({"out": "no/folder.json"}, "not a folder"),
        ({"out": "."}, "not the name of a file"),
        ({"record": 3}, "not the name of a file"),
        ({"out": "same", "record": "./same"}, "cannot both"),
    ],
)
def test_bad_input_is_refused(options, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        arena.play(**{"agents": ["random", "greedy"], "rules": QUICK} | options)
    assert not list(tmp_path.iterdir())


def test_too_many_tables_are_refused():
    with pytest.raises(ValueError, match="the limit is"):
        arena.tournament(["greedy"] * 40, PayMeRules(8))
