"""The chance of winning a match, from the totals and the rounds left.

The model is a store of recent rounds' scores. A chance is the share of many *futures* that a seat
wins, where a future draws each of the rounds to come from that store. The trainer and the
advice use it; the manual does not promise it.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_env import BatchEnv, Rules, Step
from paynme_env._core import state
from paynme_env._core.compiler.jit import Array, Record, entry, kernel
from paynme_env._core.intrinsics import scratch
from paynme_env._core.state import MAX_SEATS
from paynme_env._util.checks import for_kernel
from paynme_env.batch import states_of
from paynme_env.rules import compiled

_KEPT = 4096  # rounds of each kind
_HORIZON = 200  # after so many more rounds, whoever leads is taken to win
_TOTALS = np.dtype([("of", "i8", MAX_SEATS)])


@kernel
def _play_on(options: Record, future: Array, played: int, dealer: int, totals: Array) -> None:
    """`future` has a round's points by its place in the match, the first player's first."""
    for place in range(played, min(options.max_rounds, played + _HORIZON)):
        if options.target != state.NO_TARGET:
            for seat in range(options.players):
                if totals[seat] >= options.target:
                    return
        seat, points = dealer, future[place if place < len(future) else place % len(future)]
        for turn in range(options.players):
            seat = seat + 1 if seat + 1 < options.players else 0
            totals[seat] += points[turn]
        dealer = dealer + 1 if dealer + 1 < options.players else 0


@entry
def _count_wins(
    options: Array,
    futures: Array,
    count: int,
    firsts: Array,
    points: Array,
    played: Array,
    dealers: Array,
    wins: Array,
) -> None:
    totals, players = scratch(_TOTALS).of, options[0].players
    for row in range(len(points)):
        for index in range(firsts[row], firsts[row] + count):
            future = futures[index % len(futures)]
            for seat in range(players):
                totals[seat] = points[row, seat]
            _play_on(options[0], future, played[row], dealers[row], totals)
            best, winners = totals[0], 0
            for seat in range(players):
                best = max(best, totals[seat])
            for seat in range(players):
                winners += totals[seat] == best
            for seat in range(players):
                wins[row, seat] += (totals[seat] == best) / winners


class WinModel:
    """Everything is in *points*, of which more is better: `rules.sign` times a score."""

    def __init__(self, rules: Rules, futures: int = 256) -> None:
        self._rules, self._options = rules, compiled(rules).options
        rounds = int(self._options["max_rounds"][0])
        rounds = rounds if len(rules.distinct_rounds) > 1 else min(rounds, _HORIZON)
        self._kinds = np.array([rules.kind_of_round(place) for place in range(rounds)])
        self._seen: dict[int, NDArray[np.int16]] = {}  # by kind of round
        self._waiting: list[tuple[NDArray[np.int64], NDArray[np.int16]]] = []
        self._futures = np.zeros((futures, rounds, rules.players), np.int16)

    def add(self, places: ArrayLike, dealers: ArrayLike, points: ArrayLike) -> None:
        """Finished rounds: each one's place in its match, from 0, its dealer, and its points."""
        turns = np.arange(1, self._rules.players + 1)
        seats = (np.asarray(dealers)[:, None] + turns) % self._rules.players
        in_turn = np.take_along_axis(np.asarray(points, np.int16), seats, axis=1)
        self._waiting.append((self._kinds[np.asarray(places) % len(self._kinds)], in_turn))

    def add_ended(self, step: Step, env: BatchEnv) -> NDArray[np.intp]:
        """The rounds that a step ended, in an environment that pays points. Returns their games."""
        games, states = np.flatnonzero(step.round_done), states_of(env)
        dealers = (states["dealer"][games] - ~step.done[games]) % self._rules.players
        self.add(states["rounds_played"][games] - 1, dealers, step.rewards[games])
        return games

    def fit(self, rng: np.random.Generator) -> None:
        """Draw the futures anew. A kind of round that was never seen is drawn from the others."""
        if self._waiting:
            kinds, points = map(np.concatenate, zip(*self._waiting, strict=True))
            for kind in np.unique(kinds).tolist():
                earlier = self._seen.get(kind, points[:0])
                self._seen[kind] = np.concatenate([earlier, points[kinds == kind]])[-_KEPT:]
            self._waiting = []
        for kind in np.unique(self._kinds).tolist() if self._seen else ():
            known = (
                self._seen[kind] if kind in self._seen else np.concatenate([*self._seen.values()])
            )
            places = self._kinds == kind
            self._futures[:, places] = rng.choice(known, (len(self._futures), places.sum()))

    def chances(
        self,
        points: ArrayLike,
        played: ArrayLike,
        dealers: ArrayLike,
        first: ArrayLike = 0,
        count: int | None = None,
    ) -> NDArray[np.float64]:
        """(N, players): each seat's expected share of the win, before a deal.

        `points` are the totals after `played` rounds, and `dealers` deal next. For a match that
        is over it is the true share. A row may use only `count` futures, from its `first` on.
        """
        totals = for_kernel(np.asarray(points), np.int64).reshape(-1, self._rules.players)
        played, dealers, first = (
            for_kernel(np.broadcast_to(part, len(totals)), np.int64)
            for part in (played, dealers, first)
        )
        wins, count = np.zeros(totals.shape), count or len(self._futures)
        _count_wins(self._options, self._futures, count, first, totals, played, dealers, wins)
        return wins / count
