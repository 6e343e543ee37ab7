"""Gin move for move beside OpenSpiel's `gin_rummy`: the legal moves, the endings and the scores."""

import dataclasses
import functools
import random
from collections import Counter

import pyspiel
import pytest

from gin_shadow import FIRST_MELD, KNOCK, PASS, Shadow, their_game, their_ids
from naive.solver import RUMMY, deadwood, without
from paynme_env import Game, GinRules, cards, melds
from support.positions import greedy_move, legal, seen, short_pack

STYLES = "sound", "patient", "patient", "slow", "taking", "returning"
ENDINGS = "knock, lay-offs, gin, undercut, wall, knock at the wall, 50 takes, returned twice"


@functools.cache
def their_solver(rules):
    return pyspiel.gin_rummy.GinRummyUtils(rules.ranks, rules.suits, rules.cards_dealt)


def misses_a_knock(game):
    """Whether their solver is wrong about the player's cards after the draw."""
    now, ids = game.snapshot(), their_ids(game.rules)
    hand = [*now.hands[now.player], *now.pile][: game.rules.cards_dealt + 1]
    least = min(deadwood(without(hand, [card]), RUMMY) for card in hand)
    return their_solver(game.rules).min_deadwood([ids[card] for card in hand]) > least


def has_no_action_for_a_meld(result, rules):
    """In a deck of few ranks, their set without the first suit names a card that is not there."""
    solver, ids = their_solver(rules), their_ids(rules)
    sets = [m.cards for layout in result.layouts for m in layout.melds if m.kind == "set"]
    theirs = [sorted(ids[card] for card in meld) for meld in sets]
    actions = map(solver.meld_to_int, theirs)
    return any(max(solver.int_to_meld[action]) >= len(rules.deck) for action in actions)


def lay(state, made, rules):
    """Their melds have at most five cards, so a longer run goes down in pieces."""
    ids = their_ids(rules)
    for meld in made:
        rest = [ids[card] for card in meld.cards]
        while rest:
            size = len(rest) if len(rest) <= 5 else 3
            state.apply_action(FIRST_MELD + their_solver(rules).meld_to_int(sorted(rest[:size])))
            rest = rest[size:]
    state.apply_action(PASS)


def show_down(state, result, rules):
    """Lay our layouts in their game, which checks each step and scores them itself.

    They take two lay-offs at the end of a run. Three are a run of their own, at the same cost.
    """
    knocker, other = result.layouts[result.went_out], result.layouts[1 - result.went_out]
    lay(state, knocker.melds, rules)
    alone = melds.arrange(other.laid_off, rules.meld_rules(1))
    runs = [meld for meld in alone.melds if meld.kind == "run"]
    laid_off = set(other.laid_off).difference(*(run.cards for run in runs))
    waiting = {their_ids(rules)[card] for card in laid_off}
    while fitting := waiting & set(state.legal_actions()):
        waiting -= {min(fitting)}
        state.apply_action(min(fitting))
    assert not waiting
    if knocker.cost:  # after gin they go straight to the melds
        state.apply_action(PASS)
    lay(state, [*other.melds, *runs], rules)


def play_beside(game, choose):
    """Returns how the round ended."""
    shadow = Shadow(game, their_game(game.rules))
    state = shadow.state
    while not game.done:
        assert shadow.seats[state.current_player()] == game.player
        ours, theirs = set(legal(game)), shadow.moves()
        assert ours == theirs or (theirs < ours and misses_a_knock(game))
        name = choose(game, sorted(theirs))
        game.step(name)
        shadow.follow(name)
    result = game.last_round
    if result.went_out is not None:
        if has_no_action_for_a_meld(result, game.rules):
            return "not scored"
        show_down(state, result, game.rules)
    assert state.is_terminal()
    assert [game.rewards("margin")[seat] for seat in shadow.seats] == state.returns()
    return ending(result, name, shadow.at_the_wall)


def ending(result, last_move, at_the_wall):
    if result.went_out is None:
        return {"pass": "wall", "draw discard": "50 takes"}.get(last_move, "returned twice")
    if at_the_wall:
        return "knock at the wall"
    if result.layouts[result.went_out].cost == 0:
        return "gin"
    if result.scores[1 - result.went_out]:
        return "undercut"
    return "lay-offs" if result.layouts[1 - result.went_out].laid_off else "knock"


def player(style, rng):
    def choose(game, moves):
        view, advised = seen(game, game.player), greedy_move(game)
        if style == "taking" and "draw discard" in moves:
            return "draw discard"
        if style == "returning" and rng.random() < 0.5:
            advised = "draw discard" if view.taken < 0 else f"discard {cards.NAMES[view.taken]}"
        if style == "slow" and view.stock_size > 2:
            advised = "draw stock" if "draw stock" in moves else advised.replace("knock", "discard")
            return advised if advised in moves else moves[0]
        if style == "slow":
            return rng.choice(moves)
        if style in ("patient", "taking") and view.stock_size > 2 and rng.random() < 0.97:
            advised = advised.replace("knock", "discard")
        if style == "taking" and advised == f"discard {cards.NAMES[view.taken]}":
            advised = None
        return advised if advised in moves and rng.random() < 0.95 else rng.choice(moves)

    return choose


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [{}, {"oklahoma": True}, {"knock_limit": 4}, {"gin_bonus": 20, "undercut_bonus": 10}],
    ids=str,
)
def test_a_round_goes_as_in_open_spiel(options, seeds):
    rules, endings = GinRules(max_rounds=1, **options), Counter()
    for seed in range(120 * len(seeds)):
        endings[play_beside(Game(rules, seed), player(STYLES[seed % 6], random.Random(seed)))] += 1
    assert set(endings) == set(ENDINGS.split(", "))


@pytest.mark.slow
def test_so_does_one_with_a_short_pack(seeds):
    endings = Counter()
    for table in range(40 * len(seeds)):
        rng = random.Random(table)
        short = short_pack(GinRules, rng)
        theirs = {name: getattr(GinRules(), name) for name in GinRules.presets["gin-classic"]}
        theirs |= {"max_rounds": 1, "max_takes": 50, "oklahoma": table % 5 == 0}
        rules = dataclasses.replace(short, **theirs)
        for seed, style in enumerate(STYLES):
            endings[play_beside(Game(rules, seed), player(style, rng))] += 1
    assert endings.pop("not scored", 0) < endings.total() / 5
    assert set(endings) == set(ENDINGS.split(", "))


def test_where_open_spiel_misses_a_knock_we_allow_it():
    hands = ["AS 4S 5S AC 5C 3D 4D 5D 6D 4H", "7S 9S JS KS 7H 9H JH KH 8C 10C"]
    game = Game.from_deal(GinRules(knock_limit=5), hands, face_up="5H")
    shadow = Shadow(game, their_game(game.rules))
    game.step("draw discard")
    shadow.follow("draw discard")
    assert legal(game, "knock") and KNOCK not in shadow.state.legal_actions()
    assert misses_a_knock(game)
