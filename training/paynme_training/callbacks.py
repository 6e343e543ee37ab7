"""Lets Stable-Baselines3's callbacks follow a run. It is imported only if there are any."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback
from stable_baselines3.common.logger import configure

from paynme_agents._core.network import Network
from paynme_agents.gym_envs._single import Observer
from paynme_training.networks import module_of
from paynme_training.ppo import PPO
from paynme_training.sb3 import NetworkPolicy, SharedVecEnv
from paynme_training.settings import MOST_STEPS


class _Spaces(SharedVecEnv):
    """What a model asks of its environment. The run's own loop plays the matches."""

    def __init__(self, ppo: PPO, network: Network) -> None:
        rules, self.render_mode = ppo.settings.rules, None
        shown = Observer(rules, network.solver or False, "match").space()
        super().__init__(ppo.tables.num_envs, shown, spaces.Discrete(rules.num_actions))

    def reset(self) -> Any:
        raise TypeError("only the trainer plays a run's matches")

    def step_wait(self) -> Any:
        return self.reset()


class Callbacks:
    """They are given a MaskablePPO that shares the run's network, to save it or to play it."""

    def __init__(self, given: Any, ppo: PPO, steps: int, logs: Path) -> None:
        settings, self._ppo = ppo.settings, ppo
        network = settings._architecture.build(settings.rules)
        self._model = model = MaskablePPO(
            NetworkPolicy,
            _Spaces(ppo, network),
            n_steps=2,
            batch_size=2,
            policy_kwargs={"network": functools.partial(module_of, network)},
            device=settings.device,
        )
        model.policy.net, model.num_timesteps = ppo.module, steps  # type: ignore[assignment]
        model.ep_info_buffer = []  # type: ignore[assignment]
        model.set_logger(configure(str(logs), ["tensorboard"]))
        listed = given if isinstance(given, list) else [given]
        self._all = CallbackList(
            [own if isinstance(own, BaseCallback) else ConvertCallback(own) for own in listed]
        )
        self._all.init_callback(model)
        total = {"self": model, "total_timesteps": (settings.steps or MOST_STEPS) - steps}
        self._all.on_training_start(total, {})

    def collect(self) -> bool:
        self._all.on_rollout_start()
        if is_whole := self._ppo.collect(self._on_step):
            self._all.on_rollout_end()
            self._model.logger.dump(self._model.num_timesteps)
        return is_whole

    def _on_step(self, at: int, actions: Any) -> bool:
        """The names are those that a callback finds in MaskablePPO's own rollouts."""
        settings, tables, rollout = self._ppo.settings, self._ppo.tables, self._ppo.rollout
        infos: list[dict[str, Any]] = [{} for _ in actions]
        for game, (paid, moves) in zip(
            np.flatnonzero(tables.step.ended), tables.just_ended, strict=True
        ):
            infos[game]["episode"] = {"r": paid, "l": moves}
        self._model.ep_info_buffer = [{"r": r, "l": n} for r, n in tables.episodes]  # type: ignore[assignment]
        self._model.num_timesteps += settings.num_envs
        self._all.update_locals(
            {
                "n_steps": at,
                "obs_tensor": rollout["observation"][at],
                "action_masks": rollout["action_mask"][at],
                "values": rollout["value"][at],
                "log_probs": rollout["log_chance"][at],
                "actions": actions,
                "new_obs": tables.step.observation,
                "rewards": tables.paid * settings._critic.scale,
                "dones": tables.step.ended,
                "infos": infos,
            }
        )
        going = self._all.on_step()
        self._ppo.module.eval()
        return going

    def end(self) -> None:
        self._all.on_training_end()
        self._model.logger.close()
