"""Many matches in which a learner holds every seat, or one seat among other agents.

This is the layer that `paynme train` stands on. It needs no torch.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._core.network import solver_features
from paynme_agents._core.seats import CALLER, MOST_REDEALS, RESTART, Lineup, Player, Table
from paynme_agents._core.winning import WinModel
from paynme_agents.base import is_by_round
from paynme_agents.registry import AgentSpec, resolve
from paynme_env import BatchEnv, Game, Rules, Step
from paynme_env._core.engine import REWARDS
from paynme_env._history import MAX_HISTORY
from paynme_env._util.checks import (
    in_range,
    integer_array,
    is_number,
    seed_or_random,
    shown,
    whole_number,
)
from paynme_env.batch import states_of
from paynme_env.features import SolverFeatures

__all__ = ["SelfPlayEnv", "SelfPlayStep", "advantages"]

SELF, MATCH = "self", "match"
_REFIT_EVERY = 32  # steps between new draws of the futures behind the `match` reward


class SelfPlayStep(NamedTuple):
    """A decision of the learner's in each of N matches. The arrays are the caller's.

    Attributes:
        observation: (N, size), of the seat that is to act. It is `int16`, or `float32` features.
        action_mask: (N, actions) `int8`, of that seat.
        seat: (N,), that seat.
        is_first: (N,), whether this is that seat's first decision of its episode.
        rewards: (N, players), what each seat was paid since the last step. What a new match pays
            before the learner's first move comes with the step after that move.
        ended: (N,), whether the seats' episodes ended since the last step, and the next began.
        events: (N, history, 3) `int16`, as `Context.recent` gives them. None without `history`.
    """

    observation: NDArray[Any]
    action_mask: NDArray[np.int8]
    seat: NDArray[np.int64]
    is_first: NDArray[np.bool_]
    rewards: NDArray[np.float32]
    ended: NDArray[np.bool_]
    events: NDArray[np.int16] | None


class _MatchPay:
    """Each round's change in the chance of winning the match. The environment pays points."""

    def __init__(self, env: BatchEnv) -> None:
        self._env, self.model = env, WinModel(env.rules)
        self._chances = np.full((env.num_envs, env.rules.players), 1 / env.rules.players)

    def of(self, step: Step) -> NDArray[np.float64]:
        """For the matches in which a round has just ended."""
        rules, states = self._env.rules, states_of(self._env)
        games = self.model.add_ended(step, self._env)
        played, next_dealers = states["rounds_played"][games], states["dealer"][games]
        now = self.model.chances(rules.sign * step.scores[games], played, next_dealers)
        change = now - self._chances[games]
        self._chances[games] = np.where(step.done[games, None], 1 / rules.players, now)
        return change


class _Learning(Table):
    """After each `move`, a seat of the learner's is to act in every match."""

    def __init__(self, env: BatchEnv, by_round: bool, pays_chances: bool, seed: int) -> None:
        super().__init__(env)
        self._by_round, self._pay = by_round, _MatchPay(env) if pays_chances else None
        self._rng, self._moves = np.random.default_rng(seed), 0
        self._lineup, self._teachers = Lineup(self, self._rng), Lineup(self, self._rng)
        self.teacher: Player | None = None
        self._owed = np.zeros(self.seated.shape, np.float32)  # by matches that are new
        self._is_new = np.ones(env.num_envs, bool)  # the learner has made no move in the match

    def set_opponents(self, factories: Sequence[Any], shares: NDArray[np.float64]) -> None:
        """None stands for the learner itself."""
        players = iter(self._lineup.enter([own for own in factories if own is not None]))
        self._opponents = [None if own is None else next(players) for own in factories]
        self._shares = shares

    def start(self, teacher: AgentSpec | None) -> Step:
        """Seat the matches that the environment has just dealt, and play up to the learner."""
        if teacher is not None:
            (self.teacher,) = self._teachers.enter([resolve(teacher)])
        self._begin(self.everyone)
        return self.move(None)

    def move(self, actions: NDArray[np.int64] | None) -> Step:
        """Leaves what the seats were `paid`, and whose episodes `ended`."""
        self._dealt, self._redeals, self._is_moving = self.everyone[:0], 0, actions is not None
        self.paid = np.zeros(self.seated.shape, np.float32)
        self.ended = np.zeros(self.env.num_envs, bool)
        return self.play(actions)

    def after_step(self, step: Step, actions: NDArray[np.int64]) -> None:
        if self._is_moving:
            self._note_move()
        if len(self._dealt):
            self._begin(self._dealt)
        (games,) = step.round_done.nonzero()
        if len(games):
            paid = step.rewards[games] if self._pay is None else self._pay.of(step)
            is_new = self._is_new[games]
            self._owed[games[is_new]] += paid[is_new]
            games = games[~is_new]
            self.paid[games] += paid[~is_new]
            self.ended[games] |= self._by_round | step.done[games]

    def choose(self, step: Step) -> NDArray[np.int64]:
        actions, (self._dealt,) = super().choose(step), step.done.nonzero()
        actions[self._dealt] = RESTART
        self._redeals += bool(len(self._dealt))
        if self._redeals > MOST_REDEALS:
            raise RuntimeError("under these rules the learner never gets a turn")
        return actions

    def _note_move(self) -> None:
        """The learner's actions were legal, and are played."""
        (begun,) = self._is_new.nonzero()
        self.paid[begun], self._is_new[begun] = self._owed[begun], False
        self._is_moving, self._moves = False, self._moves + 1
        if self._pay is not None and self._moves % _REFIT_EVERY == 0:
            self._pay.model.fit(self._rng)

    def _begin(self, games: NDArray[np.int64]) -> None:
        self._owed[games], self._is_new[games] = 0, True
        if self._opponents == [None]:
            self.seat(games, self.teacher, advises=True)
            return
        seats = np.arange(self.env.rules.players)
        own_seats = self._rng.integers(len(seats), size=len(games))
        drawn = self._rng.choice(len(self._opponents), len(games), p=self._shares)
        for index in np.unique(drawn).tolist():
            chosen, opponent = drawn == index, self._opponents[index]
            learns = opponent is None or own_seats[chosen, None] == seats
            self.seat(games[chosen], opponent)
            self.seat(games[chosen], self.teacher, learns, advises=True)


