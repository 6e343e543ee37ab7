"""Many matches as the trainer's learner meets them, in one seat of each or in all."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from paynme_agents import Factory
from paynme_agents._core.seats import RESTART, Lineup, Table
from paynme_agents._core.winning import WinModel
from paynme_agents.gym_envs._single import Observer
from paynme_env import BatchEnv, Rules, Step
from paynme_env._core.engine import WAIT
from paynme_env._util.checks import MAX_SEED
from paynme_env.batch import states_of
from paynme_training.sb3 import SharedVecEnv
from paynme_training.settings import MATCH, WIN, Settings

# What the learner is paid, and when its episode ends.
#
# A round's play changes no later deal. So under a reward that is paid each round, the learner is
# told that its episode ends with the round, which keeps the luck of later rounds out of its
# returns.


class Pay:
    """One of the environment's own rewards."""

    def __init__(self, reward: str) -> None:
        self.env_reward, self._by_match = reward, reward == WIN

    def begin(self, games: NDArray[Any], env: BatchEnv) -> None:
        """These matches are just dealt."""

    def refit(self, rng: np.random.Generator) -> None:
        """A rollout begins."""

    def of(self, step: Step, env: BatchEnv) -> tuple[NDArray[Any], NDArray[Any]]:
        """The games whose episodes this step ended, and what each of their seats gets."""
        games = np.flatnonzero(step.round_done & (step.done | (not self._by_match)))
        return games, step.rewards[games]


class MatchPay(Pay):
    """Each round's change in the chance of winning the match."""

    def __init__(self, env_size: int, rules: Any) -> None:
        super().__init__("points")
        self._model = WinModel(rules)
        self._chances = np.zeros((env_size, rules.players))  # as each round began

    def begin(self, games: NDArray[Any], env: BatchEnv) -> None:
        self._chances[games] = 1 / env.rules.players

    def refit(self, rng: np.random.Generator) -> None:
        self._model.fit(rng)

    def of(self, step: Step, env: BatchEnv) -> tuple[NDArray[Any], NDArray[Any]]:
        games, states = self._model.add_ended(step, env), states_of(env)
        played, next_dealers = states["rounds_played"][games], states["dealer"][games]
        now = self._model.chances(env.rules.sign * step.scores[games], played, next_dealers)
        change, self._chances[games] = now - self._chances[games], now
        return games, change


def pay_for(reward: str, env_size: int, rules: Any) -> Pay:
    return MatchPay(env_size, rules) if reward == MATCH else Pay(reward)


class Opponent(NamedTuple):
    factory: Factory | None  # None: the learner itself holds every seat
    share: float  # of the matches


class Outcome(NamedTuple):
    """What followed the learner's moves, up to its next ones."""

    ended: NDArray[np.bool_]  # (N,): the episode is over, for every seat at once
    rewards: NDArray[np.float32]  # (N, players): paid only then
    own: NDArray[np.float32]  # (N,): that of one seat of the learner's, drawn for each match


class Tables(Table):
    """After `reset` and after each `move`, a seat of the learner's is to act in every match."""

    def __init__(self, rules: Rules, count: int, reward: str, rng: np.random.Generator) -> None:
        self.rules, self._rng, self.pay = rules, rng, pay_for(reward, count, rules)
        super().__init__(BatchEnv(rules, count, self.pay.env_reward))
        self._lineup, self._teachers = Lineup(self, rng), Lineup(self, rng)
        self._own_seat = np.zeros(count, np.int64)

    def set_opponents(self, opponents: Sequence[Opponent]) -> None:
        """Applies to the matches that start later."""
        players = iter(self._lineup.enter([own for own, _ in opponents if own is not None]))
        self._opponents = [None if own is None else next(players) for own, _ in opponents]
        shares = np.array([share for _, share in opponents])
        self._shares = shares / shares.sum()

    def reset(self, teacher: Factory | None = None) -> None:
        """Until the next reset, `teacher` follows the learner's seats, and gives `advice`."""
        self.finish(np.ones(self.env.num_envs, bool))
        self._teacher = None if teacher is None else self._teachers.enter([teacher])[0]
        self.env.reset(int(self._rng.integers(MAX_SEED)))
        self._begin(self.everyone)
        self.move(np.full(self.env.num_envs, WAIT))

    def advice(self) -> NDArray[np.int64]:
        assert self._teacher is not None
        return self._teacher.act(self, self.everyone)

    def move(self, actions: NDArray[np.int64]) -> Outcome:
        own_seat, self._dealt = self._own_seat.copy(), self.everyone[:0]
        self._ended = np.zeros(self.env.num_envs, bool)
        self._rewards = np.zeros(self.seated.shape, np.float32)
        self.play(actions)
        return Outcome(self._ended, self._rewards, self._rewards[self.everyone, own_seat])

    def after_step(self, step: Step, actions: NDArray[np.int64]) -> None:
        if len(self._dealt):
            self._begin(self._dealt)
        if step.round_done.any():
            games, paid = self.pay.of(step, self.env)
            first = ~self._ended[games]  # in any further episode the learner made no move
            self._rewards[games[first]], self._ended[games] = paid[first], True

    def choose(self, step: Step) -> NDArray[np.int64]:
        actions, self._dealt = super().choose(step), np.flatnonzero(step.done)
        actions[self._dealt] = RESTART
        return actions

    def _begin(self, games: NDArray[Any]) -> None:
        seats = np.arange(self.rules.players)
        self._own_seat[games] = self._rng.choice(seats, len(games))
        drawn = self._rng.choice(len(self._opponents), len(games), p=self._shares)
        for index in np.unique(drawn).tolist():
            chosen, opponent = games[drawn == index], self._opponents[index]
            learns = opponent is None or self._own_seat[chosen, None] == seats
            self.seat(chosen, opponent)
            self.seat(chosen, self._teacher, learns, advises=True)
        self.pay.begin(games, self.env)


