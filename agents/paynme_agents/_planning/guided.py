"""`search-v1`: a search in which a trained agent proposes, plays and judges."""

import math
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._planning.prospects import model_from_play
from paynme_agents._planning.simulator import CHAIN, simulator_of
from paynme_agents._profile import Guide
from paynme_agents._scripted.positions import check_masks
from paynme_agents.base import checked_mask
from paynme_agents.trained import TrainedAgent
from paynme_env._kit.engine import DRAW, DRAW_DISCARD, DRAW_STOCK, PLAY, batch_of, compiled

_WIDEST, _LEAST_CHANCE = 3, 0.03  # the moves in a shortlist, and what the agent must give each
_STAGES, _MOST_AT_ONCE = 2, 512  # the budget is spent in equal parts, of at most so many play-outs
_CONFIDENT = 1.5  # a move is dropped if it trails by so many spreads of what the rest could add
_DOUBT = 0.1  # the weight of a hand with which the agent would have played otherwise

States = NDArray[Any]


@dataclass(frozen=True, eq=False)
class GuidedSearch:
    """`agent` must have been paid for the chance of winning the match."""

    agent: TrainedAgent
    guide: Guide
    play_outs: int
    infer: bool
    seed: int

    def act(self, observation: ArrayLike, action_mask: ArrayLike) -> NDArray[np.int64]:
        """A finished match gets 0, as from the scripted agents."""
        rules = self.agent.rules
        allowed = checked_mask(rules, observation, action_mask)
        check_masks(rules, rows := compiled(rules).layout.checked(observation), allowed)
        actions = np.zeros(len(rows), np.int64)
        for index in np.flatnonzero(allowed.any(axis=1)):
            actions[index] = self._move(rows[index], allowed[index])
        return actions

    def _move(self, row: NDArray[np.int16], allowed: NDArray[Any]) -> int:
        """A row is rated alone, since a batch may round differently."""
        (chances,), _ = self.agent.evaluate(row[None], allowed[None])
        moves = np.argsort(-chances, kind="stable")[:_WIDEST]
        moves = moves[chances[moves] >= min(_LEAST_CHANCE, chances.max())]
        totals = self.guide.trust * np.log(chances[moves])
        part, left = min(self.play_outs // _STAGES, _MOST_AT_ONCE), self.play_outs
        while 1 < len(moves) <= part <= left:
            dealt = self._deals(row, part // len(moves), left)
            if dealt is None:
                break
            worth, left = self._worth(dealt, moves), left - part
            totals += worth.sum(axis=0)
            spread = (worth - worth[:, totals.argmax(), None]).std(axis=0)
            reach = _CONFIDENT * spread * math.sqrt(left / len(moves))
            in_reach = totals + reach >= totals.max()
            moves, totals = moves[in_reach], totals[in_reach]
        return int(moves[totals.argmax()])

    def _deals(self, row: NDArray[np.int16], count: int, stage: int) -> States | None:
        """At most `count`. None once a hand is declared, as such hands take too long to deal."""
        rules, seeds = self.agent.rules, (self.seed, zlib.crc32(row.tobytes(), stage))
        own, deal_all = compiled(rules), simulator_of(rules).deal_all
        game, dealt = own.new_states(1), own.new_states(count)
        if not deal_all(game, own.options, row, self.infer, CHAIN, seeds, False, dealt):
            return None
        weights = self._weights(dealt) if self.infer else np.ones(count)
        return dealt[np.random.default_rng(seeds).random(count) * weights.max() < weights]

    def _weights(self, dealt: States) -> NDArray[np.float64]:
        """If the last player refused the face-up card: would the agent, with that hand?"""
        rules, game, alike = self.agent.rules, dealt[0], np.ones(len(dealt))
        last = game["seats"][rules.players - 1]
        refused, size = int(last["discarded"] | last["passed"]), game["pile_size"]
        if not (size and refused >> int(game["pile"][size - 1]) & 1):
            return alike
        asked = dealt.copy()
        asked["seats"]["size"][:, 0] -= game["phase"] == PLAY
        asked["player"], asked["phase"] = rules.players - 1, DRAW
        draws = np.zeros((len(asked), rules.num_actions), np.int8)
        draws[:, [DRAW_STOCK, DRAW_DISCARD]] = 1
        try:
            drawn = self.agent.act(batch_of(rules, asked).observe(asked["player"]), draws)
        except ValueError:  # no turn can begin so, as when the observer has taken a card since
            return alike
        return np.where(drawn == DRAW_STOCK, 1, _DOUBT)

    def _worth(self, dealt: States, moves: NDArray[np.intp]) -> NDArray[np.float64]:
        """(deals, moves): this round's change in the observer's chance of winning the match."""
        rules, start = self.agent.rules, dealt[0]
        games, chosen = np.repeat(dealt, len(moves)), np.tile(moves, len(dealt))
        if (dealt["stock"] != start["stock"]).any():  # its order is not known
            _bury_a_card(games, chosen == DRAW_DISCARD, start["stock_size"])
        places, worth = np.arange(len(games)), np.full(len(games), np.nan)
        totals = np.zeros((len(games), rules.players), np.int64)
        last_turn = int(start["turns"]) + self.guide.turns * rules.players
        if (critic := self.agent.policy.critic) is None:
            raise ValueError("a search needs weights that state the unit of their values")
        while len(games):
            step = batch_of(rules, games).step(chosen)
            totals[places], going = step.scores, ~step.round_done
            games, places = games[going], places[going]
            chosen, values = self.agent._choose(step.observation[going], step.action_mask[going])
            cut = (games["player"] == 0) & (games["turns"] >= last_turn)
            worth[places[cut]] = values[cut] / critic.scale
            games, places, chosen = games[~cut], places[~cut], chosen[~cut]
        if (ended := np.isnan(worth)).any():
            worth[ended] = self._change(start, totals[ended])
        return worth.reshape(len(dealt), len(moves))

    def _change(self, start: Any, totals: NDArray[np.int64]) -> NDArray[np.float64]:
        """In the observer's chance of winning, if the round of `start` ends at these totals."""
        rules = self.agent.rules
        model, sign, players = model_from_play(self.agent.policy, rules), rules.sign, rules.players
        played, dealer = int(start["rounds_played"]), int(start["dealer"])
        before = model.chances(sign * start["seats"]["total"][:players], played, dealer)
        distinct, which = np.unique(totals, axis=0, return_inverse=True)
        after = model.chances(sign * distinct, played + 1, (dealer + 1) % players)
        return (after - before)[which.ravel(), 0]


def _bury_a_card(games: States, which: NDArray[np.bool_], size: int) -> None:
    """So that after a draw from the pile, the next player draws as after one from the stock."""
    games["stock"][which, :size] = np.roll(games["stock"][which, :size], 1, axis=1)
