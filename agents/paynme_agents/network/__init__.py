"""The trained agents' networks, shared with the trainer. The manual does not promise these."""

from paynme_agents.network._architecture import MAX_WIDTH, Architecture
from paynme_agents.network._layers import BuiltIn, Network
from paynme_agents.network._operations import NUMPY, Operations
from paynme_agents.network._own import OwnNetwork, solver_features
from paynme_agents.network._torch_state import seeded, threads_and_precision, usual_torch

__all__ = [
    "MAX_WIDTH",
    "NUMPY",
    "Architecture",
    "BuiltIn",
    "Network",
    "Operations",
    "OwnNetwork",
    "seeded",
    "solver_features",
    "threads_and_precision",
    "usual_torch",
]
