"""The Stable-Baselines3 baseline: MaskablePPO against `greedy`, with the `cards` network.

python training/examples/maskable_ppo.py --minutes 1 --seed 0
"""

import argparse
import dataclasses
import functools
import time
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecNormalize

from paynme_agents import arena
from paynme_env import PayMeRules
from paynme_env.features import SolverFeatures
from paynme_training import as_agent, make_vec_env
from paynme_training.networks import Cards
from paynme_training.sb3 import NetworkPolicy

RULES = PayMeRules()
FEATURES = SolverFeatures(RULES)
EVAL_SEED = 1_000_000_000


@dataclasses.dataclass
class Settings:
    """Each is a flag, such as `--learning-rate`."""

    minutes: float = 1.0  # of training: compiling and evaluations are not counted
    seed: int = 0
    width: int = 32
    num_envs: int = 512
    rollout_steps: int = 32
    batch_size: int = 1024
    epochs: int = 1
    learning_rate: float = 5e-3  # it falls to zero
    entropy: float = 0.003
    gae_lambda: float = 0.55  # low, since the luck of later draws swamps a move's effect
    clip_range: float = 0.2
    evaluations: int = 6
    eval_deals: int = 500

    def __post_init__(self) -> None:
        for name in ("minutes", "rollout_steps", "batch_size", "epochs", "evaluations"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be above 0, not {getattr(self, name)}")


def evaluate(factory: Any, deals: int, seconds: float, moves: int) -> dict[str, Any]:
    """Print and return a point of the curve. Each evaluation has the same deals."""
    result = arena.play([factory, "greedy"], RULES, deals, seed=EVAL_SEED, luck=False)
    own = result.to_dict()["agents"][0]
    rate, (low, high) = own["win_rate"], own["win_rate_ci"]
    wins = f"wins {rate:.1%} ({low:.1%} to {high:.1%}) against greedy"
    print(f"{seconds:4.0f} s {moves:11,} moves: {wins}", flush=True)
    return {"seconds": seconds, "moves": moves, "win_rate": rate, "win_rate_ci": [low, high]}


def train(settings: Settings) -> tuple[Any, list[dict[str, Any]]]:
    """Returns a factory of the trained agent, and its curve against `greedy`."""
    torch.set_num_threads(1)
    seconds, budget, curve = 0.0, 60 * settings.minutes, []
    # An episode of one round keeps the luck of later rounds out of the returns.
    env = make_vec_env(RULES, settings.num_envs, "greedy", features=FEATURES, episode="round")
    model = MaskablePPO(
        NetworkPolicy,
        VecNormalize(env, norm_obs=False, gamma=1.0),  # it scales the rewards
        policy_kwargs={"network": functools.partial(Cards, FEATURES, settings.width)},
        learning_rate=lambda _: settings.learning_rate * (1 - seconds / budget),
        n_steps=settings.rollout_steps,
        batch_size=settings.batch_size,
        n_epochs=settings.epochs,
        gamma=1.0,
        gae_lambda=settings.gae_lambda,
        clip_range=settings.clip_range,
        ent_coef=settings.entropy,
        seed=settings.seed,
        device="cpu",
    )
    model.set_logger(Logger(None, []))  # or each `learn` makes a folder for logs

    per_rollout = settings.num_envs * settings.rollout_steps
    model.learn(per_rollout)  # the first one compiles
    for point in range(1, settings.evaluations + 1):
        while seconds < budget * point / settings.evaluations:
            started = time.perf_counter()
            model.learn(per_rollout, reset_num_timesteps=False)
            seconds += time.perf_counter() - started
        curve.append(evaluate(as_agent(model), settings.eval_deals, seconds, model.num_timesteps))
    return as_agent(model), curve


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in dataclasses.asdict(Settings()).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default)
    train(Settings(**vars(parser.parse_args())))
