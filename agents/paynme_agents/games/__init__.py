"""Each game's players, weights and tuned settings, a folder each."""

from paynme_agents._core.profile import profile_of
from paynme_env import Rules

# isort: off
# The games, a line each. Importing one registers it.
from paynme_agents.games import pay_me  # noqa: F401
from paynme_agents.games import rummy  # noqa: F401
from paynme_agents.games import gin  # noqa: F401

__all__ = ["tuned_settings"]


def tuned_settings(rules: Rules, self_play: bool = False) -> dict[str, float]:
    """The values that the trainer takes for the settings that are left out."""
    profile = profile_of(rules)
    return {**profile.training, **(profile.self_play if self_play else {})}
