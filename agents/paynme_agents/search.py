"""`search`: Monte Carlo over deals of the hidden cards. docs/agents.md has it in words."""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._planning.simulator import QUICK, WORLD, Simulator, simulator_of
from paynme_agents._scripted.compiled import CompiledAgent, Policy
from paynme_agents._scripted.moves import MOVES
from paynme_agents.base import checked_mask
from paynme_agents.expert import _SCRIPTS
from paynme_env import Rules
from paynme_env._bits.generator import derive
from paynme_env._compile.jit import Array, Record, kernel, named
from paynme_env._compile.simd import copy_record, scratch
from paynme_env._engine import rewards
from paynme_env._engine.rewards import _share_of_win
from paynme_env._engine.state import DRAW_DISCARD, DRAW_STOCK
from paynme_env._support.checks import flag, whole_number
from paynme_env.rules import checked_rules

MOST_PLAY_OUTS = 1_000_000


class _Temper(NamedTuple):
    """How `search` thinks in one game. All but the budget are in points of a round's margin."""

    play_outs: int  # for two players; at larger tables they take longer, so there are fewer
    noise: float  # the spread of the difference between two moves in one deal
    doubt: float  # the spread of the error in such a difference by expert's scores
    trust: float  # what one point of expert's score is worth
    haste: float  # what a play-out loses by the quick discard after a draw from the stock
    victory: float  # what winning the match adds, in a round that ends it


_TEMPERS = {
    "pay-me": _Temper(3000, noise=10.0, doubt=0.7, trust=1.0, haste=0.3, victory=15.0),
    "rummy": _Temper(4000, noise=45.0, doubt=3.0, trust=0.5, haste=0.0, victory=60.0),
}
_PLAY_OUTS, _INFERS = -2, -1  # places in `settings`, after expert's own
_STAGES, _WIDEST = 4, 8  # each stage has an equal share of the budget, and half as many moves
_CONFIDENT = 2.2  # standard errors behind the best at which a move is dropped
_CHAIN = 64  # deals between fresh starts

_FIELD = np.dtype([("count", "i8"), *((name, "i8", _WIDEST) for name in ("action", "reply")),
                   ("total", "f8", _WIDEST)])  # fmt: skip


@kernel
def _narrow(field: Record, width: int, lead: float) -> None:
    """Put the best totals first. Keep at most `width`, and none that trails by more than `lead`."""
    for i in range(1, field.count):
        for j in range(i, 0, -1):
            if field.total[j] > field.total[j - 1]:
                field.total[j], field.total[j - 1] = field.total[j - 1], field.total[j]
                field.action[j], field.action[j - 1] = field.action[j - 1], field.action[j]
                field.reply[j], field.reply[j - 1] = field.reply[j - 1], field.reply[j]
    field.count = min(field.count, width)
    while field.total[0] - field.total[field.count - 1] > lead:
        field.count -= 1


@kernel
def _position_seed(game: Record) -> int:
    """So that a move depends on the agent's seed and the position, and on no earlier call."""
    moment = (game.rounds_played << 16 | game.turns) << 1 | game.phase
    return derive(derive(game.seed, game.seats[0].hand.ones), moment)


@functools.cache
def _policy(simulator: Simulator) -> Policy:
    engine, script = simulator.engine, _SCRIPTS[simulator.name]
    prepare, deal, play_out = simulator.prepare, simulator.deal, simulator.play_out
    play, state, weigh = engine.play, engine.state, script.weigh
    _, noise, doubt, trust, haste, victory = _TEMPERS[simulator.name]
    prior_deals = (noise / doubt) ** 2  # expert's score counts as the mean of so many deals

    @kernel
    @named(engine.name)
    def search(game: Record, options: Record, settings: Array) -> int:
        moves, field, world, end = scratch(MOVES), scratch(_FIELD), scratch(WORLD), scratch(state)
        weigh(game, options, settings, moves)
        field.count = min(moves.count, _WIDEST)
        for i in range(field.count):
            field.action[i], field.reply[i] = moves.action[i], QUICK
            field.total[i] = prior_deals * trust * moves.score[i]
        _narrow(field, _WIDEST, _CONFIDENT * noise * math.sqrt(prior_deals))
        if field.count == 1:
            return field.action[0]
        if not prepare(game, options, settings[_INFERS] != 0, world):
            return -1
        if world.unseen.melded_seats:  # hands with no deadwood take too long to deal
            return field.action[0]
        for i in range(field.count):
            if field.action[i] == DRAW_DISCARD:  # what follows is the same in every deal
                copy_record(end, game)
                play(end, options, DRAW_DISCARD)
                weigh(end, options, settings, moves)
                field.reply[i] = moves.action[0]

        game.rng, deals = _position_seed(game), 0
        for stage in range(1, _STAGES + 1):
            for _ in range(int(settings[_PLAY_OUTS]) // (_STAGES * field.count)):
                if not deal(game, world, deals % _CHAIN == 0):
                    return -1
                deals += 1
                for i in range(field.count):
                    play_out(game, world.options, settings, field.action[i], field.reply[i], end)
                    field.total[i] += rewards.margin(end, options, 0)
                    field.total[i] += victory * _share_of_win(end, options, 0)
                    field.total[i] += haste * (field.action[i] == DRAW_STOCK)
            lead = _CONFIDENT * noise * math.sqrt(prior_deals + deals)
            _narrow(field, max(2, _WIDEST >> stage), lead)
            if field.count == 1:
                break
        return field.action[0]

    return search


class SearchAgent(CompiledAgent):
    """The same seed, budget and position give the same move.

    Args:
        play_outs: the most that one move may take; by default about 20 ms' worth.
        infer: whether to weigh the opponents' hands by their moves, or to deal them uniformly.
    """

    def __init__(
        self,
        rules: Rules,
        seed: int | None = 0,
        *,
        play_outs: int | None = None,
        infer: bool = True,
    ) -> None:
        game = checked_rules(rules).game
        budget = 2 * _TEMPERS[game].play_outs // rules.players if play_outs is None else play_outs
        own = whole_number("play_outs", budget, 0, MOST_PLAY_OUTS), flag("infer", infer)
        settings = [*_SCRIPTS[game].settings(), *own]
        super().__init__(rules, _policy(simulator_of(rules)), settings, seed)
        self._states["seed"] = self._states["rng"]

    def act(self, observation: ArrayLike, action_mask: ArrayLike) -> NDArray[np.int64]:
        """(N, size) observations and (N, actions) masks -> (N,) action ids."""
        allowed = checked_mask(self.rules, observation, action_mask)
        rows, actions = self.rules._layout.checked(observation), np.empty(len(allowed), np.int64)
        for i in range(len(rows)):  # one at a time, so that Ctrl-C is heard
            try:
                (actions[i],) = super().act(rows[i : i + 1], allowed[i : i + 1])
            except ValueError:
                raise ValueError(f"row {i} is no position of a player who is to act") from None
        return actions
