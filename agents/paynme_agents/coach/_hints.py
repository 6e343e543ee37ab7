"""The ranking of a position's moves, from as many deals as there has been time for."""

import numbers
import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from paynme_agents._planning.position import Position, observed
from paynme_agents.advice import FEWEST_DEALS, Move, is_placed_by_chance, ranks_by_chance
from paynme_agents.coach._reasons import Reasons
from paynme_agents.coach._sample import Sample
from paynme_env import Rules
from paynme_env._kit.checks import seed_or_random, shown
from paynme_env._kit.engine import compiled
from paynme_env.cards import CardsLike

_ENOUGH_DEALS, _MOST_DEALS = 2048, 16_384  # if the best move is clear, and if it is not


@dataclass(frozen=True)
class AdvisedMove(Move):
    """A ranked move, with what can be said of it from the position."""

    reasons: tuple[str, ...] = ()


@dataclass(frozen=True)
class Hint:
    """Every legal move, best first."""

    deals: int
    done: bool
    """Whether there is no point in sharpening it further."""
    moves: tuple[AdvisedMove, ...]
    notes: tuple[str, ...]


class Coach:
    """Advises the observer, who must be the player to act. It sees only what that player sees.

    `pile` is the pile's order, top first, as for `Game.from_observation`. A `Position` has its own.
    """

    def __init__(
        self,
        rules: Rules,
        observation: ArrayLike | Position,
        seed: int | None = 0,
        *,
        pile: CardsLike | None = None,
    ) -> None:
        observation, pile = observed(rules, observation, pile)
        row = compiled(rules).layout.checked_one(observation).copy()
        rng = np.random.default_rng(seed_or_random(seed))
        reasons, self._rules = Reasons(rules, row, pile), rules
        self._reasons = {action: reasons.of(action) for action in reasons.actions}
        self._notes, self._by_chance = reasons.notes(), ranks_by_chance(rules, row)
        self._sample = Sample(rules, row, reasons.actions, rng, pile)
        self._hint: Hint | None = None

    def reasons(self, move: str) -> tuple[str, ...]:
        """What can be said of a legal move. It takes no play-outs."""
        action = self._rules.action_id(move)
        if action not in self._reasons:
            raise ValueError(f"`{self._rules.action_name(action)}` is not legal in this position")
        return self._reasons[action]

    def sharpen(self, seconds: float = 0.5) -> Hint:
        """Play more deals for about so long, and rank the moves by all the deals so far.

        It plays at least 64, unless the last hint was `done`.
        """
        is_number = isinstance(seconds, numbers.Real) and not isinstance(seconds, bool)
        if not (is_number and seconds >= 0):
            raise ValueError(f"seconds must be a number of 0 or more, not {shown(seconds)}")
        start, sample = time.monotonic(), self._sample
        while self._hint is None or not self._hint.done:
            sample.add(FEWEST_DEALS)
            out_of_time = time.monotonic() - start >= seconds
            if out_of_time or sample.deals % _ENOUGH_DEALS == 0 or len(sample.actions) == 1:
                self._hint = self._ranked()
                if out_of_time:
                    break
        return self._hint

    def _ranked(self) -> Hint:
        moves, deals = self._sample.ranked(), self._sample.deals
        close = [move for move in moves[1:] if self._behind(move)[0] <= 0]
        clear = all(self._behind(move) == (0, 0) for move in close)  # or exactly as good
        done = len(moves) == 1 or deals >= _MOST_DEALS or (clear and deals % _ENOUGH_DEALS == 0)
        notes = self._notes
        if self._by_chance and len(moves) > 1:
            notes += ("The moves are ranked by your chance of winning the match.",)
        if close:
            names = ", ".join(move.name for move in (moves[0], *close))
            notes += (f"Too close to call: {names}.",)
        advised = (AdvisedMove(**vars(move), reasons=self._reasons[move.action]) for move in moves)
        return Hint(deals, done, tuple(advised), notes)

    def _behind(self, move: Move) -> tuple[float, float]:
        """In the measure that sets its place."""
        return move.win_behind if is_placed_by_chance(move, self._by_chance) else move.behind
