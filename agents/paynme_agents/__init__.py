"""Players of Pay Me and Rummy, the arena, and Gymnasium environments."""

from paynme_agents import _gym_ids, arena  # noqa: F401  (the first registers the environments)
from paynme_agents.base import Agent, Factory
from paynme_agents.registry import AgentSpec, make_agent

__all__ = ["Agent", "AgentSpec", "Factory", "arena", "make_agent"]
