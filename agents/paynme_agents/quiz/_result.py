"""An agent's answers to a quiz, as figures and as a report."""

import importlib.metadata
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from paynme_agents.estimates import Estimate, mean_interval
from paynme_agents.quiz._questions import KINDS, Question, Quiz
from paynme_env._rulebook import counted
from paynme_env._util.checks import whole_number
from paynme_env._util.text import printable, table_lines
from paynme_env.records import Identity

WORST = 3


class Answer(msgspec.Struct, frozen=True, omit_defaults=True):
    """The `move` for the `question` of that index, or else the `problem` that makes it a fault.

    A language model's has its `attempts`, with the fields that a transcript's have.
    """

    question: int
    move: str | None
    problem: str | None = None
    attempts: list[dict[str, Any]] = []


def _lost(question: Question, move: str | None) -> float:
    """A fault loses as much as the worst move, so that nonsense never pays."""
    return max(question.losses.values()) if move is None else question.losses[move]


def _mean_loss(questions: Sequence[Question], moves: Sequence[str | None]) -> Estimate:
    """It allows for one more answer as bad as a guess, or a clean sheet would look certain."""
    losses = np.array(list(map(_lost, questions, moves)))
    guess = math.sqrt(np.mean([np.square(list(own.losses.values())).mean() for own in questions]))
    most = max(_lost(own, None) for own in questions)
    return Estimate(float(losses.mean()), *mean_interval(losses, guess, (0.0, most)))


@dataclass(frozen=True, repr=False)
class Result:
    """What `take` found. Print it for the table and the worst answers."""

    quiz: Quiz
    name: str
    identity: Identity
    answers: Sequence[Answer]
    """To the quiz's first questions, in order."""

    @property
    def losses(self) -> list[float]:
        """What each answer lost."""
        return list(map(_lost, self.quiz.questions, (answer.move for answer in self.answers)))

    @property
    def points_lost(self) -> Estimate:
        """A decision, with its 95% interval."""
        moves = [answer.move for answer in self.answers]
        return _mean_loss(self.quiz.questions[: len(moves)], moves)

    def _figures(self, moves: Sequence[str | None]) -> dict[str, Any]:
        def of(kinds: Sequence[str]) -> dict[str, Any]:
            places = [i for i, own in enumerate(questions) if own.kind in kinds]
            lost = _mean_loss([questions[i] for i in places], [moves[i] for i in places])
            interval = [lost.low, lost.high]
            return {"questions": len(places), "points_lost": lost.value, "points_lost_ci": interval}

        questions = self.quiz.questions[: len(self.answers)]
        asked = {own.kind for own in questions}
        return of(KINDS) | {"kinds": {kind: of([kind]) for kind in KINDS if kind in asked}}

    def _worst(self, count: int) -> list[dict[str, Any]]:
        losses, found = self.losses, []
        order = sorted((i for i, loss in enumerate(losses) if loss), key=lambda i: -losses[i])
        for index in order[: whole_number("worst", count, 0, 10**9)]:
            question, answer = self.quiz.questions[index], self.answers[index]
            game = question.game()
            found.append(
                {
                    "question": index,
                    "kind": question.kind,
                    "move": answer.move,
                    "problem": answer.problem,
                    "best": question.best,
                    "points_lost": losses[index],
                    "position": game.rules.describe(game.observe(game.player)),
                }
            )
        return found

    def to_dict(self, worst: int = WORST) -> dict[str, Any]:
        """The result as `paynme quiz --json` prints it.

        The figures are `questions`, `points_lost` and `points_lost_ci`. `kinds` has those three for
        each kind of decision, and `built_in` has all four for each built-in agent, on the same
        questions. `faults` counts the questions that got no legal move. `answers` has each move, or
        null, and `worst` has so many of the costliest. In those, `question` counts from 0, though
        the report counts from 1.
        """
        quiz, moves = self.quiz, [answer.move for answer in self.answers]
        return {
            "format": "paynme-quiz-result",
            "version": 1,
            "quiz": quiz.name,
            "quiz_sha256": quiz.sha256,
            "quiz_questions": len(quiz.questions),
            "judge": quiz.judge,
            "rules": quiz.rules.to_dict(),
            "paynme_version": importlib.metadata.version("paynme"),
            "name": self.name,
            "full_name": self.identity.full_name,
            "weights_sha256": self.identity.weights_sha256,
            **self._figures(moves),
            "faults": moves.count(None),
            "built_in": {agent: self._figures(own) for agent, own in quiz.built_in.items()},
            "worst": self._worst(worst),
            "answers": moves,
        }

    def report(self, worst: int = WORST) -> str:
        """The table, and so many of the worst answers."""
        own, quiz, name = self.to_dict(worst), self.quiz, printable(self.name)
        lines = [
            f"Quiz {printable(quiz.name)}: {quiz.rules.title} for {quiz.rules.players}, "
            f"{counted(len(quiz.questions), 'question')}, valued by {printable(quiz.judge)}.",
            "A point is 1% in the chance of winning the match. Less is better.",
        ]
        if own["questions"] < len(quiz.questions):
            lines.append(f"PARTIAL: every row is for the first {own['questions']:,} questions.")
        rows = [(f"{printable(agent)} (built in)", row) for agent, row in own["built_in"].items()]
        kinds = (f"{kind} ({row['questions']})" for kind, row in own["kinds"].items())
        table = [["Points lost a decision", "all [95% interval]", *kinds]]
        for who, row in [(name, own), *sorted(rows, key=lambda pair: pair[1]["points_lost"])]:
            table.append([who, *map(_cell, [row, *row["kinds"].values()])])
        lines += ["", *table_lines(table, "<" + ">" * (len(table[0]) - 1))]
        if own["faults"]:
            problem = next(answer.problem for answer in self.answers if answer.move is None)
            lines += [
                "",
                f"{counted(own['faults'], 'question')} got no legal move, and counted as the worst "
                f"move. In the first, {printable(problem)}",
            ]
        return "\n\n".join(["\n".join(lines), *map(_in_words, own["worst"])])

    def __str__(self) -> str:
        return self.report()

    __repr__ = __str__


def _cell(row: dict[str, Any]) -> str:
    return f"{Estimate(row['points_lost'], *row['points_lost_ci']):.2f}"


def _in_words(answer: dict[str, Any]) -> str:
    return (
        f"Question {answer['question'] + 1}: {answer['move'] or 'no legal move'} loses "
        f"{answer['points_lost']:.1f} points. Best: {answer['best']}.\n"
        + textwrap.indent(answer["position"], "    ")
    )
