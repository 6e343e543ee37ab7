"""Records as pandas tables, and as arrays for offline learning."""

import itertools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paynme_env import cards
from paynme_env._core.engine import reward_kind
from paynme_env._util.checks import whole_number
from paynme_env._util.files import FilePath
from paynme_env._util.imports import require
from paynme_env.batch import MAX_ENVS, BatchEnv
from paynme_env.game import Game
from paynme_env.records._record import Record, played
from paynme_env.rules import Rules

if TYPE_CHECKING:
    from pandas import DataFrame

# Tables

Rows = Iterator[tuple[Any, ...]]

_WHERE = {"match": "int64", "deal": "int64", "round": "int64", "seat": "int64", "player": "str"}
_MOVE = _WHERE | {"move": "int64", "action": "str"}
_ROUND = _WHERE | {
    "first": "bool",
    "went_out": "bool",
    "moves": "int64",
    "held": "str",
    "score": "int64",
    "total": "int64",
    "won": "bool",
}


def round_tables(path: FilePath, rows: int = 100_000) -> Iterator["DataFrame"]:
    """A row for each seat in each finished round, in pandas tables of at most `rows` rows.

    Bad lines are treated as in `read`. The columns are:

    - `match`: its place in the file, from 1.
    - `deal`, `round`: the round's place in the match, from 1, and its number in the rules.
    - `seat`, `player`: the seat, and its player's name.
    - `first`, `went_out`: whether the seat played first, and whether it went out or declared.
    - `moves`: how many actions it took in the round.
    - `held`: the cards that it held at the end.
    - `score`, `total`: its score in the round and its total after it, as the rules count them.
    - `won`: true in a match's last round, for the seats that share the win.
    """
    return _tables(path, _round_rows, _ROUND, rows)


def move_tables(path: FilePath, rows: int = 100_000) -> Iterator["DataFrame"]:
    """A row for each action, in pandas tables of at most `rows` rows.

    `move` is the action's place in the match, from 1, and `action` is its text. `match`, `deal`,
    `round`, `seat` and `player` are as in `round_tables`.
    """
    return _tables(path, _move_rows, _MOVE, rows)


def _round_rows(match: int, record: Record, game: Game) -> Rows:
    deal, first, moves = 1, game.player, [0] * record.rules.players
    for mover, _ in record._play(game):
        moves[mover] += 1
        if game.round_done and (result := game.last_round):
            totals, winners = game.scores, game.winners
            for seat, player in enumerate(record.players):
                where = match, deal, result.number, seat, player
                play = seat == first, seat == result.went_out, moves[seat]
                score = result.scores[seat], totals[seat], seat in winners
                yield *where, *play, cards.text(result.hands[seat]), *score
            deal, first, moves = deal + 1, game.player, [0] * len(moves)


def _move_rows(match: int, record: Record, game: Game) -> Rows:
    deal, number = 1, game.snapshot().round
    for move, (seat, _) in enumerate(record._play(game), 1):
        yield match, deal, number, seat, record.players[seat], move, record.actions[move - 1]
        if game.round_done:
            deal, number = deal + 1, game.snapshot().round


def _tables(
    path: FilePath, rows_of: Callable[[int, Record, Game], Rows], columns: dict[str, str], size: int
) -> Iterator["DataFrame"]:
    pandas, size = require("pandas", "notebooks"), whole_number("rows", size, 1, 2**31)

    matches = played(path, lambda match, record: list(rows_of(match, record, record.start())))

    def chunks(waiting: Rows) -> Iterator["DataFrame"]:
        for start in itertools.count(0, size):
            chunk = list(itertools.islice(waiting, size))
            if start and not chunk:  # a file with no rows gives one empty table
                return
            index = pandas.RangeIndex(start, start + len(chunk))
            yield pandas.DataFrame(chunk, index, list(columns)).astype(columns)

    return chunks(itertools.chain.from_iterable(matches))


# Arrays for offline learning
#
# A match is first played alone, which checks it and gives its rewards. Then it is cut into short
# stretches, and a `BatchEnv` plays many of those side by side for the observations and masks. So
# memory follows the batch's size, however long a match is.


