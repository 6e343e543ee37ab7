"""Experiments on strategy: many matches at once, with what was dealt and where two players differ.

For single rounds, use `PayMeRules(rounds=(5,))` or `RummyRules(max_rounds=1)`.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents import base
from paynme_agents.base import Agent, Context, Factory, is_stateful, wants_context
from paynme_agents.registry import AgentSpec, make_agent, resolve
from paynme_env import BatchEnv, Rules
from paynme_env._core.view import Decoded
from paynme_env._util.checks import seed_or_random, shown, whole_number
from paynme_env.batch import states_of
from paynme_env.rules import checked_rules

__all__ = ["Comparison", "Matches", "Positions", "compare", "except_that", "play", "positions"]


# An agent that plays as another does, but for one habit.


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


# Experiments on strategy: many matches at once, with what was dealt and where two players differ.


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


class _Tables:
    """Matches in progress."""

    def __init__(self, rules: Rules, matches: int, seed: int, watched: Sequence[bool] = ()) -> None:
        """`watched` says, by seat, whose agent reads the history."""
        matches = whole_number("matches", matches, 1, MOST_MATCHES)
        self.env = BatchEnv(rules, matches, reward="points")
        self.step = self.env.reset(seed)
        views = (self.env.observe(np.full(matches, seat)) for seat in range(rules.players))
        self.hands = np.stack([rules.decode(view).hand for view in views], axis=1)
        self.first, self.points = self.step.player, np.zeros((matches, rules.players))
        self._watched = watched
        self._narrator = base.Narrator(rules, matches) if any(watched) else None
        if self._narrator:
            self._narrator.begin(states_of(self.env), np.arange(matches), watched)

    def _context(self, rows: NDArray[np.int64], seat: int) -> Context | None:
        if self._narrator and self._watched[seat]:
            return self._narrator.context(rows, np.full(len(rows), seat))
        return None

    def choices(self, agents: Sequence[Agent], among: NDArray[np.bool_]) -> NDArray[np.int64]:
        """What these agents, by seat, would play in those matches, and -1 in the others."""
        step, actions = self.step, np.full(self.env.num_envs, -1)
        for seat, agent in enumerate(agents):
            rows = np.flatnonzero(among & (step.player == seat))
            if rows.size:
                chosen = np.asarray(
                    base.act(
                        agent,
                        step.observation[rows],
                        step.action_mask[rows],
                        self._context(rows, seat),
                    )
                )
                if chosen.shape != rows.shape or chosen.dtype.kind not in "iu" or chosen.min() < 0:
                    raise ValueError(f"the agent in seat {seat} must give one action id a row")
                actions[rows] = chosen
        return actions

    def advance(self, actions: NDArray[np.int64]) -> None:
        self.step = (
            self._narrator.step(self.env, actions) if self._narrator else self.env.step(actions)
        )
        self.points += self.step.rewards

    def finish(self, agents: Sequence[Agent]) -> Matches:
        while not self.step.done.all():
            self.advance(self.choices(agents, ~self.step.done))
        for seat, agent in enumerate(agents):
            if context := self._context(np.arange(self.env.num_envs), seat):
                base.finish(agent, context)
        return Matches(self.first, self.hands, self.points, self.env)


def _made(agents: Sequence[AgentSpec], rules: Rules, seed: int) -> list[Agent]:
    seeds = np.random.SeedSequence(seed).generate_state(len(agents)).tolist()
    made = [make_agent(agent, rules, own) for agent, own in zip(agents, seeds, strict=True)]
    if any(base.is_stateful(agent) for agent in made):
        raise ValueError("a study shares each agent among its matches: use the arena if stateful")
    return made


def _seated(
    agents: Sequence[AgentSpec], rules: Rules, matches: int, seed: int | None
) -> tuple[_Tables, list[Agent]]:
    players, seed = checked_rules(rules).players, seed_or_random(seed)
    if not isinstance(agents, list | tuple) or len(agents) != players:
        raise ValueError(f"agents must be a list of {players}, one per seat, not {shown(agents)}")
    made = _made(agents, rules, seed)
    return _Tables(rules, matches, seed, [*map(base.wants_context, made)]), made


def play(agents: Sequence[AgentSpec], rules: Rules, matches: int, seed: int | None = 0) -> Matches:
    """Play matches with one agent per seat. Seats do not rotate; the first dealer is random."""
    tables, made = _seated(agents, rules, matches, seed)
    return tables.finish(made)


def positions(
    agents: Sequence[AgentSpec],
    rules: Rules,
    matches: int,
    seed: int | None = 0,
    where: Callable[[Decoded, NDArray[np.int8]], ArrayLike] | None = None,
) -> Positions:
    """The decisions of the matches that `play` plays, in the order in which they were made.

    `where(seen, action_mask)` marks the rows to keep; `seen` is `rules.decode` of the observations.
    """
    tables, made = _seated(agents, rules, matches, seed)
    kept, points, count = [], {}, 0
    rounds = np.zeros(tables.env.num_envs, np.int64)
    while not (step := tables.step).done.all():
        actions, wanted = tables.choices(made, ~step.done), ~step.done
        if where is not None:
            marked = np.asarray(where(rules.decode(step.observation), step.action_mask))
            if marked.shape != wanted.shape:
                raise ValueError(f"where must mark each of {len(wanted)} rows, not {marked.shape}")
            wanted = wanted & (marked != 0)
        rows = np.flatnonzero(wanted)
        if (count := count + len(rows)) > MOST_POSITIONS:
            raise ValueError(
                f"that is over {MOST_POSITIONS:,} positions: use `where`, or fewer matches"
            )
        columns = step.observation, step.action_mask, actions, step.player, rounds
        kept.append([rows, *(column[rows] for column in columns)])
        tables.advance(actions)
        for row in np.flatnonzero(tables.step.round_done).tolist():
            points[row, int(rounds[row])] = tables.step.rewards[row]
            rounds[row] += 1
    match, observation, mask, action, seat, place = map(np.concatenate, zip(*kept, strict=True))
    of_round = [points[key] for key in zip(match.tolist(), place.tolist(), strict=True)]
    margin = _margins(np.reshape(of_round, (-1, rules.players)))[np.arange(len(seat)), seat]
    won = tables.finish(made).wins[match, seat]
    return Positions(observation, mask, action, match, seat, margin, won)


def compare(
    usual: AgentSpec,
    variant: AgentSpec,
    opponent: AgentSpec,
    rules: Rules,
    matches: int,
    seed: int | None = 0,
) -> Comparison:
    """Play each match until two agents would choose differently, and from there both ways.

    They take seat 0, and `opponent` takes every other seat.
    """
    players, seed = checked_rules(rules).players, seed_or_random(seed)
    one, other, *opponents = _made([usual, variant, *[opponent] * (players - 1)], rules, seed)
    if any(map(base.wants_context, [one, other, *opponents])):
        raise ValueError("a comparison forks each match, so its agents cannot read the history")
    tables = _Tables(rules, matches, seed)
    forked = np.zeros(tables.env.num_envs, np.bool_)
    while (alike := ~forked & ~tables.step.done).any():
        actions = tables.choices([one, *opponents], alike)
        forked |= (tables.step.player == 0) & (tables.choices([other], alike) != actions)
        tables.advance(np.where(forked, -1, actions))
    observation, branch = tables.env.observe(np.zeros(len(forked), int)), copy.deepcopy(tables)
    return Comparison(
        tables.finish([one, *opponents]), branch.finish([other, *opponents]), forked, observation
    )
