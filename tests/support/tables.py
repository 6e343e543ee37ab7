"""What the players' tests share."""

import numpy as np

from paynme_agents.expert import ExpertAgent
from paynme_env import BatchEnv


def move(agent, game):
    """The name of an agent's move."""
    (action,) = agent.act(game.observe(game.player)[None], game.action_mask()[None])
    return game.rules.action_name(action)


def expert_move(game, version=0, **options):
    return move(ExpertAgent(game.rules, version=version, **options), game)


def play_matches(rules, agent, matches, noise=0.0, seed=0):
    """Every step of some matches of an agent against itself. An illegal action raises."""
    env, rng = BatchEnv(rules, matches), np.random.default_rng(seed)
    step = env.reset(seed)
    while not step.done.all():
        yield step
        actions = agent.act(step.observation, step.action_mask)
        actions = np.where(rng.random(matches) < noise, env.random_actions(rng), actions)
        step = env.step(np.where(step.done, -1, actions))
    yield step
