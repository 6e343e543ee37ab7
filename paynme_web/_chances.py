"""Each seat's chance of winning through a match, and where it turned.

Between rounds the chances come from the totals alone. Within a round, the champion's critic says
how far a seat's chance has moved, each time that seat is to act. It is shown only the seat's
observation, and it is asked only about the seats that the viewer may see.
"""

import functools
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paynme_agents._core.simulator import model_of
from paynme_agents.review import Verdict, judge_move, kept_by
from paynme_agents.session import first_own_move
from paynme_agents.trained import champion
from paynme_env import BatchEnv, Game, Rules
from paynme_env._core.state import DRAW_STOCK
from paynme_env.batch import states_of
from paynme_env.records import Record
from paynme_env.records._record import Move
from paynme_env.render._scene import View
from paynme_web import _scenes
from paynme_web._scenes import timeline

Chances = NDArray[np.float64]

_FUTURES = 1024  # of a match, from each of its rounds
_FITTED_MATCHES, _FITTED_STEPS = 48, 256
_PRIOR = 0.01  # keeps the fit at 1 if no round ends in those steps
_NEVER_SURE = 0.002  # while a round is in play, no chance is nearer than this to 0 or to 1
_OVERLAP = (
    0.75  # the weight of each seat's news when all are seen, as the table is news to them all
)
_MOST_TURNS, _LEAST_TURN = 6, 0.03
_MOST_JUDGED, _MOST_MISTAKES = 30, 5
_JUDGING_SECONDS = 0.2


def between_rounds(record: Record) -> tuple[Chances, Game]:
    """The chances before the first round and after each finished one, and the game at the end."""
    rules, game = record.rules, record.start()

    def standing() -> tuple[tuple[int, ...], int, int]:
        return game.scores, game._states["rounds_played"][0], game._states["dealer"][0]

    standings = [standing(), *(standing() for _ in record._play(game) if game.round_done)]
    totals, played, dealers = map(np.array, zip(*standings, strict=True))
    return model_of(rules).chances(rules.sign * totals, played, dealers, count=_FUTURES), game


@functools.lru_cache(maxsize=16)
def _stretch(rules: Rules) -> float:
    """What the critic's values must be multiplied by at this table, to fit its own rounds there.

    It learnt at one table, and a round weighs more in a shorter match.
    """
    env, agent, model = BatchEnv(rules, _FITTED_MATCHES), champion(rules), model_of(rules)
    step, states = env.reset(0), states_of(env)
    dealt = np.full((env.num_envs, rules.players), 1 / rules.players)
    sums, squares = np.zeros_like(dealt), np.zeros_like(dealt)  # of the values in each round
    fit = size = _PRIOR
    for _ in range(_FITTED_STEPS):
        going, actions = np.flatnonzero(~step.done), np.zeros(env.num_envs, np.int64)
        odds, values = agent.evaluate(step.observation[going], step.action_mask[going])
        sums[going, step.player[going]] += values
        squares[going, step.player[going]] += values**2
        actions[going] = odds.argmax(axis=1)
        step = env.step(actions)
        ended = step.round_done
        played, dealers = states["rounds_played"][ended], states["dealer"][ended]
        now = model.chances(rules.sign * step.scores[ended], played, dealers, count=_FUTURES)
        fit += (sums[ended] * (now - dealt[ended])).sum()
        size += squares[ended].sum()
        dealt[ended] = np.where(step.done[ended, None], 1 / rules.players, now)
        sums[ended] = squares[ended] = 0
    return max(0.0, fit / size)


def _odds(chances: Chances) -> Chances:
    held = chances.clip(_NEVER_SURE, 1 - _NEVER_SURE)
    return held / (1 - held)


class _Change(NamedTuple):
    """The chances moved at a `step`, through what happened `since` an earlier one."""

    step: int
    since: int
    cause: str  # "deal", "draw", "play" or "showdown"
    seat: int
    gain: float


