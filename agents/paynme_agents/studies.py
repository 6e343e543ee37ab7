"""Experiments on strategy: many matches at once, with what was dealt and where two players differ.

For single rounds, use `PayMeRules(rounds=(5,))` or `RummyRules(max_rounds=1)`.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._core.seats import Player, Table
from paynme_agents.base import Factory, is_stateful, wants_context
from paynme_agents.registry import AgentSpec, make_agent, resolve
from paynme_env import BatchEnv, Rules, Step
from paynme_env._core.engine import WAIT
from paynme_env._core.view import Decoded
from paynme_env._util.checks import seed_or_random, shown, whole_number
from paynme_env.rules import checked_rules

# Variants: an agent that plays as another does, but for one habit


Never = Callable[[Decoded, NDArray[np.int8]], ArrayLike]
Instead = Callable[[Decoded, NDArray[np.int8], NDArray[np.int64]], ArrayLike]


def _checked_marks(given: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    marks = np.asarray(given)
    if marks.dtype.kind not in "biu" or marks.shape not in (shape, shape[1:]):
        what = f"{marks.dtype} of shape {marks.shape}" if marks.ndim else shown(given)
        raise ValueError(
            f"never must give true or false for each action, of shape {shape[1:]} or {shape}, "
            f"not {what}"
        )
    return marks != 0


@dataclass(frozen=True)
class _Variant:
    usual: Factory
    never: Never | None
    instead: Instead | None

    def __call__(self, rules: Rules, seed: int | None = 0) -> "_VariantAgent":
        return _VariantAgent(self, rules, seed)


class _VariantAgent:
    def __init__(self, variant: _Variant, rules: Rules, seed: int | None) -> None:
        self._variant, self._rules = variant, rules
        self._usual = make_agent(variant.usual, rules, seed)
        if wants_context(self._usual) or is_stateful(self._usual):
            raise ValueError("a variant is of an agent that needs no history")

    def act(self, observation: Any, action_mask: Any) -> NDArray[np.int64]:
        seen, legal = self._rules.decode(observation), np.asarray(action_mask)
        allowed = legal
        if self._variant.never is not None:
            allowed = legal * ~_checked_marks(self._variant.never(seen, legal), legal.shape)
            allowed = np.where(allowed.any(axis=1, keepdims=True), allowed, legal)
        actions = np.asarray(self._usual.act(observation, allowed))
        if self._variant.instead is None:
            return actions
        return np.asarray(self._variant.instead(seen, legal, actions))


def except_that(
    agent: AgentSpec, *, never: Never | None = None, instead: Instead | None = None
) -> Factory:
    """A factory of "this agent, except…". `seen` is `rules.decode` of a batch of observations.

    Args:
        never: `never(seen, action_mask)` marks the actions to avoid, as (N, actions) or (actions,).
            The agent picks among the others, if there are any. A scripted one raises where it has
            no next choice.
        instead: `instead(seen, action_mask, actions)` turns the agent's moves into those to play.
    """
    if not any(map(callable, (never, instead))) or not all(
        own is None or callable(own) for own in (never, instead)
    ):
        raise ValueError("except_that takes a function as `never`, as `instead`, or as both")
    return _Variant(resolve(agent), never, instead)


# Experiments

MOST_MATCHES = 200_000  # all are in memory at once
MOST_POSITIONS = 1_000_000


def _margins(points: NDArray[Any]) -> NDArray[np.float64]:
    others = points.sum(axis=1, keepdims=True, dtype=np.float64) - points
    return points - others / (points.shape[1] - 1)


@dataclass(frozen=True, eq=False)
class Matches:
    """Independent matches, played to their ends."""

    first: NDArray[np.int64]
    """(N,): the seat that played first."""
    hands: NDArray[np.int16]
    """(N, players, 53): the counts of the first deal."""
    points: NDArray[np.float64]
    """(N, players): more is better in every game."""
    env: BatchEnv
    """The finished games: `env.game(i).last_round` tells how one ended."""

    @property
    def margins(self) -> NDArray[np.float64]:
        """(N, players): a seat's points less the mean of the others'."""
        return _margins(self.points)

    @property
    def wins(self) -> NDArray[np.float64]:
        """(N, players): a seat's share of the win."""
        best = self.points == self.points.max(axis=1, keepdims=True)
        return best / best.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Comparison:
    """The same matches, with each of two agents in seat 0."""

    usual: Matches
    varied: Matches
    forked: NDArray[np.bool_]
    """(N,): whether the two ever chose differently."""
    observation: NDArray[np.int16]
    """(N, size): what they saw when they first did, or else the end of the match.

    Both had played alike until then, so it is fair to group the gains by what it shows.
    """
    opponents: NDArray[np.int64]
    """(N, players - 1): who held each other seat, by place in a list of opponents, or else 0."""

    @property
    def gains(self) -> NDArray[np.float64]:
        """(N,): the variant's margin less the usual one."""
        return self.varied.margins[:, 0] - self.usual.margins[:, 0]