_STRETCH = 64  # moves
_TRANSITION = np.dtype(
    [("action", "i8"), ("reward", "f4"), ("done", "?"), ("seat", "i8"), ("match", "i8")]
)


class Transitions(NamedTuple):
    """N moves in the order of the file.

    A seat's next observation is in the next row with the same `match` and `seat`. That row may be
    in the next batch.

    Attributes:
        observation: (N, size) int16, as the seat saw it before its action.
        action_mask: (N, actions) int8.
        action: (N,) int64.
        reward: (N,) float32, all that the seat earned from this action until its next. What it
            earned before its first action goes to that action.
        done: (N,) bool, whether this is the seat's last action of a finished match.
        seat: (N,) int64.
        match: (N,) int64, the match's place in the file, from 1.
        rules: those of all the batch's matches.
    """

    observation: NDArray[np.int16]
    action_mask: NDArray[np.int8]
    action: NDArray[np.int64]
    reward: NDArray[np.float32]
    done: NDArray[np.bool_]
    seat: NDArray[np.int64]
    match: NDArray[np.int64]
    rules: Rules


class _Stretch(NamedTuple):
    start: Game
    moves: NDArray[Any]


def transitions(
    path: FilePath, reward: str = "margin", rows: int = 16_384
) -> Iterator[Transitions]:
    """Every move of a file, in batches of at most `rows`. A change of rules starts a new batch."""
    reward_kind(reward)
    return _batches(path, reward, whole_number("rows", rows, 1, MAX_ENVS))


def _batches(path: FilePath, reward: str, rows: int) -> Iterator[Transitions]:
    waiting: list[_Stretch] = []
    count = 0
    length = min(rows, _STRETCH)
    for stretches in played(path, lambda match, record: _stretches(match, record, reward, length)):
        for stretch in stretches:
            if waiting and (
                count + len(stretch.moves) > rows or stretch.start.rules != waiting[0].start.rules
            ):
                yield _observed(waiting)
                waiting, count = [], 0
            waiting.append(stretch)
            count += len(stretch.moves)
    if waiting:
        yield _observed(waiting)


def _stretches(match: int, record: Record, reward: str, length: int) -> list[_Stretch]:
    game, moves = record.start(), np.zeros(len(record.actions), _TRANSITION)
    starts, seats, actions, payments = [game.copy()], [], [], []
    for move, (seat, action) in enumerate(record._play(game)):
        seats.append(seat)
        actions.append(action)
        if game.round_done:
            payments.append((move, game.rewards(reward)))
        if (move + 1) % length == 0:
            starts.append(game.copy())
    moves["seat"], moves["action"], moves["match"] = seats, actions, match
    for seat in set(seats):
        own = np.flatnonzero(moves["seat"] == seat)
        moves["done"][own[-1]] = game.done
        if payments:  # what a seat earns before its first action goes to that action
            latest = np.searchsorted(own, [move for move, _ in payments], "right") - 1
            np.add.at(moves["reward"], own[latest.clip(0)], [paid[seat] for _, paid in payments])
    firsts = range(0, len(moves), length)
    return [_Stretch(g, moves[i : i + length]) for g, i in zip(starts, firsts, strict=False)]


def _observed(stretches: list[_Stretch]) -> Transitions:
    rules, moves = stretches[0].start.rules, np.concatenate([part.moves for part in stretches])
    columns = {name: moves[name].copy() for name in _TRANSITION.names or ()}
    observation = np.empty((len(moves), rules.observation_size), np.int16)
    mask = np.empty((len(moves), rules.num_actions), np.int8)
    lengths = np.array([len(part.moves) for part in stretches])
    firsts = lengths.cumsum() - lengths
    env = BatchEnv(rules, len(stretches))
    step = env.reset(games=[part.start for part in stretches])
    for move in range(lengths.max()):
        live = move < lengths
        places, actions = firsts[live] + move, np.full(len(stretches), -1)
        observation[places], mask[places] = step.observation[live], step.action_mask[live]
        actions[live] = columns["action"][places]
        step = env.step(actions)
    return Transitions(observation, mask, **columns, rules=rules)
