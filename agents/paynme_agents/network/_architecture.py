"""Which network a set of weights belongs to."""

import dataclasses
import functools

from paynme_agents._imports import is_import_path
from paynme_agents.network._layers import CardNetwork, Network, PlainNetwork
from paynme_agents.network._own import OwnNetwork
from paynme_env import Rules
from paynme_env._kit.checks import flag, shown, whole_number
from paynme_env.features import NEWEST, SolverFeatures

MAX_WIDTH = 1024


@dataclasses.dataclass(frozen=True)
class Architecture:
    policy: str
    width: int
    lookahead: bool
    feature_version: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.policy, str) or not (
            self.policy in ("cards", "mlp") or self.is_code
        ):
            raise ValueError(
                f"policy must be one of cards, mlp or module:Class, not {shown(self.policy)}"
            )
        whole_number("width", self.width, 1, MAX_WIDTH)
        flag("lookahead", self.lookahead)
        whole_number("feature_version", self.feature_version, 0, NEWEST)

    @property
    def is_code(self) -> bool:
        """Then `build` imports it, so only one that the user has just named may be built."""
        return is_import_path(self.policy)

    def features(self, rules: Rules) -> str | None:
        """What a built-in network reads, for the files of weights."""
        return None if self.is_code else self.build(rules).features

    def build(self, rules: Rules) -> Network:
        return (
            OwnNetwork(self.policy, rules, self.lookahead) if self.is_code else _built(self, rules)
        )


@functools.lru_cache(maxsize=32)
def _built(architecture: Architecture, rules: Rules) -> Network:
    if architecture.policy == "mlp":
        return PlainNetwork(architecture.width, rules)
    features = SolverFeatures(rules, architecture.lookahead, version=architecture.feature_version)
    return CardNetwork(architecture.width, features)
