"""Each game's players, weights and tuned settings, a folder each."""

from paynme_agents._core.profile import profile_of
from paynme_env import Rules

# isort: off
# The games, a line each. Importing one registers it.
from paynme_agents.games import pay_me  # noqa: F401
from paynme_agents.games import rummy  # noqa: F401
from paynme_agents.games import gin  # noqa: F401

__all__ = ["has_small_pack", "tuned_settings"]

_MOST_IN_A_SMALL_PACK = 16
_SMALL_PACK = {"entropy": 0.05, "doubt": 0.03}  # with less, a learner settles on a poor policy


def has_small_pack(rules: Rules) -> bool:
    """Whether it has at most 16 cards, as in the small presets."""
    return len(rules.deck) <= _MOST_IN_A_SMALL_PACK


def tuned_settings(rules: Rules, self_play: bool = False) -> dict[str, float]:
    """The values that the trainer takes for the settings that are left out."""
    profile = profile_of(rules)
    tuned = {**profile.training, **(profile.self_play if self_play else {})}
    return tuned | (_SMALL_PACK if has_small_pack(rules) else {})
