"""Puts the games in Gymnasium's registry, without importing the environments yet."""

import gymnasium

from paynme_env import GAMES

for _name, _rules in GAMES.items():
    gymnasium.register(
        f"paynme/{_rules.title.replace(' ', '')}-v0",
        entry_point="paynme_agents.gym_envs:SeatEnv",
        vector_entry_point="paynme_agents.gym_envs:SeatVectorEnv",
        kwargs={"game": _name},
    )
