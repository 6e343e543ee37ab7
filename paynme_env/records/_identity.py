"""Exactly which agent played."""

from dataclasses import dataclass

from paynme_env._support.checks import shown


@dataclass(frozen=True)
class Identity:
    full_name: str
    """With its version if it has one, such as `expert-v0`."""
    paynme_version: str | None = None
    weights_sha256: str | None = None
    """Of a trained agent's weights."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, str) and (value is not None or name == "full_name"):
                raise ValueError(f"an agent's {name} must be text, not {shown(value)}")
