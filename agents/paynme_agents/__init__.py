"""Players for every game, the arena, and Gymnasium environments."""

from paynme_agents import _aliases, arena, games  # noqa: F401  (`games` registers the players)
from paynme_agents.base import Agent, Factory
from paynme_agents.context import Context
from paynme_agents.open_spiel import open_spiel_agent
from paynme_agents.registry import AgentSpec, make_agent
from paynme_agents.seating import _gym_ids  # noqa: F401  (it registers the environments)
from paynme_agents.text import text_agent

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
