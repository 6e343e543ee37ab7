"""Fits the network behind the arena's luck adjustment, and writes its weights into the package.

    python tools/fit_luck.py pay-me

It plays a mix of agents at several table sizes, and learns each round's points from the positions
in it. From the second pass on, the last pass's network takes the later luck out of those points,
which leaves far less noise to learn from. It needs the `train` extra.
"""

import argparse
import contextlib
import functools
import sys

import numpy as np
import torch

from paynme_agents import make_agent
from paynme_agents._core.luck import (
    DRAWN,
    DRAWN_FOR_OTHERS,
    FIRST,
    OWN_FEATURES,
    SCENE,
    SECOND,
    SHARED_FEATURES,
    Meter,
    describe_others,
    describe_own,
    save_weights,
    survey,
)
from paynme_agents._core.profile import PROFILES, profile_of
from paynme_env import GAMES, BatchEnv
from paynme_env._core.compiler.jit import entry, named
from paynme_env._core.intrinsics import scratch
from paynme_env._core.state import DRAW_STOCK
from paynme_env.rules import compiled

SHARE_OF_TABLE = {2: 0.7, 3: 0.1, 4: 0.13, 6: 0.07}  # of the positions, by player count
GAMES_AT_ONCE = 512


@functools.cache
def describer(profile):
    look = profile.look

    @entry
    @named(look.__name__)
    def describe(games, options, rows, seats, dealt, described, hidden):
        scene = scratch(SCENE)
        for i in range(len(rows)):
            game = games[rows[i]]
            look(game, options[0], scene)
            hidden[i] = scene.stock_is_hidden != 0
            if hidden[i]:
                survey(game, scene)
                drawn = 0 if dealt else 1 << game.stock[game.stock_size - 1]
                describe_others(game, scene, seats[i], dealt, described[i])
                describe_own(scene, seats[i], drawn, described[i, SHARED_FEATURES:])

    return describe


def luck_in_points(totals):
    """(games, seats): what all the draws so far have been worth to each seat."""
    for_others = totals[..., DRAWN_FOR_OTHERS]
    return totals[..., DRAWN] + for_others.sum(axis=1, keepdims=True) - for_others


def play(rules, names, positions, seed, take_luck_out):
    """Positions, and for each the seat's points in that round and the mean of the others'."""
    env, everyone = BatchEnv(rules, GAMES_AT_ONCE, reward="points"), np.arange(GAMES_AT_ONCE)
    agents = [make_agent(name, rules, seed) for name in names]
    seating = np.random.default_rng(seed).integers(len(agents), size=(len(everyone), rules.players))
    luck, step = Meter(rules, len(everyone)), env.reset(seed)
    rounds, ends, kept, count = everyone.copy(), {}, [], 0

    def keep(rows, seats, dealt):
        described = np.zeros((len(rows), SHARED_FEATURES + OWN_FEATURES), np.float32)
        hidden = np.zeros(len(rows), bool)
        describer(profile_of(rules))(
            env._states, compiled(rules).options, rows, seats, dealt, described, hidden
        )
        so_far = luck_in_points(luck.totals[rows])
        kept.append([part[hidden] for part in (described, seats, rounds[rows], so_far)])
        return hidden.sum()

    playing = np.ones(len(everyone), bool)
    while playing.any():  # every round that has begun is finished, or long ones would be missed
        actions, to_act = np.full(len(everyone), -1), seating[everyone, step.player]
        for index, agent in enumerate(agents):
            rows = playing & (to_act == index)
            actions[rows] = agent.act(step.observation[rows], step.action_mask[rows])
        going = playing & ~step.done
        for seat in range(rules.players):
            rows = np.flatnonzero(step.round_done & going)
            count += keep(rows, np.full(len(rows), seat), True)
        if take_luck_out:
            luck.add(env, np.where(going, actions, -1))
        rows = np.flatnonzero((actions == DRAW_STOCK) & going)
        count += keep(rows, step.player[rows], False)
        step = env.step(actions)
        rows = np.flatnonzero(step.round_done)
        ends.update(
            zip(rounds[rows], step.rewards[rows] - luck_in_points(luck.totals[rows]), strict=True)
        )
        rounds[rows] += len(everyone)
        playing[rows] = count < positions

    described, seats, of_round, so_far = map(np.concatenate, zip(*kept, strict=True))
    points = np.array([ends[number] for number in of_round]) + so_far
    own = points[np.arange(len(points)), seats]
    others = (points.sum(axis=1) - own) / (rules.players - 1)
    return described, np.stack([own, others], axis=1).astype(np.float32)


def fit(model, inputs, points, epochs):
    batches = len(inputs) // 512
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=epochs * batches)
    for _ in range(epochs):
        for rows in torch.randperm(len(inputs))[: 512 * batches].view(batches, -1):
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(model(inputs[rows]), points[rows]).backward()
            optimiser.step()
            schedule.step()
    return float((model(inputs).detach() - points).square().mean().sqrt())


def save(game, model, centre, spread, scale):
    """The scaling of the inputs and of the points goes into the weights."""
    first, first_bias, second, second_bias, last, _ = (
        p.detach().numpy() for p in model.parameters()
    )
    first = first.T / spread[:, None]
    weights = {
        "shared": first[:SHARED_FEATURES],
        "own": first[SHARED_FEATURES:],
        "first_bias": first_bias - centre @ first,
        "second": second.T,
        "second_bias": second_bias,
        "points": last.T * scale,
    }
    stored = {name: np.ascontiguousarray(values, np.float32) for name, values in weights.items()}
    save_weights(PROFILES[game], stored)


def tables_of(game):
    """The rules for each of those player counts that the game has, with its share."""
    shares = {}
    for players, share in SHARE_OF_TABLE.items():
        with contextlib.suppress(ValueError):
            shares[GAMES[game](players)] = share
    return {rules: share / sum(shares.values()) for rules, share in shares.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("game", choices=list(GAMES))
    parser.add_argument("--agents", nargs="+", default=["greedy", "expert"])
    parser.add_argument("--positions", type=int, nargs="+", default=[200_000, 1_000_000])
    parser.add_argument("--epochs", type=int, default=5)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    model = torch.nn.Sequential(
        torch.nn.Linear(SHARED_FEATURES + OWN_FEATURES, FIRST),
        torch.nn.ReLU(),
        torch.nn.Linear(FIRST, SECOND),
        torch.nn.ReLU(),
        torch.nn.Linear(SECOND, 2),
    )
    for number, positions in enumerate(arguments.positions):
        tables = [
            play(
                rules, arguments.agents, share * positions, 10 * number + rules.players, number > 0
            )
            for rules, share in tables_of(arguments.game).items()
        ]
        inputs, points = map(np.concatenate, zip(*tables, strict=True))
        if number == 0:
            centre, spread, scale = inputs.mean(axis=0), inputs.std(axis=0) + 0.05, points.std()
        scaled = torch.from_numpy((inputs - centre) / spread), torch.from_numpy(points / scale)
        error = scale * fit(model, *scaled, arguments.epochs)
        save(arguments.game, model, centre, spread, scale)
        print(f"pass {number + 1}: {len(inputs):,} positions, error {error:.2f}", file=sys.stderr)


if __name__ == "__main__":
    main()
