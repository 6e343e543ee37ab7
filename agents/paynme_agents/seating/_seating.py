"""Many matches, each with a learner in one seat and an opponent in the others.

The Gymnasium environments and the Stable-Baselines3 one are thin shells around this.
"""

import math
import warnings
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from paynme_agents.seating._dealer import UNKNOWN_SEED
from paynme_agents.seating._dealers import Dealers, Opponents
from paynme_agents.seating._histories import Histories
from paynme_agents.seating._turn import Turn
from paynme_env import BatchEnv, Game, Rules
from paynme_env._kit.checks import in_range, integer_array, penalty, shown
from paynme_env._kit.engine import WAIT, compiled, states_of

_MOST_REDEALS = 1000
_RESTART = 0  # the action that deals a finished game of a `BatchEnv` again


class NotStartedError(ResetNeeded, RuntimeError):
    """There is no match to play until a reset."""


def is_by_round(episode: Any) -> bool:
    if not isinstance(episode, str) or episode not in ("match", "round"):
        raise ValueError(f"episode must be 'match' or 'round', not {shown(episode)}")
    return episode == "round"


class Seating:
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
        self.env = BatchEnv(rules, num_envs, reward)
        self._by_round, self._penalty = is_by_round(episode), np.float32(penalty(illegal_penalty))
        if self._by_round and reward == "win":
            raise ValueError("reward='win' is paid once a match, so it needs episode='match'")
        self._histories = Histories(self.env)
        self._paused = np.zeros(num_envs, bool)  # the episode ended with a round; the match goes on
        self._on_illegal, self._warned, self._max_steps = on_illegal, False, max_steps
        self.dealers = Dealers(rules, num_envs, opponent)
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
            self._finish(np.ones(count, bool))
        if rng is not None:
            self.dealers.share(rng, UNKNOWN_SEED)
        self.dealers.open_shared()
        self.dealers.take_over(np.arange(count))
        self.env.reset(self.dealers.deal_seeds(np.arange(count)))
        return self._play(np.full(count, WAIT), np.ones(count, bool), np.zeros(count, bool))

    def step(self, actions: ArrayLike) -> Turn:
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
            return self._play(actions, fresh, nothing)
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
        return self._play(chosen, restarting, illegal)

    def _resume(self, games: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Let the paused ones among these go on. Gives the others, which need new matches."""
        fresh = games & ~self._paused
        self.steps[games], self._paused[games] = 0, False
        return fresh

    def _begin(self, games: NDArray[Any]) -> None:
        """Seat the matches that are just dealt."""
        self.dealers.seat(games, self.seats)
        self._owed[games] = self.steps[games] = 0
        self._just_scored[games] = self._paused[games] = False
        others = self.seats[games, None] != np.arange(self.env.rules.players)
        self._histories.begin(games, others & self.dealers.read(games)[:, None])

    def _finish(self, games: NDArray[np.bool_]) -> None:
        """Tell the agents that read these matches that they are over, unless they know."""
        histories = self._histories
        if not histories.in_use or not (seats := histories.watched & games[:, None]).any():
            return
        histories.watched[games] = False
        self.dealers.finish(seats, histories)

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
        self._finish(marked)
        by_itself = done[games] & ~self.dealers.take_over(games)
        actions[games[by_itself]] = _RESTART
        if len(dealt := games[~by_itself]):
            kernels = compiled(self.env.rules)
            states = kernels.new_states(len(dealt))
            kernels.engine.reset_all(states, kernels.options, self.dealers.deal_seeds(dealt))
            states_of(self.env)[dealt] = states

    def _play(self, actions: NDArray[Any], fresh: NDArray[Any], illegal: NDArray[Any]) -> Turn:
        """`fresh` marks the matches that begin with these actions."""
        everyone, starting = np.arange(len(actions)), np.flatnonzero(fresh)
        acted, round_done = ~fresh & (actions != WAIT), np.zeros(len(actions), bool)
        redeals = np.zeros(len(actions), int)
        while True:
            step = self._histories.step(actions)
            self._turn = None  # if an opponent fails now, there is no turn until a reset
            if len(starting):
                self._begin(starting)
            self._finish(step.done)
            self._owed += step.rewards[everyone, self.seats]
            round_done |= step.round_done
            np.copyto(self._just_scored, step.round_done, where=actions != WAIT)
            starting = np.flatnonzero(fresh & step.done)  # it ended before the learner acted
            others = np.flatnonzero((step.player != self.seats) & ~step.done)
            if not len(starting) and not len(others):
                break
            redeals[starting] += 1
            if redeals.max() > _MOST_REDEALS:
                raise RuntimeError("under these rules the learner never gets a turn")
            actions = np.full(len(actions), WAIT)
            actions[starting] = _RESTART
            self.dealers.act(others, step, actions, self._histories)

        observation, mask = step.observation, step.action_mask
        if step.done.any():
            observation = self.env.observe(self.seats)
            mask[step.done] = 1
        reward = np.where(acted, self._owed, np.float32(0)) - self._penalty * illegal
        self._owed[acted] = 0
        self.steps += acted
        if self._by_round:
            self._paused |= round_done & acted & ~step.done
        truncated = self.steps >= self._max_steps
        self._turn = Turn(
            observation,
            mask,
            step.player,
            reward,
            round_done & acted,
            step.done,
            illegal,
            truncated,
            step.done | self._paused,
            self.seats.copy(),
            step.scores,
        )
        return self._turn
