"""What a seat cannot see stays out of its observation, and `from_observation` deals it afresh."""

import dataclasses
import itertools
import random
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from naive import solver as naive
from paynme_agents import make_agent
from paynme_env import BatchEnv, Game, PayMeRules, cards, melds
from support.positions import after, every_game, every_table, idle, play, positions


def quiet_start(rules, seed):
    """A chosen deal, and a few turns of it in which nobody ends the round."""
    dealt, rng = Game(rules, seed).snapshot(), random.Random(seed)
    game = Game.from_deal(rules, dealt.hands, dealt.pile[0], dealt.stock)
    for _ in range(2 * rules.players + 1 + 2 * rng.randrange(3)):
        names = map(rules.action_name, game.legal_actions())
        game.step(rng.choice([name for name in names if name.startswith(("draw", "discard"))]))
    return game


def with_other_hidden_cards(game, observer, rng):
    """The same deal and actions, but for the cards that the observer has not seen."""
    deal, rules = game.first_deal, game.rules
    shown = {card for action in game.history for card in np.flatnonzero(rules.action_cards[action])}
    shown |= {*game.snapshot().hands[observer], *deal.hands[observer]}
    rows = [list(row) for row in (*deal.hands, deal.stock)]
    hidden = [(row, i) for row in rows for i, card in enumerate(row) if card not in shown]
    shuffled = rng.sample([row[i] for row, i in hidden], len(hidden))
    for (row, i), card in zip(hidden, shuffled, strict=True):
        row[i] = card
    twin = Game.from_deal(rules, rows[:-1], deal.face_up, rows[-1], seed=99)
    play(twin, *game.history)
    return twin


@every_table
def test_hidden_cards_change_no_observation_no_mask_and_no_imagined_game(rules):
    for seed, observer in itertools.product(range(4), range(rules.players)):
        game = quiet_start(rules, seed)
        twin = with_other_hidden_cards(game, observer, random.Random(seed))
        assert twin.snapshot().stock != game.snapshot().stock
        assert np.array_equal(twin.observe(observer), game.observe(observer))
        assert observer != game.player or twin.legal_actions() == game.legal_actions()
        first, second = (Game.from_observation(rules, g.observe(observer), 1) for g in (game, twin))
        assert first.snapshot() == second.snapshot()


def check_imagined(game, observer, seed):
    rules, observation = game.rules, game.observe(observer)
    imagined = Game.from_observation(rules, observation, seed)
    seen, table = rules.decode(observation), imagined.snapshot()
    assert np.array_equal(imagined.observe(0), observation)
    assert (imagined.done, imagined.player) == (game.done, seen.player)
    assert observer != game.player or imagined.legal_actions() == game.legal_actions()
    laid = tuple(card for meld in table.table for card in meld.cards)
    assert sorted(sum(table.hands, table.stock + table.pile + laid)) == sorted(rules.deck)
    held = np.array([cards.counts(hand) for hand in table.hands])
    assert (held >= seen.known).all()
    if "said_pay_me" in seen:
        assert not melds.deadwood(held[seen.said_pay_me == 1], rules.meld_rules(table.round)).any()
        assert not seen.stock.any() or (cards.counts(table.stock) <= seen.stock).all()
    return imagined


