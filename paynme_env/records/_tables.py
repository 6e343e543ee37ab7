"""Records as pandas tables, and as arrays for offline learning."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paynme_env import cards
from paynme_env._core.engine import reward_kind
from paynme_env._util.checks import shown, whole_number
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
    [
        ("action", "i8"),
        ("reward", "f4"),
        ("done", "?"),
        ("seat", "i8"),
        ("match", "i8"),
        ("truncated", "?"),
        ("returns", "f4"),
        ("player", "O"),
        ("ahead", "i8"),  # the rows to the seat's next move, if that is in the same stretch
    ]
)


class Transitions(NamedTuple):
    """N moves in the order of the file.

    Attributes:
        observation: (N, size) int16, as the seat saw it before its action.
        action_mask: (N, actions) int8.
        action: (N,) int64.
        reward: (N,) float32, all that the seat earned from this action until its next, within the
            episode. What it earned there before its first action goes to that action.
        done: (N,) bool, whether this is the seat's last action of a finished episode.
        seat: (N,) int64.
        match: (N,) int64, the match's place in the file, from 1.
        rules: those of all the batch's matches.
        next_observation: (N, size) int16, at the seat's next action in the match. After its last,
            this is what the seat sees where the record stops.
        next_action_mask: (N, actions) int8, likewise. It is all 0 if the seat is not to act there.
        truncated: (N,) bool, whether this is the seat's last action of an unfinished episode.
        returns: (N,) float32, the sum of the seat's `reward` from this action to its last of the
            episode, with no discount.
        player: (N,) `str` objects, the seat's name in `Record.players`. The arena writes the
            agent's name there.
    """

    observation: NDArray[np.int16]
    action_mask: NDArray[np.int8]
    action: NDArray[np.int64]
    reward: NDArray[np.float32]
    done: NDArray[np.bool_]
    seat: NDArray[np.int64]
    match: NDArray[np.int64]
    rules: Rules
    next_observation: NDArray[np.int16]
    next_action_mask: NDArray[np.int8]
    truncated: NDArray[np.bool_]
    returns: NDArray[np.float32]
    player: NDArray[Any]


_View = tuple[NDArray[np.int16], NDArray[np.int8]]  # a seat's observation and mask


class _Stretch(NamedTuple):
    start: Game
    moves: NDArray[Any]
    beyond: dict[int, _View]  # what follows each seat's last move of the stretch, by its row


def transitions(
    path: FilePath, reward: str = "margin", rows: int = 16_384, *, episode: str = "match"
) -> Iterator[Transitions]:
    """Every move of a file, in batches of at most `rows`. A change of rules starts a new batch.

    Args:
        reward: "margin", "points" or "win".
        episode: "match" or "round". The reward "win" needs "match". What a seat earns in an
            episode in which it never acts is in no row.
    """
    reward_kind(reward)
    if not isinstance(episode, str) or episode not in ("match", "round"):
        raise ValueError(f"episode must be match or round, not {shown(episode)}")
    if episode == "round" and reward == "win":
        raise ValueError('the reward "win" is paid for a match, so it needs episode="match"')
    return _batches(path, reward, episode == "round", whole_number("rows", rows, 1, MAX_ENVS))


def _batches(path: FilePath, reward: str, by_round: bool, rows: int) -> Iterator[Transitions]:
    waiting: list[_Stretch] = []
    count = 0
    cut = functools.partial(_stretches, reward, by_round, min(rows, _STRETCH))
    for stretches in played(path, cut):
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


def _stretches(
    reward: str, by_round: bool, length: int, match: int, record: Record
) -> list[_Stretch]:
    game, moves = record.start(), np.zeros(len(record.actions), _TRANSITION)
    stretches = [_Stretch(game.copy(), moves[:length], {})]
    seats, actions, payments = [], [], []
    latest: dict[int, int] = {}  # each seat's last move

    def note_next_view(seat: int) -> None:
        stretch, row = divmod(latest[seat], length)
        mask = game.action_mask() * (seat == game.player)
        stretches[stretch].beyond[row] = game.observe(seat), mask

    for move, (seat, action) in enumerate(record._play(game)):
        seats.append(seat)
        actions.append(action)
        latest[seat], played_moves = move, move + 1
        if game.round_done:
            payments.append((move, game.rewards(reward)))
        if played_moves % length == 0:
            stretches.append(_Stretch(game.copy(), moves[played_moves:][:length], {}))
        if (mover := game.player) in latest and latest[mover] // length < len(stretches) - 1:
            note_next_view(mover)
    moves["seat"], moves["action"], moves["match"] = seats, actions, match
    for seat in latest:
        note_next_view(seat)
        own = np.flatnonzero(moves["seat"] == seat)
        moves["player"][own] = np.array(record.players[seat], object)
        moves["ahead"][own[:-1]] = np.diff(own) * (np.diff(own // length) == 0)
        _pay(moves, own, [(move, paid[seat]) for move, paid in payments], by_round, game.done)
    return [stretch for stretch in stretches if len(stretch.moves)]


def _pay(
    moves: NDArray[Any],
    own: NDArray[np.int64],
    payments: list[tuple[int, float]],
    by_round: bool,
    is_over: bool,
) -> None:
    """Fill in one seat's rewards, returns and ends. `own` are its moves; a payment ends a round."""
    round_ends = [move for move, _ in payments]
    ends = round_ends if by_round else round_ends[-1:] * is_over
    episodes = np.searchsorted(ends, own)
    for move, paid in payments:
        if len(rows := own[episodes == np.searchsorted(ends, move)]):
            row = rows[max(0, np.searchsorted(rows, move, "right") - 1)]
            moves["reward"][row] += paid
            moves["returns"][rows[rows <= row]] += paid
    is_last = np.append(np.diff(episodes) != 0, True)
    moves["done"][own] = is_last & (episodes < len(ends))
    moves["truncated"][own] = is_last & (episodes == len(ends))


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
    following = np.arange(len(moves)) + columns.pop("ahead")
    next_observation, next_mask = observation[following], mask[following]
    for first, part in zip(firsts, stretches, strict=True):
        for row, view in part.beyond.items():
            next_observation[first + row], next_mask[first + row] = view
    columns |= {"next_observation": next_observation, "next_action_mask": next_mask}
    return Transitions(observation, mask, **columns, rules=rules)
