"""Checks that each game's newest quiz measures strength, into results/quiz.json.

    python benchmarks/quiz.py [WORD ...]

It measures the entries whose names hold all the words, such as `gin agents`:

- `ratings`: one tournament among the agents of quiz_agents.py.
- `agents`: the points that they lose. The exit status is 1 if the rank correlation of these with
  the ratings is under 0.9.
- `values`: the first questions are played out anew, to the end of the round, so with no critic.
- `flattery`: the judge's lead over `expert`, by the quiz and by play-outs in which `expert` plays
  every seat. Each judge favours its own moves, since it follows them up best.
"""

import argparse
import sys

import numpy as np
from scipy.stats import spearmanr

from common import SEED, load, save
from paynme_agents import arena, estimates, quiz
from paynme_agents.playouts import Decision
from paynme_env import GAMES
from quiz_agents import agents_of

TARGET = 0.9
DEALS = {"pay-me": 60, "rummy": 40, "gin": 200}  # for each pair of agents
RECHECKED, PLAY_OUTS = 200, 256  # questions; the deals of each


def interval(name, estimate):
    return {name: estimate.value, f"{name}_ci": [estimate.low, estimate.high]}


def ratings(asked):
    named, deals = agents_of(asked.rules.game), DEALS[asked.rules.game]
    league = arena.tournament(
        named.values(), asked.rules, deals, SEED, names=list(named), luck=False
    )
    rows = league.to_dict()["agents"]
    kept = {row["name"]: {name: row[name] for name in ("rating", "rating_ci")} for row in rows}
    return {"deals": deals, "agents": kept}


def agents(asked):
    league, named = load("quiz")[f"{asked.rules.game} ratings"], agents_of(asked.rules.game)
    results = {name: quiz.take(named[name], asked) for name in league["agents"]}
    strengths = [row["rating"] for row in league["agents"].values()]
    losses = np.array([result.losses for result in results.values()])

    def correlation(questions):
        return float(spearmanr(strengths, -losses[:, questions].mean(axis=1)).statistic)

    count = len(asked.questions)
    others = list(map(correlation, np.random.default_rng(SEED).integers(count, size=(1000, count))))
    return {
        "agents": {name: interval("points_lost", own.points_lost) for name, own in results.items()},
        "correlation": correlation(slice(None)),
        "correlation_ci": np.quantile(others, [0.025, 0.975]).tolist(),  # over resampled questions
    }


def lead(question, move, over, player, seed):
    """In points, by play-outs to the end of the round in which one agent plays every seat."""
    game = question.game()
    decision = Decision(game.rules, game.observe(game.player), [move, over], game.snapshot().pile)
    played = decision.play_out(decision.actions, PLAY_OUTS, seed, True, player, to_rank=True)
    return 100 * float(played.win_chances.mean(axis=0) @ [1, -1])


def values(asked):
    """The best move against the second, which is the hardest pair to tell apart."""
    stated, errors, found = [], [], []
    for index, question in enumerate(asked.questions):
        best, second, *_ = question.losses
        stated.append(question.losses[second])
        errors.append(question.errors[second])
        if index < RECHECKED:
            found.append(lead(question, best, second, asked.judge, SEED + index))
    kinds = [question.kind for question in asked.questions]
    return {
        "kinds": {kind: kinds.count(kind) for kind in sorted(set(kinds))},
        "median_lead": float(np.median(stated)),
        "median_error": float(np.median(errors)),
        "sure": float(np.mean(np.array(stated) > 2 * np.array(errors))),
        "rechecked": len(found),
        "stated": float(np.mean(stated[:RECHECKED])),
        **interval("found", estimates.mean(found)),
    }


def flattery(asked):
    rival = next(name for name in asked.built_in if name.startswith("expert"))
    pairs = zip(asked.questions, asked.built_in[asked.judge], asked.built_in[rival], strict=True)
    stated, found = np.zeros((2, len(asked.questions)))
    for index, (question, own, other) in enumerate(pairs):
        if own != other:
            stated[index] = question.losses[other] - question.losses[own]
            found[index] = lead(question, own, other, rival, SEED + index)
    figures = {"stated": stated, "found": found, "flattery": stated - found}
    return {"rival": rival} | {
        key: value
        for name, samples in figures.items()
        for key, value in interval(name, estimates.mean(samples)).items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*")
    words, is_short = parser.parse_args().words, False
    for game in GAMES:
        for measure in (ratings, agents, values, flattery):
            name = f"{game} {measure.__name__}"
            if all(word in name for word in words):
                asked = quiz.load(game)
                about = {"quiz": asked.name, "sha256": asked.sha256, "judge": asked.judge}
                figures = about | {"questions": len(asked.questions)} | measure(asked)
                save("quiz", name, figures)
                print(name, {key: value for key, value in figures.items() if key != "agents"})
                is_short |= figures.get("correlation", 1) < TARGET
    sys.exit(is_short)
