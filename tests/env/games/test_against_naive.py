"""Whole matches beside the naive referees: masks, cards, observations, scores and `greedy`."""

import itertools
import random

import pytest

from naive.gin import Gin
from naive.pay_me import PayMe
from naive.rummy import Rummy
from paynme_agents import make_agent
from paynme_env import Game, GinRules, PayMeRules, RummyRules
from support.hands import house_rules
from support.positions import short_pack

REFEREES = {PayMeRules: PayMe, RummyRules: Rummy, GinRules: Gin}


def check_position(game, referee):
    seen = game.snapshot()
    assert [sorted(hand) for hand in seen.hands] == [sorted(hand) for hand in referee.hands]
    assert (list(seen.stock), list(seen.pile)) == (referee.stock, referee.pile)
    assert (list(game.scores), game.winners) == (referee.scores, referee.winners())
    assert (game.done, seen.dealer) == (referee.done, referee.dealer)
    if not game.done:
        assert (game.player, seen.round) == (referee.player, referee.number())
    table = getattr(referee, "table", set())
    if table is not None:
        assert {tuple(sorted(meld.cards)) for meld in seen.table} == table
        for seat in {game.player, len(game.history) % game.rules.players}:
            decoded = game.rules.decode(game.observe(seat))
            assert {name: view.tolist() for name, view in decoded.items()} == referee.view(seat)
    if game.round_done:
        result = game.last_round
        assert {name: getattr(result, name) for name in referee.last_round} == referee.last_round


def follow(game, choose, steps=10**6):
    """Play `choose(legal, greedy's move)` in the game and before the referee."""
    rules = game.rules
    referee, greedy = REFEREES[type(rules)](game), make_agent("greedy", rules, seed=0)
    for _ in range(steps):
        legal = referee.legal()
        assert {rules.action_name(action) for action in game.legal_actions()} == set(legal)
        if game.done:
            break
        (advised,) = greedy.act(game.observe(game.player)[None], game.action_mask()[None])
        assert rules.action_name(advised) == referee.greedy(), game.snapshot()
        action = choose(sorted(legal), rules.action_name(advised))
        game.step(action)
        legal[action]()
        check_position(game, referee)


def player(style, rng):
    def choose(legal, advised):
        if style == "patient" and rng.random() < 0.9:  # builds a good hand, and seldom shows it
            plain = [action for action in legal if action.startswith(("draw", "discard"))]
            return advised if advised in plain or not plain else rng.choice(plain)
        return rng.choice(legal) if rng.random() < {"wild": 0.8}.get(style, 0.15) else advised

    return choose


@pytest.mark.slow
@pytest.mark.parametrize("style", ["sound", "wild", "patient"])
@pytest.mark.parametrize(
    "rules",
    [
        PayMeRules(max_turns=30),
        PayMeRules(players=3, rounds=(9, 1, 5), ace_high=True, jokers_per_deck=4),
        PayMeRules(players=4, rounds=(2, 7, 3), wild_as_natural=False, max_turns=6),
        PayMeRules(players=5, rounds=(4, 4, 1), lay_offs=False, jokers_per_deck=0),
        PayMeRules(players=8, rounds=(11, 6), jokers_per_deck=4),
        PayMeRules(rounds=(10, 3), reshuffles=2, ace_high=True, wild_as_natural=False),
        RummyRules(target=120, max_rounds=4),
        RummyRules(players=3, max_rounds=3, max_turns=25),
        RummyRules(players=4, max_rounds=4, max_turns=4),
        RummyRules(players=6, max_rounds=3, max_turns=12),
        RummyRules(target=150, max_rounds=3, max_turns=30, many_melds=True),
        RummyRules(players=5, max_rounds=3, max_turns=12, many_melds=True, winner_collects=True),
        PayMeRules.three_thirteen(3, rounds=(1, 7)),
        GinRules(target=40, max_rounds=3),
        GinRules(max_rounds=2, oklahoma=True, gin_bonus=7, undercut_bonus=11),
        GinRules.classic(target=40, max_rounds=2),
    ],
    ids=lambda rules: f"{rules.game}-{rules.players}",
)
def test_a_match_goes_as_the_naive_referee_says(rules, style, seeds):
    for seed in seeds:
        follow(Game(rules, seed), player(style, random.Random(seed)))


@pytest.mark.slow
@pytest.mark.parametrize("case", range(24))
def test_so_does_one_under_any_house_rules(case, seeds):
    for seed in seeds:
        rng = random.Random(100 * seed + case)
        flags = {
            name: rng.random() < 0.5 for name in ("must_discard", "open_last_turn", "lay_offs")
        }
        rounds, players = (rng.randint(1, 4), rng.randint(1, 8)), rng.choice([2, 2, 3, 4])
        table = {"decks": rng.choice([None, 1, 2, 3]), "jokers_per_deck": rng.choice([0, 2, 4])}
        table |= {"reshuffles": rng.randint(0, 1), "max_turns": 12}
        rules = PayMeRules(players, rounds, **house_rules(rng), **flags, **table)
        follow(Game(rules, seed), player(rng.choice(["sound", "sound", "wild", "patient"]), rng))


@pytest.mark.slow
@pytest.mark.parametrize("kind", [PayMeRules, GinRules])
def test_so_does_one_with_a_short_pack(kind, seeds):
    for seed in range(16 * len(seeds)):
        rng = random.Random(seed)
        style = rng.choice(["sound", "wild", "patient"])
        follow(Game(short_pack(kind, rng), seed), player(style, rng))


@pytest.mark.slow
@pytest.mark.parametrize("flags", list(itertools.product([False, True], repeat=3)), ids=str)
def test_so_does_gin_under_any_of_the_classic_options(flags, seeds):
    """With few low cards, ties and the wall are common."""
    options = dict(zip(("tie_undercuts", "keep_taken", "take_at_wall"), flags, strict=True))
    rules = GinRules(max_rounds=8, target=999, ranks=4, suits=3, cards_dealt=3, **options)
    for seed, style in itertools.product(seeds, ["sound", "wild", "patient"]):
        follow(Game(rules, seed), player(style, random.Random(seed)))


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 3, 6])
def test_rummy_from_a_stacked_deck_goes_as_the_naive_referee_says(players, seeds):
    """Few ranks or few suits, so that rummies, cards that fit twice and traps are common."""
    rules = RummyRules(players=players, max_rounds=1)
    size, rng = rules.hand_size(), random.Random(players)
    for _ in range(40 * len(seeds)):
        order = rng.choice([lambda card: card, lambda card: card % 13 * 4, lambda card: card % 26])
        noise, side = rng.choice([4, 10, 25]), rng.choice([1, -1])
        deck = sorted(range(52), key=lambda card: side * order(card) + rng.random() * noise)
        dealt = deck[: players * size + 4]
        for _ in range(rng.choice([3, 10, 40])):
            a, b = rng.sample(range(len(dealt)), 2)
            dealt[a], dealt[b] = dealt[b], dealt[a]
        hands = [dealt[seat * size : (seat + 1) * size] for seat in range(players)]
        game = Game.from_deal(rules, hands, dealt[-4], dealt[-3:] + deck[len(dealt) :])
        follow(game, player(rng.choice(["sound", "wild"]), rng), steps=30)
