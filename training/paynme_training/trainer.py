"""A run: its schedules, opponents, evaluations and checkpoints, around the loop of `ppo`."""

import contextlib
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from torch.utils.tensorboard import SummaryWriter

from paynme_agents import AgentSpec, Factory, arena
from paynme_agents._core.torch_state import seeded, threads_and_precision, usual_torch
from paynme_agents.exact import exploitability
from paynme_env._core.compiler.jit import compile_seconds
from paynme_env._util.files import Failures
from paynme_env._util.signals import stop_deferred, stoppable
from paynme_training.curves import Bar, plot_runs
from paynme_training.ppo import PPO
from paynme_training.runs import (
    CURVE,
    SNAPSHOTS,
    STATE_FILES,
    TENSORBOARD,
    Arrays,
    Evaluation,
    ExactEvaluation,
    Run,
)
from paynme_training.settings import SELF
from paynme_training.tables import Tables
from paynme_training.team import Helper, Team

_MOST_HELD = 0.2  # of a run: the longest that `hold_steps` lasts
_SEED = 314_159  # the same deals for every evaluation, so that they compare


def _clock() -> float:
    """It stands still while kernels are compiled or loaded."""
    return time.perf_counter() - compile_seconds()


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

    def evaluate(self, weights: Arrays) -> dict[str, float]:
        """Add them to the run. Returns figures for its log."""
        run, saved, figures = self._run, self._run._checkpoint, {}
        for evaluation in self.play(weights, run.settings.eval_deals):
            saved.evaluations.append(evaluation)
            figures[f"against_{evaluation.opponent}/win_rate"] = evaluation.win_rate
            figures[f"against_{evaluation.opponent}/margin"] = evaluation.margin
        if run._best_evaluation() is run.evaluations[-1]:
            saved.best = weights
        return figures

    def evaluate_exactly(self, weights: Arrays) -> dict[str, float]:
        """Likewise, for the exact exploitability."""
        run, policy = self._run, self._run._policy(weights, self._run.steps)
        mixed, best_move = (
            exploitability(policy, run.settings.rules, is_mixed).exploitability
            for is_mixed in (True, False)
        )
        run._checkpoint.exact.append(ExactEvaluation(run.steps, mixed, best_move))
        return {"exploitability/mixed": mixed, "exploitability/best_move": best_move}


class Worker:
    """What every worker of a run does. All keep the same weights, progress and pool."""

    def __init__(self, run: Run, team: Team) -> None:
        self.run, self.settings, self.saved, self._team = run, run.settings, run._checkpoint, team
        settings, saved = self.settings, self.saved
        self._named = [run._factory(name) for name in settings.opponent if name != SELF]
        self._teacher = run._factory(settings.clone) if settings.clone else None
        self._pool = [run._policy(weights, 0) for weights in saved.pool]
        if SELF in settings.opponent and settings.pool_share and not self._pool:
            self._add_to_pool(saved.weights)
        self._rng = np.random.default_rng([settings.seed, saved.steps, team.rank])
        threads = 1 if settings.device == "cpu" else settings.threads  # torch has no use for them
        self.tables = Tables(settings, team.rank, team.size, threads)
        self.tables.set_opponent(*self._opponents())
        self.ppo = PPO(settings, self.tables, team, saved.weights)
        self.ppo.optimiser.load(saved.optimiser)

    def train(self, go_on: Callable[[], bool] = lambda: True) -> None:
        """`go_on` is asked before each rollout."""
        settings = self.settings
        with (
            threads_and_precision(settings.threads, settings.precision),
            seeded(int(self._rng.integers(2**32)), settings.device),
        ):
            self.tables.reset(self._rng, self._teacher_now())
            with stop_deferred() as stops:
                self._learn(lambda: not stops and go_on())

    def _learn(self, go_on: Callable[[], bool]) -> None:
        team = self._team
        team.gathered(0)  # the clock starts when all are ready
        self._began = _clock() - self.saved.seconds
        while self.run.progress < 1 and all(team.gathered(go_on())):
            if self.tables.teacher is not self._teacher_now():
                self.tables.reset(self._rng)
            is_early = self.saved.steps < self.settings.hold_steps
            is_early &= self.run.progress < _MOST_HELD
            self.ppo.holds_back = is_early and self.tables.teacher is None
            if not all(team.gathered(self._collect())):
                break
            self._figures = self.ppo.update(1 - self.run.progress)
            self._after_rollout()

    def _collect(self) -> bool:
        return self.ppo.collect()

    def _teacher_now(self) -> Factory | None:
        return self._teacher if self.run.progress < self.settings.clone_share else None

    def _after_rollout(self) -> None:
        saved, settings, cloning = self.saved, self.settings, self.tables.teacher is not None
        saved.steps += settings.num_envs * settings.rollout_steps
        saved.seconds = self._team.gathered(_clock() - self._began)[0]
        if self._pool and (cloning or saved.steps - saved.pooled_at >= settings.pool_every):
            self._pool = [] if cloning else self._pool  # a half-taught clone is no opponent
            self._add_to_pool(self.ppo.weights())
            self.tables.set_opponent(*self._opponents())

    def _add_to_pool(self, weights: Arrays) -> None:
        self._pool = [*self._pool, self.run._policy(weights, 0)][-self.settings.pool_size :]
        self.saved.pool = [dict(policy.weights) for policy in self._pool]
        self.saved.pooled_at = self.saved.steps

    def _opponents(self) -> tuple[list[AgentSpec], list[float]]:
        """Each name in `opponent` gets an equal share of the matches; `self` splits its share."""
        selves, pooled = self.settings.opponent.count(SELF), self.settings.pool_share
        shares: list[tuple[AgentSpec, float]] = [(factory, 1) for factory in self._named]
        shares += [(policy, selves * pooled / len(self._pool)) for policy in self._pool]
        shares = [pair for pair in (*shares, (SELF, selves * (1 - pooled))) if pair[1]]
        return [agent for agent, _ in shares], [share for _, share in shares]


