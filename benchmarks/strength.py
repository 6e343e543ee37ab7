"""Measures the agents against their targets, on full matches.

    python benchmarks/strength.py [AGENT ...] [--game GAME] [--players N] [--scale X] [--jobs N]

The exit status is 1 if any figure misses its target. docs/agents.md and docs/champion.md have
the figures.
"""

import argparse
import sys
import time
from typing import NamedTuple

import numpy as np
from scipy import stats

from paynme_agents import arena, make_agent
from paynme_env import GAMES, BatchEnv

SEED = 1_000_000_000  # nothing is tuned on seeds from here up
HOLDING = "paynme_agents.holding:HoldingAgent"


def wins(share):
    def check(row, result, play):
        return f"wins {share:.0%}", result.to_dict()["agents"][0]["win_rate"] >= share

    return check


def wins_more_than_its_share(row, result, play):
    low, _ = result.to_dict()["agents"][0]["win_rate_ci"]
    return f"wins over 1 in {row.players}, interval included", low > 1 / row.players


def better_margin_than(other):
    def check(row, result, play):
        theirs = play(row._replace(agent=other))
        leads = {
            "raw": result.margins[:, 0] - theirs.margins[:, 0],
            "luck-adjusted": result.adjusted_margins[:, 0] - theirs.adjusted_margins[:, 0],
        }
        parts = []
        for name, lead in leads.items():
            low, high = stats.ttest_1samp(lead, 0).confidence_interval()
            parts.append(f"{name} {lead.mean():+.1f} ({low:+.1f} to {high:+.1f})")
        words = f"a better margin than {other}, which wins {theirs.wins[:, 0].mean():.1%} of these"
        return f"{words}: {', '.join(parts)}", leads["raw"].mean() > 0

    return check


def reaches_the_target_against_itself(row, result, play):
    matches = 2 * result.deals
    env, agent = BatchEnv(result.rules, matches), make_agent(row.agent, result.rules, SEED)
    step = env.reset(SEED)
    while not step.done.all():
        step = env.step(np.where(step.done, -1, agent.act(step.observation, step.action_mask)))
    reached = int((step.scores.max(axis=1) >= result.rules.target).sum())
    low, high = stats.binomtest(reached, matches).proportion_ci()
    figure = f"{reached / matches:.1%} ({low:.1%} to {high:.1%}) of {matches}"
    return f"95% of matches against itself reach the target: {figure}", reached >= 0.95 * matches


class Row(NamedTuple):
    agent: str
    game: str
    opponent: str
    players: int
    deals: int
    checks: tuple  # each is `check(row, result, play) -> (words, whether it is met)`
    luck: bool = False


ROWS = [
    Row("expert", "pay-me", "greedy", 2, 10_000, (wins(0.58),)),
    Row("expert", "pay-me", "greedy", 4, 1000, (wins_more_than_its_share,)),
    Row("expert", "rummy", "greedy", 2, 5000, (wins(0.90),)),
    Row("expert", "rummy", HOLDING, 2, 500, (wins_more_than_its_share,)),
    Row("expert", "rummy", "expert", 2, 500, (reaches_the_target_against_itself,)),
    Row("expert", "rummy", "greedy", 4, 250, (wins_more_than_its_share,)),
    Row("search", "pay-me", "greedy", 2, 600, (wins(0.60), better_margin_than("expert")), True),
    Row("search", "pay-me", "greedy", 4, 60, (wins_more_than_its_share,)),
    Row("search", "rummy", "expert", 2, 20, (wins(0.60),)),
    Row("search", "rummy", "greedy", 4, 6, (wins_more_than_its_share,)),
    Row("champion", "pay-me", "greedy", 2, 10_000, (wins(0.60),)),
    Row("champion", "pay-me", "expert", 2, 20_000, (wins_more_than_its_share,)),
    Row("champion", "pay-me", "greedy", 4, 500, (wins_more_than_its_share,)),
    Row("champion", "rummy", "greedy", 2, 5000, (wins(0.93),)),
    Row("champion", "rummy", "expert", 2, 2000, (wins(0.70),)),
    Row("champion", "rummy", "greedy", 4, 250, (wins_more_than_its_share,)),
]


def figures(own):
    rate = "{:.1%} ({:.1%} to {:.1%})".format(own["win_rate"], *own["win_rate_ci"])
    margin = "{:+.1f} ({:+.1f} to {:+.1f})".format(own["margin"], *own["margin_ci"])
    return f"wins {rate}, margin {margin}"


def report(row, arguments):
    def play(row):
        agents = [row.agent, *[row.opponent] * (row.players - 1)]
        rules, deals = GAMES[row.game](row.players), max(2, round(row.deals * arguments.scale))
        return arena.play(agents, rules, deals, SEED, luck=row.luck, jobs=arguments.jobs)

    result = play(row)
    print(f"{result.rules.title}, {row.agent} against {row.players - 1} × {row.opponent}")
    print(f"  {result.deals} deals: {figures(result.to_dict()['agents'][0])}")
    verdicts = [check(row, result, play) for check in row.checks]
    for words, met in verdicts:
        print(f"  {'met' if met else 'MISSED'}: {words}", flush=True)
    return all(met for _, met in verdicts)


def speed(name, game, moves=300):
    """In processor time, on random positions from 64 matches between two `greedy` players."""
    rules = GAMES[game]()
    env, agent, greedy = BatchEnv(rules, 64), make_agent(name, rules), make_agent("greedy", rules)
    step, rows = env.reset(SEED), []
    while not step.done.all():
        rows += [(step.observation[~step.done], step.action_mask[~step.done])]
        step = env.step(np.where(step.done, -1, greedy.act(step.observation, step.action_mask)))
    observations, masks = map(np.concatenate, zip(*rows, strict=True))
    agent.act(observations[:1], masks[:1])  # loads the kernels
    order, seconds, done = np.random.default_rng(SEED).permutation(len(masks)), 0, 0
    while seconds < 1 and done < len(order):
        batch = order[done : done + moves]
        arrays, started = (observations[batch], masks[batch]), time.process_time()
        agent.act(*arrays)
        seconds, done = seconds + time.process_time() - started, done + len(batch)
    print(f"{rules.title}, {name}: {1000 * seconds / done:.3g} ms a move, over {done} positions")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="*", help="default: all")
    parser.add_argument("--game", choices=list(GAMES))
    parser.add_argument("--players", type=int)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the deals")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    rows = [
        row
        for row in ROWS
        if row.agent in (arguments.agents or [row.agent])
        and arguments.game in (None, row.game)
        and arguments.players in (None, row.players)
    ]
    if not rows:
        parser.error("no row has that agent, game and number of players")
    met = [report(row, arguments) for row in rows]
    for name, game in dict.fromkeys((row.agent, row.game) for row in rows if row.players == 2):
        speed(name, game)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
