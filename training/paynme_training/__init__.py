"""Training agents. Torch is imported only when it is first needed."""

from typing import TYPE_CHECKING, Any

from paynme_agents.gym_envs._seating import Opponents
from paynme_env import Rules
from paynme_env._util.files import OutputError
from paynme_env._util.imports import require
from paynme_env._util.workers import WorkerError
from paynme_env.features import SolverFeatures
from paynme_training.exploits import Exploit, exploit
from paynme_training.runs import Evaluation, ExactEvaluation, Run
from paynme_training.seeds import SeedsResult, resume_seeds, train_seeds
from paynme_training.settings import Settings
from paynme_training.start import check_heeded, resume, train

if TYPE_CHECKING:
    from paynme_training.sb3 import ModelFactory, SeatVecEnv

__all__ = [
    "Evaluation",
    "ExactEvaluation",
    "Exploit",
    "OutputError",
    "Run",
    "SeedsResult",
    "Settings",
    "WorkerError",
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

    The keywords and infos are those of `paynme_agents.gym_envs.SeatEnv`. It does not render, and
    its `reset` always deals new matches. `VecNormalize` keeps the masks, and so does
    `SubprocVecEnv` over the Gymnasium ids.

    It passes for `Monitor`: a finished episode has `info["episode"]`, with `r`, `l` and `t`. So
    evaluations report true returns under `VecNormalize`. It keeps no list of past episodes. For a
    `monitor.csv`, add `VecMonitor` inside any `VecNormalize`, and ignore its warning of a second
    monitor.

    Args:
        seed: two environments with the same seed play the same deals. With none, it draws a
            fresh one. A model's own seed replaces that of its training environment.
        features: the observation space names them. A model's `load` and `set_env` refuse an
            environment with other ones. So does `train`, for a callback's environment. Outside
            `train`, Stable-Baselines3's evaluations compare only the length, which look-ahead
            does not change: give both environments the same `SolverFeatures`.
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
    episode: str | None = None,
    *,
    features: SolverFeatures | None = None,
) -> "ModelFactory":
    """An agent's factory, from a copy of a Stable-Baselines3 model's policy as it is now.

    The agent plays the legal action that the model rates highest, in worker processes too. The
    factory's `weights_sha256` identifies the weights. A model that learnt from the observation
    plays only its own number of players. One that learnt from solver features plays any.
    Another game is refused.

    Args:
        model: a `MaskablePPO`, `PPO`, `A2C`, `DQN` or `RecurrentPPO`.
        normalize: the `VecNormalize` that it learnt under; by default the model's own, if any.
            For a model loaded without its environment, pass `VecNormalize.load(path, venv)`.
            Without it, a model that learnt from scaled observations is refused.
        episode: "match" or "round", as in training, which is the default. A recurrent model
            forgets when one starts.
        features: those that it learnt from. The model's observation space names them, unless
            paynme 0.2 saved it or a wrapper made a new space. Pay Me then needs them here.
    """
    require("sb3_contrib", "train")
    from paynme_training.sb3 import ModelFactory

    return ModelFactory(model, normalize, episode, features)
