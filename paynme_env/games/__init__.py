"""The games by name. Each is a folder here."""

from paynme_env._registry import (
    GAMES,
    game_name,
    named_games,
    read_rules,
    rules_from_dict,
    rules_from_file,
    typed_rules,
)

__all__ = [
    "GAMES",
    "game_name",
    "named_games",
    "read_rules",
    "rules_from_dict",
    "rules_from_file",
    "typed_rules",
]
