"""A run's evaluations in the arena."""

from typing import Any

from paynme_agents import AgentSpec, arena
from paynme_training.runs import Arrays, Evaluation, Run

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
