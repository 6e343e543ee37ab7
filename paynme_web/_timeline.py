"""A record as a line of steps: each deal, and the table after each move.

The move that ends a round gives two steps, its showdown and the next deal. So a step's number is
the moves before it plus the rounds before it.
"""

import bisect
import functools
from collections.abc import Iterator
from typing import Any

from paynme_agents.session import Move
from paynme_env import Game
from paynme_env._kit.scenes import Scene, View, plain_name
from paynme_env.records import Record
from paynme_env.rules import RoundResult


class Timeline:
    """`place` counts a match's rounds from 0. Making one checks the record by playing it."""

    def __init__(self, record: Record) -> None:
        self.record, self.over = record, record.replay().done
        self.results: list[RoundResult] = []
        self._ids = [*map(_ids(record.rules.action_names).__getitem__, record.actions)]
        game = record.start()
        self.starts, self.numbers = [0], [game.snapshot().round]  # by place
        for move, action in enumerate(self._ids, 1):
            game.step(action)
            if game.round_done and (result := game.last_round):
                self.results.append(result)
                if not game.done:
                    self.starts.append(move)
                    self.numbers.append(game.snapshot().round)
        self.first_steps = [move + place for place, move in enumerate(self.starts)]
        self.last_step = len(self._ids) + len(self.starts) - 1

    def place_of(self, step: int) -> int:
        return bisect.bisect_right(self.first_steps, step) - 1

    def step_before(self, move: int) -> int:
        """The step at which that move is to be played."""
        return move + bisect.bisect_right(self.starts, move) - 1

    def game(self, moves: int) -> Game:
        game = self.record.start()
        for action in self._ids[:moves]:
            game.step(action)
        return game

    def scene(self, view: View, step: int) -> Scene:
        place = self.place_of(step)
        move = step - place
        game = self.game(move)
        if game.round_done and move > self.starts[place]:
            return view.showdown(game, self.game(move - 1))
        return view.scene(game)

    def moves(self, place: int) -> Iterator[Move]:
        """Those of one round."""
        first, end = [*self.starts, len(self._ids)][place : place + 2]
        before = self.game(first)
        for action in self._ids[first:end]:
            after = before.copy()
            after.step(action)
            yield Move(before, action, after)
            before = after

    def sheet(self, rounds: int | None = None) -> list[dict[str, Any]]:
        return [
            {"round": result.number, "scores": result.scores, "went_out": result.went_out}
            for result in self.results[:rounds]
        ]

    def marks(self) -> list[dict[str, Any]]:
        return [
            {"kind": plain_name(mark.kind), "step": self.step_before(mark.move)}
            for mark in self.record.marks
        ]


@functools.cache
def _ids(names: tuple[str, ...]) -> dict[str, int]:
    return {name: action for action, name in enumerate(names)}


@functools.lru_cache(maxsize=16)
def timeline(record: Record) -> Timeline:
    return Timeline(record)
