"""Hints that give their reasons, and sharpen while the player looks. See docs/coach.md."""

from paynme_agents.coach._hints import AdvisedMove, Coach, Hint

__all__ = ["AdvisedMove", "Coach", "Hint"]
