"""Many matches, each with a learner in one seat and an opponent in the others.

The Gymnasium environments and the Stable-Baselines3 one are thin shells around this.
"""

import math
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from numpy.typing import ArrayLike, NDArray

from paynme_agents._core.seats import MOST_REDEALS, RESTART, Lineup, Player, Table
from paynme_agents.base import Factory, is_by_round
from paynme_agents.expert import ExpertAgent
from paynme_agents.greedy import GreedyAgent
from paynme_agents.random import RandomAgent
from paynme_agents.registry import AgentSpec, resolve
from paynme_env import BatchEnv, Game, Rules, Step
from paynme_env._core.engine import WAIT
from paynme_env._util.checks import MAX_SEED, in_range, integer_array, penalty, shown
from paynme_env.batch import states_of
from paynme_env.rules import compiled

UNKNOWN_SEED = -1  # Gymnasium's mark for a generator that was handed over
Opponents = AgentSpec | Sequence[AgentSpec]

# Their move depends on its row alone, so one player can answer for many dealers' games at once.
_POOLED = (GreedyAgent, ExpertAgent, *map(resolve, ("expert", "expert-v0", "expert-v1")))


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


class Dealer:
    """Draws the deals, seats, opponents and stand-in moves of some games, from one generator.

    The order of its draws is what a seed gives.
    """

    def __init__(
        self, table: Table, games: range, opponents: list[Factory], seed: int | None = None
    ) -> None:
        self._table, self._games, self.opponents = table, games, opponents
        self.rng, self.seed = seeding.np_random(seed)
        """`open` takes this generator up. Until then no seed's draws are spent."""
        self._drawing = np.random.default_rng()
        self._lineup, self.players = Lineup(table, self._drawing, games), list[Player]()
        self.stand_in = RandomAgent(table.env.rules, None)

    def set_opponents(self, opponents: list[Factory]) -> None:
        self.players, self.opponents = self._lineup.enter(opponents), opponents

    def open(self) -> None:
        """Make the opponents and the stand-in anew."""
        self._drawing, self._lineup = self.rng, Lineup(self._table, self.rng, self._games)
        self.set_opponents(self.opponents)
        self.stand_in = RandomAgent(self._table.env.rules, int(self.rng.integers(MAX_SEED)))

    def deal_seeds(self, count: int) -> NDArray[np.int64]:
        return self._drawing.integers(MAX_SEED, size=count)

    def draw(self, count: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For matches that begin: the learners' seats, and the places of their opponents."""
        seats = self._drawing.integers(self._table.env.rules.players, size=count)
        return seats, self._drawing.choice(len(self.players), count)


class Dealers:
    """Which dealer serves which game.

    Games share one dealer, which is fast. A game that is given its own seed, generator or opponents
    gets its own from its next match on, and then plays as if it were the only game.
    """

    def __init__(self, table: Table, opponent: Opponents) -> None:
        self._table = table
        self._shared = Dealer(table, range(table.env.num_envs), [])
        self._own: dict[int, Dealer] = {}  # by game, for its next match
        self._serving: dict[int, Dealer] = {}  # by game, in its present match, unless shared
        self._apart = np.zeros(table.env.num_envs, bool)  # the keys of `_serving`
        self._pool: dict[int, Player] = {}  # by place in `_POOLED`
        self.set_opponent(opponent)

    def of(self, game: int) -> Dealer:
        """The dealer of the game's next match."""
        return self._own.get(game, self._shared)

    def own(self, game: int) -> Dealer:
        """The same, after giving the game its own if it had none."""
        if game not in self._own:
            seed, opponents = int(self._shared.rng.integers(MAX_SEED)), self._shared.opponents
            self._own[game] = Dealer(self._table, range(game, game + 1), opponents, seed)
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
            self._apart[game] = game in self._own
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
        """Fill in the learners' seats in the matches that begin, and seat their opponents."""
        for dealer, served in self._groups(games):
            seats[served], drawn = dealer.draw(len(served))
            for place in np.unique(drawn).tolist():
                player, factory = dealer.players[place], dealer.opponents[place]
                if dealer is not self._shared and any(factory is kind for kind in _POOLED):
                    player = self._pool.setdefault(_POOLED.index(factory), player)
                self._table.seat(served[drawn == place], player)
        self._table.seat(
            games, None, seats[games, None] == np.arange(self._table.env.rules.players)
        )

    def stand_in(self, games: NDArray[Any], turn: Turn, actions: NDArray[np.int64]) -> None:
        """Fill in a random legal action for these games' learners."""
        for dealer, served in self._groups(games):
            actions[served] = dealer.stand_in.act(
                turn.observation[served], turn.action_mask[served]
            )

    def _groups(self, games: NDArray[Any]) -> Iterator[tuple[Dealer, NDArray[Any]]]:
        """The dealers of these games' present matches, each with those that it serves."""
        if self._serving and len(games):
            apart = self._apart[games]
            for game in games[apart].tolist():
                yield self._serving[game], np.array([game])
            games = games[~apart]
        if len(games):
            yield self._shared, games


class NotStartedError(ResetNeeded, RuntimeError):
    """There is no match to play until a reset."""


class Seating(Table):
    """The table of those learners, with their episodes and their rewards."""

    def __init__(
        self,
        rules: Rules,
        num_envs: int,
        opponent: Opponents,
        reward: str,
        on_illegal: str,
        max_steps: float = math.inf,
        episode: str = "match",
        illegal_penalty: float = 0,
    ) -> None:
        if on_illegal not in ("random", "raise"):
            raise ValueError(f"on_illegal must be 'random' or 'raise', not {shown(on_illegal)}")
        super().__init__(BatchEnv(rules, num_envs, reward))
        self._by_round, self._penalty = (
            is_by_round(episode, reward),
            np.float32(penalty(illegal_penalty)),
        )
        self._paused = np.zeros(num_envs, bool)  # the episode ended with a round; the match goes on
        self._on_illegal, self._warned, self._max_steps = on_illegal, False, max_steps
        self.dealers = Dealers(self, opponent)
        self.seats = np.zeros(num_envs, np.int64)
        self.steps = np.zeros(num_envs, np.int64)
        """How often each learner has acted in its episode."""
        self._owed = np.zeros(num_envs, np.float32)
        self._just_scored = np.zeros(num_envs, bool)  # the game's last action ended a round
        self._turn: Turn | None = None

    def set_opponent(self, opponent: Opponents) -> None:
        """Applies to the matches that start later."""
        self.dealers.set_opponent(opponent)

    @property
    def turn(self) -> Turn:
        if self._turn is None:
            raise NotStartedError("call reset() first")
        return self._turn

    def game(self, index: int) -> Game:
        """A copy of one match as its last action left it, however long it waited for the others."""
        states_of(self.env)["round_done"][index] = self._just_scored[index]
        return self.env.game(index)

    @property
    def paused(self) -> NDArray[np.bool_]:
        """The matches that go on in their next episode."""
        return self._paused & (self._turn is not None)

    def reset(self, rng: np.random.Generator | None = None) -> Turn:
        """Start every match anew: all from this generator, or each from the one that it has."""
        count, failed, self._turn = self.env.num_envs, self._turn is None, None
        if not failed:
            self.finish(np.ones(count, bool))
        if rng is not None:
            self.dealers.share(rng, UNKNOWN_SEED)
        self.dealers.open_shared()
        self.dealers.take_over(np.arange(count))
        self.env.reset(self.dealers.deal_seeds(np.arange(count)))
        return self._to_next_turn(np.full(count, WAIT), np.ones(count, bool), np.zeros(count, bool))

    def step_all(self, actions: ArrayLike) -> Turn:
        """Play the learners' actions, then the opponents'. An ended episode restarts instead."""
        ended = self.turn.ended
        return self.advance(actions, playing=~ended, restarting=ended)

    def restart(self, games: NDArray[np.bool_], anew: NDArray[np.bool_] | bool = False) -> Turn:
        """Start these games' next episodes, and leave the others as they are.

        A paused match goes on, unless it is to start `anew`.
        """
        if self._turn is None and games.all():
            return self.reset()
        turn, nothing = self.turn, np.zeros(len(games), bool)
        self._paused &= ~(games & anew)
        fresh = self._resume(games)
        if fresh.any():
            actions = np.full(len(games), WAIT)
            self._redeal(fresh, actions)
            return self._to_next_turn(actions, fresh, nothing)
        self._turn = turn._replace(
            reward=np.zeros_like(turn.reward),
            round_done=nothing,
            illegal=nothing,
            truncated=turn.truncated & ~games,
            terminated=turn.terminated & ~games,
        )
        return self._turn

    def restart_finished(self) -> Turn:
        ended = self.turn.ended
        return self.restart(ended) if ended.any() else self.turn

    def advance(
        self, actions: ArrayLike, playing: NDArray[np.bool_], restarting: NDArray[np.bool_]
    ) -> Turn:
        """Play some matches' actions and restart others. A refused action changes nothing."""
        turn, last = self.turn, self.env.rules.num_actions - 1
        given = integer_array("actions", actions, playing.shape)
        chosen = in_range("the action", np.where(playing, given, 0), 0, last)
        illegal = playing & (turn.action_mask[np.arange(len(chosen)), chosen] == 0)
        chosen[~playing] = WAIT
        if illegal.any():
            self._object(np.where(illegal, chosen, WAIT))
            self.dealers.stand_in(np.flatnonzero(illegal), turn, chosen)
        if restarting.any():
            restarting = self._resume(restarting)
            self._redeal(restarting, chosen)
        return self._to_next_turn(chosen, restarting, illegal)

    def _resume(self, games: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Let the paused ones among these go on. Gives the others, which need new matches."""
        fresh = games & ~self._paused
        self.steps[games], self._paused[games] = 0, False
        return fresh

    def _object(self, illegal_actions: NDArray[np.int64]) -> None:
        if self._on_illegal == "raise":
            self.env.step(illegal_actions)  # it refuses them, and says why
        elif not self._warned:
            message = "an illegal action was replaced by a random one: use the action mask"
            warnings.warn(message, stacklevel=4)
            self._warned = True

    def _redeal(self, marked: NDArray[np.bool_], actions: NDArray[np.int64]) -> None:
        """A finished game of the shared dealer gets the action that restarts it; others, a deal."""
        games, done, self._turn = np.flatnonzero(marked), self.turn.done, None
        self.finish(marked)
        by_itself = done[games] & ~self.dealers.take_over(games)
        actions[games[by_itself]] = RESTART
        if len(dealt := games[~by_itself]):
            kernels = compiled(self.env.rules)
            states = kernels.new_states(len(dealt))
            kernels.engine.reset_all(states, kernels.options, self.dealers.deal_seeds(dealt))
            states_of(self.env)[dealt] = states

    def after_step(self, step: Step, actions: NDArray[np.int64]) -> None:
        self._turn = None  # if an opponent fails now, there is no turn until a reset
        if len(games := self._dealt):
            self.dealers.seat(games, self.seats)
            self._owed[games] = self.steps[games] = 0
            self._just_scored[games] = self._paused[games] = False
        self._owed += step.rewards[self.everyone, self.seats]
        self._round_done |= step.round_done
        np.copyto(self._just_scored, step.round_done, where=actions != WAIT)

    def choose(self, step: Step) -> NDArray[np.int64]:
        """A match that ended before the learner acted is dealt again."""
        actions, self._dealt = super().choose(step), np.flatnonzero(self._fresh & step.done)
        if len(self._dealt):
            actions[self._dealt] = RESTART
            self._redeals[self._dealt] += 1
            if self._redeals.max() > MOST_REDEALS:
                raise RuntimeError("under these rules the learner never gets a turn")
        return actions

    def _to_next_turn(
        self, actions: NDArray[Any], fresh: NDArray[Any], illegal: NDArray[Any]
    ) -> Turn:
        """`fresh` marks the matches that begin with these actions."""
        self._fresh, self._dealt = fresh, np.flatnonzero(fresh)
        self._round_done, self._redeals = np.zeros(len(fresh), bool), np.zeros(len(fresh), int)
        step, acted = self.play(actions), ~fresh & (actions != WAIT)
        round_done = self._round_done & acted
        observation, mask = step.observation, step.action_mask
        if step.done.any():
            observation = self.env.observe(self.seats)
            mask[step.done] = 1
        reward = np.where(acted, self._owed, np.float32(0)) - self._penalty * illegal
        self._owed[acted] = 0
        self.steps += acted
        if self._by_round:
            self._paused |= round_done & ~step.done
        truncated = self.steps >= self._max_steps
        self._turn = Turn(
            observation,
            mask,
            step.player,
            reward,
            round_done,
            step.done,
            illegal,
            truncated,
            step.done | self._paused,
            self.seats.copy(),
            step.scores,
        )
        return self._turn
