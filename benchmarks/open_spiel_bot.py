"""Plays our agents at Gin against OpenSpiel's own bot, into results/open_spiel.json.

    python benchmarks/open_spiel_bot.py [AGENT ...]

Each deal is a match to 100, played twice with the seats swapped. The bot moves in OpenSpiel's own
game, which mirrors each round; after a knock its melds and lay-offs are made for it, at their best.
The exit status is 1 unless the whole 95% interval is above each target.
"""

import sys

import numpy as np
import pyspiel

from common import SEED, save
from gin_shadow import Shadow, their_game
from paynme_agents import estimates, make_agent
from paynme_agents.registry import identify
from paynme_env import Game, GinRules

RULES = GinRules()
DEALS = {
    "greedy": 1000,
    "expert-v0": 1000,
    "search-v0": 150,
    "champion-v1": 1000,
    "champion-v2": 1000,
}
TARGETS = {"expert-v0": 0.58, "champion-v1": 0.68, "champion-v2": 0.78}


def play_round(game, agent, seat, spiel_game):
    shadow = Shadow(game, spiel_game)
    bot_player = shadow.seats.index(1 - seat)
    bot = pyspiel.make_simple_gin_rummy_bot(spiel_game.get_parameters(), bot_player)
    while True:
        if game.player == seat:
            (action,) = agent.act(game.observe(seat)[None], game.action_mask()[None])
            name = RULES.action_name(action)
        else:
            name = shadow.choice_of(bot)
        game.step(name)
        if game.round_done:
            return
        if not (shadow.at_the_wall and game.player == seat):  # our knock, which they may not see
            shadow.follow(name)


def play_match(agent, seat, seed, spiel_game):
    """The agent's share of the win, and its margin."""
    game = Game(RULES, seed)
    while not game.done:
        play_round(game, agent, seat, spiel_game)
    share = (seat in game.winners) / len(game.winners)
    return share, game.scores[seat] - game.scores[1 - seat]


def measure(name, deals):
    agent, spiel_game = make_agent(name, RULES), their_game(RULES)
    played = [
        [play_match(agent, seat, SEED + deal, spiel_game) for seat in (0, 1)]
        for deal in range(deals)
    ]
    shares, margins = np.mean(played, axis=1).T
    figures = {"deals": deals, "seed": SEED, "weights_sha256": identify(name, RULES).weights_sha256}
    for what, found in (("win_rate", estimates.rate(shares)), ("margin", estimates.mean(margins))):
        figures |= {what: found.value, f"{what}_ci": [found.low, found.high]}
    return figures


def main(names):
    if unknown := set(names) - DEALS.keys():
        return f"no sample is fixed for {', '.join(unknown)}; there are {', '.join(DEALS)}"
    missed = False
    for name in names or DEALS:
        figures = measure(name, DEALS[name])
        save("open_spiel", name, figures | {"target": TARGETS.get(name)})
        low, high = figures["win_rate_ci"]
        short = low <= TARGETS.get(name, 0)
        print(f"{'MISSED: ' * short}{name} wins {low:.1%} to {high:.1%}", flush=True)
        missed |= short
    return missed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
