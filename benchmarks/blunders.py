"""Mines an agent's decisions for blunders, into results/blunders.json.

    python benchmarks/blunders.py [WORD ...] [--agent NAME_OR_FILE] [--show N] [--scale X]

It mines the tables whose names hold all the words. The decisions are a sample of those with a
choice, half from self-play and half from matches against the scripts. Pay Me's last turns are left
out, since a declared hand is slow to deal. So are positions with no hidden card, which have only
one play-out.

A short look at every legal move, and longer ones at the best two, name a suspect. Then both moves
are played to the end of the round on fresh deals. A *blunder* loses at least one point in 100 of
the chance of winning the match there, with a 95% interval that is above zero. A blunder that the
first looks miss is not counted.

A trained agent plays its own play-outs, and the champion plays those of any other. Only a
champion's run at full size is saved.
"""

import argparse
import collections
from typing import NamedTuple

import numpy as np

from common import SEED, save
from paynme_agents import estimates, make_agent
from paynme_agents._core.seats import Player, Table
from paynme_agents._core.simulator import HORIZON
from paynme_agents._judge import Judge
from paynme_agents.registry import identify, is_built_in
from paynme_agents.trained import TrainedAgent
from paynme_env import BatchEnv, GinRules, PayMeRules, RummyRules, melds
from paynme_env._core.state import DISCARD, DRAW_DISCARD, NO_CARD
from paynme_env.rules import INT16_MAX

HOLDING = "paynme_agents.holding:HoldingAgent"
SCRIPTS = "greedy", "expert"
TABLES = {  # the rules, the other styles, and how many decisions
    "gin": (GinRules(), SCRIPTS, 1500),
    "gin-classic": (GinRules.classic(), SCRIPTS, 1500),
    "rummy": (RummyRules(), (*SCRIPTS, HOLDING), 1500),
    "pay-me": (PayMeRules(), SCRIPTS, 1500),
    "pay-me for five": (PayMeRules(5), SCRIPTS, 500),
}
LEAST_LOSS = 0.01  # of the chance of winning the match
FIRST_LOOK, SECOND_LOOK, CONFIRMATION = 6, 32, 512  # deals
TAKES, LEAST_WASTE = 100_000, 5  # in Gin; points of deadwood
MATCHES, ONE_IN = 96, 10  # played at once; the decisions that are sampled


