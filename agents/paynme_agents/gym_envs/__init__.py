"""Gymnasium environments in which the learner holds one seat, drawn anew each match."""

from paynme_agents.gym_envs._single import FeatureSpace, Observer, SeatEnv, infos, observation_space
from paynme_agents.gym_envs._vector import SeatVectorEnv

__all__ = ["FeatureSpace", "Observer", "SeatEnv", "SeatVectorEnv", "infos", "observation_space"]
