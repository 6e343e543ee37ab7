"""One seat of a match, in words: a prompt is the observation, and an answer is the action."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents._core.seats import MOST_REDEALS, Player
from paynme_agents.advice import FEWEST_DEALS, advise
from paynme_agents.base import Context
from paynme_agents.gym_envs._seating import Opponents, Seating
from paynme_agents.gym_envs._single import Observer, SeatEnv, known_mode
from paynme_agents.gym_envs._text_space import AnyText
from paynme_agents.text._agent import MAX_RETRIES, Histories, prompt, read_answer
from paynme_env import IllegalActionError, Rules, Step, rules_from_dict
from paynme_env._core.engine import REWARDS
from paynme_env._core.view import Decoded
from paynme_env._util.checks import penalty, shown, whole_number

COACH = "coach"
_ON_ILLEGAL = ("end", "random", "raise")
_LONGEST_PROMPT, _LONGEST_SAMPLE = 2**18, 200  # characters
_MOST_DEALS = 65_536
_THE_MATCH = np.ones(1, bool)


class TextEnv(SeatEnv):
    """`SeatEnv` in words. Its prompts, and its reading of answers, are those of `text_agent`.

    A seed gives the deals, the seat and the opponent that it gives in `SeatEnv`. A forced move is
    played without a prompt, and its reward joins the step before it, or else the first.

    An answer with no legal move changes nothing in the match. The next prompt shows the same
    position, and says what was wrong. After `retries + 1` such answers in a row, the learner
    *forfeits*: the episode terminates, and the next `reset` deals a new match.

    A forfeit costs 1 more than legal play could still lose in the episode under the rules in force.
    So giving up is worse than any way to play on, and is never cheaper for being early. That holds
    for the sum of the rewards. If `max_episode_steps` can cut an episode short, bad answers use up
    steps, so give them an `illegal_penalty`.

    `info` has what `SeatEnv`'s has, and:

    - `legal_moves`: their names, as the prompt lists them. It is empty once the episode is over.
    - `move`: the name of the move that the step played, or "".
    - `problem`: what was wrong with the answer, or "". `illegal` says whether anything was.
    - `forfeited`: whether the step ended the episode so.

    Args:
        reward: "margin", "points", "win" or "coach". The last pays each answer minus the points of
            margin by which its move trails the first move of `advise`, and never more than 0. One
            position always gets the same estimates. A round's answers are charged at most the
            difference between its best and worst margins, so that a forfeit can cost more.
        on_illegal: what follows the last try. "end" forfeits, "random" plays a random legal move,
            and "raise" raises an `IllegalActionError` and changes nothing.
        features: only False, since a prompt has no solver features.
        illegal_penalty: taken from the reward for each answer with no legal move.
        retries: how often such an answer is explained and asked for again, from 0 to 100.
        forfeit_penalty: a fixed cost of a forfeit. With a small one, giving up may pay.
        coach_deals: the `deals` of `advise`, for the "coach" reward.

    The other options are those of `SeatEnv`.
    """

    def __init__(
        self,
        game: str = "pay-me",
        opponent: Opponents = "greedy",
        reward: str = "margin",
        on_illegal: str = "end",
        render_mode: str | None = None,
        *,
        features: bool = False,
        episode: str = "match",
        illegal_penalty: float = 0,
        retries: int = 1,
        forfeit_penalty: float | None = None,
        coach_deals: int = 128,
        **options: Any,
    ) -> None:
        rules = rules_from_dict({"game": game, **options})
        self._reward = _one_of("reward", reward, (*REWARDS, COACH))
        self._on_illegal = _one_of("on_illegal", on_illegal, _ON_ILLEGAL)
        if features is not False:
            raise ValueError("a prompt has no solver features: leave out features")
        if forfeit_penalty is not None:
            forfeit_penalty = penalty(forfeit_penalty, "forfeit_penalty")
        self._illegal_penalty, self._forfeit_penalty = penalty(illegal_penalty), forfeit_penalty
        self._retries = whole_number("retries", retries, 0, MAX_RETRIES)
        self._coach_deals = whole_number("coach_deals", coach_deals, FEWEST_DEALS, _MOST_DEALS)
        self._table = _Followed(rules, opponent, "margin" if reward == COACH else reward, episode)
        self._table.dealers.own(0)
        self._join(self._table, 0, Observer(rules, False), known_mode(render_mode))
        self.observation_space = AnyText(_LONGEST_PROMPT)
        self.action_space = AnyText(_LONGEST_SAMPLE)
        self._by_round, self._forfeited = episode == "round", False
        self._failed: list[tuple[str, str]] = []  # the answers to this position, and their problems
        self._earned, self._round_done = 0.0, False  # since the last step
        self._charged = 0.0  # by the coach, in this round

    def reset(  # type: ignore[override]
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        super(SeatEnv, self).reset(seed=seed)
        self._failed, self._forfeited, self._earned = [], False, 0.0
        for attempt in range(MOST_REDEALS):  # an episode with no question is passed over
            if attempt and self._table.turn.done[0]:
                self._earned = 0.0
            self._table.restart(_THE_MATCH, anew=seed is not None and not attempt)
            self._play_on()
            if not self._is_over():
                self._round_done, self._charged = False, 0.0
                return self._tell()
        raise RuntimeError("under these rules the learner never has a choice")

    def step(  # type: ignore[override]
        self, action: str
    ) -> tuple[str, float, bool, bool, dict[str, Any]]:
        if self._is_over():
            raise IllegalActionError("the episode is over: call reset()")
        if not isinstance(action, str):
            raise ValueError(f"an action is the text of an answer, not {shown(action)}")
        turn, self._round_done = self._table.turn, False
        move, problem = read_answer(self.rules, turn.observation[0], self._legal(), action)
        reward = 0.0
        if problem is not None:
            move, reward = self._after_a_bad_answer(action, problem)
        if move is not None:
            reward -= self._charge(move)
            self._failed = []
            self._play_on(move)
        if self._reward != COACH:
            reward, self._earned = reward + self._earned, 0.0
        text, info = self._tell(move, problem)
        return text, reward, self._is_over(), False, info

    def _after_a_bad_answer(self, answer: str, problem: str) -> tuple[int | None, float]:
        """The move that is played in its place, if any, and the reward."""
        is_last = len(self._failed) == self._retries
        if is_last and self._on_illegal == "raise":
            raise IllegalActionError(f"the answer was {shown(answer[-60:])}, but {problem}")
        self._failed.append((answer, problem))
        reward = 0.0 - self._illegal_penalty
        if is_last and self._on_illegal == "random":
            chosen = np.zeros(1, np.int64)
            self._table.dealers.stand_in(self._table.everyone, self._table.turn, chosen)
            return int(chosen[0]), reward
        if is_last:
            self._forfeited, self._earned = True, self._earned + self._table.owed
            reward -= self._cost_of_forfeit()
        return None, reward

    def _play_on(self, move: int | None = None) -> None:
        """Play the move, and then any that are forced."""
        while True:
            if move is not None:
                turn = self._table.advance([move], _THE_MATCH, ~_THE_MATCH)
                self._earned += float(turn.reward[0])
                if turn.round_done[0]:
                    self._round_done, self._charged = True, 0.0
            self._table.catch_up()
            if len(legal := self._legal()) != 1:
                return
            (move,) = legal

    def _is_over(self) -> bool:
        return bool(self._table.turn.terminated[0]) or self._forfeited

    def _legal(self) -> list[int]:
        return [] if self._is_over() else self._table.turn.action_mask[0].nonzero()[0].tolist()

    def _tell(self, move: int | None = None, problem: str | None = None) -> tuple[str, Any]:
        if self.render_mode == "human":
            self.render()
        legal, seen = self._legal(), self._table.turn.observation[0]
        info = self._info() | {
            "legal_moves": [self.rules.action_name(action) for action in legal],
            "move": "" if move is None else self.rules.action_name(move),
            "problem": problem or "",
            "illegal": problem is not None,
            "forfeited": self._forfeited,
            "round_done": self._round_done,
        }
        return prompt(self.rules, self._table.histories[self.seat], seen, legal, self._failed), info

    def _seen(self) -> Decoded:
        return self.rules.decode(self._table.turn.observation[0])

    def _charge(self, move: int) -> float:
        if self._reward != COACH:
            return 0.0
        seen = tuple(self._table.turn.observation[0].tolist())
        most = _margin_span(self.rules, int(self._seen().rounds_played)) - self._charged
        charge = min(_points_lost(self.rules, seen, self._coach_deals)[move], most)
        self._charged += charge
        return charge

    def _cost_of_forfeit(self) -> float:
        if self._forfeit_penalty is not None:
            return self._forfeit_penalty
        worst = _greatest_loss(self.rules, self._seen(), self._reward, self._by_round)
        return 1 + worst - self._charged


def _one_of(name: str, given: Any, known: tuple[str, ...]) -> str:
    if not isinstance(given, str) or given not in known:
        raise ValueError(f"{name} must be one of {', '.join(known)}, not {shown(given)}")
    return given


class _Followed(Seating):
    """One match, of which all that the learner sees is kept."""

    def __init__(self, rules: Rules, opponent: Opponents, reward: str, episode: str) -> None:
        super().__init__(rules, 1, opponent, reward, "raise", episode=episode)
        self.histories = Histories()
        self._listener = Player(_Listener(self.histories))

    @property
    def owed(self) -> float:
        """For rounds that ended before the learner's first move, and that are paid with it."""
        return float(self._owed[0])

    def after_step(self, step: Step, actions: NDArray[np.int64]) -> None:
        super().after_step(step, actions)
        if len(self._dealt):
            own = np.arange(self.env.rules.players) == self.seats[0]
            self.seat(self._dealt, self._listener, own, advises=True)

    def catch_up(self) -> None:
        """Call it at each of the learner's turns. At the end of a match the table tells unasked."""
        if not self.turn.done[0]:
            self._listener.act(self, self.everyone)


