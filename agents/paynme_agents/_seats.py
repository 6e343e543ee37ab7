"""Which agent plays in each of many games."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paynme_agents import base
from paynme_agents.base import Agent, Context, Factory, Narrator
from paynme_agents.registry import make_agent
from paynme_env import BatchEnv, IllegalActionError, Rules, Step
from paynme_env._util.checks import MAX_SEED, in_range, integer_array
from paynme_env.batch import states_of

# What the learners see.


class Turn(NamedTuple):
    """What each learner sees. A finished match shows its final position and a mask of ones."""

    observation: NDArray[np.int16]
    action_mask: NDArray[np.int8]
    player: NDArray[np.int64]
    reward: NDArray[np.float32]
    round_done: NDArray[np.bool_]
    done: NDArray[np.bool_]
    illegal: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    terminated: NDArray[np.bool_]  # the match is done, or the round if that is an episode
    seat: NDArray[np.int64]
    scores: NDArray[np.int32]  # (N, players), by seat at the table

    @property
    def ended(self) -> NDArray[np.bool_]:
        """The episodes that are over, by the rules or by the limit on steps."""
        return self.terminated | self.truncated


# The histories of the seats whose agents read them. Nothing is noted while none does.


class Histories:
    def __init__(self, env: BatchEnv) -> None:
        self._env = env
        self._narrator: Narrator | None = None
        self.watched = np.zeros((env.num_envs, env.rules.players), bool)
        """The seats that are still to be told of their match's end."""
        self.in_use = False

    def begin(self, games: NDArray[Any], watched: NDArray[np.bool_]) -> None:
        """These matches are just dealt. `watched` is (games, players)."""
        if self._narrator is None and watched.any():
            self._narrator = Narrator(self._env.rules, self._env.num_envs)
        if self._narrator is not None:
            self._narrator.begin(states_of(self._env), games, watched)
            self.watched[games] = watched
            self.in_use = bool(self.watched.any())

    def step(self, actions: NDArray[Any]) -> Step:
        if self._narrator is not None and self.in_use:
            return self._narrator.step(self._env, actions)
        return self._env.step(actions)

    def context(self, games: NDArray[Any], seats: NDArray[Any], among: range) -> Context:
        """For an agent that plays in no other games than `among`, and so needs no other slots."""
        assert self._narrator is not None
        context, players = self._narrator.context(games, seats), self._env.rules.players
        context.slot, context.num_slots = context.slot - among.start * players, len(among) * players
        return context


# Which agent plays in each of many games.


class Lineup:
    """The agent that plays in each game. One that is not stateful serves all its games at once.

    The games are numbered from `first`.
    """

    def __init__(
        self, rules: Rules, num_envs: int, rng: np.random.Generator, first: int = 0
    ) -> None:
        self._rules, self._rng, self._first = rules, rng, first
        self._agents: dict[int, tuple[Factory, Agent]] = {}
        self._games = range(first, first + num_envs)
        self._entries = 0
        self.readers: set[int] = set()
        """The entries whose agents take a `context`."""
        self._entry_of = np.full(num_envs, -1)
        self._stateful: dict[int, dict[int, Agent]] = {}  # by game, then seat

    def _make(self, factory: Factory) -> Agent:
        return make_agent(factory, self._rules, int(self._rng.integers(MAX_SEED)))

    def enter(self, factories: Sequence[Factory]) -> list[int]:
        """Make the agents, and forget those that neither are among them nor still play."""
        agents = dict(self._agents)
        chosen, readers = [], set()
        for factory in factories:
            entry = next((entry for entry, (made, _) in agents.items() if made is factory), None)
            if entry is None:
                entry = self._entries = self._entries + 1
                agents[entry] = factory, self._make(factory)
                if base.wants_context(agents[entry][1]):
                    readers.add(entry)
            chosen.append(entry)
        needed = {*chosen, *self._entry_of.tolist()}
        self._agents = {entry: pair for entry, pair in agents.items() if entry in needed}
        self.readers = {entry for entry in self.readers | readers if entry in needed}
        return chosen

    def start(self, games: NDArray[Any], entries: Sequence[int]) -> None:
        """New matches begin in these games, each with one of the entries, drawn at random."""
        self._entry_of[games - self._first] = self._rng.choice(entries, len(games))
        for game in games.tolist() if self._stateful else ():
            self._stateful.pop(game, None)

    def playing(self, game: int) -> tuple[Factory, Agent]:
        return self._agents[int(self._entry_of[game - self._first])]

    def reads(self, games: NDArray[Any]) -> NDArray[np.bool_]:
        """Whether each game's agent takes a `context`."""
        if not self.readers:
            return np.zeros(len(games), bool)
        return np.isin(self._entry_of[games - self._first], list(self.readers))

    def act(
        self,
        games: NDArray[Any],
        step: Step | Turn,
        actions: NDArray[np.int64],
        histories: Histories,
    ) -> None:
        """Fill in the actions of these games' players."""
        for entry, agent, rows in self._seated(games, step.player[games]):
            own, context = games[rows], None
            if entry in self.readers:
                context = histories.context(own, step.player[own], self._games)
            actions[own] = ask(self._rules, agent, own, step, context)

    def finish(self, games: NDArray[Any], seats: NDArray[Any], histories: Histories) -> None:
        """Give these seats' agents the last events of their matches."""
        for _, agent, rows in self._seated(games, seats, leaving=True):
            base.finish(agent, histories.context(games[rows], seats[rows], self._games))

    def _seated(
        self, games: NDArray[Any], seats: NDArray[Any], leaving: bool = False
    ) -> Iterator[tuple[int, Agent, NDArray[Any]]]:
        """Each agent in these seats, between its entry and its rows.

        A stateful one is made for its seat's first move, and dropped when it leaves.
        """
        entries = self._entry_of[games - self._first]
        for entry in np.unique(entries).tolist():
            factory, agent = self._agents[entry]
            rows = np.flatnonzero(entries == entry)
            if not base.is_stateful(agent):
                yield entry, agent, rows
                continue
            for row in rows.tolist():
                seated, seat = self._stateful.setdefault(int(games[row]), {}), int(seats[row])
                if seat not in seated and not leaving:
                    seated[seat] = self._make(factory)
                if seat in seated:
                    yield entry, seated.pop(seat) if leaving else seated[seat], np.array([row])


def ask(
    rules: Rules,
    agent: Agent,
    games: NDArray[Any],
    step: Step | Turn,
    context: Context | None = None,
) -> NDArray[np.int64]:
    """The agent's actions in these games, checked."""
    name, masks = type(agent).__name__, step.action_mask
    answer = base.act(agent, step.observation[games], masks[games], context)
    given = integer_array(f"the actions of {name}", answer, games.shape)
    actions = in_range(f"the action of {name}", given, 0, rules.num_actions - 1)
    for row in np.flatnonzero(masks[games, actions] == 0)[:1]:
        action = rules.action_name(actions[row])
        raise IllegalActionError(f"game {games[row]}: {name} chose `{action}`, which is not legal")
    return actions
