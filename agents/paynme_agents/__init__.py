"""Players for every game, the arena, and Gymnasium environments."""

import gymnasium

from paynme_agents import (
    arena,
    games,  # noqa: F401  (`games` registers the players)
)
from paynme_agents.base import Agent, Context, Factory
from paynme_agents.open_spiel import open_spiel_agent
from paynme_agents.registry import AgentSpec, make_agent
from paynme_agents.text import text_agent
from paynme_env import GAMES

__all__ = [
    "Agent",
    "AgentSpec",
    "Context",
    "Factory",
    "arena",
    "make_agent",
    "open_spiel_agent",
    "text_agent",
]

for _name, _rules in GAMES.items():
    _id = f"paynme/{_rules.title.replace(' ', '')}"
    gymnasium.register(f"{_id}Text-v0", "paynme_agents.gym_envs:TextEnv", kwargs={"game": _name})
    gymnasium.register(
        f"{_id}-v0",
        entry_point="paynme_agents.gym_envs:SeatEnv",
        vector_entry_point="paynme_agents.gym_envs:SeatVectorEnv",
        kwargs={"game": _name},
    )