class SelfPlayEnv:
    """`num_envs` matches, each of which always waits for a decision of the learner's.

    Other agents' moves and restarts happen inside `step`. A match that ends before the learner's
    first move is dealt again, and pays nothing.

    Args:
        opponent: "self", so that the learner holds every seat. Any agent takes all the seats but
            one, which is drawn for each match. A list of these gives each an equal share of the
            matches.
        reward: "margin", "points" or "win", as in `BatchEnv`. Or "match", which pays each round's
            change in the chance of winning the match. That chance is estimated from the rounds
            played since `reset`, and a match's payments add up to its win less an even chance.
        episode: "round" or "match". The reward "win" needs "match".
        features: whether to show solver features in place of the observation. A `SolverFeatures`
            says which.
        history: how many of the round's events each step has, at most 256.
        threads: for stepping the matches, as in `BatchEnv`.
    """

    def __init__(
        self,
        rules: Rules,
        num_envs: int,
        opponent: AgentSpec | Sequence[AgentSpec] = SELF,
        reward: str = "margin",
        episode: str = "round",
        features: bool | SolverFeatures = False,
        history: int = 0,
        threads: int = 1,
    ) -> None:
        if not isinstance(reward, str) or reward not in (*REWARDS, MATCH):
            known = ", ".join((*REWARDS, MATCH))
            raise ValueError(f"reward must be one of {known}, not {shown(reward)}")
        self._by_round, self._pays_chances = is_by_round(episode, reward), reward == MATCH
        self._env = BatchEnv(rules, num_envs, "points" if self._pays_chances else reward, threads)
        self.rules, self.num_envs = rules, self._env.num_envs
        self._features = solver_features(features, rules)
        self._history = whole_number("history", history, 0, MAX_HISTORY)
        self._table: _Learning | None = None
        self.set_opponent(opponent)

    def set_opponent(
        self, opponent: AgentSpec | Sequence[AgentSpec], shares: Sequence[float] | None = None
    ) -> None:
        """Choose the opponents of the matches that start later.

        Args:
            shares: of the matches, one for each opponent. They need not add up to 1.
        """
        listed: list[Any] = list(opponent) if isinstance(opponent, list | tuple) else [opponent]
        if not listed:
            raise ValueError("opponent must name at least one agent")
        weights = np.ones(len(listed)) if shares is None else np.asarray(shares)
        is_list = weights.shape == (len(listed),) and weights.dtype.kind in "iuf"
        if not (is_list and weights.min() >= 0 and 0 < weights.sum() < np.inf):
            raise ValueError(f"shares must be {len(listed)} numbers from 0 up, not {shown(shares)}")
        factories = [None if _is_self(agent) else resolve(agent) for agent in listed]
        if self._table is not None:
            self._table.set_opponents(factories, weights / weights.sum())
        self._opponents = factories, weights / weights.sum()

    def reset(self, seed: int | None = None, *, teacher: AgentSpec | None = None) -> SelfPlayStep:
        """Start every match anew, on the deals of `BatchEnv.reset(seed)`.

        Args:
            teacher: an agent that follows the learner's seats until the next reset, for `advice`.
        """
        seed, before, self._table = seed_or_random(seed), self._table, None
        if before is not None:
            before.finish(np.ones(self.num_envs, bool))
        table = _Learning(self._env, self._by_round, self._pays_chances, seed)
        if self._history:
            table.keep_history()
        table.set_opponents(*self._opponents)
        self._env.reset(seed)
        self._unmoved = np.ones((self.num_envs, self.rules.players), bool)
        return self._shown(table, table.start(teacher))

    def step(self, actions: ArrayLike) -> SelfPlayStep:
        """Play (N,) action ids, and then the other agents' moves.

        Raises:
            IllegalActionError: if an action is not legal. Then nothing has changed. After an
                opponent's error, call `reset`.
        """
        table = self._started()
        given = integer_array("actions", actions, (self.num_envs,))
        chosen = in_range("the action", given, 0, self.rules.num_actions - 1)
        before = table.step
        try:
            return self._shown(table, table.move(chosen))
        except BaseException:
            if table.step is not before:  # it was no refusal of the learner's actions
                self._table = None
            raise

    def advice(self) -> NDArray[np.int64]:
        """(N,): what the `teacher` of the last reset would play now. Ask once at every step."""
        table = self._started()
        if table.teacher is None:
            raise ValueError("advice needs a teacher: call reset(teacher=...)")
        return table.teacher.act(table, table.everyone)

    @property
    def holds(self) -> NDArray[np.bool_]:
        """(N, players): the seats that are the learner's, in the matches now in play."""
        return self._started().seated == CALLER

    def game(self, index: int) -> Game:
        """An independent copy of one match."""
        return self._started().env.game(index)

    def _started(self) -> _Learning:
        if self._table is None:
            raise RuntimeError("call reset() first")
        return self._table

    def _shown(self, table: _Learning, step: Step) -> SelfPlayStep:
        self._table, unmoved = table, self._unmoved
        unmoved[table.ended.nonzero()] = True
        slots = table.everyone * self.rules.players + step.player
        is_first, unmoved.ravel()[slots] = unmoved.take(slots), False
        if table.teacher is not None:  # it is yet to be shown these arrays
            step = Step._make(part.copy() for part in step)
        return SelfPlayStep(
            step.observation if self._features is None else self._features(step.observation),
            step.action_mask,
            step.player,
            is_first,
            table.paid,
            table.ended,
            table.recent(slots, self._history) if self._history else None,
        )