class Leader(Worker):
    """It also evaluates, saves, logs, and calls the user's callbacks."""

    def __init__(self, run: Run, team: Team, progress: bool, callback: Any = None) -> None:
        super().__init__(run, team)
        self._failures, self._evaluator = Failures(), Evaluator(run)
        self._progress, self._callback, self._saved_at = progress, callback, self.saved.seconds
        self._callbacks: Any = None

    def train(self, go_on: Callable[[], bool] = lambda: True) -> None:
        super().train(go_on)
        self._failures.raise_if_any(self.run)

    def _learn(self, go_on: Callable[[], bool]) -> None:
        with contextlib.ExitStack() as stack:
            with self._failures.noting(self.run.folder / TENSORBOARD):
                self._writer = SummaryWriter(str(self.run.folder / TENSORBOARD))
                stack.callback(_close, self._writer)
            self._bar = stack.enter_context(
                Bar(
                    total=1.0,
                    initial=self.run.progress,
                    disable=not self._progress,
                    bar_format="training {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
                )
            )
            if self._callback is not None and self.run.progress < 1:
                from paynme_training.callbacks import Callbacks

                logs = self.run.folder / TENSORBOARD
                self._callbacks = Callbacks(self._callback, self.ppo, self.saved.steps, logs)
            try:
                super()._learn(go_on)
                if self._callbacks is not None:
                    self._callbacks.end()
            except Exception:  # an opponent's, say: what was learnt before it is still good
                with contextlib.suppress(Exception):
                    self._checkpoint()
                raise
            self._checkpoint()

    def _collect(self) -> bool:
        return self.ppo.collect() if self._callbacks is None else self._callbacks.collect()

    def _after_rollout(self) -> None:
        run, saved, settings = self.run, self.saved, self.settings
        before = int(run.progress * settings.evaluations)
        super()._after_rollout()
        saved.environment_seconds += self.tables.seconds
        self.tables.seconds = 0
        evaluating = int(run.progress * settings.evaluations) > before
        if evaluating:
            self._figures |= self._evaluator.evaluate(self.ppo.weights())
        if evaluating and settings.eval_exact:
            paused = _clock()
            self._figures |= self._evaluator.evaluate_exactly(self.ppo.weights())
            self._began += _clock() - paused  # it may take longer than all the training
        if evaluating or saved.seconds - self._saved_at >= settings.checkpoint_seconds:
            self._checkpoint()
        if evaluating:
            with self._failures.noting(run.folder / CURVE):
                plot_runs({"this run": [run]}, run.folder / CURVE)
        if evaluating and settings.snapshots:
            with self._failures.noting(run.folder / SNAPSHOTS):
                run._save_snapshot()
        self._log()

    def _log(self) -> None:
        saved, figures, evaluations = self.saved, self._figures, self.run.evaluations
        if episodes := self.tables.episodes:
            figures["rollout/ep_rew_mean"], figures["rollout/ep_len_mean"] = np.mean(episodes, 0)
        figures["time/steps_per_second"] = saved.steps / saved.seconds
        figures["time/environment_share"] = saved.environment_seconds / saved.seconds
        if str(self.run.folder / TENSORBOARD) not in self._failures:  # its writer does not recover
            with self._failures.noting(self.run.folder / TENSORBOARD):
                for name, figure in figures.items():
                    self._writer.add_scalar(name, figure, saved.steps)
                self._writer.flush()
        wins = "".join(
            f", {last.win_rate:.0%} against {last.opponent}" for last in evaluations[-1:]
        )
        exact = "".join(f", exploitability {last.best_move:.3f}" for last in saved.exact[-1:])
        self._bar.set_postfix_str(f"{saved.steps:,} steps{wins}{exact}", refresh=False)
        self._bar.update(max(0.0, self.run.progress - self._bar.n - 1e-9))

    def _checkpoint(self) -> None:
        self.saved.weights, self.saved.optimiser = self.ppo.weights(), self.ppo.optimiser_state()
        self.run._save()
        self._saved_at = self.saved.seconds


def _close(writer: SummaryWriter) -> None:
    with contextlib.suppress(OSError):  # a full disk has been reported already
        writer.close()


def share_run(team: Team, folder: Path) -> None:
    for name in STATE_FILES:
        team.share_file(folder / name)


def follow(team: Team) -> None:
    """Work for the leader's run, until it ends."""
    with tempfile.TemporaryDirectory() as folder:
        share_run(team, Path(folder))
        run = Run(folder)
    with stoppable(), usual_torch(run.settings.device):
        Worker(run, team).train()


if __name__ == "__main__":
    follow(Helper(*map(int, sys.argv[1:])))
