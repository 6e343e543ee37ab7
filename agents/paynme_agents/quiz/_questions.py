"""A quiz's positions and the values of their moves, and the file that holds them."""

import functools
import gzip
import hashlib
import json
import os
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import msgspec

from paynme_agents._core.profile import PROFILES
from paynme_agents.text._agent import prompt
from paynme_env import Game, Rules, rules_from_dict
from paynme_env._core.state import DISCARD, DRAW_STOCK
from paynme_env._registry import game_name
from paynme_env._util.checks import shown
from paynme_env._util.files import FilePath, write_atomically
from paynme_env._util.stored import Format
from paynme_env.cards import NUM_CARDS
from paynme_env.records import Record
from paynme_env.rules import words_of

KINDS = DRAWS, DISCARDS, MELDS, GOING_OUT = "draws", "discards", "melds", "going out"
SUFFIX = ".json.gz"
_LARGEST_FILE = 2**30  # bytes, once it is unpacked


def kind_of(game: Game) -> str:
    """Of the decision that the player to act has."""
    legal, words, now = game.legal_actions(), words_of(game.rules), game.snapshot()
    if legal[0] < DISCARD:
        return DRAWS
    if any(words.goes_out(action, now) for action in legal):
        return GOING_OUT
    return MELDS if legal[-1] >= DISCARD + NUM_CARDS else DISCARDS


@dataclass(frozen=True)
class Question:
    """A position, and what each legal move there loses."""

    record: Record
    """The match up to the position."""
    kind: str
    """The choice is among "draws" or "discards", or it includes "melds" or "going out"."""
    losses: Mapping[str, float]
    """By move: the percentage points of the chance of winning the match that it gives up. The best
    move is first, with 0."""
    errors: Mapping[str, float]
    """By move: the standard error of its loss, from the luck of the play-outs."""

    @property
    def best(self) -> str:
        """The move that loses nothing."""
        return next(iter(self.losses))

    def game(self) -> Game:
        """The position, with its history. It holds the hidden cards too, so use `observe`."""
        return self._game.copy()

    @functools.cached_property
    def _game(self) -> Game:
        game = self.record.replay()
        if set(map(game.rules.action_name, game.legal_actions())) != set(self.losses):
            raise ValueError("the quiz is damaged: a question's moves are not the legal ones")
        return game

    def prompt(self) -> str:
        """What a language model is asked."""
        game = self.game()
        events, seen = game.events(game.player), game.observe(game.player)
        return prompt(game.rules, events, seen, game.legal_actions())


