"""Players of Pay Me and Rummy, the arena, and Gymnasium environments."""

from paynme_agents import arena
from paynme_agents.base import Agent, Factory
from paynme_agents.registry import AgentSpec, make_agent
from paynme_agents.seating import _gym_ids  # noqa: F401  (it registers the environments)

__all__ = ["Agent", "AgentSpec", "Factory", "arena", "make_agent"]