@dataclass(frozen=True, eq=False)
class Positions:
    """Decisions from real play, each as its player saw it, with what came of it."""

    observation: NDArray[np.int16]
    action_mask: NDArray[np.int8]
    action: NDArray[np.int64]
    """(N,): the move that was made."""
    match: NDArray[np.int64]
    """(N,): positions of one match are not independent."""
    seat: NDArray[np.int64]
    margin: NDArray[np.float64]
    """(N,): the player's, in that round."""
    won: NDArray[np.float64]
    """(N,): the player's share of the match's win."""


class _Study(Table):
    """Matches with one player in each seat."""

    def __init__(self, players: Sequence[Player], rules: Rules, matches: int, seed: int) -> None:
        matches = whole_number("matches", matches, 1, MOST_MATCHES)
        super().__init__(BatchEnv(rules, matches, reward="points"))
        self._first = self.env.reset(seed).player
        views = (self.env.observe(np.full(matches, seat)) for seat in range(rules.players))
        self._hands = np.stack([rules.decode(view).hand for view in views], axis=1)
        for seat, player in enumerate(players):
            player.name = f"the agent in seat {seat}"
            self.seat(self.everyone, player, np.arange(rules.players) == seat)

    def played(self) -> Matches:
        points = self.env.rules.sign * self.play().scores
        return Matches(self._first, self._hands, points.astype(np.float64), self.env)


class _Watched(_Study):
    """It keeps the decisions that `where` marks, and the points of every round."""

    where: Callable[[Decoded, NDArray[np.int8]], ArrayLike] | None = None

    def __init__(self, players: Sequence[Player], rules: Rules, matches: int, seed: int) -> None:
        super().__init__(players, rules, matches, seed)
        self.kept: list[list[NDArray[Any]]] = []
        self.points: dict[tuple[int, int], NDArray[Any]] = {}  # by match and round
        self._rounds, self._count = np.zeros(self.env.num_envs, np.int64), 0

    def after_step(self, step: Step, actions: NDArray[np.int64]) -> None:
        for row in np.flatnonzero(step.round_done).tolist():
            self.points[row, int(self._rounds[row])] = step.rewards[row].copy()
            self._rounds[row] += 1

    def choose(self, step: Step) -> NDArray[np.int64]:
        actions, wanted = super().choose(step), ~step.done
        if self.where is not None and wanted.any():
            seen = self.env.rules.decode(step.observation.copy())
            marked = np.asarray(self.where(seen, step.action_mask.copy()))
            if marked.shape != wanted.shape:
                raise ValueError(f"where must mark each of {len(wanted)} rows, not {marked.shape}")
            wanted &= marked != 0
        rows = np.flatnonzero(wanted)
        self._count += len(rows)
        if self._count > MOST_POSITIONS:
            raise ValueError(
                f"that is over {MOST_POSITIONS:,} positions: use `where`, or fewer matches"
            )
        columns = step.observation, step.action_mask, actions, step.player, self._rounds
        self.kept.append([rows, *(column[rows] for column in columns)])
        return actions


class _Forking(_Study):
    """While it has a `variant`, it holds each match in which that would not play as seat 0 does."""

    variant: Player | None = None

    def choose(self, step: Step) -> NDArray[np.int64]:
        actions = super().choose(step)
        (own,) = ((step.player == 0) & (actions != WAIT)).nonzero()
        if self.variant is not None and len(own):
            self.held[own] = self.variant.act(self, own) != actions[own]
            actions[self.held] = WAIT
        return actions


