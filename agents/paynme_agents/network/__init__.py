"""The trained agents' networks, shared with the trainer. The manual does not promise these."""

from paynme_agents.network._architecture import MAX_WIDTH, Architecture
from paynme_agents.network._layers import BuiltIn, Network
from paynme_agents.network._operations import NUMPY, Operations
from paynme_agents.network._own import OwnNetwork, solver_features

__all__ = [
    "MAX_WIDTH",
    "NUMPY",
    "Architecture",
    "BuiltIn",
    "Network",
    "Operations",
    "OwnNetwork",
    "solver_features",
]
