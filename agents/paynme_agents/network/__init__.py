"""The trained agents' networks, shared with the trainer. The manual does not promise these."""

from paynme_agents.network._layers import MAX_WIDTH, Architecture, Network
from paynme_agents.network._moves import Moves
from paynme_agents.network._operations import NUMPY, Operations

__all__ = ["MAX_WIDTH", "NUMPY", "Architecture", "Moves", "Network", "Operations"]
