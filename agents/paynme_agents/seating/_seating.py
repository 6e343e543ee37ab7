"""Many matches, each with a learner in one seat and an opponent in the others.

The Gymnasium environments and the Stable-Baselines3 one are thin shells around this.
"""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents.base import Agent, Factory
from paynme_agents.random import RandomAgent
from paynme_agents.registry import AgentSpec, make_agent, resolve
from paynme_env import BatchEnv, IllegalActionError, Rules, Step
from paynme_env._support.checks import MAX_SEED, in_range, integer_array, shown

Opponents = AgentSpec | Sequence[AgentSpec]
WAIT = -1
_MOST_REDEALS = 1000


class Lineup:
    """The agent that plays in each game. One that is not stateful serves all its games at once."""

    def __init__(self, rules: Rules, num_envs: int, rng: np.random.Generator) -> None:
        self._rules, self._rng = rules, rng
        self._agents: dict[int, tuple[Factory, Agent]] = {}
        self._entries = 0
        self._entry_of = np.full(num_envs, -1)
        self._stateful: dict[int, dict[int, Agent]] = {}  # by game, then seat

    def _make(self, factory: Factory) -> Agent:
        return make_agent(factory, self._rules, int(self._rng.integers(MAX_SEED)))

    def enter(self, factories: Sequence[Factory]) -> list[int]:
        """Make the agents, and forget those that neither are among them nor still play."""
        agents = dict(self._agents)
        chosen = []
        for factory in factories:
            entry = next((entry for entry, (made, _) in agents.items() if made is factory), None)
            if entry is None:
                entry = self._entries = self._entries + 1
                agents[entry] = factory, self._make(factory)
            chosen.append(entry)
        needed = {*chosen, *self._entry_of.tolist()}
        self._agents = {entry: pair for entry, pair in agents.items() if entry in needed}
        return chosen

    def start(self, games: NDArray[Any], entries: Sequence[int]) -> None:
        """New matches begin in these games, each with one of the entries, drawn at random."""
        self._entry_of[games] = self._rng.choice(entries, len(games))
        for game in games.tolist() if self._stateful else ():
            self._stateful.pop(game, None)

    def act(self, games: NDArray[Any], step: "Step | Turn", actions: NDArray[np.int64]) -> None:
        """Fill in the actions of these games' players."""
        entries = self._entry_of[games]
        for entry in np.unique(entries).tolist():
            factory, agent = self._agents[entry]
            own = games[entries == entry]
            if not getattr(agent, "stateful", False):
                actions[own] = self._ask(agent, own, step)
                continue
            for game in own.tolist():
                seated, seat = self._stateful.setdefault(game, {}), int(step.player[game])
                if seat not in seated:
                    seated[seat] = self._make(factory)
                actions[game] = self._ask(seated[seat], np.array([game]), step)[0]

    def _ask(self, agent: Agent, games: NDArray[Any], step: "Step | Turn") -> NDArray[np.int64]:
        name, masks = type(agent).__name__, step.action_mask
        answer = agent.act(step.observation[games], masks[games])
        given = integer_array(f"the actions of {name}", answer, games.shape)
        actions = in_range(f"the action of {name}", given, 0, self._rules.num_actions - 1)
        for row in np.flatnonzero(masks[games, actions] == 0)[:1]:
            action = self._rules.action_name(actions[row])
            raise IllegalActionError(
                f"game {games[row]}: {name} chose `{action}`, which is not legal"
            )
        return actions


class Turn(NamedTuple):
    """What each learner sees. A finished match shows its final position and a mask of ones."""

    observation: NDArray[np.int16]
    action_mask: NDArray[np.int8]
    player: NDArray[np.int64]
    reward: NDArray[np.float32]
    round_done: NDArray[np.bool_]
    done: NDArray[np.bool_]
    illegal: NDArray[np.bool_]


