"""Train the network that picks among guesses at the other hand, and put it into the package.

    python tools/fit_hands.py GAME

The champion and other players meet in matches for two. In each position the other seat's true hand
is set among guesses by the game's `inference.json`, and a softmax learns to pick it out. No
position is used twice, so the gain that it prints is from positions that it had not learnt from.
"""

import argparse
import itertools
import math

import numpy as np
import torch

from paynme_agents import make_agent
from paynme_agents._core.network import Architecture
from paynme_agents._core.profile import profile_of
from paynme_agents._core.seats import Player, Table
from paynme_agents._core.simulator import simulator_of
from paynme_agents._hands import FILE, as_the_other_sees
from paynme_agents.trained import TrainedPolicy
from paynme_env import BatchEnv, GinRules, RummyRules
from paynme_env.batch import states_of
from paynme_env.rules import compiled
from paynme_training.networks import module_of
from paynme_training.optimisers import Optimiser

TABLES = {"gin": (GinRules(), GinRules.classic()), "rummy": (RummyRules(),)}
PLAYERS = {"champion": 0.6, "champion-v1": 0.1, "expert": 0.2, "greedy": 0.1}  # of the seats
ARCHITECTURE = Architecture("cards", width=32, lookahead=False, feature_version=2)
MATCHES, BATCH, HANDS, SEED = 2048, 256, 4, 600_000
BATCHES, LEARNING_RATE = 5000, 0.006


def line_ups(rules, rng):
    """Yields (BATCH, HANDS) states. The first of a row has the true hand, and the rest guesses."""
    table, own = Table(BatchEnv(rules, MATCHES)), compiled(rules)
    names = rng.choice(list(PLAYERS), (MATCHES, 2), p=list(PLAYERS.values()))
    for name in PLAYERS:
        table.seat(table.everyone, Player(make_agent(name, rules)), names == name)
    step, scrap, deal_all = table.env.reset(SEED), own.new_states(1), simulator_of(rules).deal_all
    while True:
        table.step = step
        hidden = ~step.done & ~rules.decode(step.observation).stock.any(axis=1)
        for rows in rng.choice(np.flatnonzero(hidden), (2, BATCH), replace=False):
            dealt = own.new_states(BATCH * HANDS).reshape(BATCH, HANDS)
            for row, hands in zip(rows, dealt, strict=True):
                seeds = SEED, int(rng.integers(2**62))
                deal_all(scrap, own.options, step.observation[row], True, 1, seeds, False, hands)
            true_hands = states_of(table.env)["seats"]["hand"]
            dealt["seats"]["hand"][:, 0, 1] = true_hands[rows, 1 - step.player[rows]]
            yield rules, dealt
        step = table.env.step(np.where(step.done, 0, table.choose(step)))


def fitted(tables, batches=BATCHES):
    rng, network = np.random.default_rng(SEED), ARCHITECTURE.build(tables[0])
    module, found = module_of(network, network.initial_weights(SEED)), []
    optimiser, sources = Optimiser("muon", module), [line_ups(rules, rng) for rules in tables]
    for done, source in zip(range(batches), itertools.cycle(sources), strict=False):
        rules, dealt = next(source)
        observations, masks = as_the_other_sees(rules, dealt.ravel())
        inputs = ARCHITECTURE.build(rules).inputs(observations)
        _, log_odds = module.rate(torch.from_numpy(inputs), torch.from_numpy(masks))
        loss = -log_odds.view(-1, HANDS).log_softmax(1)[:, 0].mean()
        loss.backward()
        optimiser.step(LEARNING_RATE * min((done + 1) / 20, 1 - done / batches), 1.0)
        found.append(math.log(HANDS) - loss.item())
    print(f"{np.mean(found[-batches // 10 :]):.3f} nats, of at most {math.log(HANDS):.3f}")
    weights = {name: weight.numpy() for name, weight in module.state_dict().items()}
    return TrainedPolicy(tables[0], batches * BATCH, ARCHITECTURE, weights)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("game", choices=list(TABLES))
    tables = TABLES[parser.parse_args().game]
    torch.set_num_threads(1)
    fitted(tables).save(profile_of(tables[0]).folder / FILE)


if __name__ == "__main__":
    main()
