"""MaskablePPO with its own collection of rollouts, so that every seat of the learner's learns."""

from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO

_OWN_MOVES = 0.3  # the share of moves that a pupil makes itself, and so learns to recover from
_DOUBT = 0.02  # the weight spread over the other legal moves, so that PPO will still try them


class EverySeatPPO(MaskablePPO):
    """It takes a `LearnerEnv` and `SeatRollouts`. While the env has a teacher, it imitates that."""

    policy: Any
    rollout_buffer: Any
    env: Any

    def collect_rollouts(
        self,
        env: Any,
        callback: Any,
        rollout_buffer: Any,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        """The local names are those that Stable-Baselines3's callbacks look for."""
        self.policy.set_training_mode(False)
        rollout_buffer.reset()
        callback.on_rollout_start()
        env.refit()
        for n_steps in range(n_rollout_steps):  # noqa: B007
            obs_tensor, action_masks, choices, values = self._rate(env)
            if env.teacher is None:
                learnt = choices.sample()
                actions = learnt.cpu().numpy()
            else:
                taught, own = env.advice(), choices.best().cpu().numpy()
                learnt = torch.as_tensor(taught, device=self.device)
                actions = np.where(np.random.random(env.num_envs) < _OWN_MOVES, own, taught)
            rollout_buffer.add_moves(obs_tensor, action_masks, env.seats, learnt, choices, values)
            new_obs, rewards, dones, infos = env.step(actions)
            rollout_buffer.add_outcomes(env.paid, dones)
            self.num_timesteps += env.num_envs
            self._last_obs, self._last_episode_starts = new_obs, dones
            self._update_info_buffer([infos[game] for game in np.flatnonzero(dones)])
            callback.update_locals(locals())
            if not callback.on_step():
                return False
        rollout_buffer.finish(env.seats, self._rate(env)[-1], keep_all=env.teacher is not None)
        callback.on_rollout_end()
        return True

    def _rate(self, env: Any) -> tuple[Any, ...]:
        inputs = torch.as_tensor(self._last_obs, device=self.device)
        masks = self.policy.masks_for(inputs, env.action_masks())
        with torch.no_grad():
            choices, values = self.policy.rate(inputs, masks)
        if not (choices.log_chances.sum() + values.sum()).isfinite():
            raise ValueError(
                "the network gave numbers that are not finite: try a lower learning_rate"
            )
        return inputs, masks, choices, values

    def train(self) -> None:
        if self.env.teacher is None:
            super().train()
        else:
            self._imitate()

    def _imitate(self) -> None:
        """The critic learns too, or PPO's first updates would be noise."""
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        agreed = []
        for _ in range(self.n_epochs):
            for batch in self.rollout_buffer.get(self.batch_size):
                choices, values = self.policy.rate(batch.observations, batch.action_masks)
                agreeing = choices.log_chance(batch.actions)
                doubting = (choices.log_chances * choices.real).sum(1) / choices.real.sum(1)
                loss = (values - batch.returns) ** 2 - (1 - _DOUBT) * agreeing - _DOUBT * doubting
                self.policy.optimizer.zero_grad()
                loss.mean().backward()
                torch.nn.utils.clip_grad_norm_(self.policy.parameters(), 1.0)
                self.policy.optimizer.step()
                agreed.append((choices.best() == batch.actions).float().mean().item())
        self.logger.record("clone/agreement", np.mean(agreed))
