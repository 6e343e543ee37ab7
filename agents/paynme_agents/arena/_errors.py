"""How a run can stop early. Each way keeps what was played."""

from collections.abc import Mapping
from types import MappingProxyType

from paynme_agents.arena._result import Result
from paynme_env import Game
from paynme_env._kit.signals import Stopped


class AgentError(ValueError):
    """An agent raised an error, gave something that is not actions, or played illegally."""

    agent: str | None = None
    """Its name. None if the workers failed, and so could not say which agent was to act."""
    game: Game | None = None
    """The match as it stood when the agent failed, if it had begun."""
    traceback: str = ""
    """That of the agent's own error, if it raised one."""
    result: Result | None = None
    """What was played before the failure."""
    failures: Mapping[str, Exception] = MappingProxyType({})
    """The error of each output that could not be written, by its path."""


class Interrupted(Stopped):
    """A `KeyboardInterrupt` for Ctrl-C, SIGTERM or SIGHUP. `signal` says which."""

    result: Result | None = None
    """What was played before it."""
    failures: Mapping[str, Exception] = MappingProxyType({})
    """The error of each output that could not be written, by its path."""
