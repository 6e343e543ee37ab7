"""Checked-in transcripts that pin action ids, the observation, each seed's deals and `arrange`.

All of these are fixed once released. After a change that is meant, and that raises the
environments' version, write them again with `PAYNME_REGENERATE=1 pytest` on this file.
"""

import os
import random
import zlib

import numpy as np
import pytest

from naive.solver import Round
from paynme_env import BatchEnv, Game, GinRules, PayMeRules, RummyRules, cards, melds
from support.hands import hard_hand, hard_table, patch_of_cards, real
from support.paths import SAMPLES
from support.positions import greedy_move, name_of

FOLDER = SAMPLES / "playthroughs"


def check(name, lines):
    path, lines = FOLDER / f"{name}.txt", [line.rstrip() for line in "\n".join(lines).split("\n")]
    if os.environ.get("PAYNME_REGENERATE"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    assert lines == path.read_text(encoding="utf-8").splitlines()


def checksum(array):
    return zlib.crc32(array.astype("<i2").tobytes())


def in_full(meld):
    return f"{meld.kind} {meld} as {cards.text(meld.stands_for)}"


def shown(layout):
    parts = [*map(in_full, layout.melds), *(f"table {in_full(meld)}" for meld in layout.table)]
    return "; ".join([*parts, f"loose {cards.text(layout.loose) or '-'}", f"cost {layout.cost}"])


def transcript(game, whims):
    """`greedy` plays, but for a share of the moves. The checksums are of every seat's view."""
    rules = game.rules
    yield f"{rules.to_dict()}, seed {game.seed}"
    while not game.done:
        if game.round_done or not game.history:
            dealt = game.snapshot()
            yield f"\nRound {dealt.round}, dealt by seat {dealt.dealer}"
            yield from (f"  hand {seat}: {cards.text(h)}" for seat, h in enumerate(dealt.hands))
            yield f"  face up: {cards.text(dealt.pile)}\n  stock: {cards.text(dealt.stock)}"
        views = checksum(np.array([game.observe(seat) for seat in range(rules.players)]))
        legal = game.legal_actions()
        whim = views % 100 < 100 * whims
        action = legal[views // 100 % len(legal)] if whim else rules.action_id(greedy_move(game))
        if len(game.history) == 9:
            observation = game.observe(game.player)
            yield "  sees " + " ".join(f"{i}={observation[i]}" for i in observation.nonzero()[0])
        yield f"  {views:08x} seat {game.player}: {rules.action_name(action)} ({action} of {legal})"
        game.step(action)
        if game.round_done:
            result = game.last_round
            yield from (f"  shows {shown(layout)}" for layout in getattr(result, "layouts", ()))
            yield f"  out: {result.went_out}, scores {result.scores}, totals {game.scores}"
    env = BatchEnv(rules, 1)
    env.reset(games=[game])
    yield f"\nWinners {game.winners}. A batch restarts on seed {env.step([0]).seed[0]}."
    yield f"A batch reset with this seed plays {BatchEnv(rules, 2).reset(seed=game.seed).seed}."


@pytest.mark.parametrize(
    ("rules", "whims"),
    [
        (PayMeRules(), 0.05),
        (PayMeRules(players=3, rounds=(9, 4), ace_high=True, wild_as_natural=False), 0.1),
        (PayMeRules(players=4, rounds=(11,), reshuffles=1, max_turns=16), 1),
        (PayMeRules(players=8, rounds=(11, 5), jokers_per_deck=4), 0),
        (RummyRules(target=100), 0.1),
        (RummyRules(players=6, max_rounds=2, max_turns=8), 0.5),
        (GinRules(), 0.1),
    ],
    ids=lambda value: str(value) if isinstance(value, int | float) else name_of(value),
)
def test_a_match_goes_as_it_always_has(rules, whims):
    check(name_of(rules), transcript(Game(rules, 7), whims))


def test_so_does_one_of_classic_gin():
    check("gin-classic", transcript(Game(GinRules.classic(), 7), 0.3))


@pytest.mark.parametrize("rules", [PayMeRules(), RummyRules(), GinRules()], ids=name_of)
def test_action_ids_and_the_observations_layout_are_as_they_always_were(rules):
    places = rules.decode(np.arange(rules.observation_size))
    fields = [f"{name} at {np.ravel(at)[0]}, shape {np.shape(at)}" for name, at in places.items()]
    actions = [f"{action} {rules.action_name(action)}" for action in range(rules.num_actions)]
    check(f"{rules.game}-spaces", [*fields, "", *actions])


def test_arrange_chooses_among_equal_layouts_as_it_always_has():
    rng, lines = random.Random(0), []
    for index in range(240):
        round, patch = Round(index % 12 or None, index % 5 > 0, index % 7 == 0), patch_of_cards(rng)
        hand = sorted(hard_hand(rng, round, patch))
        table = hard_table(rng, round, patch) if index // 12 % 2 else ()
        lines.append(f"{round[:3]} {cards.text(hand)}" + "".join(f" [{m}]" for m in table))
        lines.append(f"  {shown(melds.arrange(hand, real(round), table))}")
    check("arrange", lines)
