"""A seat's costliest decisions in a recorded match, and its luck. See docs/coach.md."""

from paynme_agents.review._match import review
from paynme_agents.review._report import Mistake, Review

__all__ = ["Mistake", "Review", "review"]
