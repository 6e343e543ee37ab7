"""Measures agents against each other on duplicate deals. docs/benchmarking.md has the methods."""

from paynme_agents.arena._api import load, play, resume, tournament
from paynme_agents.arena._errors import AgentError, Interrupted
from paynme_agents.arena._result import Result

__all__ = ["AgentError", "Interrupted", "Result", "load", "play", "resume", "tournament"]
