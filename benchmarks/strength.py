"""Measures the agents on full matches, into results/strength.json.

    python benchmarks/strength.py [WORD ...] [--missing] [--jobs N]

It plays the entries whose names hold all the words, such as `rummy search`. Every sample's size is
fixed below, before it is drawn. A target is met only if the whole 95% interval is above it, and the
exit status is 1 if any is missed.
"""

import argparse
import functools
import json
import sys
import time
from typing import NamedTuple

import numpy as np

from common import SEED, load, own_figures, save
from paynme_agents import arena, make_agent, rating
from paynme_agents._core.profile import PROFILES
from paynme_agents.registry import identify
from paynme_env import GAMES, BatchEnv, rules_from_dict
from paynme_env._util.files import write_atomically

HOLDING = "paynme_agents.holding:HoldingAgent"
SECOND_SEED = SEED + 1  # for a sample whose size was chosen after a look at the deals of SEED
THIRD_SEED = 2_100_000_000  # that of the second protocols, which no earlier figure has used


class Table(NamedTuple):
    """One agent against copies of another."""

    game: str
    agent: str
    opponent: str
    players: int
    deals: int
    seed: int = SEED


# Each pair of a first protocol's opponents and `random` plays its deals.
LEAGUES = {game: profile.protocols[0] for game, profile in PROFILES.items()}
NEWEST = {game: profile.protocols[-1] for game, profile in PROFILES.items()}
TABLES = [
    Table("pay-me", "champion-v2", "expert-v1", 2, 2000, THIRD_SEED),
    Table("pay-me", "champion-v2", "expert-v1", 4, 1000, THIRD_SEED),
    Table("pay-me", "champion-v2", "expert-v1", 7, 300, THIRD_SEED),
    Table("rummy", "champion-v2", "champion-v1", 2, 2000, THIRD_SEED),
    Table("gin", "champion-v2", "champion-v1", 2, 4000, THIRD_SEED),
    Table("gin-classic", "champion-v2", "champion-v1", 2, 4000, THIRD_SEED),
    Table("pay-me", "search-v0", "greedy", 2, 200),
    Table("rummy", "expert-v0", HOLDING, 2, 500),
    Table("rummy", "search-v0", "expert-v0", 2, 20),
    Table("gin", "search-v0", "expert-v0", 2, 150),
    Table("rummy", "search-v1", "champion-v1", 2, 250, SECOND_SEED),
]
# The share of the matches to win. Any table that is not here must win more than its share.
TARGETS = {
    ("pay-me", "expert-v0", "greedy", 2): 0.58,
    ("pay-me", "champion-v0", "greedy", 2): 0.60,
    ("pay-me", "champion-v0", "expert-v0", 2): 0.50,
    ("pay-me", "search-v0", "greedy", 2): 0.60,
    ("rummy", "expert-v0", "greedy", 2): 0.90,
    ("rummy", "champion-v0", "greedy", 2): 0.93,
    ("rummy", "champion-v0", "expert-v0", 2): 0.70,
    ("rummy", "search-v0", "expert-v0", 2): 0.60,
    ("pay-me", "champion-v1", "greedy", 2): 0.625,
    ("pay-me", "champion-v1", "expert-v0", 2): 0.52,
    ("rummy", "champion-v1", "greedy", 2): 0.94,
    ("rummy", "champion-v1", "expert-v0", 2): 0.82,
    ("rummy", "champion-v1", "champion-v0", 2): 0.70,
    ("pay-me", "champion-v2", "expert-v1", 2): 0.50,
    ("pay-me", "champion-v2", "expert-v1", 4): 0.263,
    ("pay-me", "champion-v2", "expert-v1", 7): 0.16,
    ("rummy", "champion-v2", "champion-v1", 2): 0.54,
    ("rummy-2", "champion-v2", "expert-v0", 2): 0.87,
    ("gin", "champion-v2", "champion-v1", 2): 0.54,
    ("gin-classic", "champion-v2", "champion-v1", 2): 0.54,
}
NO_WORSE = {("pay-me", "champion-v2", "expert-v1", 2)}  # met unless the whole interval is below


def rated_agents(game):
    """Those whose scores are published. `search` would take hours."""
    return dict.fromkeys(["random", *NEWEST[game].opponents, "champion-v1"])


def searches(game):
    return dict.fromkeys(t.agent for t in TABLES if t.game == game and "search" in t.agent)


def publish(protocol, **figures):
    stored = {"format": "paynme-published", "version": 1, "protocol": protocol.name, **figures}
    write_atomically(rating._figures_file(protocol), json.dumps(stored, indent=1) + "\n")


def play_league(game, jobs):
    """Its figures also go into the package, for `paynme rate`."""
    protocol = LEAGUES[game]
    agents, ((rules, deals, _),) = ["random", *protocol.opponents], protocol.sittings
    league = arena.tournament(agents, rules, deals, protocol.seed, luck=False, jobs=jobs).to_dict()
    figures = {agent: {} for agent in reversed(agents)}
    for pair in league["pairs"]:
        if pair["opponent"]:
            row = {name: pair[name] for name in ("matches", "margin", "margin_ci")}
            row |= {"win_rate": pair["ahead_rate"], "win_rate_ci": pair["ahead_rate_ci"]}
            figures[agents[pair["agent"]]][agents[pair["opponent"]]] = row
    publish(protocol, agents=figures)
    return league


