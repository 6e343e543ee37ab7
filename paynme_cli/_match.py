"""A session in the terminal: asks the person for moves, and tells what happens."""

import contextlib
import io
import itertools
import os
import shutil
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path

from paynme_agents.session import Move, Session
from paynme_cli._terminal import show
from paynme_cli.hint import chance_of
from paynme_env import Game, IllegalActionError, cards, records
from paynme_env._util.checks import shown
from paynme_env._util.text import printable, table_lines
from paynme_env.records import Record
from paynme_env.render._scene import View
from paynme_env.render._text import scoring, sentence, table
from paynme_env.rules import words_of

_HINTS = 5
_WIDTH = 79
_HELP = """\
Moves: {forms}
Short forms: s draws from the stock, p takes the pile's top card, and a card alone discards it.
Also: hint, undo, score, rules, table, help, quit. Every move is saved."""

# The file that keeps the match


class SaveFile:
    """Writes only over an earlier point of its own match, so that nothing else is ever lost."""

    def __init__(self, path: Path, holding: Record | None = None) -> None:
        self.path = path
        self._known = holding.to_json().encode() if holding else b""

    @classmethod
    def new(cls, path: Path) -> "SaveFile":
        """Claim a name. Raises `FileExistsError` if it is taken."""
        path.touch(exist_ok=False)
        return cls(path)

    @classmethod
    def first_free(cls, path: Path) -> "SaveFile":
        """Claim `match.jsonl`, else `match-2.jsonl`, and so on."""
        number, choice = 1, path
        while True:
            with contextlib.suppress(FileExistsError):
                return cls.new(choice)
            number += 1
            choice = path.with_stem(f"{path.stem}-{number}")

    def save(self, record: Record) -> None:
        """If the file holds anything else, `path` moves to a free name beside it."""
        data = record.to_json().encode()
        with contextlib.suppress(FileNotFoundError):
            if self.path.read_bytes().strip() not in (self._known, data):
                self.path, self._known = self.first_free(self.path).path, b""
        records.write(os.path.realpath(self.path), [record])
        self._known = data


def only_record(path: Path) -> Record:
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is no plain file, so a match cannot be kept in it")
    found = list(itertools.islice(records.read(path), 2))
    if len(found) != 1:
        amount = "several matches" if found else "no match"
        raise ValueError(f"{path} holds {amount}; --resume takes a file with one")
    return found[0]


# What a person may type for a move, and what it means.


_SHORT_FORMS = {
    **dict.fromkeys(("s", "stock"), "draw stock"),
    **dict.fromkeys(("p", "pile", "take", "draw pile"), "draw discard"),
}


def _legal(game: Game) -> list[str]:
    return [game.rules.action_name(action) for action in game.legal_actions()]


def _choices(game: Game) -> str:
    short = {"draw stock": "draw stock (s)", "draw discard": "draw discard (p)"}
    names = ("discard CARD" if n.startswith("discard") else n for n in _legal(game))
    glued = (short.get(name, name).replace(" ", "\xa0") for name in dict.fromkeys(names))
    lines = textwrap.fill("You may: " + ", ".join(glued), _WIDTH, subsequent_indent="  ")
    return lines.replace("\xa0", " ")


def _meaning(game: Game, typed: str) -> str:
    """The action's own text for a short form. Anything else is left for the game to judge."""
    typed = typed.translate(str.maketrans("*[]", "   ")).strip()
    if typed in _SHORT_FORMS:
        return _SHORT_FORMS[typed]
    actions = words_of(game.rules).actions
    for verb in actions.verbs:
        first_two = verb.split()[:2]
        typed = typed.replace("".join(first_two), " ".join(first_two))
    try:
        begun, named = actions.split(typed)
    except ValueError:
        return typed
    if not begun and len(named) < 2:
        return f"discard {cards.text(named)}" if named else typed
    ways = [
        name
        for name, form, own in zip(actions.names, actions.forms, actions.cards, strict=True)
        if own == named and form.verb.startswith(begun)
    ]
    legal = [way for way in ways if way in _legal(game)] or ways[:1] or [typed]
    if len(legal) > 1:
        raise IllegalActionError(f"{shown(typed)} can be `{'` or `'.join(legal)}`: say which")
    return legal[0]


# The match


