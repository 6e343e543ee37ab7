"""Whether the chances in the table's graph come true, into results/chances.json.

    python benchmarks/chances.py

The champion plays both seats. Every step before a match's end is a forecast of the favourite's
share of the win. Steps of one match are alike, so the intervals draw whole matches again.
Times are the processor's, with the kernels compiled.
"""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from common import SEED, save
from paynme_agents import make_agent
from paynme_env import GAMES, Game, records
from paynme_web._chances import Course
from paynme_web._files import Opened
from paynme_web._listing import listing
from paynme_web._offer import Offer, Page

MATCHES, IN_A_FILE, RESAMPLES = 250, 2000, 1000
BANDS = (0.5, 0.7), (0.7, 0.9), (0.9, 1.0)  # of the favourite's chance


def played(rules):
    games = [Game(rules, SEED + index) for index in range(MATCHES)]
    champion = make_agent("champion", rules)
    while going := [game for game in games if not game.done]:
        observations = np.stack([game.observe(game.player) for game in going])
        actions = champion.act(observations, np.stack([game.action_mask() for game in going]))
        for game, action in zip(going, actions, strict=True):
            game.step(action)
    return [game.record() for game in games]


def tally(chances):
    """By band: the steps, and the sums of the favourite's chance and of its share of the win."""
    said, won = chances[:-1].max(axis=1), chances[-1][chances[:-1].argmax(axis=1)]
    bands = [(low < said) & (said <= high) for low, high in BANDS]
    return [[band.sum(), said[band].sum(), won[band].sum()] for band in bands]


def calibration(tallies):
    tallies = np.array(tallies)
    steps, said, won = tallies.sum(axis=0).T
    again = tallies[np.random.default_rng(0).integers(MATCHES, size=(RESAMPLES, MATCHES))].sum(1)
    ends = np.quantile(again[..., 2] / again[..., 0], [0.025, 0.975], axis=0).T
    return [
        {
            "band": band,
            "said": said[i] / steps[i],
            "won": won[i] / steps[i],
            "won_ci": list(ends[i]),
        }
        for i, band in enumerate(BANDS)
    ]


def seconds_to_sort(matches):
    with tempfile.TemporaryDirectory() as folder:
        records.write(path := Path(folder, "matches.jsonl"), matches * (IN_A_FILE // MATCHES))
        file, start = listing(Opened.at(path), Offer((), {})), time.process_time()
        while file.page(Page(file="", order="swing"))["read"] < IN_A_FILE:
            pass
        return time.process_time() - start


def measure(rules):
    matches, figures = played(rules), {}
    for view, seat in (("seat", 0), ("all", None)):
        tallies, seconds = [], []
        for record in matches:
            start = time.process_time()
            tallies.append(tally(Course(record, seat).chances))
            seconds.append(time.process_time() - start)
        times = {"first": seconds[0], "median": statistics.median(seconds)}
        figures[view] = {"bands": calibration(tallies), "seconds": times}
    return {"matches": MATCHES, **figures, "seconds_to_sort": seconds_to_sort(matches)}


if __name__ == "__main__":
    for game, kind in GAMES.items():
        save("chances", f"{game} graph", measure(kind()))
