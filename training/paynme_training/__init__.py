"""Learning with Stable-Baselines3. Torch is imported only when it is first needed."""

from typing import TYPE_CHECKING, Any

from paynme_agents.gym_envs._seating import Opponents
from paynme_env import Rules
from paynme_env._util.files import OutputError
from paynme_env._util.imports import require
from paynme_env.features import SolverFeatures
from paynme_training.exploits import Exploit, exploit
from paynme_training.runs import Evaluation, Run
from paynme_training.seeds import SeedsResult, resume_seeds, train_seeds
from paynme_training.settings import Settings
from paynme_training.start import check_heeded, resume, train

if TYPE_CHECKING:
    from paynme_training.sb3 import ModelFactory, SeatVecEnv

__all__ = [
    "Evaluation",
    "Exploit",
    "OutputError",
    "Run",
    "SeedsResult",
    "Settings",
    "as_agent",
    "check_heeded",
    "exploit",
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
    seed: int | None = None,
    reward: str = "margin",
    on_illegal: str = "random",
    *,
    features: bool | SolverFeatures = False,
    episode: str = "match",
    illegal_penalty: float = 0,
) -> "SeatVecEnv":
    """A Stable-Baselines3 `VecEnv` on one `BatchEnv`, with action masks.

    Without a `seed` it draws a fresh one, so no two play the same deals.
    """
    require("stable_baselines3", "train")
    from paynme_training.sb3 import SeatVecEnv

    return SeatVecEnv(
        rules,
        num_envs,
        opponent,
        seed,
        reward,
        on_illegal,
        features=features,
        episode=episode,
        illegal_penalty=illegal_penalty,
    )


def as_agent(
    model: Any,
    normalize: Any = None,
    episode: str = "match",
    *,
    features: SolverFeatures | None = None,
) -> "ModelFactory":
    """An agent's factory, from a copy of a Stable-Baselines3 model's policy as it is now.

    `normalize` is the `VecNormalize` that it learnt under: by default the model's own, if any.
    A recurrent model's memory is cleared at the start of each `episode`: "match" or "round".
    `features` are those that it learnt from, for a model whose observation space does not say.
    """
    require("sb3_contrib", "train")
    from paynme_training.sb3 import ModelFactory

    return ModelFactory(model, normalize, episode, features)