class Seating:
    def __init__(
        self, rules: Rules, num_envs: int, opponent: Opponents, reward: str, on_illegal: str
    ) -> None:
        if on_illegal not in ("random", "raise"):
            raise ValueError(f"on_illegal must be 'random' or 'raise', not {shown(on_illegal)}")
        self.env = BatchEnv(rules, num_envs, reward)
        self._on_illegal, self._warned = on_illegal, False
        self._rng = np.random.default_rng()
        self._lineup = Lineup(rules, num_envs, self._rng)
        self.set_opponent(opponent)
        self.seats = np.zeros(num_envs, np.int64)
        self._owed = np.zeros(num_envs, np.float32)
        self._turn: Turn | None = None

    def set_opponent(self, opponent: Opponents) -> None:
        """Applies to the matches that start later."""
        listed: list[Any] = list(opponent) if isinstance(opponent, list | tuple) else [opponent]
        if not listed:
            raise ValueError("opponent must name at least one agent")
        factories = [resolve(agent) for agent in listed]
        self._entries, self._factories = self._lineup.enter(factories), factories

    @property
    def turn(self) -> Turn:
        if self._turn is None:
            raise RuntimeError("call reset() first")
        return self._turn

    def reset(self, rng: np.random.Generator) -> Turn:
        """Start every match anew. The generator decides the deals, the seats and the opponents."""
        rules, count = self.env.rules, self.env.num_envs
        self._rng, self._lineup = rng, Lineup(rules, count, rng)
        self._entries = self._lineup.enter(self._factories)
        self._stand_in = RandomAgent(rules, int(rng.integers(MAX_SEED)))
        self._turn = None
        self.env.reset(rng.integers(MAX_SEED, size=count))
        return self._play(np.full(count, WAIT), np.ones(count, bool), np.zeros(count, bool))

    def step(self, actions: ArrayLike) -> Turn:
        """Play the learners' actions, then the opponents'. A finished match restarts instead."""
        turn, rules = self.turn, self.env.rules
        given = integer_array("actions", actions, (self.env.num_envs,))
        chosen = in_range("the action", np.where(turn.done, 0, given), 0, rules.num_actions - 1)
        illegal = turn.action_mask[np.arange(len(chosen)), chosen] == 0
        if self._on_illegal == "random" and illegal.any():
            if not self._warned:
                message = "an illegal action was replaced by a random one: use the action mask"
                warnings.warn(message, stacklevel=3)
                self._warned = True
            chosen[illegal] = self._stand_in.act(
                turn.observation[illegal], turn.action_mask[illegal]
            )
        return self._play(chosen, turn.done, illegal)

    def restart_finished(self) -> Turn:
        done = self.turn.done
        return self._play(np.where(done, 0, WAIT), done, np.zeros(len(done), bool))

    def _play(self, actions: NDArray[Any], fresh: NDArray[Any], illegal: NDArray[Any]) -> Turn:
        """`fresh` marks the matches that begin with these actions."""
        everyone, starting = np.arange(len(actions)), np.flatnonzero(fresh)
        acted, round_done = ~fresh & (actions != WAIT), np.zeros(len(actions), bool)
        redeals = np.zeros(len(actions), int)
        while True:
            step = self.env.step(actions)
            self._turn = None  # if an opponent fails now, there is no turn until a reset
            if len(starting):
                self.seats[starting] = self._rng.integers(
                    self.env.rules.players, size=len(starting)
                )
                self._owed[starting] = 0
                self._lineup.start(starting, self._entries)
            self._owed += step.rewards[everyone, self.seats]
            round_done |= step.round_done
            starting = np.flatnonzero(fresh & step.done)  # it ended before the learner acted
            others = np.flatnonzero((step.player != self.seats) & ~step.done)
            if not len(starting) and not len(others):
                break
            redeals[starting] += 1
            if redeals.max() > _MOST_REDEALS:
                raise RuntimeError("under these rules the learner never gets a turn")
            actions = np.full(len(actions), WAIT)
            actions[starting] = 0
            self._lineup.act(others, step, actions)

        observation, mask = step.observation, step.action_mask
        if step.done.any():
            observation = self.env.observe(self.seats)
            mask[step.done] = 1
        reward = np.where(acted, self._owed, np.float32(0))
        self._owed[acted] = 0
        self._turn = Turn(
            observation, mask, step.player, reward, round_done & acted, step.done, illegal
        )
        return self._turn