def _is_self(agent: Any) -> bool:
    return isinstance(agent, str) and agent.strip().lower() == SELF


def advantages(
    seat: ArrayLike,
    rewards: ArrayLike,
    ended: ArrayLike,
    values: ArrayLike,
    gamma: float = 1.0,
    gae_lambda: float = 0.95,
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Generalised advantage estimates for a rollout in which the seats of a match take turns.

    A seat's next state is its own next decision, and its reward is all that it is paid until then.

    Args:
        seat: (T, N), the seat that made each decision.
        rewards: (T, N, players), what the step returned for each decision.
        ended: (T, N), likewise.
        values: (T, N), the critic's value of each decision, for its seat.
        gamma: the discount from one of a seat's decisions to its next.
        gae_lambda: from 0, which trusts the critic, to 1, which trusts the rewards alone.

    Returns:
        The (T, N) advantages, and whether each is `known`. It is not, and is 0, where the rollout
        stops before both the seat's next decision and the episode's end.
    """
    paid, worth = np.asarray(rewards, np.float32), np.asarray(values, np.float32)
    over = np.asarray(ended, bool)
    if paid.ndim != 3 or not paid.shape[:2] == worth.shape == over.shape:
        raise ValueError(
            "rewards must have shape (T, N, players), and ended and values (T, N), "
            f"not {paid.shape}, {over.shape} and {worth.shape}"
        )
    if not all(is_number(value) and 0 <= value <= 1 for value in (gamma, gae_lambda)):
        raise ValueError(f"gamma and gae_lambda must be from 0 to 1, not {gamma} and {gae_lambda}")
    seats = in_range("the seat", integer_array("seat", seat, over.shape), 0, paid.shape[2] - 1)

    found, known = np.zeros(over.shape, np.float32), np.zeros(over.shape, bool)
    ahead = np.zeros(paid.shape[1:], np.float32)  # each seat's λ-return from here on
    is_closed = np.zeros(paid.shape[1:], bool)  # whether the rollout shows that return
    for step in reversed(range(len(over))):
        ahead[over[step]], is_closed[over[step]] = 0, True
        ahead += paid[step]
        own = np.arange(over.shape[1]), seats[step]
        known[step] = is_closed[own]
        found[step] = np.where(known[step], ahead[own] - worth[step], 0)
        ahead[own], is_closed[own] = gamma * (worth[step] + gae_lambda * found[step]), True
    return found, known