# The environment as `paynme train`'s learner meets it.


class LearnerEnv(SharedVecEnv):
    """Each row is a match, and shows the network's inputs for whichever `seats` is to act in it.

    A step's `rewards` are those of one seat. The rollouts read `paid`, which has every seat's.
    """

    def __init__(self, settings: Settings, seed: int) -> None:
        self._rng, self.render_mode = np.random.default_rng(seed), None
        counts = settings._matches_by_rules()
        self._tables = [Tables(rules, n, settings.reward, self._rng) for rules, n in counts]
        self._networks = [settings._architecture.build(rules) for rules, _ in counts]
        self._splits = np.cumsum([count for _, count in counts])[:-1]
        self._scale = np.float32(settings._critic.scale)
        space = Observer(settings.rules, self._networks[0].solver or False).space()
        super().__init__(settings.num_envs, space, spaces.Discrete(settings.rules.num_actions))
        self.paid = np.zeros((self.num_envs, max(r.players for r, _ in counts)), np.float32)
        """(N, seats), scaled."""
        self.seconds = 0.0
        """Spent on the games, the opponents and the features."""
        self.teacher: Factory | None = None
        """It follows the learner from the next `reset` on."""
        self._moves = np.zeros(self.num_envs, np.int64)

    def set_opponents(self, opponents: Sequence[Opponent]) -> None:
        for tables in self._tables:
            tables.set_opponents(opponents)

    def refit(self) -> None:
        for tables in self._tables:
            tables.pay.refit(self._rng)

    @property
    def seats(self) -> NDArray[np.int64]:
        return np.concatenate([tables.step.player for tables in self._tables])

    def action_masks(self) -> NDArray[np.bool_]:
        return np.concatenate([tables.step.action_mask for tables in self._tables]).view(bool)

    def advice(self) -> NDArray[np.int64]:
        """What the teacher would play."""
        return np.concatenate([tables.advice() for tables in self._tables])

    def reset(self) -> NDArray[np.float32]:
        self._moves[:] = 0
        for tables in self._tables:
            tables.reset(self.teacher)
        return self._inputs()

    def _inputs(self) -> NDArray[np.float32]:
        pairs = zip(self._networks, self._tables, strict=True)
        parts = [network.inputs(tables.step.observation) for network, tables in pairs]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        """An info has `episode` alone, whose return is not scaled."""
        start = time.perf_counter()
        parts = zip(self._tables, np.split(self._actions, self._splits), strict=True)
        outcomes = [tables.move(actions) for tables, actions in parts]
        for outcome, paid in zip(outcomes, np.split(self.paid, self._splits), strict=True):
            paid[:, : outcome.rewards.shape[1]] = outcome.rewards * self._scale
        ended = np.concatenate([outcome.ended for outcome in outcomes])
        own = np.concatenate([outcome.own for outcome in outcomes])
        self._moves += 1
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        for game in np.flatnonzero(ended).tolist():
            infos[game] = {"episode": {"r": float(own[game]), "l": int(self._moves[game])}}
        self._moves[ended], inputs = 0, self._inputs()
        self.seconds += time.perf_counter() - start
        return inputs, own * self._scale, ended, infos
