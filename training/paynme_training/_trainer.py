"""The training loop: imitate if asked, then PPO, with evaluations and checkpoints on the way."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import configure
from tqdm import tqdm

from paynme_agents import AgentSpec, arena
from paynme_agents.registry import resolve
from paynme_training._cloning import Cloner
from paynme_training._learner_env import LearnerEnv
from paynme_training._policy import NetworkPolicy
from paynme_training.curves import plot_runs
from paynme_training.runs import CURVE, Evaluation, Run
from paynme_training.settings import SELF

_EVALUATION_SEED = 314_159  # the same deals every time, so that evaluations compare


@contextlib.contextmanager
def _deferred_interrupt() -> Iterator[list[int]]:
    """The first Ctrl-C is only noted in the list; the second interrupts."""
    noted: list[int] = []
    if threading.current_thread() is not threading.main_thread():
        yield noted
        return

    def note(number: int, frame: Any) -> None:
        if noted:
            raise KeyboardInterrupt
        noted.append(number)

    before = signal.signal(signal.SIGINT, note)
    try:
        yield noted
    finally:
        signal.signal(signal.SIGINT, before)


class Trainer:
    def __init__(self, run: Run) -> None:
        self.run, self.settings, self.saved = run, run.settings, run._checkpoint
        settings, saved = self.settings, self.saved
        self._named = [resolve(name) for name in settings.opponent if name != SELF]
        self._pool = [run._policy(weights, 0) for weights in saved.pool]
        if SELF in settings.opponent and not self._pool:
            self._add_to_pool(saved.weights)
        network = settings._architecture.build(settings.rules)
        self.env = LearnerEnv(settings, network, self._opponents())
        seeds = np.random.SeedSequence([settings.seed, saved.steps]).generate_state(2)
        self.model = MaskablePPO(
            NetworkPolicy,
            self.env,
            learning_rate=lambda _: settings.learning_rate * self._remaining(),
            n_steps=settings.rollout_steps,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            policy_kwargs={"network": network},
            seed=int(seeds[0]),
            device=settings.device,
        )
        self.policy: Any = self.model.policy
        self.policy.import_weights(saved.weights)
        self.policy.import_optimiser(saved.optimiser)
        self._cloner = Cloner(settings, self.env, self.policy, int(seeds[1]))

    def train(self, progress: bool) -> None:
        threads = torch.get_num_threads()
        torch.set_num_threads(self.settings.threads)
        self.model.set_logger(configure(str(self.run.folder / "tensorboard"), ["tensorboard"]))
        bar = tqdm(
            total=1.0,
            initial=self.run.progress,
            disable=not progress,
            bar_format="training {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
        )
        try:
            with bar, _deferred_interrupt() as interrupted:
                self._loop(bar, interrupted)
        finally:
            torch.set_num_threads(threads)
            with contextlib.suppress(OSError):  # a full disk has been reported already
                self.model.logger.close()
        if interrupted:
            raise KeyboardInterrupt

    def _loop(self, bar: tqdm, interrupted: list[int]) -> None:
        run, saved, settings = self.run, self.saved, self.settings
        began, saved_at = time.perf_counter() - saved.seconds, saved.seconds
        while run.progress < 1 and not interrupted:
            before = int(run.progress * settings.evaluations)
            self._learn()
            saved.seconds = time.perf_counter() - began
            evaluating = int(run.progress * settings.evaluations) > before
            if evaluating:
                self._evaluate()
            self._log(bar)
            if evaluating or saved.seconds - saved_at >= settings.checkpoint_seconds:
                self._checkpoint()
                saved_at = saved.seconds
        self._checkpoint()

    def _remaining(self) -> float:
        return 1 - self.run.progress

    def _learn(self) -> None:
        """One rollout, and the update from it."""
        settings, saved = self.settings, self.saved
        samples, cloning = settings.num_envs * settings.rollout_steps, self._is_cloning()
        if cloning:
            self.model.logger.record("clone/agreement", self._cloner.learn())
        else:
            self.model.ent_coef = settings.entropy * self._remaining()
            self.model.learn(samples, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        saved.steps += samples
        saved.environment_seconds, self.env.seconds = (
            saved.environment_seconds + self.env.seconds,
            0,
        )
        if self._pool and (cloning or saved.steps - saved.pooled_at >= settings.pool_every):
            self._pool = [] if cloning else self._pool  # a half-taught clone is no opponent
            self._add_to_pool(self.policy.export_weights())
            self.env.set_opponent(self._opponents())

    def _is_cloning(self) -> bool:
        return self.settings.clone is not None and self.run.progress < self.settings.clone_share

    def _add_to_pool(self, weights: dict[str, Any]) -> None:
        self._pool = [*self._pool, self.run._policy(weights, 0)][-self.settings.pool_size :]
        self.saved.pool = [dict(policy.weights) for policy in self._pool]
        self.saved.pooled_at = self.saved.steps

    def _opponents(self) -> list[Any]:
        """Each name in `opponent` gets an equal share of the matches; `self` splits its share."""
        selves = self.settings.opponent.count(SELF)
        return self._named * max(1, len(self._pool)) + self._pool * selves

    def _evaluate(self) -> None:
        settings, saved, weights = self.settings, self.saved, self.policy.export_weights()
        seats: list[AgentSpec] = [self.run._policy(weights, saved.steps)]
        seats += ["greedy"] * (settings.rules.players - 1)
        result = arena.play(
            seats, settings.rules, deals=settings.eval_deals, seed=_EVALUATION_SEED, luck=False
        )
        own = result.to_dict()["agents"][0]
        figures = own["win_rate"], tuple(own["win_rate_ci"]), own["margin"], tuple(own["margin_ci"])
        saved.evaluations.append(Evaluation(saved.steps, saved.seconds, *figures))
        if saved.best_evaluation() is saved.evaluations[-1]:
            saved.best = weights
        self.model.logger.record("against_greedy/win_rate", own["win_rate"])
        self.model.logger.record("against_greedy/margin", own["margin"])
        plot_runs({"this run": [self.run]}, self.run.folder / CURVE)

    def _log(self, bar: tqdm) -> None:
        saved, logger = self.saved, self.model.logger
        logger.record("time/steps_per_second", saved.steps / saved.seconds)
        logger.record("time/environment_share", saved.environment_seconds / saved.seconds)
        logger.dump(saved.steps)
        wins = f", {saved.evaluations[-1].win_rate:.0%} against greedy" if saved.evaluations else ""
        bar.set_postfix_str(f"{saved.steps:,} steps{wins}", refresh=False)
        bar.update(max(0.0, self.run.progress - bar.n - 1e-9))

    def _checkpoint(self) -> None:
        self.saved.weights = self.policy.export_weights()
        self.saved.optimiser = self.policy.export_optimiser()
        self.run._save()