class Course:
    """A match as a `seat` knew it, or with None as all the seats together did."""

    def __init__(self, record: Record, seat: int | None) -> None:
        self._line = line = timeline(record)
        self._view = View.of(record.start(), seat, record.players)
        self._doubts: dict[int, float] = {}  # by step: how likely the champion was to move so
        self._verdicts: dict[int, Verdict | None] = {}
        between, _ = between_rounds(record)
        self.chances = np.empty((line.last_step + 1, record.rules.players))
        """(steps, seats). No step's depend on anything later."""
        changes = [c for place in range(len(line.starts)) for c in self._follow(place, between)]
        changes.sort(key=lambda change: -abs(change.gain))
        self._turns = [c for c in changes[:_MOST_TURNS] if abs(c.gain) >= _LEAST_TURN]
        doubted = sorted(self._doubts, key=lambda s: (not self._is_in_a_turn(s), self._doubts[s]))
        taken_over = line.step_before(first_own_move(record))
        self._suspects = [step for step in doubted if step >= taken_over][:_MOST_JUDGED]

    def _follow(self, place: int, between: Chances) -> Iterator[_Change]:
        """Fill in one round's chances. Each seat's news multiplies its odds."""
        first, moves = self._line.first_steps[place], list(self._line.moves(place))
        last, viewer = first + len(moves), self._view.seat
        dealt = now = self.chances[first : last + 1] = between[place]
        news, acted = np.ones(len(dealt)), dict[int, int]()
        for step, value in self._values(first, moves).items():
            seat, before = moves[step - first].before.player, now
            news[seat] = (_odds(dealt + value) / _odds(dealt))[seat]
            shares = dealt.clip(_NEVER_SURE) * news ** (_OVERLAP if viewer is None else 1)
            now = self.chances[step : last + 1] = shares / shares.sum()
            drew = acted.get(seat) == step - 1 and moves[step - first - 1].action == DRAW_STOCK
            cause = "draw" if drew else "play" if seat in acted else "deal"
            yield _Change(step, acted.get(seat, step), cause, seat, (now - before)[seat])
            acted[seat] = step
        if place + 1 < len(between):
            self.chances[last], gains = between[place + 1], between[place + 1] - now
            seat = int(gains.argmax()) if viewer is None else viewer
            yield _Change(last, max(acted.values(), default=last), "showdown", seat, gains[seat])

    def _values(self, first: int, moves: list[Move]) -> dict[int, float]:
        """The critic's, by step, before each move whose hand is seen. It notes its doubts."""
        seen = {
            s: move for s, move in enumerate(moves, first) if self._view.sees(move.before.player)
        }
        if not seen:
            return {}
        observations = np.stack([m.before.observe(m.before.player) for m in seen.values()])
        masks = np.stack([move.before.action_mask() for move in seen.values()])
        rules = self._line.record.rules
        odds, values = champion(rules).evaluate(observations, masks)
        for (step, move), own in zip(seen.items(), odds, strict=True):
            if own[move.action] < own.max():
                self._doubts[step] = own[move.action]
        return dict(zip(seen, (_stretch(rules) * values).tolist(), strict=True))

    def _is_in_a_turn(self, step: int) -> bool:
        return any(turn.since <= step < turn.step for turn in self._turns)

    def _move(self, step: int) -> Move:
        """The one that is to be played at a step."""
        index = step - self._line.place_of(step)
        return next(self._line.record._moves(index, index + 1))

    def judge_some(self) -> None:
        """For a moment, judge moves that the champion would not have made, as a review does."""
        until = time.monotonic() + _JUDGING_SECONDS
        for step in self._suspects:
            if step not in self._verdicts and time.monotonic() < until:
                move, index = self._move(step), step - self._line.place_of(step)
                self._verdicts[step] = judge_move(move.before, move.action, index)

    def _mistakes(self) -> list[dict[str, Any]]:
        """The costliest, and any at a turning point. A wrong hand counts once, as in a review."""
        found, rules = dict[object, dict[str, Any]](), self._line.record.rules
        for step, verdict in sorted(self._verdicts.items()):
            if verdict:
                move = self._move(step)
                seat, kept = move.before.player, kept_by(move, self._line.place_of(step))
                mark = self._mark(_Change(step, step, "mistake", seat, -verdict.win_cost), move)
                found.setdefault(kept, mark | {"better": rules.action_name(verdict.better)})
        ranked = enumerate(sorted(found.values(), key=lambda mark: mark["gain"]))
        return [m for rank, m in ranked if rank < _MOST_MISTAKES or self._is_in_a_turn(m["step"])]

    def _mark(self, change: _Change, move: Move | None) -> dict[str, Any]:
        """`move` is to be played at a mistake's step, and was just played at any other's."""
        line, place = self._line, self._line.place_of(change.step)
        told = move and _scenes.told(self._view, move.before, move.after, move.action)
        index = change.step - place - (change.cause != "mistake")
        return change._asdict() | {
            "round": line.numbers[place],
            "told": told and told | {"inherited": index < first_own_move(line.record)},
        }

    def drawn(self) -> dict[str, Any]:
        """A fall that the seat's own mistakes mostly explain has their marks alone."""
        line, mistakes = self._line, self._mistakes()
        marks = list(mistakes)
        for turn in self._turns:
            own = [m for m in mistakes if m["seat"] == turn.seat]
            lost = sum(m["gain"] for m in own if turn.since <= m["step"] < turn.step)
            if turn.gain > 0 or lost > turn.gain / 2:
                is_moved = turn.cause in ("draw", "play")
                marks.append(self._mark(turn, self._move(turn.step - 1) if is_moved else None))
        return {
            "names": self._view.names,
            "seat": self._view.seat,
            "chances": self.chances.round(5),
            "rounds": line.rounds(),
            "turns": sorted(marks, key=lambda mark: (mark["step"], mark["cause"] == "mistake")),
            "to_judge": len(self._suspects) - len(self._verdicts),
        }


@functools.lru_cache(maxsize=16)
def course(record: Record, seat: int | None) -> Course:
    return Course(record, seat)
