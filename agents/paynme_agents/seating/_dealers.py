"""Which dealer serves which game.

Games share one dealer, which is fast. A game that is given its own seed, generator or opponents
gets its own from its next match on, and then plays as if it were the only game.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents.base import Agent, Factory
from paynme_agents.expert import ExpertAgent
from paynme_agents.greedy import GreedyAgent
from paynme_agents.registry import AgentSpec, resolve
from paynme_agents.seating._dealer import Dealer
from paynme_agents.seating._histories import Histories
from paynme_agents.seating._lineup import ask
from paynme_agents.seating._turn import Turn
from paynme_env import Rules, Step
from paynme_env._kit.checks import MAX_SEED

Opponents = AgentSpec | Sequence[AgentSpec]

# Their move depends on its row alone, so one agent can answer for many dealers' games at once.
# A network's does not quite: its sums are rounded differently in batches of different sizes.
_POOLED = (GreedyAgent, ExpertAgent, *map(resolve, ("expert", "expert-v0", "expert-v1")))
_NOT_POOLED = -1


class Dealers:
    def __init__(self, rules: Rules, num_envs: int, opponent: Opponents) -> None:
        self._rules = rules
        self._shared = Dealer(rules, range(num_envs), [])
        self._own: dict[int, Dealer] = {}  # by game, for its next match
        self._serving: dict[int, Dealer] = {}  # by game, in its present match, unless shared
        self._apart = np.zeros(num_envs, bool)  # the keys of `_serving`
        self._pool: dict[int, Agent] = {}  # by place in `_POOLED`
        self._pool_of = np.full(num_envs, _NOT_POOLED)
        self.set_opponent(opponent)

    def of(self, game: int) -> Dealer:
        """The dealer of the game's next match."""
        return self._own.get(game, self._shared)

    def own(self, game: int) -> Dealer:
        """The same, after giving the game its own if it had none."""
        if game not in self._own:
            seed, opponents = int(self._shared.rng.integers(MAX_SEED)), self._shared.opponents
            self._own[game] = Dealer(self._rules, range(game, game + 1), opponents, seed)
        return self._own[game]

    def share(self, rng: np.random.Generator, seed: int) -> None:
        """One generator is to serve all the games. Those with their own opponents draw from it."""
        self._shared.rng, self._shared.seed = rng, seed
        before, self._own = self._own, {}
        for game, dealer in sorted(before.items()):
            if dealer.opponents is not self._shared.opponents:
                self.own(game).opponents = dealer.opponents

    def set_opponent(self, opponent: Opponents, game: int | None = None) -> None:
        """For one game's later matches, or for every game's."""
        listed: list[Any] = list(opponent) if isinstance(opponent, list | tuple) else [opponent]
        if not listed:
            raise ValueError("opponent must name at least one agent")
        factories: list[Factory] = [resolve(agent) for agent in listed]
        for dealer in [self._shared, *self._own.values()] if game is None else [self.own(game)]:
            dealer.set_opponents(factories)

    def open_shared(self) -> None:
        if len(self._own) < len(self._apart):
            self._shared.open()

    def take_over(self, games: NDArray[Any]) -> NDArray[np.bool_]:
        """Hand these games to the dealers of their next matches. Tells which have their own."""
        for game in games.tolist() if self._own or self._serving else ():
            self._apart[game], self._pool_of[game] = game in self._own, _NOT_POOLED
            self._serving.pop(game, None)
            if game in self._own:
                self._serving[game] = self._own[game]
                self._own[game].open()
        return self._apart[games]

    def deal_seeds(self, games: NDArray[Any]) -> NDArray[np.int64]:
        seeds = np.empty(len(self._apart), np.int64)
        for dealer, served in self._groups(games):
            seeds[served] = dealer.deal_seeds(len(served))
        return seeds[games]

    def seat(self, games: NDArray[Any], seats: NDArray[np.int64]) -> None:
        """Fill in the learners' seats in the matches that begin, and draw their opponents."""
        for dealer, served in self._groups(games):
            seats[served] = dealer.seat(served)
        for game in games[self._apart[games]].tolist():
            factory, agent = self._serving[game].lineup.playing(game)
            place = next((i for i, kind in enumerate(_POOLED) if kind is factory), _NOT_POOLED)
            self._pool_of[game] = place
            if place != _NOT_POOLED:
                self._pool[place] = agent

    def stand_in(self, games: NDArray[Any], turn: Turn, actions: NDArray[np.int64]) -> None:
        """Fill in a random legal action for these games' learners."""
        for dealer, served in self._groups(games):
            actions[served] = dealer.stand_in.act(
                turn.observation[served], turn.action_mask[served]
            )

    def read(self, games: NDArray[Any]) -> NDArray[np.bool_]:
        """Whether each game's opponent takes a `context`."""
        reading = np.zeros(len(self._apart), bool)
        for dealer, served in self._groups(games):
            reading[served] = dealer.lineup.reads(served)
        return reading[games]

    def finish(self, seats: NDArray[np.bool_], histories: Histories) -> None:
        """Tell the opponents in the marked seats, (games, players), that their matches are over."""
        for dealer, served in self._groups(np.flatnonzero(seats.any(axis=1))):
            rows, own = np.nonzero(seats[served])
            dealer.lineup.finish(served[rows], own, histories)

    def act(
        self, games: NDArray[Any], step: Step, actions: NDArray[np.int64], histories: Histories
    ) -> None:
        """Fill in the actions of these games' opponents."""
        if self._pool:
            places = self._pool_of[games]
            for place, agent in self._pool.items():
                if len(pooled := games[places == place]):
                    actions[pooled] = ask(self._rules, agent, pooled, step)
            games = games[places == _NOT_POOLED]
        for dealer, served in self._groups(games):
            dealer.lineup.act(served, step, actions, histories)

    def _groups(self, games: NDArray[Any]) -> Iterator[tuple[Dealer, NDArray[Any]]]:
        """The dealers of these games' present matches, each with those that it serves."""
        if self._serving and len(games):
            apart = self._apart[games]
            for game in games[apart].tolist():
                yield self._serving[game], np.array([game])
            games = games[~apart]
        if len(games):
            yield self._shared, games