def play_protocol(protocol, agent, jobs):
    """Only the newest champion is rated with luck, to time the command. Luck changes no match."""
    started = time.process_time()
    if is_timed := agent == protocol.opponents[-1] and jobs == 1:
        rated = rating.rate(agent, protocol.name)
    else:
        how = {"seed": protocol.seed, "luck": False, "jobs": jobs}
        tables = ((own.seats(agent), own.sitting) for own in rating.pairings(protocol))
        results = (arena.play(seats, own.rules, own.deals, **how) for seats, own in tables)
        rated = rating.Rating(protocol, tuple(results))
    seconds, score = time.process_time() - started, rated.score
    names = ["players", "deals", "matches"]
    names += [name + end for name in ("win_rate", "ahead_rate", "margin") for end in ("", "_ci")]
    rows = {}
    for row in rated._rows():
        rows[row["label"]] = {name: row[name] for name in names}
    return {
        "protocol": protocol.name,
        "game": protocol.rules.game,
        "agent": agent,
        "weights_sha256": identify(agent, protocol.rules).weights_sha256,
        "score": score.value,
        "score_ci": [score.low, score.high],
        "seconds": seconds if is_timed else None,
        "rows": rows,
        "targets": {
            o: TARGETS[key] for o in rows if (key := (protocol.name, agent, o, 2)) in TARGETS
        },
    }


def publish_scores(protocol):
    entries = [own for own in load("strength").values() if own.get("protocol") == protocol.name]
    entries.sort(key=lambda own: -own["score"])
    scores = {own["agent"]: {name: own[name] for name in ("score", "score_ci")} for own in entries}
    publish(protocol, scores=scores, agents={own["agent"]: own["rows"] for own in entries})


def play_table(table, jobs):
    agents = [table.agent, *[table.opponent] * (table.players - 1)]
    rules = rules_from_dict({"game": table.game, "players": table.players})
    result = arena.play(agents, rules, table.deals, table.seed, luck=False, jobs=jobs)
    return table._asdict() | own_figures(result) | {"target": TARGETS.get(table[:4])}


def seconds_a_move(agent, observations, masks):
    started = time.process_time()
    agent.act(observations, masks)
    return (time.process_time() - started) / len(masks)


def time_moves(game, agents, jobs):
    """In processor time, on random positions from 64 matches between two `greedy` players."""
    rules = GAMES[game]()
    env, greedy = BatchEnv(rules, 64), make_agent("greedy", rules)
    step, rows = env.reset(SEED), []
    while not step.done.all():
        rows += [(step.observation[~step.done], step.action_mask[~step.done])]
        step = env.step(np.where(step.done, -1, greedy.act(step.observation, step.action_mask)))
    observations, masks = map(np.concatenate, zip(*rows, strict=True))
    order, seconds, slow = np.random.default_rng(SEED).permutation(len(masks)), {}, {}
    for name in agents:
        agent = make_agent(name, rules)
        agent.act(observations[order[-100:]], masks[order[-100:]])  # loads and fits what it needs
        batches = order[:1000, None] if "search" in name else [order[:4096]]
        times = [seconds_a_move(agent, observations[batch], masks[batch]) for batch in batches]
        seconds[name] = np.mean(times)
        if len(times) > 1:
            slow[name] = np.percentile(times, 99)
    return {"seconds": seconds, "seconds_of_99_in_100": slow}


ENTRIES = {
    **{
        f"{own.name} {agent}": functools.partial(play_protocol, own, agent)
        for game, own in NEWEST.items()
        for agent in rated_agents(game)
    },
    **{f"{game} league": functools.partial(play_league, game) for game in LEAGUES},
    **{f"{game} time": functools.partial(time_moves, game, rated_agents(game)) for game in GAMES},
    **{
        f"{game} search time": functools.partial(time_moves, game, searches(game)) for game in GAMES
    },
    **{
        f"{t.game} {t.agent} against {t.players - 1} {t.opponent}": functools.partial(play_table, t)
        for t in TABLES
    },
}


def intervals(entry):
    """Each win rate's interval, by game, agent, opponent and players."""
    if "pairs" in entry:
        for pair in entry["pairs"]:
            names = (entry["agents"][pair[side]]["name"] for side in ("agent", "opponent"))
            if (key := (entry["rules"]["game"], *names, 2)) in TARGETS:
                yield key, pair["ahead_rate_ci"]
    elif "protocol" in entry:
        for other in entry["targets"]:
            yield (entry["protocol"], entry["agent"], other, 2), entry["rows"][other]["win_rate_ci"]
    elif "opponent" in entry:
        yield tuple(entry[name] for name in Table._fields[:4]), entry["win_rate_ci"]


def meets_its_targets(entry):
    met = True
    for key, (low, high) in intervals(entry):
        target = TARGETS.get(key, 1 / key[-1])
        is_met = (high if key in NO_WORSE else low) > target
        verdict = "met" if is_met else "MISSED"
        print(f"{verdict}: {key} wins {low:.1%} to {high:.1%}; the target is {target:.1%}")
        met &= is_met
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="default: every entry")
    parser.add_argument("--missing", action="store_true", help="keep the entries that are there")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    names = [name for name in ENTRIES if all(word in name for word in arguments.words)]
    if not names:
        parser.error(f"no entry has those words; there are: {'; '.join(ENTRIES)}")
    verdicts = []
    for name in names:
        if not (arguments.missing and name in load("strength")):
            save("strength", name, entry := ENTRIES[name](arguments.jobs))
            if "protocol" in entry:
                publish_scores(rating.protocols()[entry["protocol"]])
        verdicts.append(meets_its_targets(load("strength")[name]))
        sys.stdout.flush()
    return not all(verdicts)


if __name__ == "__main__":
    sys.exit(main())
