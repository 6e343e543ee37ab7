"""Measures what the history costs an agent in the arena, into results/speed.json.

Each agent runs the same network of 128 units and then plays as `greedy`, so all play the same
matches. The recurrent ones keep its state by slot, and one also reads every event.
"""

import statistics
import time

import numpy as np

from common import SEED, save
from paynme_agents import arena, make_agent
from paynme_env import GAMES

WIDTH, DEALS, RUNS = 128, 100, 7


class Stateless:
    def __init__(self, rules, seed):
        rng, self.greedy = np.random.default_rng(0), make_agent("greedy", rules)
        self.first = rng.standard_normal((rules.observation_size, WIDTH), np.float32) / 100
        self.again = rng.standard_normal((WIDTH, WIDTH), np.float32) / 100
        self.states = None

    def think(self, observation, state):
        return np.tanh(observation.astype(np.float32) @ self.first + state @ self.again)

    def act(self, observation, action_mask):
        self.think(observation, np.zeros((len(observation), WIDTH), np.float32))
        return self.greedy.act(observation, action_mask)


class Recurrent(Stateless):
    def act(self, observation, action_mask, context):
        if self.states is None:
            self.states = np.zeros((context.num_slots, WIDTH), np.float32)
        self.states[context.slot[context.is_first]] = 0
        self.states[context.slot] = self.think(observation, self.states[context.slot])
        return self.greedy.act(observation, action_mask)


class Reading(Recurrent):
    def act(self, observation, action_mask, context):
        self.last_actions = [events[-1].action for events in context.events]
        return super().act(observation, action_mask, context)


def seconds(agent, rules):
    started = time.process_time()
    arena.play([agent, "greedy"], rules, DEALS, SEED, luck=False)
    return time.process_time() - started


if __name__ == "__main__":
    for game, kind in GAMES.items():
        runs = [[seconds(a, kind()) for a in (Stateless, Recurrent, Reading)] for _ in range(RUNS)]
        recurrent, reading = (statistics.median(r[i] / r[0] for r in runs) for i in (1, 2))
        save("speed", f"{game} history", {"recurrent": recurrent, "reading": reading})
        print(f"{game}: recurrent {recurrent:.2f}×, reading every event {reading:.2f}×")
