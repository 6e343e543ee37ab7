"""Words for tests that read like a position at the table."""

import copy
import pickle
import random

import pytest

from paynme_agents import make_agent
from paynme_env import Game, GinRules, IllegalActionError, PayMeRules, RummyRules, cards

# Short matches that between them have every kind of position.
TABLES = [
    PayMeRules(rounds=(1, 11, 5)),
    PayMeRules(players=3, rounds=(2, 8), ace_high=True, jokers_per_deck=4, reshuffles=1),
    PayMeRules(players=8, rounds=(3, 1), wild_as_natural=False),
    RummyRules(max_rounds=2, max_turns=45),
    RummyRules(players=3, target=40, max_rounds=3, max_turns=20),
    RummyRules(players=6, max_rounds=2, max_turns=8),
    GinRules(max_rounds=3),
    PayMeRules.three_thirteen(4, rounds=(3, 9), lay_offs=True, must_discard=False, decks=3),
    RummyRules(players=4, max_rounds=2, max_turns=15, many_melds=True, winner_collects=True),
]


def name_of(rules):
    return f"{rules.game}-{rules.players}"


every_table = pytest.mark.parametrize("rules", TABLES, ids=name_of)
every_game = pytest.mark.parametrize("rules", TABLES[::3], ids=name_of)
games_that_begin_with_a_draw = pytest.mark.parametrize("rules", TABLES[:6:3], ids=name_of)


def short_pack(kind, rng):
    """Random rules for two short rounds. Half have at most a card more than the deal needs."""
    spare = rng.choice([1, 12])
    while True:
        options = {"ranks": rng.randint(3, 13), "suits": rng.randint(1, 4)}
        if kind is GinRules:
            options |= {"max_rounds": 2, "cards_dealt": rng.randint(3, 10)}
            options |= {"max_takes": rng.choice([1, 2, 3, 50]), "knock_limit": rng.randint(0, 10)}
            options |= {name: rng.random() < 0.5 for name in GinRules.presets["gin-classic"]}
            needed = 2 * options["cards_dealt"] + 4
            size = options["ranks"] * options["suits"]
        else:
            flags = "ace_high", "open_last_turn", "must_discard", "free_sets", "wild_twos"
            options |= {name: rng.random() < 0.5 for name in flags}
            options |= {"players": rng.choice([2, 2, 3, 5]), "rounds": (rng.randint(1, 4), 1)}
            options |= {"decks": rng.randint(1, 3), "jokers_per_deck": rng.randint(0, 2)}
            options |= {"reshuffles": rng.randint(0, 2), "max_turns": 5}
            needed = options["players"] * (options["rounds"][0] + 3) + 1
            size = options["ranks"] * options["suits"] + options["jokers_per_deck"]
            size *= options["decks"]
        if needed <= size <= needed + spare:
            return kind(**options)


def pickled(value):
    return pickle.loads(pickle.dumps(value))


def sent_by_ray(value):
    """Its arrays arrive read-only."""
    buffers = []
    stored = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(stored, buffers=map(bytes, buffers))


every_way_to_copy = pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, pickled, sent_by_ray]
)


def play(game, *actions):
    for action in actions:
        game.step(action)


def idle(game, turns=1):
    """Each player in turn draws from the stock and discards that card."""
    for _ in range(turns):
        before = game.snapshot()
        drawn = before.stock[0] if before.stock else before.pile[-1]
        play(game, "draw stock", f"discard {cards.NAMES[drawn]}")


def legal(game, start=""):
    names = map(game.rules.action_name, game.legal_actions())
    return [name for name in names if name.startswith(start)]


def refused(game, action):
    """Why an action is refused, having checked that the game is as it was."""
    before = game.snapshot(), game.history, game.legal_actions(), game.round_done
    with pytest.raises(IllegalActionError) as error:
        game.step(action)
    assert (game.snapshot(), game.history, game.legal_actions(), game.round_done) == before
    return str(error.value)


def seen(game, seat):
    return game.rules.decode(game.observe(seat))


def named(counts):
    return cards.text(cards.from_counts(counts))


def greedy_move(game):
    agent = make_agent("greedy", game.rules, seed=0)
    (action,) = agent.act(game.observe(game.player)[None], game.action_mask()[None])
    return game.rules.action_name(action)


def positions(rules, seed, noise=0.3):
    """One game at each step of a match, the end too: `greedy`, with some random actions."""
    game, rng, agent = Game(rules, seed), random.Random(seed), make_agent("greedy", rules, seed=0)
    while not game.done:
        yield game
        (action,) = agent.act(game.observe(game.player)[None], game.action_mask()[None])
        game.step(rng.choice(game.legal_actions()) if rng.random() < noise else action)
    yield game


def after(rules, steps, seed=0):
    """A game some steps into a match."""
    for count, game in enumerate(positions(rules, seed)):
        if count == steps or game.done:
            return game