class _Listener:
    def __init__(self, histories: Histories) -> None:
        self._histories = histories

    def act(self, observation: Any, action_mask: Any, context: Context | None = None) -> Any:
        assert context is not None
        self.finish(context)
        return action_mask.argmax(axis=1)

    def finish(self, context: Context) -> None:
        self._histories.extend(context)


# What an answer can cost:


@functools.lru_cache(maxsize=1024)
def _points_lost(rules: Rules, observation: tuple[int, ...], deals: int) -> dict[int, float]:
    """By action. It is kept, since a group of answers asks about one position."""
    moves = advise(rules, observation, seed=0, deals=deals)
    return {move.action: max(0.0, moves[0].points - move.points) for move in moves}


def _margin_span(rules: Rules, place: int) -> int:
    low, high = rules._score_bounds(place)
    return 2 * (high - low)


def _greatest_loss(rules: Rules, seen: Decoded, reward: str, by_round: bool) -> float:
    """No legal play from here loses more in the rounds that the episode can still be paid for."""
    if reward == "win":
        return 1.0
    # Rounds in which the learner never acts are paid with this one. It starts one in `players`.
    reach = (1 if reward == COACH else rules.players) if by_round else np.inf
    first = int(seen.rounds_played)
    places = range(first, int(min(first + reach, rules._own_options()["max_rounds"])))
    if reward == COACH:
        return sum(_margin_span(rules, place) for place in places)
    limits, totals = rules._own_limits(), seen.total[: rules.players].astype(np.int64)
    low, high = np.sum([rules._score_bounds(place) for place in places], axis=0)
    changes = [
        np.maximum(low, limits["lowest_total"] - totals),
        np.minimum(high, limits["highest_total"] - totals),
    ]
    worst, best = np.sort(rules.sign * np.array(changes), axis=0)
    return float(-worst[0] + (best[1:].mean() if reward == "margin" else 0))
