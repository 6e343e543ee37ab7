"""Measures agents against each other on duplicate deals. docs/benchmarking.md has the methods."""

from paynme_agents.arena._api import DEFAULT_DEALS, load, play, resume, tournament
from paynme_agents.arena._errors import AgentError, Interrupted
from paynme_agents.arena._plot import check_plot_path
from paynme_agents.arena._precision import PRECISION_FIGURES
from paynme_agents.arena._result import Result
from paynme_env._kit.files import OutputError

__all__ = [
    "DEFAULT_DEALS",
    "PRECISION_FIGURES",
    "AgentError",
    "Interrupted",
    "OutputError",
    "Result",
    "check_plot_path",
    "load",
    "play",
    "resume",
    "tournament",
]
