"""The games by name. Each is a folder here."""

from paynme_env._registry import GAMES, game_name, rules_from_dict

__all__ = ["GAMES", "game_name", "rules_from_dict"]
