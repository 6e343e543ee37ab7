"""Fit weights for Pay Me's `expert-v1`, and write its `expert-v1.json`.

`expert` plays single rounds against `greedy`. At each close decision, each of its moves is played
out on the same few orders of the stock, and the differences between their margins are regressed on
the differences between their terms. The first pass starts from "least deadwood after one draw".
"""

import argparse
import sys

import numpy as np

from paynme_agents._core.profile import profile_of, write_fitted
from paynme_agents._core.simulator import QUICK, simulator_of
from paynme_agents._core.tactics import MOVES
from paynme_agents.games.pay_me.players import (
    CONTEXTS,
    DRAWING,
    KEEPING,
    LAST_TURN,
    NUM_TERMS,
    OUTLOOK,
    SCRIPTS,
    TABLES,
    TERMS,
    WEIGHTS,
    context,
    judge_gift,
    judge_hand,
    quick_pay_me,
    survey,
    weigh_discards,
    weigh_pay_me,
)
from paynme_env import PayMeRules
from paynme_env._core import engine, state
from paynme_env._core.bits import get, minus, plus
from paynme_env._core.compiler.jit import entry, kernel
from paynme_env._core.generator import derive, shuffle
from paynme_env._core.intrinsics import copy_record, scratch
from paynme_env._core.state import DISCARD, DRAW, DRAW_DISCARD, DRAW_STOCK
from paynme_env.games.pay_me import engine as pay_me
from paynme_env.rules import compiled

STATE = pay_me.STATE
ROW = np.dtype(
    [
        ("decision", "i8"),
        ("table", "i8"),
        ("margin", "f4"),
        ("context", "f4", CONTEXTS),
        ("terms", "f4", NUM_TERMS),
    ]
)
PLAY_OUTS, CHUNK = 6, 20_000
HASTE = 0.3  # what a play-out loses by greedy's discard, not expert's, after a draw from the stock
PASSES = ((1 / 16, 8.0), (1 / 8, 3.0), (1.0, 2.0))  # a share of the rows; what counts as close
play_out = simulator_of(PayMeRules()).play_out


@kernel
def mean_margin(start, options, settings, first, second, seed):
    game, end, total = scratch(STATE), scratch(STATE), 0.0
    repeats = 1 if pay_me.is_last_turn(start) else PLAY_OUTS
    for repeat in range(repeats):
        copy_record(game, start)
        game.rng = derive(seed, repeat)
        shuffle(game, game.stock, game.stock_size)
        play_out(game, options, settings, first, second, end)
        total += engine.margin(end, options, 0)
    return total / repeats


@kernel
def keep(game, outlook, decision, table, margin, row):
    row.decision, row.table, row.margin = decision, table, margin
    for column in range(CONTEXTS):
        row.context[column] = context(game, outlook)[column]
    for term in range(NUM_TERMS):
        row.terms[term] = outlook.values[term]


@kernel
def record(game, options, settings, close, rows, count):
    """Add a row for each close move of this decision. Returns the new count."""
    outlook, moves, decision = scratch(OUTLOOK), scratch(MOVES), derive(game.seed, count)
    hand, taken = get(game.seats[0].hand), 1 << state.top_card(game) if game.phase == DRAW else 0
    survey(game, options, True, outlook)
    weigh_discards(game, taken, outlook, settings, moves)
    if taken:
        judge_hand(game, hand, outlook)
        margin = mean_margin(game, options, settings, DRAW_STOCK, QUICK, decision)
        keep(game, outlook, decision, DRAWING, margin, rows[count])
        count += 1
    last = pay_me.is_last_turn(game)
    for i in range(1 if taken else moves.count):
        if last or moves.score[0] - moves.score[i] < close:
            action = moves.action[i]
            judge_hand(game, minus(plus(hand, taken), 1 << action - DISCARD), outlook)
            judge_gift(game, action - DISCARD, outlook)
            first, second = (DRAW_DISCARD, action) if taken else (action, QUICK)
            margin = mean_margin(game, options, settings, first, second, decision)
            keep(game, outlook, decision, LAST_TURN if last else KEEPING, margin, rows[count])
            count += 1
    return count


@entry
def gather(all_options, settings, close, seed, rows):
    """Play rounds from a seed on until the rows are full. Returns their count and the seed."""
    game, moves, options, count = scratch(STATE), scratch(MOVES), all_options[0], 0
    while count < len(rows) - 1000:
        seed += 1
        state.start_match(game, options, seed)
        game.rounds_played = seed % options.max_rounds
        state.shuffle_deck(game, options)
        pay_me.start_round(game, options)
        while not game.round_done:
            if game.player:
                pay_me.play(game, options, quick_pay_me(game, options, settings))
                continue
            weigh_pay_me(game, options, settings, moves)
            is_open = moves.count > 1 and moves.action[0] < pay_me.PAY_ME_DISCARDING
            reach = (
                99.0 if pay_me.is_last_turn(game) else 2 * close if game.phase == DRAW else close
            )
            if is_open and moves.score[0] - moves.score[1] < reach:
                count = record(game, options, settings, close, rows, count)
            pay_me.play(game, options, moves.action[0])
    return count, seed


def normal_equations(rows):
    """Of the least squares, with each decision's mean taken out."""
    design = np.zeros((len(rows), len(TABLES), NUM_TERMS, CONTEXTS), np.float32)
    products = rows["terms"][:, :, None] * rows["context"][:, None]
    design[np.arange(len(rows)), rows["table"]] = products
    both = np.column_stack([design.reshape(len(rows), -1), rows["margin"]])
    starts = np.flatnonzero(np.diff(rows["decision"], prepend=-1))
    sizes = np.diff(starts, append=len(rows))
    both -= np.repeat(np.add.reduceat(both, starts) / sizes[:, None].astype("f4"), sizes, axis=0)
    return (both.T @ both).astype(float)


def solve(equations):
    """Ridge regression, which shrinks the slopes more than the bases."""
    gram, moments = equations[:-1, :-1], equations[:-1, -1]
    shrink = np.resize([5e-4] + [1e-2] * (CONTEXTS - 1), len(gram))
    return np.linalg.solve(gram + np.diag(1 + shrink * np.diag(gram)), moments)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--chunks", type=int, default=64, help=f"of {CHUNK} moves, in the last pass"
    )
    chunks = parser.parse_args().chunks
    weights = np.zeros((len(TABLES), NUM_TERMS, CONTEXTS))
    weights[[KEEPING, DRAWING], TERMS.index("next_deadwood"), 0] = -0.5
    weights[LAST_TURN, TERMS.index("deadwood"), 0] = -1
    settings, rows = SCRIPTS[1].settings(), np.zeros(CHUNK, ROW)
    settings[WEIGHTS:], equations, seed = weights.ravel(), 0, 100_000
    for share, close in PASSES:
        for _ in range(max(1, round(share * chunks))):
            count, seed = gather(compiled(PayMeRules()).options, settings, close, seed, rows)
            equations = equations + normal_equations(rows[:count])
        settings[WEIGHTS:] = solve(equations)
        print(f"fitted, up to seed {seed}", file=sys.stderr)
    weights = settings[WEIGHTS:].reshape(weights.shape)
    weights[DRAWING, TERMS.index("one"), 0] += HASTE
    write_fitted(profile_of(PayMeRules()).folder / "expert-v1.json", TERMS, weights)


if __name__ == "__main__":
    main()
