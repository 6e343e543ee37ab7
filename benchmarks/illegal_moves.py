"""Trains PPO without masks, with and without a penalty, into results/illegal_moves.json."""

import warnings

import numpy as np
import torch
from stable_baselines3 import PPO

from common import SEED, save
from paynme_env import GAMES
from paynme_training import make_vec_env

STEPS, PENALTIES = 100_000, (0, 1)
MATCHES, ROLLOUT, BATCH = 50, 40, 250
LAST = 10_000  # the share is of so many moves at the end


def illegal_share(rules, penalty):
    illegal = []

    def note(local, _):
        illegal.extend(info["illegal"] for info in local["infos"])
        return True

    venv = make_vec_env(rules, MATCHES, illegal_penalty=penalty)
    model = PPO("MlpPolicy", venv, n_steps=ROLLOUT, batch_size=BATCH, seed=SEED, device="cpu")
    model.learn(STEPS, callback=note)
    return float(np.mean(illegal[-LAST:]))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "an illegal action")
    torch.set_num_threads(1)
    for game, kind in GAMES.items():
        shares = {str(penalty): illegal_share(kind(), penalty) for penalty in PENALTIES}
        save("illegal_moves", f"{game} ppo", {"steps": STEPS, "last": LAST, "shares": shares})
        print(game, shares)
