"""What `paynme bench` measures. docs/performance.md gives the method."""

from paynme_agents.speed._table import Row, measure

__all__ = ["Row", "measure"]
