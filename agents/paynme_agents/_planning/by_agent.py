"""Play-outs in which any agent plays every seat."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents import _asking
from paynme_agents._planning.simulator import HORIZON
from paynme_agents.base import Agent
from paynme_env import Rules
from paynme_env._kit.engine import WAIT, batch_of, states_of

_MOVES_A_TURN = 16  # no turn has more


def play_with(
    agent: Agent, rules: Rules, dealt: NDArray[Any], actions: NDArray[np.int64]
) -> NDArray[np.int16]:
    """(deals, actions, players) points. A round that outlasts the horizon scores nothing."""
    if _asking.wants_context(agent) or _asking.is_stateful(agent):
        raise ValueError("a play-out has no history, so its player must need none")
    env = batch_of(rules, np.repeat(dealt, len(actions)))
    points = np.zeros((env.num_envs, rules.players), np.int16)
    rows, chosen = np.arange(env.num_envs), np.tile(actions, len(dealt))
    for _ in range(HORIZON * rules.players * _MOVES_A_TURN):
        step = env.step(chosen)
        ended, going = step.round_done, ~step.round_done & (chosen != WAIT)
        points[rows[ended]] = rules.sign * states_of(env)["seats"]["score"][ended, : rules.players]
        if not going.any():
            break
        chosen = np.full(len(rows), WAIT)
        chosen[going] = _asking.act(agent, step.observation[going], step.action_mask[going], None)
        if going.mean() < 0.5:  # the finished rounds need not be stepped
            env, rows, chosen = batch_of(rules, states_of(env)[going]), rows[going], chosen[going]
    return points.reshape(len(dealt), len(actions), -1)
