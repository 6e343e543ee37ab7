"""Gymnasium environments in which the learner holds one seat, drawn anew each match."""

from paynme_agents.gym_envs._single import FeatureSpace, SeatEnv
from paynme_agents.gym_envs._text import TextEnv
from paynme_agents.gym_envs._vector import SeatVectorEnv

__all__ = ["FeatureSpace", "SeatEnv", "SeatVectorEnv", "TextEnv"]
