"""Learning with Stable-Baselines3. Torch is imported only when it is first needed."""

from typing import TYPE_CHECKING

from paynme_agents.seating import Opponents
from paynme_env import Rules
from paynme_env._kit.checks import require
from paynme_env._kit.files import OutputError
from paynme_training._start import resume, train
from paynme_training.runs import Evaluation, Run
from paynme_training.seeds import SeedsResult, resume_seeds, train_seeds
from paynme_training.settings import Settings

if TYPE_CHECKING:
    from paynme_training.vec_env import SeatVecEnv

__all__ = [
    "Evaluation",
    "OutputError",
    "Run",
    "SeedsResult",
    "Settings",
    "make_vec_env",
    "resume",
    "resume_seeds",
    "train",
    "train_seeds",
]


def make_vec_env(
    rules: Rules,
    num_envs: int = 256,
    opponent: Opponents = "greedy",
    seed: int | None = 0,
    reward: str = "margin",
    on_illegal: str = "random",
) -> "SeatVecEnv":
    """A Stable-Baselines3 `VecEnv` on one `BatchEnv`, with action masks.

    Two with the same seed play the same deals: give the one that evaluates its own.
    """
    require("stable_baselines3", "train")
    from paynme_training.vec_env import SeatVecEnv

    return SeatVecEnv(rules, num_envs, opponent, seed, reward, on_illegal)