def _players(agents: Sequence[AgentSpec], rules: Rules, seed: int) -> list[Player]:
    seeds = np.random.SeedSequence(seed).generate_state(len(agents)).tolist()
    made = [Player(make_agent(agent, rules, own)) for agent, own in zip(agents, seeds, strict=True)]
    if any(player.is_stateful for player in made):
        raise ValueError("a study shares each agent among its matches: use the arena if stateful")
    return made


def _one_per_seat(agents: Sequence[AgentSpec], rules: Rules, seed: int) -> list[Player]:
    players = checked_rules(rules).players
    if not isinstance(agents, list | tuple) or len(agents) != players:
        raise ValueError(f"agents must be a list of {players}, one per seat, not {shown(agents)}")
    return _players(agents, rules, seed)


def play(agents: Sequence[AgentSpec], rules: Rules, matches: int, seed: int | None = 0) -> Matches:
    """Play independent matches, with one agent per seat.

    Seats do not rotate, and the first dealer is random. A study holds at most 200,000 matches. It
    shares each agent among them, so it refuses a stateful one.
    """
    seed = seed_or_random(seed)
    return _Study(_one_per_seat(agents, rules, seed), rules, matches, seed).played()


def positions(
    agents: Sequence[AgentSpec],
    rules: Rules,
    matches: int,
    seed: int | None = 0,
    where: Callable[[Decoded, NDArray[np.int8]], ArrayLike] | None = None,
) -> Positions:
    """The decisions of the matches that `play` plays, in the order in which they were made.

    Args:
        where: `where(seen, action_mask)` marks the rows to keep, which may be a million at most.
            `seen` is `rules.decode` of the observations.
    """
    seed = seed_or_random(seed)
    study = _Watched(_one_per_seat(agents, rules, seed), rules, matches, seed)
    study.where = where
    wins, columns = study.played().wins, zip(*study.kept, strict=True)
    match, observation, mask, action, seat, place = map(np.concatenate, columns)
    of_round = [study.points[key] for key in zip(match.tolist(), place.tolist(), strict=True)]
    margin = _margins(np.reshape(of_round, (-1, rules.players)))[np.arange(len(seat)), seat]
    return Positions(observation, mask, action, match, seat, margin, wins[match, seat])


def compare(
    usual: AgentSpec,
    variant: AgentSpec,
    opponent: AgentSpec | Sequence[AgentSpec],
    rules: Rules,
    matches: int,
    seed: int | None = 0,
) -> Comparison:
    """Play each match until two agents would choose differently, and from there both ways.

    They take seat 0, and `opponent` takes every other seat.

    Args:
        opponent: an agent, or a list of them. Those of a list take the other seats in turn, and go
            on in turn from one match to the next. So with one for each seat, each keeps its seat.
    """
    players, seed = checked_rules(rules).players, seed_or_random(seed)
    is_mixed = isinstance(opponent, list | tuple)
    listed: Any = opponent if is_mixed else [opponent] * (players - 1)
    seats = whole_number("matches", matches, 1, MOST_MATCHES) * (players - 1)
    whole_number("the number of opponents", len(listed), 1, seats)
    places = np.arange(seats).reshape(-1, players - 1) % len(listed)
    one, other, *opponents = _players([usual, variant, *listed], rules, seed)
    if any(player.reads for player in (one, other, *opponents)):
        raise ValueError("a comparison forks each match, so its agents cannot read the history")
    study = _Forking([one], rules, matches, seed)
    for place, player in enumerate(opponents):
        player.name = f"opponent {place + 1}"
        study.seat(study.everyone, player, np.pad(places == place, ((0, 0), (1, 0))))
    study.variant = other
    study.play()
    forked, observation = study.held, study.env.observe(np.zeros(study.env.num_envs, int))
    study.variant, study.held = None, np.zeros_like(forked)
    branch = copy.deepcopy(study, {id(player): player for player in (one, *opponents)})
    branch.seat(branch.everyone, other, np.arange(players) == 0)
    return Comparison(study.played(), branch.played(), forked, observation, places * is_mixed)
