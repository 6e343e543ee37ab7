"""Measure training and play beside an earlier commit, in one run, into results/training_speed.json.

    python benchmarks/training_speed.py [--commit COMMIT] [GAME ...]

It needs Linux, a clone, and two idle cores. Both commits train by self-play with this one's default
settings. Each measurement is a process of its own, which runs this file on one commit's packages.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil

from paynme_agents import make_agent
from paynme_env import GAMES, BatchEnv
from paynme_training import Settings, train

ROOT, SEED = Path(__file__).resolve().parents[1], 0
RELEASE, SECONDS, MATCHES, RUNS = "269bbeb", 6, 4096, 7
SHARED = ("width", "lookahead", "num_envs", "rollout_steps", "batch_size", "epochs", "sure_share")
SHARED += ("optimiser", "learning_rate", "gae_lambda", "entropy")
HOG = [sys.executable, "-c", "while True: pass"]


def rate(work):
    """Rows a second of processor time: the median of some short runs.

    `work` may return the seconds that count, if some of its time does not.
    """
    rates = []
    for _ in range(RUNS):
        calls, seconds = 0, 0
        while seconds < 0.1:
            start = time.process_time()
            own = work()
            calls += 1
            seconds += own if isinstance(own, float) else time.process_time() - start
        rates.append(calls * MATCHES / seconds)
    return float(np.median(rates))


def stepping(env, agent, steps_alone):
    step = env.reset(SEED)

    def work():
        nonlocal step
        actions, start = agent.act(step.observation, step.action_mask), time.process_time()
        step = env.step(actions)
        return time.process_time() - start if steps_alone else None

    for _ in range(200):
        work()
    return work


def play(rules, with_layer):
    env, greedy = BatchEnv(rules, MATCHES), make_agent("greedy", rules)
    step, stops = env.reset(SEED), np.random.default_rng(SEED).integers(300, size=MATCHES)
    for move in range(300):  # so that the positions are spread over whole matches
        step = env.step(np.where(move < stops, greedy.act(step.observation, step.action_mask), -1))
    seen = env.step(np.where(step.done, 0, -1))
    champion, chance = make_agent("champion-v1", rules), make_agent("random", rules)
    champion.act(seen.observation, seen.action_mask)
    found = {
        "champion": rate(lambda: champion.act(seen.observation, seen.action_mask)),
        "random": rate(stepping(BatchEnv(rules, MATCHES), chance, False)),
    }
    if with_layer:
        from paynme_agents.selfplay import SelfPlayEnv

        plain = rate(stepping(BatchEnv(rules, MATCHES), chance, True))
        for name, history in (("layer", 0), ("history", 32)):
            layer = SelfPlayEnv(rules, MATCHES, history=history)
            found[name] = rate(stepping(layer, chance, True)) / plain
    return found


def training(rules, settings, in_torch=False):
    if in_torch:
        from paynme_training.networks import Cards

        Cards._suits_kernels = lambda module, observation: False
    how = {"rules": rules, "opponent": "self", "evaluations": 1, "eval_deals": 2, **settings}
    sizes, done = [], threading.Event()

    def watch_memory():
        while not done.wait(0.5):
            family = [psutil.Process(), *psutil.Process().children()]
            sizes.append(max(own.memory_info().rss for own in family if own.is_running()))

    with tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=watch_memory, daemon=True).start()
        run = train(Settings(minutes=SECONDS / 60, **how), Path(folder, "run"), False)
        done.set()
    return {"steps": run.steps / run.seconds, "memory": max(sizes)}


def measured(checkout, cores, *asked):
    packages = os.pathsep.join(str(checkout / folder) for folder in (".", "agents", "training"))
    said = subprocess.check_output(
        [sys.executable, __file__, "--measure", json.dumps(asked)],
        env=os.environ | {"PYTHONPATH": packages},
        preexec_fn=lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores]),
    )
    return json.loads(said)


def compare(game, earlier):
    defaults = Settings(rules=GAMES[game](), opponent="self").to_dict()
    settings = {name: defaults[name] for name in SHARED}
    old, new = measured(earlier, 1, "play", game, False), measured(ROOT, 1, "play", game, True)
    old |= measured(earlier, 1, "training", game, settings)
    one, two = (measured(ROOT, cores, "training", game, settings) for cores in (1, 2))
    in_torch = measured(ROOT, 1, "training", game, settings, True)
    with subprocess.Popen(HOG) as hog:
        try:
            busy = measured(ROOT, 2, "training", game, settings)
        finally:
            hog.kill()
    return {
        "earlier_steps": old["steps"],
        "steps": [one["steps"], two["steps"]],
        "in_torch_steps": in_torch["steps"],
        "busy": busy["steps"] / two["steps"],
        "memory": max(one["memory"], two["memory"]),
        **{name: new[name] / old[name] for name in ("champion", "random")},
        **{name: new[name] for name in ("layer", "history")},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("games", nargs="*", default=list(GAMES))
    parser.add_argument("--commit", default=RELEASE)
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        what, game, *rest = json.loads(arguments.measure)
        print(json.dumps({"play": play, "training": training}[what](GAMES[game](), *rest)))
        return
    from common import save  # it needs this commit's packages

    with tempfile.TemporaryDirectory() as earlier:
        files = subprocess.check_output(["git", "archive", arguments.commit], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=files, cwd=earlier, check=True)
        for game in arguments.games:
            figures = compare(game, Path(earlier))
            print(game, figures, flush=True)
            save("training_speed", game, figures | {"commit": arguments.commit})


if __name__ == "__main__":
    main()
