"""A run of the algorithm, with its schedules, opponents, evaluations and checkpoints."""

import contextlib
import dataclasses
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback
from stable_baselines3.common.logger import Logger, configure
from stable_baselines3.common.utils import ConstantSchedule

from paynme_agents import AgentSpec, arena
from paynme_agents._core.torch_state import seeded, threads_and_precision
from paynme_env._core.compiler.jit import compile_seconds
from paynme_env._util.files import Failures
from paynme_env._util.signals import stop_deferred
from paynme_training.curves import Bar, plot_runs
from paynme_training.ppo import EverySeatPPO, NetworkPolicy, SeatRollouts
from paynme_training.runs import CURVE, SNAPSHOTS, Arrays, Evaluation, Run
from paynme_training.settings import MOST_STEPS, SELF
from paynme_training.tables import LearnerEnv, Opponent

# A run's evaluations in the arena.


_SEED = 314_159  # the same deals every time, so that evaluations compare


class Evaluator:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._opponents = {name: run._factory(name) for name in run.settings.eval_against}

    def play(self, weights: Arrays, deals: int) -> list[Evaluation]:
        """One for each of `eval_against`, in its order."""
        run, found = self._run, []
        for name, opponent in self._opponents.items():
            seats: list[AgentSpec] = [run._policy(weights, run.steps)]
            seats += [opponent] * (run.settings.rules.players - 1)
            result = arena.play(seats, run.settings.rules, deals=deals, seed=_SEED, luck=False)
            own = result.to_dict()["agents"][0]
            wins = own["win_rate"], tuple(own["win_rate_ci"])
            margin = own["margin"], tuple(own["margin_ci"])
            found.append(Evaluation(run.steps, run.seconds, *wins, *margin, name))
        return found

    def evaluate(self, weights: Arrays, logger: Any) -> None:
        """Add them to the run and to its log."""
        run, saved = self._run, self._run._checkpoint
        for evaluation in self.play(weights, run.settings.eval_deals):
            saved.evaluations.append(evaluation)
            logger.record(f"against_{evaluation.opponent}/win_rate", evaluation.win_rate)
            logger.record(f"against_{evaluation.opponent}/margin", evaluation.margin)
        if run._best_evaluation() is run.evaluations[-1]:
            saved.best = weights


# A run of the algorithm, with its schedules, opponents, evaluations and checkpoints.


_WARM_UP_MOVES = 4
_TENSORBOARD = "tensorboard"


def _clock() -> float:
    """It stands still while kernels are compiled or loaded."""
    return time.perf_counter() - compile_seconds()


class _BetweenRollouts(BaseCallback):
    """Calls `after` once the update from each rollout is made, and then asks `before`."""

    def __init__(self, before: Callable[[], bool], after: Callable[[], None]) -> None:
        super().__init__()
        self._before, self._after, self._going, self._due = before, after, True, False

    def _on_rollout_start(self) -> None:
        self._on_training_end()
        self._going = self._before()

    def _on_step(self) -> bool:
        return self._going

    def _on_rollout_end(self) -> None:
        self._due = True

    def _on_training_end(self) -> None:
        if self._due:
            self._due = False
            self._after()