class Match:
    """Only a terminal is asked to go on or to confirm. Each piped line is a move or a command."""

    def __init__(self, session: Session, file: SaveFile) -> None:
        self._session, self._file = session, file
        self._rules = session.record.rules
        self._view = View.of(session.game, session.seat, session.record.players)
        self._at_a_terminal = sys.stdin is not None and sys.stdin.isatty()
        self._save_failed = False
        self._reference: dict[str, Callable[[], None]] = {
            **dict.fromkeys(("help", "?"), self._help),
            **dict.fromkeys(("score", "scores"), self._score),
            "rules": self._explain,
        }

    def play(self) -> None:
        """Until the match ends. Quitting raises `EOFError`, as the end of the input does."""
        session = self._session
        _prepare_input()
        self._save()
        self._help()
        if not session.persons_turn:
            self._show_table()
        while not session.over:
            move = self._person_moves() if session.persons_turn else session.agent_moves()
            self._save()
            show("  " + sentence(self._view, move.before, move.after, move.action))
            if move.after.round_done:
                self._end_round(move)

    def _save(self) -> None:
        file, path = self._file, self._file.path
        try:
            file.save(self._session.record)
        except OSError as error:
            if not self._save_failed:
                show(printable(f"The match cannot be saved for now: {error}"))
            self._save_failed = True
        if file.path != path:
            show(printable(f"{path} holds more than this match: saving to {file.path}."))

    def _end_round(self, move: Move) -> None:
        result = "\n" + scoring(self._view.showdown(move.after, move.before))
        self._show_pages(result)
        while self._at_a_terminal and not self._session.over:
            typed = _read("Press Enter for the next round. ")
            if typed in self._reference:
                self._reference[typed]()
            elif typed == "table":
                self._show_pages(result)
            elif typed != "undo" or self._undo():
                break
        if not self._session.over and not self._session.persons_turn:
            self._show_table()

    def _person_moves(self) -> Move:
        commands = self._reference | {"hint": self._hint, "h": self._hint}
        commands["table"] = self._show_table
        warned_of = None
        self._show_table()
        while True:
            show(_choices(self._session.game))
            typed = _read("> ")
            if typed in commands:
                commands[typed]()
            elif typed == "undo":
                if self._undo():
                    warned_of = None
                    self._show_table()
            elif typed:
                try:
                    action = self._rules.action_id(_meaning(self._session.game, typed))
                    missed = self._session.missed_way_out(action)
                except ValueError as error:
                    _say(f"No: {error}.")
                    continue
                if missed and action != warned_of:
                    self._warn(missed)
                    if self._at_a_terminal:
                        warned_of = action
                        continue
                return self._session.person_moves(action)

    def _warn(self, missed: tuple[str, ...]) -> None:
        way = ", then ".join(f"`{name}`" for name in missed)
        if self._at_a_terminal:
            _say(f"You can go out with {way}. To play your move anyway, type it again.")
        else:
            _say(f"You could have gone out with {way}; undo takes a move back.")

    def _undo(self) -> bool:
        try:
            taken_back = self._session.undo()
        except IllegalActionError as error:
            _say(f"No: {error}.")
            return False
        self._save()
        show(f"  you took back `{taken_back}`; the record notes the undo")
        return True

    def _show_table(self) -> None:
        show("\n" + table(self._view.scene(self._session.game)))

    def _show_pages(self, text: str) -> None:
        """A terminal gets one screenful at a time."""
        height = max(shutil.get_terminal_size().lines - 3, 1)  # a prompt follows the last
        for number, line in enumerate(text.splitlines()):
            if self._at_a_terminal and number and number % height == 0:
                _read("Press Enter for more. ")
            show(line)

    def _help(self) -> None:
        show(_filled(_HELP.format(forms=words_of(self._rules).example_moves)))

    def _explain(self) -> None:
        self._show_pages(_filled(self._rules.explain()))

    def _score(self) -> None:
        rows = [("Round", *self._view.names)]
        rows += [(str(r.number), *map(str, r.scores)) for r in self._session.score_sheet()]
        rows.append(("Total", *map(str, self._session.record.scores)))
        aim = "Penalties: the lowest" if self._rules.sign < 0 else "Scores: the highest"
        goal = words_of(self._rules).goal()
        lines = [f"{aim} total wins. {goal}".strip()]
        lines += table_lines(rows, "<" + ">" * self._rules.players)
        self._show_pages("\n".join(f"  {line}" for line in lines))

    def _hint(self) -> None:
        rows = [("Move", "Points", "95% interval", "Wins the match")]
        for move in self._session.hints()[:_HINTS]:
            low, high = move.interval
            rows.append(
                (move.name, f"{move.points:+.1f}", f"{low:+.1f} to {high:+.1f}", chance_of(move))
            )
        show("  The advised move is first. Points are this round's, less the others' mean.")
        for line in table_lines(rows, "<><>"):
            show(f"  {line}")


def _filled(text: str) -> str:
    lines = text.splitlines()
    return "\n".join(textwrap.fill(line, _WIDTH, subsequent_indent="  ") for line in lines)


def _say(text: str) -> None:
    show(textwrap.fill(printable(text), _WIDTH))


def _read(prompt: str) -> str:
    typed = " ".join(input(prompt).replace("\ufeff", "").lower().split())
    if typed in ("quit", "q", "exit"):
        raise EOFError
    return typed


def _prepare_input() -> None:
    """Bytes that are not text become a mistake like any other, and the arrow keys work."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        with contextlib.suppress(io.UnsupportedOperation):
            sys.stdin.reconfigure(errors="replace")
    if sys.stdin is None:
        raise EOFError
    if sys.stdin.isatty():
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401
