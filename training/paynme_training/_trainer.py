"""The training loop: imitate if asked, then PPO, with evaluations and checkpoints on the way."""

import contextlib
import dataclasses
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger, configure

from paynme_agents import AgentSpec, arena
from paynme_env import BatchEnv
from paynme_env._kit.files import Failures
from paynme_env._kit.kernels import compile_seconds
from paynme_env._kit.signals import stop_deferred
from paynme_training._bars import Bar
from paynme_training._cloning import Cloner
from paynme_training._generators import seeded
from paynme_training._learner_env import LearnerEnv
from paynme_training._policy import NetworkPolicy
from paynme_training.curves import plot_runs
from paynme_training.runs import CURVE, Evaluation, Run
from paynme_training.settings import SELF

_EVALUATION_SEED = 314_159  # the same deals every time, so that evaluations compare
_WARM_UP_MOVES = 4
_TENSORBOARD = "tensorboard"


def _clock() -> float:
    """It stands still while kernels are compiled or loaded."""
    return time.perf_counter() - compile_seconds()


class Trainer:
    def __init__(self, run: Run) -> None:
        self.run, self.settings, self.saved = run, run.settings, run._checkpoint
        settings, saved = self.settings, self.saved
        self._named = [run._factory(name) for name in settings.opponent if name != SELF]
        self._pool = [run._policy(weights, 0) for weights in saved.pool]
        if SELF in settings.opponent and not self._pool:
            self._add_to_pool(saved.weights)
        self._failures = Failures()
        self._network = network = settings._architecture.build(settings.rules)
        self.env = LearnerEnv(settings, network, self._opponents())
        seeds = np.random.SeedSequence([settings.seed, saved.steps]).generate_state(2)
        self._seed = int(seeds[0])
        self.env.seed(self._seed)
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
            device=settings.device,
        )
        self.policy: Any = self.model.policy
        self.policy.import_weights(saved.weights)
        self.policy.import_optimiser(saved.optimiser)
        self._teachers = [run._factory(settings.clone)] if settings.clone else []
        self._cloner = Cloner(settings, self.env, self.policy, self._teachers, int(seeds[1]))

    def train(self, progress: bool, go_on: Callable[[], bool]) -> None:
        """`go_on` is asked before each rollout."""
        settings, threads = self.settings, torch.get_num_threads()
        if self.run.progress < 1:
            with seeded(self._seed, settings.device):
                self._warm_up()
        logger = Logger(None, [])
        with self._failures.noting(self.run.folder / _TENSORBOARD):
            logger = configure(str(self.run.folder / _TENSORBOARD), ["tensorboard"])
        self.model.set_logger(logger)
        bar = Bar(
            total=1.0,
            initial=self.run.progress,
            disable=not progress,
            bar_format="training {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
        )
        try:
            torch.set_num_threads(settings.threads)
            with bar, seeded(self._seed, settings.device), stop_deferred() as stops:
                self._loop(bar, lambda: not stops and go_on())
        finally:
            torch.set_num_threads(threads)
            with contextlib.suppress(OSError):  # a full disk has been reported already
                logger.close()
        self._failures.raise_if_any(self.run)

    def _warm_up(self) -> None:
        """Compile the kernels before the bar and the clock start, on matches of its own."""
        small = dataclasses.replace(self.settings, num_envs=2, batch_size=2)
        teacher = self._teachers if self._is_cloning() else []
        opponents: list[AgentSpec] = [*self._named, *self._pool[:1], *teacher]
        for opponent in opponents:
            env = LearnerEnv(small, self._network, opponent)
            env.seed(self._seed)
            env.reset()
            for _ in range(_WARM_UP_MOVES):
                env.step(env.action_masks().argmax(axis=1))
        batch = BatchEnv(small.rules, 1)
        batch.reset(0)
        batch.observe([0])  # which training first needs when a match ends
        self._against_greedy(self.saved.weights, deals=1)

    def _loop(self, bar: Bar, go_on: Callable[[], bool]) -> None:
        run, saved, settings = self.run, self.saved, self.settings
        began, saved_at = _clock() - saved.seconds, saved.seconds
        while run.progress < 1 and go_on():
            before = int(run.progress * settings.evaluations)
            try:
                self._learn()
            except Exception:  # an opponent's, say: what was learnt before it is still good
                with contextlib.suppress(Exception):
                    self._checkpoint()
                raise
            saved.seconds = _clock() - began
            evaluating = int(run.progress * settings.evaluations) > before
            if evaluating:
                self._evaluate()
            if evaluating or saved.seconds - saved_at >= settings.checkpoint_seconds:
                self._checkpoint()
                saved_at = saved.seconds
            if evaluating:
                with self._failures.noting(run.folder / CURVE):
                    plot_runs({"this run": [run]}, run.folder / CURVE)
            self._log(bar)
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

    def _against_greedy(self, weights: dict[str, Any], deals: int) -> dict[str, Any]:
        rules = self.settings.rules
        seats: list[AgentSpec] = [self.run._policy(weights, self.saved.steps)]
        seats += ["greedy"] * (rules.players - 1)
        result = arena.play(seats, rules, deals=deals, seed=_EVALUATION_SEED, luck=False)
        return result.to_dict()["agents"][0]

    def _evaluate(self) -> None:
        saved, weights = self.saved, self.policy.export_weights()
        own = self._against_greedy(weights, self.settings.eval_deals)
        figures = own["win_rate"], tuple(own["win_rate_ci"]), own["margin"], tuple(own["margin_ci"])
        saved.evaluations.append(Evaluation(saved.steps, saved.seconds, *figures))
        if saved.best_evaluation() is saved.evaluations[-1]:
            saved.best = weights
        self.model.logger.record("against_greedy/win_rate", own["win_rate"])
        self.model.logger.record("against_greedy/margin", own["margin"])

    def _log(self, bar: Bar) -> None:
        saved, logger = self.saved, self.model.logger
        logger.record("time/steps_per_second", saved.steps / saved.seconds)
        logger.record("time/environment_share", saved.environment_seconds / saved.seconds)
        if str(self.run.folder / _TENSORBOARD) not in self._failures:  # its writer does not recover
            with self._failures.noting(self.run.folder / _TENSORBOARD):
                logger.dump(saved.steps)
        wins = f", {saved.evaluations[-1].win_rate:.0%} against greedy" if saved.evaluations else ""
        bar.set_postfix_str(f"{saved.steps:,} steps{wins}", refresh=False)
        bar.update(max(0.0, self.run.progress - bar.n - 1e-9))

    def _checkpoint(self) -> None:
        self.saved.weights = self.policy.export_weights()
        self.saved.optimiser = self.policy.export_optimiser()
        self.run._save()