class Trainer:
    def __init__(self, run: Run) -> None:
        self.run, self.settings, self.saved = run, run.settings, run._checkpoint
        settings, saved = self.settings, self.saved
        self._named = [run._factory(name) for name in settings.opponent if name != SELF]
        self._teacher = run._factory(settings.clone) if settings.clone else None
        self._pool = [run._policy(weights, 0) for weights in saved.pool]
        if SELF in settings.opponent and settings.pool_share and not self._pool:
            self._add_to_pool(saved.weights)
        self._failures, self._evaluator = Failures(), Evaluator(run)
        self._seed = int(np.random.SeedSequence([settings.seed, saved.steps]).generate_state(1)[0])
        self.env = LearnerEnv(settings, self._seed)
        self.env.set_opponents(self._opponents())
        self.env.teacher = self._teacher_now()
        self.model = EverySeatPPO(
            NetworkPolicy,
            self.env,
            n_steps=settings.rollout_steps,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            rollout_buffer_class=SeatRollouts,  # type: ignore[arg-type]
            rollout_buffer_kwargs={
                "seats": self.env.paid.shape[1],
                "sure_share": settings.sure_share,
            },
            stats_window_size=settings.num_envs,
            policy_kwargs={
                "network": settings._architecture.build(settings.rules),
                "optimiser": settings.optimiser,
            },
            device=settings.device,
        )
        self.model.num_timesteps, self.policy = saved.steps, self.model.policy
        self.policy.import_weights(saved.weights)
        self.policy.import_optimiser(saved.optimiser)

    def train(self, progress: bool, go_on: Callable[[], bool], callback: Any = None) -> None:
        """`go_on` is asked before each rollout."""
        settings = self.settings
        if self.run.progress < 1:
            with seeded(self._seed, settings.device):
                self._warm_up()
        logger = Logger(None, [])
        with self._failures.noting(self.run.folder / _TENSORBOARD):
            logger = configure(str(self.run.folder / _TENSORBOARD), ["tensorboard"])
        self.model.set_logger(logger)
        self._bar = Bar(
            total=1.0,
            initial=self.run.progress,
            disable=not progress,
            bar_format="training {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
        )
        try:
            with (
                self._bar,
                threads_and_precision(settings.threads, settings.precision),
                seeded(self._seed, settings.device),
                stop_deferred() as stops,
            ):
                self._learn(lambda: not stops and go_on(), callback)
        finally:
            with contextlib.suppress(OSError):  # a full disk has been reported already
                logger.close()
        self._failures.raise_if_any(self.run)

    def _warm_up(self) -> None:
        """Compile most kernels before the bar starts, on matches of its own."""
        small = dataclasses.replace(self.settings, num_envs=2, batch_size=2, also=())
        teacher = [self.env.teacher] if self.env.teacher else []
        for opponent in [None, *self._named, *teacher]:
            env = LearnerEnv(small, self._seed)
            env.set_opponents([Opponent(opponent, 1)])
            env.reset()
            for _ in range(_WARM_UP_MOVES):
                env.step(env.action_masks().argmax(axis=1))
        self._evaluator.play(self.saved.weights, deals=1)

    def _learn(self, go_on: Callable[[], bool], callback: Any) -> None:
        def before_rollout() -> bool:
            self._follow_schedules()
            return self.run.progress < 1 and go_on()

        given = callback if isinstance(callback, list) else [callback] * (callback is not None)
        theirs = [own if isinstance(own, BaseCallback) else ConvertCallback(own) for own in given]
        callbacks = CallbackList([_BetweenRollouts(before_rollout, self._after_rollout), *theirs])
        self._began, self._saved_at = _clock() - self.saved.seconds, self.saved.seconds
        try:
            if self.run.progress < 1:
                steps = (self.settings.steps or MOST_STEPS) - self.saved.steps
                self.model.learn(steps, callbacks, None, reset_num_timesteps=False)  # type: ignore[arg-type]
        except Exception:  # an opponent's, say: what was learnt before it is still good
            with contextlib.suppress(Exception):
                self._checkpoint()
            raise
        self._checkpoint()

    def _follow_schedules(self) -> None:
        settings, remaining = self.settings, 1 - self.run.progress
        self.model.lr_schedule = ConstantSchedule(settings.learning_rate * remaining)
        self.model.ent_coef = settings.entropy * remaining
        if self.env.teacher is not self._teacher_now():
            self.env.teacher = None
            self.model._last_obs = self.env.reset()

    def _teacher_now(self) -> Any:
        return self._teacher if self.run.progress < self.settings.clone_share else None

    def _after_rollout(self) -> None:
        run, saved, settings = self.run, self.saved, self.settings
        before, cloning = int(run.progress * settings.evaluations), self.env.teacher is not None
        saved.steps, saved.seconds = self.model.num_timesteps, _clock() - self._began
        saved.environment_seconds += self.env.seconds
        self.env.seconds = 0
        if self._pool and (cloning or saved.steps - saved.pooled_at >= settings.pool_every):
            self._pool = [] if cloning else self._pool  # a half-taught clone is no opponent
            self._add_to_pool(self.policy.export_weights())
            self.env.set_opponents(self._opponents())
        evaluating = int(run.progress * settings.evaluations) > before
        if evaluating:
            self._evaluator.evaluate(self.policy.export_weights(), self.model.logger)
        if evaluating or saved.seconds - self._saved_at >= settings.checkpoint_seconds:
            self._checkpoint()
        if evaluating:
            with self._failures.noting(run.folder / CURVE):
                plot_runs({"this run": [run]}, run.folder / CURVE)
        if evaluating and settings.snapshots:
            with self._failures.noting(run.folder / SNAPSHOTS):
                run._save_snapshot()
        self._log()

    def _add_to_pool(self, weights: dict[str, Any]) -> None:
        self._pool = [*self._pool, self.run._policy(weights, 0)][-self.settings.pool_size :]
        self.saved.pool = [dict(policy.weights) for policy in self._pool]
        self.saved.pooled_at = self.saved.steps

    def _opponents(self) -> list[Opponent]:
        """Each name in `opponent` gets an equal share of the matches; `self` splits its share."""
        selves, pooled = self.settings.opponent.count(SELF), self.settings.pool_share
        earlier = [Opponent(policy, selves * pooled / len(self._pool)) for policy in self._pool]
        named = [Opponent(factory, 1) for factory in self._named]
        return [
            own for own in (*named, *earlier, Opponent(None, selves * (1 - pooled))) if own.share
        ]

    def _log(self) -> None:
        saved, logger, evaluations = self.saved, self.model.logger, self.run.evaluations
        if episodes := self.model.ep_info_buffer:
            logger.record("rollout/ep_rew_mean", np.mean([episode["r"] for episode in episodes]))
            logger.record("rollout/ep_len_mean", np.mean([episode["l"] for episode in episodes]))
        logger.record("time/steps_per_second", saved.steps / saved.seconds)
        logger.record("time/environment_share", saved.environment_seconds / saved.seconds)
        if str(self.run.folder / _TENSORBOARD) not in self._failures:  # its writer does not recover
            with self._failures.noting(self.run.folder / _TENSORBOARD):
                logger.dump(saved.steps)
        wins = "".join(
            f", {last.win_rate:.0%} against {last.opponent}" for last in evaluations[-1:]
        )
        self._bar.set_postfix_str(f"{saved.steps:,} steps{wins}", refresh=False)
        self._bar.update(max(0.0, self.run.progress - self._bar.n - 1e-9))

    def _checkpoint(self) -> None:
        self.saved.weights = self.policy.export_weights()
        self.saved.optimiser = self.policy.export_optimiser()
        self.run._save()
        self._saved_at = self.saved.seconds
