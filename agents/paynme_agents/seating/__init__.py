"""A learner's seat among other players, shared with the trainer. The manual does not promise it."""

from paynme_agents.seating._dealers import Opponents
from paynme_agents.seating._histories import Histories
from paynme_agents.seating._lineup import Lineup
from paynme_agents.seating._seating import Seating, is_by_round
from paynme_agents.seating._turn import Turn

__all__ = ["Histories", "Lineup", "Opponents", "Seating", "Turn", "is_by_round"]
