"""Improve a Pay Me network by playing its best few moves out. `train_champion.py` calls it.

The network plays itself. At each open decision, `greedy` plays each of those moves to the end of
the round, on the true hands and the same few orders of the stock. The network then learns to prefer
the moves with the better margins, while its critic is held to what it was. A draw from the
pile buries a card of the stock, so that the later draws stay paired.

Attention between cards, a head that predicts the other hand, and the chance of winning as the aim
add nothing to what it learns here. Giving it `expert`'s terms for a discard helps a little.
"""

import dataclasses
from typing import NamedTuple

import numpy as np
import torch

from paynme_agents._core.simulator import QUICK, bury_a_card, playing_out
from paynme_agents.games.pay_me.players import greedy_pay_me
from paynme_env import BatchEnv, PayMeRules
from paynme_env._core.compiler.jit import entry, kernel
from paynme_env._core.engine import margin
from paynme_env._core.generator import derive, shuffle
from paynme_env._core.intrinsics import copy_record, scratch
from paynme_env._core.state import DRAW_DISCARD
from paynme_env.batch import states_of
from paynme_env.games.pay_me import engine as pay_me
from paynme_env.rules import compiled
from paynme_training.networks import module_of
from paynme_training.optimisers import Optimiser

STATE, NO_MOVE = pay_me.STATE, -1
TABLES = {  # the positions that each pass adds from each
    PayMeRules(): 600_000,
    PayMeRules(4): 600_000,
    PayMeRules(7): 300_000,
    PayMeRules.three_thirteen(): 550_000,
    PayMeRules.three_thirteen(4): 60_000,
    PayMeRules(3, ace_high=True, wild_as_natural=False, reshuffles=1): 50_000,
    PayMeRules(5, lay_offs=False, open_last_turn=True): 50_000,
    PayMeRules(8, must_discard=True, free_sets=True): 30_000,
}
EPOCHS = (3, 3)  # in each pass, over all the positions so far
MATCHES, STOCKS, SEED = 256, 5, 7
REACH = np.array([np.inf, np.inf, 16, 12])  # how far each of the best moves' logits may trail
OPEN, SETTLED_SHARE = 12, 0.15  # of the decisions whose second move trails by more, so many count
BATCH, LEARNING_RATE = 4096, 0.004
TEMPERATURE = 0.1  # in points: the weight of the policy's entropy
SOFTER = 0.25  # the logits are first scaled by this, so that every candidate gets a gradient
FLOOR = 40  # no logit is further below the best, as denormal numbers are slow


class Lessons(NamedTuple):
    inputs: np.ndarray
    masks: np.ndarray
    values: np.ndarray
    moves: np.ndarray  # the candidates, best first
    gains: np.ndarray  # each one's mean margin, less that of the first


@kernel
def play(game, options, action):
    if action == DRAW_DISCARD:
        bury_a_card(game)
    pay_me.play(game, options, action)


play_out = playing_out(play, greedy_pay_me, greedy_pay_me)


@entry
def add_margins(games, options, no_settings, moves, margins):
    game, start = scratch(STATE), scratch(STATE)
    for row in range(len(games)):
        copy_record(start, games[row])
        moment = start.rounds_played * 10_000 + start.turns * 2 + start.phase
        start.round_done, start.rng = False, derive(start.seed, moment + 77)
        stocks = 1 if pay_me.is_last_turn(start) and start.players == 2 else STOCKS
        for _ in range(stocks):
            shuffle(start, start.stock, start.stock_size)
            for column in range(len(REACH)):
                if moves[row, column] != NO_MOVE:
                    play_out(start, options[0], no_settings, moves[row, column], QUICK, game)
                    margins[row, column] += margin(game, options[0], start.player) / stocks


def gather(policy, rules, count, seed):
    """Yields lessons from one table, a step's at a time."""
    network, env = policy.architecture.build(rules), BatchEnv(rules, MATCHES)
    predict, step = network.predictor(policy.weights), env.reset(seed)
    rng = np.random.default_rng(seed)
    while count > 0:
        legal, rated, values = predict(inputs := network.inputs(step.observation), step.action_mask)
        logits = np.full(step.action_mask.shape, -np.inf, np.float32)
        np.put_along_axis(logits, legal.ids, rated, axis=1)
        moves = np.argsort(-logits, axis=1)[:, : len(REACH)]
        behind = logits.max(axis=1, keepdims=True) - np.take_along_axis(logits, moves, axis=1)
        moves = np.where(behind < REACH, moves, NO_MOVE)
        drawn = rng.random(MATCHES) < np.where(behind[:, 1] < OPEN, 1, SETTLED_SHARE)
        kept = drawn & ~step.done & (moves[:, 1] != NO_MOVE)
        moves, margins = moves[kept], np.zeros((kept.sum(), len(REACH)), np.float32)
        add_margins(states_of(env)[kept], compiled(rules).options, np.zeros(0), moves, margins)
        gains = (margins - margins[:, :1]) * (moves != NO_MOVE)
        masks = step.action_mask[kept] != 0
        yield Lessons(inputs[kept].astype(np.float16), masks, values[kept], moves, gains)
        count -= kept.sum()
        sampled = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
        step = env.step(np.where(step.done, 0, sampled))


def loss_of(module, inputs, masks, values, moves, gains):
    logits, estimates = module(inputs.float(), masks)
    own, real = logits.gather(1, moves.clamp(min=0)), moves != NO_MOVE
    floor = own.detach().masked_fill(~real, -torch.inf).amax(1, keepdim=True) - FLOOR
    own = torch.where(real, own.maximum(floor), floor)
    legal = torch.where(masks, logits.maximum(floor), floor)
    log_chances = own.log_softmax(1)
    gain = (log_chances.exp() * (gains - TEMPERATURE * log_chances)).sum(1)
    untried = legal.logsumexp(1) - own.logsumexp(1)
    return (untried - gain + 10 * (estimates - values) ** 2).mean()


def fitted(policy, lessons, epochs):
    module = module_of(policy.architecture.build(policy.rules))
    rng = np.random.default_rng(SEED)
    module.load_state_dict(
        {
            name: torch.tensor(array) * (SOFTER if "score" in name else 1)
            for name, array in policy.weights.items()
        }
    )
    optimiser, size = Optimiser("muon", module), len(lessons.moves)
    order = np.concatenate([rng.permutation(size) for _ in range(epochs)])
    batches = np.array_split(order, max(1, len(order) // BATCH))
    for done, rows in enumerate(batches):
        loss_of(module, *(torch.from_numpy(column[rows]) for column in lessons)).backward()
        optimiser.step(LEARNING_RATE * min((done + 1) / 20, 1 - done / len(batches)), 1.0)
    weights = {name: weight.numpy() for name, weight in module.state_dict().items()}
    return dataclasses.replace(policy, weights=weights)


def improved(policy):
    parts = []
    for seed, epochs in enumerate(EPOCHS, SEED):
        for rules, count in TABLES.items():
            parts += gather(policy, rules, count, seed)
        parts = [Lessons(*map(np.concatenate, zip(*parts, strict=True)))]
        policy = fitted(policy, parts[0], epochs)
    return policy
