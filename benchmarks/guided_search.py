"""A search that the champion guides: the candidate for `search-v1`, which strength.py measures.

The champion shortlists the moves, weighs the hidden hands, plays every seat for a few turns, and
then judges the position with its critic.
"""

import functools
import zlib
from typing import NamedTuple

import numpy as np

from paynme_agents import make_agent
from paynme_agents._planning.simulator import simulator_of
from paynme_agents.winning import WinModel
from paynme_env import BatchEnv
from paynme_env._kit.engine import DRAW, DRAW_DISCARD, DRAW_STOCK, PLAY, batch_of, compiled

CHAMPION = "champion-v1"
WIDEST, LEAST_CHANCE = 3, 0.03  # the moves in a shortlist, and what the champion must give each
CHAIN = 64  # deals between fresh starts
DOUBT = 0.1  # the weight of a hand with which the champion would have played otherwise
MATCHES, ROUNDS = 64, 1024  # played to fit the chance of winning


class Guide(NamedTuple):
    play_outs: int  # for one move
    turns: int  # that each player has in a play-out
    trust: float  # the chance of winning that one unit of the champion's logits is worth


GUIDES = {
    "pay-me": Guide(120, 2, 0.004),
    "rummy": Guide(240, 2, 0.005),
    "gin": Guide(240, 3, 0.008),
}


@functools.cache
def win_model(rules):
    """Fitted to the champion's own rounds, as the one that its critic learnt from was."""
    champion, env = make_agent(CHAMPION, rules), BatchEnv(rules, MATCHES, "points")
    model, step, rounds = WinModel(rules, 1024), env.reset(0), 0
    while rounds < ROUNDS:
        actions, going = np.zeros(MATCHES, np.int64), ~step.done
        actions[going] = champion.act(step.observation[going], step.action_mask[going])
        step = env.step(actions)
        rounds += len(model.add_ended(step, env))
    model.fit(np.random.default_rng(0))
    return model


def bury_a_card(games, which, size):
    """So that after a draw from the pile, the next player draws as after one from the stock."""
    games["stock"][which, :size] = np.roll(games["stock"][which, :size], 1, axis=1)


class GuidedSearch:
    """The same seed and position give the same move."""

    def __init__(self, rules, seed=0):
        self.rules, self.seed, self.guide = rules, seed, GUIDES[rules.game]
        self.champion, self.model = make_agent(CHAMPION, rules), win_model(rules)

    def act(self, observation, action_mask):
        chances, _ = self.champion.evaluate(observation, action_mask)
        actions = chances.argmax(axis=1)
        for index, row in enumerate(compiled(self.rules).layout.checked(observation)):
            moves = np.argsort(-chances[index], kind="stable")[:WIDEST]
            moves = moves[chances[index, moves] > LEAST_CHANCE]
            if len(moves) > 1 and (dealt := self.deals(row, len(moves))) is not None:
                prior = self.guide.trust * np.log(chances[index, moves])
                actions[index] = moves[np.argmax(prior + self.worth(dealt, moves).mean(axis=0))]
        return actions

    def deals(self, row, moves):
        """None once a hand is declared, as such hands take too long to deal."""
        own, seeds = compiled(self.rules), (self.seed, zlib.crc32(row.tobytes()))
        if getattr(self.rules.decode(row), "declarer", -1) >= 0:
            return None
        dealt = own.new_states(self.guide.play_outs // moves)
        simulator = simulator_of(self.rules)
        if not simulator.deal_all(own.new_states(1), own.options, row, True, CHAIN, seeds, dealt):
            return None
        weights = self.weights(dealt)
        return dealt[np.random.default_rng(seeds).random(len(dealt)) * weights.max() < weights]

    def weights(self, dealt):
        """If the last player refused the face-up card: would the champion, with that hand?"""
        game, last, alike = dealt[0], self.rules.players - 1, np.ones(len(dealt))
        refused = int(game["seats"]["discarded"][last] | game["seats"]["passed"][last])
        if not (game["pile_size"] and refused >> int(game["pile"][game["pile_size"] - 1]) & 1):
            return alike
        asked = dealt.copy()
        asked["seats"]["size"][:, 0] -= game["phase"] == PLAY
        asked["player"], asked["phase"] = last, DRAW
        rows = batch_of(self.rules, asked).observe(asked["player"])
        draws = np.zeros((len(rows), self.rules.num_actions), np.int8)
        draws[:, [DRAW_STOCK, DRAW_DISCARD]] = 1
        try:
            return np.where(self.champion.act(rows, draws) == DRAW_STOCK, 1, DOUBT)
        except ValueError:  # no turn can begin so, as when the observer has taken a card since
            return alike

    def worth(self, dealt, moves):
        """(deals, moves): this round's change in the observer's chance of winning the match."""
        start, games, chosen = dealt[0], np.repeat(dealt, len(moves)), np.tile(moves, len(dealt))
        if (dealt["stock"] != start["stock"]).any():  # its order is not known
            bury_a_card(games, chosen == DRAW_DISCARD, start["stock_size"])
        places, worth = np.arange(len(games)), np.empty(len(games))
        last_turn = int(start["turns"]) + self.guide.turns * self.rules.players
        while len(games):
            step = batch_of(self.rules, games).step(chosen)
            if (ended := step.round_done).any():
                worth[places[ended]] = self.change(start, step.scores[ended])
            games, places = games[~ended], places[~ended]
            position = step.observation[~ended], step.action_mask[~ended]
            chances, values = self.champion.evaluate(*position)
            cut = (games["player"] == 0) & (games["turns"] >= last_turn)
            worth[places[cut]] = values[cut]
            games, places, chosen = games[~cut], places[~cut], chances[~cut].argmax(axis=1)
        return worth.reshape(len(dealt), len(moves))

    def change(self, start, totals):
        """In the observer's chance of winning, if the round of `start` ends at these totals."""
        sign, players = self.rules.sign, self.rules.players
        played, dealer = int(start["rounds_played"]), int(start["dealer"])
        before = self.model.chances(sign * start["seats"]["total"][:players], played, dealer)
        distinct, which = np.unique(totals, axis=0, return_inverse=True)
        after = self.model.chances(sign * distinct, played + 1, (dealer + 1) % players)
        return (after - before)[which.ravel(), 0]
