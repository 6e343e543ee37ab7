"""What moves are worth, by play-outs in which a trained agent plays every seat.

`search` decides by it, and the benchmarks look for blunders with it. A worth is this round's change
in the chance of winning the match, which is also what the agent's critic estimates.
"""

import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paynme_agents._core.simulator import (
    CHAIN,
    PlayOutTable,
    States,
    each_on_each,
    is_shuffled,
    model_from_play,
    simulator_of,
    spread_draws,
)
from paynme_agents._hands import guesses_for, picked
from paynme_agents.trained import TrainedAgent, TrustedPlayer
from paynme_env._core.engine import WAIT
from paynme_env._core.state import DISCARD, PLAY
from paynme_env.batch import batch_of
from paynme_env.rules import compiled

Worths = NDArray[np.float64]

_HANDS_A_DEAL = 2  # so many are weighed for each that is kept
_ODD_DISCARD = 0.03  # added to the chance of every discard, since an opponent has its own style


@dataclass(frozen=True, eq=False)
class Judge:
    """`agent` must have been paid for the chance of winning the match."""

    agent: TrainedAgent
    infer: bool = True
    seed: int = 0
    futures: int = 4096  # of the match, for the rounds that end: a position's deals share them out,
    least_futures: int = 64  # but each gets so many

    def guesses(
        self, row: NDArray[np.int16], count: int, batch: int
    ) -> tuple[States | None, np.random.Generator]:
        """Deals by the fitted inference alone, and a generator to choose among them.

        Each number of a `batch` gives others. There are none once a hand is declared, as such hands
        are slow to deal.
        """
        own, seeds = compiled(self.agent.rules), (self.seed, zlib.crc32(row.tobytes(), batch))
        game, dealt = own.new_states(1), own.new_states(count)
        deal_all = simulator_of(self.agent.rules).deal_all
        found = deal_all(game, own.options, row, self.infer, CHAIN, seeds, False, dealt)
        return dealt if found else None, np.random.default_rng(seeds)

    def deals(self, row: NDArray[np.int16], count: int, batch: int) -> States | None:
        """Likely guesses, which the agent's policy has weighed. Only one, if nothing is hidden."""
        rules = self.agent.rules
        wanted = guesses_for(rules, _HANDS_A_DEAL * count) if self.infer else count
        dealt, rng = self.guesses(row, wanted, batch)
        if dealt is None:
            return None
        hands, shuffled = dealt["seats"]["hand"], is_shuffled(dealt)
        if not shuffled and (hands == hands[0]).all():
            return dealt[:1]
        if self.infer:
            reach = np.cumsum(self._weights(dealt := picked(rules, dealt, rng)))
            dealt = dealt[reach.searchsorted((np.arange(count) + rng.random()) / count * reach[-1])]
        if shuffled:
            spread_draws(dealt)
        return dealt

    def _weights(self, dealt: States) -> NDArray[np.float64]:
        """If the last seat threw the face-up card: the chance that the agent would have."""
        rules, game, alike = self.agent.rules, dealt[0], np.ones(len(dealt))
        if not game["pile_size"]:
            return alike
        top, seats = int(game["pile"][game["pile_size"] - 1]), game["seats"]
        was_on_offer = game["phase"] != PLAY or int(seats["passed"][0]) >> top & 1
        if not (was_on_offer and int(seats["discarded"][rules.players - 1]) >> top & 1):
            return alike
        simulator_of(rules).undo_discard(earlier := dealt.copy())
        step = batch_of(rules, earlier).step(np.full(len(earlier), WAIT))
        try:
            chances, _ = self.agent.evaluate(step.observation, step.action_mask)
        except ValueError:  # no turn can be so, as when the observer has taken a card since
            return alike
        return chances[:, DISCARD + top] + _ODD_DISCARD

    def worths(self, dealt: States, moves: NDArray[np.intp], turns: int) -> Worths:
        """(deals, moves), to seat 0. The critic judges a round that outlasts `turns` each."""
        agent, (games, chosen) = self.agent, each_on_each(dealt, moves)
        if (critic := agent.policy.critic) is None:
            raise ValueError("a search needs weights that state the unit of their values")
        table = PlayOutTable(agent.rules, games, TrustedPlayer(agent), turns)
        step, ended, worth = table.play(chosen), table.ended, np.empty(len(games))
        _, values = agent._choose(step.observation[~ended], step.action_mask[~ended])
        worth[~ended] = values / critic.scale
        if ended.any():
            worth[ended] = self._change(dealt, ended.nonzero()[0] // len(moves), step.scores[ended])
        return worth.reshape(len(dealt), len(moves))

    def _change(self, dealt: States, which: NDArray[np.intp], totals: NDArray[np.int32]) -> Worths:
        """If the rounds of some deals end at these totals. A deal's moves meet the same futures."""
        rules, start = self.agent.rules, dealt[0]
        model, players = model_from_play(self.agent.policy, rules, self.futures), rules.players
        played, dealer = int(start["rounds_played"]), int(start["dealer"])
        count = max(self.least_futures, self.futures // len(dealt))
        futures = which * count % self.futures, count
        before = np.broadcast_to(start["seats"]["total"][:players], totals.shape)
        after = model.chances(rules.sign * totals, played + 1, (dealer + 1) % players, *futures)
        return (after - model.chances(rules.sign * before, played, dealer, *futures))[:, 0]