@dataclass(frozen=True, repr=False)
class Quiz:
    """A frozen set of questions, each from another match. They are in no order of difficulty."""

    name: str
    rules: Rules
    judge: str
    """The agent whose play-outs gave the values."""
    seed: int
    """From which `tools/make_quiz.py` made it."""
    questions: Sequence[Question]
    built_in: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By built-in agent: its answer to each question."""
    matches: int = 0
    """How many were searched for the questions."""

    @functools.cached_property
    def sha256(self) -> str:
        """Of the rules, the positions and their values."""
        asked = [(q.record.seed, q.record.actions, dict(q.losses)) for q in self.questions]
        return hashlib.sha256(json.dumps([self.rules.to_dict(), asked]).encode()).hexdigest()

    def save(self, path: FilePath) -> None:
        """Replace a file with the quiz, as gzipped JSON."""
        ids = self.rules._actions.by_name
        questions = [
            _StoredQuestion(
                seed=own.record.seed,
                players=list(own.record.players),
                actions=[ids[name] for name in own.record.actions],
                scores=list(own.record.scores),
                kind=own.kind,
                moves={name: (loss, own.errors[name]) for name, loss in own.losses.items()},
            )
            for own in self.questions
        ]
        about = self.name, self.rules.to_dict(), self.judge, self.seed, self.matches
        built_in = {agent: list(moves) for agent, moves in self.built_in.items()}
        stored = _FORMAT.to_dict(_StoredQuiz(*about, questions, built_in))
        text = json.dumps(stored, separators=(",", ":"))
        write_atomically(path, gzip.compress(text.encode(), mtime=0))

    def __repr__(self) -> str:
        return f"<Quiz {self.name}: {len(self.questions):,} questions, judged by {self.judge}>"


_Points = Annotated[float, msgspec.Meta(ge=0, le=200)]


class _StoredQuestion(msgspec.Struct):
    seed: int
    players: list[str]
    actions: list[Annotated[int, msgspec.Meta(ge=0)]]
    scores: list[int]
    kind: str
    moves: Annotated[dict[str, tuple[_Points, _Points]], msgspec.Meta(min_length=2)]


class _StoredQuiz(msgspec.Struct):
    name: str
    rules: dict[str, Any]
    judge: str
    seed: int
    matches: int
    questions: Annotated[list[_StoredQuestion], msgspec.Meta(min_length=1)]
    built_in: dict[str, list[str]]


_FORMAT = Format("a quiz", _StoredQuiz, "paynme-quiz")


def shipped() -> dict[str, Path]:
    """The files in the package by their names. A game's newest is its last."""
    files = (file for own in PROFILES.values() for file in own.folder.glob(f"*-quiz-*{SUFFIX}"))
    named = {file.name.removesuffix(SUFFIX): file for file in files}
    return dict(sorted(named.items(), key=lambda item: (len(item[0]), item[0])))


def load(quiz: FilePath = "pay-me") -> Quiz:
    """A game's newest quiz, a quiz by its name, such as "gin-quiz-1", or one from a file.

    A file is gzipped JSON of at most 1 GB, with the `format` "paynme-quiz" and the `version` 1.
    Each of its `questions` has its match's `seed`, `players`, `scores` and `actions` as ids, its
    `kind`, and its `moves`, each with its loss and that loss's standard error.
    """
    if not isinstance(quiz, str | os.PathLike):
        raise ValueError(f"a quiz is a game, a name or a file, not {shown(quiz)}")
    files = shipped()
    files |= {re.sub(r"-quiz-\d+$", "", name): file for name, file in files.items()}
    if isinstance(quiz, str) and (file := files.get(game_name(quiz).lower())):
        return _read(file)
    if not os.path.isfile(quiz):
        raise ValueError(f"there is no quiz {os.fspath(quiz)!r}: name a file or {', '.join(files)}")
    return _read(Path(quiz))


def _read(path: Path) -> Quiz:
    try:
        with gzip.open(path) as file:
            text = file.read(_LARGEST_FILE)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is damaged, or is not a quiz: {error}") from None
    stored = _FORMAT.from_json(text, path)
    try:
        rules = rules_from_dict(stored.rules)
        questions = tuple(_question(rules, own) for own in stored.questions)
        for agent, moves in stored.built_in.items():
            are_legal = all(move in own.losses for move, own in zip(moves, questions, strict=False))
            if not are_legal or len(moves) != len(questions):
                raise ValueError(f"the answers of {agent!r} do not fit the questions")
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    about = stored.name, rules, stored.judge, stored.seed
    return Quiz(*about, questions, stored.built_in, stored.matches)


def _question(rules: Rules, stored: _StoredQuestion) -> Question:
    if stored.kind not in KINDS:
        raise ValueError(f"no question is of the kind {shown(stored.kind)}")
    if max(stored.actions, default=DRAW_STOCK) >= rules.num_actions:
        raise ValueError(f"{rules.title} has no action {max(stored.actions)}")
    names = rules.action_names
    actions = [names[action] for action in stored.actions]
    record = Record(rules, stored.seed, stored.players, actions, stored.scores)
    moves = sorted(stored.moves.items(), key=lambda item: item[1][0])
    losses, errors = ({name: pair[place] for name, pair in moves} for place in (0, 1))
    return Question(record, stored.kind, losses, errors)