class Watched(Table):
    """The agent has seat 0, and in half of the matches every seat. `note` sees all its moves."""

    def __init__(self, rules, agent, styles, matches, note):
        super().__init__(BatchEnv(rules, matches))
        self.env.reset(SEED)
        self.own, self.note = Player(agent), note
        self.seat(self.everyone, self.own)
        for number, style in enumerate(styles):
            against = self.everyone[matches // 2 + number :: len(styles)]
            self.seat(against, Player(make_agent(style, rules)), np.arange(rules.players) > 0)

    def choose(self, step):
        actions = super().choose(step)
        own = self.to_ask(step) == self.own.number
        self.note(step.observation[own], step.action_mask[own], actions[own])
        return actions

    def play_matches(self):
        """One more in each place."""
        self.play(np.zeros(self.env.num_envs, np.int64) if hasattr(self, "step") else None)


class Decision(NamedTuple):
    row: np.ndarray
    played: int
    others: np.ndarray  # the moves that may be better


def sample_decisions(rules, agent, styles, count):
    rng, found = np.random.default_rng(SEED), []

    def note(rows, masks, actions):
        for i in np.flatnonzero((masks.sum(axis=1) > 1) & (rng.random(len(rows)) < 1 / ONE_IN)):
            others = np.setdiff1d(np.flatnonzero(masks[i]), actions[i])
            found.append(Decision(rows[i].copy(), int(actions[i]), others))

    table = Watched(rules, agent, styles, MATCHES, note)
    while len(found) < 2 * count:
        table.play_matches()
    return [found[i] for i in rng.permutation(len(found))]


def gains(judge, decisions, deals, turns):
    """For each decision, (deals, others): what the others are worth over the move played."""
    for row, played, others in decisions:
        worths = judge.worths(judge.deals(row, deals, deals), np.array([played, *others]), turns)
        yield worths[:, 1:] - worths[:, :1]


def can_be_judged(judge, row):
    dealt = judge.deals(row, FIRST_LOOK, 0)
    return dealt is not None and len(dealt) > 1


def narrowed(judge, decisions, deals, turns, width, least):
    """Keeps the best `width` of the other moves, of those that gain at least `least`."""
    kept = []
    for decision, gain in zip(decisions, gains(judge, decisions, deals, turns), strict=True):
        best = np.argsort(-(means := gain.mean(axis=0)))[:width]
        if len(best := best[means[best] >= least]):
            kept.append(decision._replace(others=decision.others[best]))
    return kept


def kind_of(rules, played, better):
    first, second = (rules.verbs[rules.action_verbs[action]] for action in (played, better))
    return f"{first}, not {second}" if first != second else f"the wrong {first}"


def blunders_among(judge, decisions):
    rules = judge.agent.rules
    suspects = narrowed(judge, decisions, FIRST_LOOK, 1, width=2, least=0)
    suspects = narrowed(judge, suspects, SECOND_LOOK, 2, width=1, least=LEAST_LOSS / 2)
    suspects = narrowed(judge, suspects, 2 * SECOND_LOOK, HORIZON, 1, LEAST_LOSS / 2)
    found, confirmed = [], gains(judge, suspects, CONFIRMATION, HORIZON)
    for (row, played, (better,)), gain in zip(suspects, confirmed, strict=True):
        loss = estimates.mean(gain[:, 0])
        if loss.value >= LEAST_LOSS and loss.low > 0:
            moves = {"played": rules.action_name(played), "better": rules.action_name(better)}
            figures = {"loss": loss.value, "loss_ci": [loss.low, loss.high]}
            where = {"kind": kind_of(rules, played, better), "position": rules.describe(row)}
            found.append(moves | figures | where)
    return found


def mine(rules, agent, styles, count):
    critic = agent.policy.critic if isinstance(agent, TrainedAgent) else None
    judge = Judge(agent if critic and critic.reward == "match" else make_agent("champion", rules))
    sampled = sample_decisions(rules, agent, styles, count)[: 2 * count]
    decisions = [own for own in sampled if can_be_judged(judge, own.row)][:count]
    found = blunders_among(judge, decisions)
    rate = estimates.rate(np.arange(len(decisions)) < len(found))
    return {
        "decisions": len(decisions),
        "rate": rate.value,
        "rate_ci": [rate.low, rate.high],
        "kinds": dict(collections.Counter(own["kind"] for own in found).most_common()),
        "worst": sorted(found, key=lambda own: -own["loss"]),
    }


def count_throwbacks(rules, agent, styles, takes):
    """Takes after which it throws that card back, though another leaves far less deadwood."""
    counts, meld_rules = collections.Counter(), rules.meld_rules()

    def note(rows, masks, actions):
        seen = rules.decode(rows)
        counts["takes"] += int((actions == DRAW_DISCARD).sum())
        back = (seen.taken != NO_CARD) & (actions == DISCARD + seen.taken)
        left = melds.deadwood_after_discard(seen.hand[back], meld_rules)
        least = left.min(axis=1, where=left >= 0, initial=INT16_MAX)
        waste = left[np.arange(len(left)), seen.taken[back]] - least
        counts["throwbacks"] += int((waste >= LEAST_WASTE).sum())

    table = Watched(rules, agent, styles, 1024, note)
    while counts["takes"] < takes:
        table.play_matches()
    rate = estimates.rate(np.arange(counts["takes"]) < counts["throwbacks"])
    return {"takes": counts["takes"], "rate": rate.value, "rate_ci": [rate.low, rate.high]}


def report(name, found, shown):
    low, high = found["rate_ci"]
    print(f"\n# {name}: {found['rate']:.2%} ({low:.2%} to {high:.2%}) of {found['decisions']:,}")
    for kind, count in found["kinds"].items():
        print(f"{count:5} {kind}")
    if back := found.get("throwbacks"):
        low, high = back["rate_ci"]
        print(f"Thrown back: {back['rate']:.3%} ({low:.3%} to {high:.3%}) of {back['takes']:,}")
    for own in found["worst"][:shown]:
        loss = estimates.Estimate(own["loss"], *own["loss_ci"])
        print(f"\n`{own['played']}` loses {loss:.1%} to `{own['better']}`\n{own['position']}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="default: every table")
    parser.add_argument("--agent", default="champion")
    parser.add_argument("--show", type=int, default=5, help="how many of the worst to print")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the samples")
    given = parser.parse_args()
    names = [name for name in TABLES if all(word in name for word in given.words)]
    if not names:
        parser.error(f"no table has those words; there are: {'; '.join(TABLES)}")
    for name in names:
        rules, styles, count = TABLES[name]
        agent = make_agent(given.agent, rules)
        found = mine(rules, agent, styles, max(1, round(given.scale * count)))
        if name == "gin":  # the classic rules forbid it
            takes = max(1, given.scale * TAKES)
            found["throwbacks"] = count_throwbacks(rules, agent, styles, takes)
        report(name, found, given.show)
        own = identify(given.agent, rules)
        if is_built_in(given.agent) and "champion" in own.full_name and given.scale == 1:
            found |= {"agent": own.full_name, "weights_sha256": own.weights_sha256}
            save("blunders", f"{name} {own.full_name}", found | {"worst": found["worst"][:3]})


if __name__ == "__main__":
    main()
