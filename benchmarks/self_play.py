"""Trains from scratch by self-play, and trains best responses, into results/self_play.json.

    python benchmarks/self_play.py FOLDER [WORD ...] [--config FILE]

It measures the entries whose names hold all the words. Give it two idle cores. What FOLDER holds
already is resumed. The exit status is 1 unless each whole 95% interval is on the right side of its
target; for self-play that is Student's interval across the seeds, each on deals of its own.

FILE has the trainer's settings for the responses, such as `device` and `minutes`.
"""

import argparse
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from common import SEED, save
from paynme_agents import arena, estimates
from paynme_env import GAMES
from paynme_training import Run, Settings, exploit, resume, train
from paynme_training.settings import read_settings


class SelfPlay(NamedTuple):
    game: str
    reward: str
    minutes: float
    opponent: str
    deals: int  # for each seed
    target: float
    seeds: int = 3

    def measure(self, folder):
        rules, shares, steps, in_environment = GAMES[self.game](), [], [], []
        for seed in range(self.seeds):
            given = {"opponent": "self", "reward": self.reward, "minutes": self.minutes}
            out = folder / f"seed-{seed}"
            run = (
                resume(out)
                if out.exists()
                else train(Settings(rules=rules, seed=seed, **given), out)
            )
            result = arena.play([out, self.opponent], rules, self.deals, SEED + seed, luck=False)
            shares.append(result.wins[:, 0].mean())
            steps.append(run.steps)
            in_environment.append(run.to_dict()["environment_seconds"] / run.seconds)
        wins = estimates.mean(shares)
        figures = self._asdict() | {"win_rate": wins.value, "win_rate_ci": [wins.low, wins.high]}
        figures |= {"by_seed": shares, "steps": np.mean(steps)}
        return figures | {"environment_share": np.mean(in_environment)}, wins.low > self.target


class Response(NamedTuple):
    game: str
    agent: str
    deals: int
    least: float = 0
    most: float = 1

    def measure(self, folder, **settings):
        found = exploit(self.agent, GAMES[self.game](), deals=self.deals, out=folder, **settings)
        figures = found.to_dict() | {"settings": Run(folder).settings.to_dict()}
        low, high = figures["win_rate_ci"]
        return figures, self.least < low and high < self.most


ENTRIES = {
    "scratch rummy": SelfPlay("rummy", "match", 2, "champion-v0", 500, 0.50, seeds=5),
    "scratch gin": SelfPlay("gin", "match", 2, "expert-v0", 1500, 0.52),
    "exploit gin greedy": Response("gin", "greedy", 2000, least=0.80),
    "exploit rummy champion-v0": Response("rummy", "champion-v0", 1000, least=0.62),
    "exploit rummy champion-v2": Response("rummy", "champion-v2", 2000, most=0.52),
    "exploit gin champion-v2": Response("gin", "champion-v2", 4000, most=0.52),
    "exploit pay-me champion-v2": Response("pay-me", "champion-v2", 4000, most=0.52),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("words", nargs="*", help="default: every entry")
    parser.add_argument("--config", metavar="FILE", help="the responses' settings, in TOML")
    arguments, missed = parser.parse_args(), False
    settings = read_settings(arguments.config) if arguments.config else {}
    names = [name for name in ENTRIES if all(word in name for word in arguments.words)]
    if not names:
        parser.error(f"no entry has those words; there are: {'; '.join(ENTRIES)}")
    for name in names:
        entry, folder = ENTRIES[name], arguments.folder / name.replace(" ", "-")
        figures, met = entry.measure(folder, **settings if isinstance(entry, Response) else {})
        save("self_play", name, figures)
        low, high = figures["win_rate_ci"]
        print(f"{'met' if met else 'MISSED'}: {name} wins {low:.1%} to {high:.1%}", flush=True)
        missed |= not met
    return missed


if __name__ == "__main__":
    sys.exit(main())
