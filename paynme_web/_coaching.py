"""Hints that sharpen each time they are asked for, and reviews that are made in the background."""

import dataclasses
import functools
import json
import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents.advice import Position
from paynme_agents.coach import Coach, reading, taken_as_given
from paynme_agents.review import review
from paynme_agents.session import TAKEN_OVER, first_own_move
from paynme_env import Rules, cards
from paynme_env._util.checks import shown
from paynme_env.records import Mark, Record
from paynme_env.render._scene import View
from paynme_web import _scenes
from paynme_web._scenes import timeline

_SHARPEN_SECONDS = 0.3
_WAIT_SECONDS = 0.4
_one_hint_at_a_time = threading.Lock()


def hint(rules: Rules, observation: NDArray[np.int16], pile: tuple[int, ...]) -> dict[str, Any]:
    """It is made from the observation and the pile alone, so it cannot tell of a hidden card."""
    with _one_hint_at_a_time:
        return _sharpened(rules, _coach(rules, observation.tobytes(), pile))


def _sharpened(rules: Rules, coach: Coach) -> dict[str, Any]:
    found = coach.sharpen(_SHARPEN_SECONDS)
    moves = [dataclasses.asdict(m) | _scenes.action(rules, m.action) for m in found.moves]
    return {"deals": found.deals, "done": found.done, "notes": found.notes, "moves": moves}


def analysis(rules: Rules, given: dict[str, Any]) -> dict[str, Any]:
    """The hint for a position from a real table. If it fits several readings, only those."""
    for name in given.keys() - Position.fields_in(rules):
        raise ValueError(f"a position of {rules.title} has no {shown(name)}")
    if not given.get("hand"):
        raise ValueError("pick the cards of your hand first")
    fitting = Position(**given).readings(rules)
    readings = [{"round": p.round, "moment": p.moment, "words": reading(rules, p)} for p in fitting]
    if len(fitting) > 1:
        return {"readings": readings, "done": True}
    (position,) = fitting
    with _one_hint_at_a_time:
        found = _sharpened(rules, _coach_of_position(rules, json.dumps(given)))
    return found | {
        "readings": readings,
        "given": list(taken_as_given(rules, position)),
        "hand": _scenes.arranged(rules, position.round or 1, cards.ids(position.hand)),
    }


@functools.lru_cache(maxsize=8)
def _coach(rules: Rules, observation: bytes, pile: tuple[int, ...]) -> Coach:
    return Coach(rules, np.frombuffer(observation, np.int16).copy(), pile=pile)


@functools.lru_cache(maxsize=8)
def _coach_of_position(rules: Rules, fields: str) -> Coach:
    return Coach(rules, Position(**json.loads(fields)))


class _Reviewing(threading.Thread):
    def __init__(self, record: Record, seat: int, places: tuple[int, ...]) -> None:
        super().__init__(daemon=True)
        self._asked = record, seat, places
        self.progress = 0, 0
        self.outcome: dict[str, Any] | Exception | None = None
        self.start()

    def run(self) -> None:
        record, seat, places = self._asked
        try:
            found = review(record, seat, rounds=places, progress=self._note).to_dict()
            line = timeline(record)
            view = View.of(record.start(), seat, record.players)
            for mistake in found["mistakes"]:
                step = mistake["step"] = line.step_before(mistake["move"])
                mistake["position"] = _scenes.drawn(line.scene(view, step))
            self.outcome = found
        except Exception as error:  # the request that asks next raises it
            self.outcome = error

    def _note(self, done: int, total: int) -> None:
        self.progress = done, total


_reviewing = functools.lru_cache(maxsize=32)(_Reviewing)


def reviewed(record: Record, seat: int, place: int | None) -> dict[str, Any]:
    """The review if it is ready, and else how far it is. Only finished rounds are reviewed."""
    line = timeline(record)
    finished = range(1, len(line.results) + 1)
    if not finished or place not in (None, *finished):
        raise ValueError("a round can be reviewed once it is over: finish it first")
    places = tuple(finished) if place is None else (place,)
    moves = [*line.starts, len(record.actions)][places[-1]]
    game = line.game(moves)  # what came later must not start the same review again
    marks = [Mark(TAKEN_OVER, min(first_own_move(record), moves))]
    so_far = dataclasses.replace(
        record, actions=record.actions[:moves], scores=game.scores, marks=marks
    )
    work = _reviewing(so_far, seat, places)
    work.join(_WAIT_SECONDS)
    if isinstance(work.outcome, Exception):
        raise work.outcome
    return {"review": work.outcome, "progress": work.progress}