@pytest.mark.slow
@every_table
@pytest.mark.parametrize("noise", [0.1, 0.9])
def test_an_imagined_game_looks_the_same_at_every_step_and_can_be_played_out(rules, noise):
    for step, game in enumerate(positions(rules, 3, noise)):
        check_imagined(game, step // 2 % rules.players, step)
        imagined = check_imagined(game, game.player, step)
        while step % 50 == 0 and not imagined.done:
            imagined.step(imagined.legal_actions()[-1])


@pytest.mark.parametrize(
    "rules",
    [
        PayMeRules(rounds=(11, 10), jokers_per_deck=0, wild_as_natural=False),
        PayMeRules(players=8, rounds=(11, 11), jokers_per_deck=4),
        PayMeRules(players=8, rounds=(11,), jokers_per_deck=0, wild_as_natural=False),
    ],
)
def test_hands_that_said_pay_me_have_no_deadwood_however_rare_such_hands_are(rules, seeds):
    last_turns = 0
    for seed in seeds:
        for game in positions(rules, seed, noise=0):
            if rules.decode(game.observe(0)).declarer >= 0:
                last_turns += 1
                check_imagined(game, game.player, last_turns)
    assert last_turns


def test_even_when_seven_players_have_said_it():
    runs = [range(13 * suit, 13 * suit + 13) for suit in (0, 0, 1, 1, 2, 2, 3, 3)]
    rules = PayMeRules(players=8, rounds=(11,))
    game = Game.from_deal(rules, runs, "9S", stock="JK JK JK JK JK JK 2S")
    play(game, *["draw stock", "pay me"] * 7)
    for seed in range(3):
        check_imagined(game, 7, seed)


def imagined_hands(game, seat, count):
    """What `seat` holds in so many games imagined by the player, who is seat 0 there."""
    env = BatchEnv(game.rules, count)
    env.reset(seed=0, observation=game.observe(game.player))
    return game.rules.decode(env.observe(np.full(count, seat))).hand


@every_table
def test_the_unseen_cards_are_dealt_uniformly_whatever_the_true_ones_are(rules):
    game = quiet_start(rules, 0)
    seen = rules.decode(game.observe(game.player))
    unseen = cards.counts(rules.deck) - seen.hand - seen.known[1:].sum(axis=0)
    unseen -= cards.counts(game.snapshot().pile)
    for seat in {1, rules.players - 1}:
        found = (imagined_hands(game, seat, 5000) - seen.known[seat]).sum(axis=0)[unseen > 0]
        assert chisquare(found, unseen[unseen > 0] * found.sum() / unseen.sum()).pvalue > 0.001


def test_a_declarers_hand_is_uniform_among_those_with_no_deadwood():
    game = Game.from_deal(PayMeRules(), ["9H 9S KD", "4C JK QS"], "9D")
    play(game, "draw discard", "pay me KD")
    unseen = naive.without(game.rules.deck, cards.parse("4C JK QS 9D KD"))
    hands = [
        tuple(sorted((*pair, *cards.parse("9D")))) for pair in itertools.combinations(unseen, 2)
    ]
    possible = [hand for hand in hands if naive.deadwood(hand, naive.Round(1)) == 0]
    found = Counter(tuple(cards.from_counts(hand)) for hand in imagined_hands(game, 1, 2000))
    assert found.keys() == set(possible)
    assert chisquare(list(found.values())).pvalue > 0.001


def test_each_card_that_went_into_a_reshuffled_stock_is_equally_likely_to_be_there():
    rules = PayMeRules(players=4, rounds=(11,), reshuffles=1)
    game = Game(rules, 0)
    idle(game, 55)
    for _ in range(40):  # the others keep what they draw, and show as few new cards as they can
        hand = game.snapshot().hands[game.player]
        play(game, "draw stock", f"discard {cards.NAMES[hand[0]]}")
    seen, env = rules.decode(game.observe(0)), BatchEnv(rules, 4000)
    unseen = cards.counts(rules.deck) - seen.hand - seen.pile - seen.known[1:].sum(axis=0)
    possible = np.minimum(unseen, seen.stock)
    assert seen.reshuffles == 1 and (unseen > possible)[possible > 0].any()
    env.reset(seed=0, observation=game.observe(0))
    found = np.bincount(env._states["stock"][:, : seen.stock_size].ravel(), minlength=53)
    expected = possible * found.sum() / possible.sum()
    assert chisquare(found[possible > 0], expected[possible > 0]).pvalue > 0.001


@every_game
def test_a_batch_imagines_the_games_that_game_does(rules):
    observation, env = after(rules, 9).observe(0), BatchEnv(rules, 2)
    env.reset(seed=[4, 5], observation=observation.astype(np.float32))
    imagined = [Game.from_observation(rules, observation, seed).snapshot() for seed in (4, 5)]
    assert [env.game(0).snapshot(), env.game(1).snapshot()] == imagined
    assert imagined[0] != imagined[1]


@every_game
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda o: o[:-1], "shape"),
        (lambda o: o[None], "shape"),
        (lambda o: None, "shape"),
        (lambda o: o.astype(str), "numbers"),
        (lambda o: o + 0.5, "'hand' holds"),
        (lambda o: o * np.nan, "'hand' holds nan"),
        (lambda o: o.astype(int) + 2**16, "'hand' holds"),
        (lambda o: o * 0, "'round' holds 0"),
        (lambda o: np.r_[np.ones(52, int), o[52:]], "no deal fits"),
    ],
)
def test_what_is_no_observation_is_refused(rules, spoil, message):
    with pytest.raises(ValueError, match=message):
        Game.from_observation(rules, spoil(Game(rules, 0).observe(0)), 0)


def corrupted(rules, observation, rng):
    """Within its bounds, so that only the kernels can find the fault."""
    wrong, (low, high) = observation.copy(), rules.observation_bounds
    fields = list(rules.decode(np.arange(len(wrong))).values())
    for _ in range(rng.choice([1, 1, 1, 2, 3, 30])):
        places = rng.choice(fields).ravel()
        place = rng.choice(places)
        if rng.random() < 0.4 and wrong[places].any():
            pair = [place, rng.choice(places[wrong[places] != 0])]
            wrong[pair] = wrong[pair[::-1]]
        else:
            wrong[place] = rng.choice([low[place], high[place], wrong[place] + rng.choice([-1, 1])])
    return np.clip(wrong, low, high)


@pytest.mark.slow
@every_table
def test_a_corrupted_observation_is_refused_or_gives_a_game_that_ends(rules, seeds):
    if rules.max_turns > 45:
        rules = dataclasses.replace(rules, max_turns=45)
    rng, greedy, outcomes = random.Random(0), make_agent("greedy", rules, seed=0), Counter()
    for seed in seeds:
        real = [(game.observe(game.player), game.action_mask()) for game in positions(rules, seed)]
        for observation, mask in rng.choices(real, k=500):
            wrong = corrupted(rules, observation, rng)
            mask = rng.choice([mask, mask, 1 - mask, np.ones_like(mask)])
            try:
                assert mask[greedy.act(wrong[None], mask[None])] or rules.decode(wrong).phase == 2
            except ValueError:
                outcomes["greedy refuses"] += 1
            assert rules.describe(wrong)
            try:
                game = Game.from_observation(rules, wrong, seed)
            except ValueError:
                outcomes["refused"] += 1
                continue
            assert np.array_equal(game.observe(0), wrong)
            while not game.done and not game.round_done:
                game.step(rng.choice(game.legal_actions()))
            outcomes["played"] += 1
    assert len(outcomes) == 3
