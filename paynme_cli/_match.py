"""A match in the terminal: asks a person and the agents for moves, and tells what happens."""

import contextlib
import io
import sys
import textwrap
from collections.abc import Iterator

import numpy as np

from paynme_agents import Agent, make_agent
from paynme_cli._save_file import SaveFile
from paynme_cli._terminal import printable, show
from paynme_env import Game, IllegalActionError, cards
from paynme_env._kit.checks import shown
from paynme_env._kit.rulebook import words_of
from paynme_env._kit.scenes import View, sentence, table_text
from paynme_env._kit.text import table_lines
from paynme_env.records import Record

PERSON = "you"
_HINTS = 5
_SHORT_FORMS = {
    **dict.fromkeys(("s", "stock"), "draw stock"),
    **dict.fromkeys(("p", "pile", "take", "draw pile"), "draw discard"),
}
_HELP = """\
Moves: {forms}
Short forms: s draws from the stock, p takes the pile's top card, and a card alone discards it.
Also: hint, table, help, quit. The match is saved after every move."""


class Match:
    """Goes on from a record. The person has `seat`; the other names are made into agents.

    `record` is replaced only after a whole move, so it is sound whenever Ctrl-C comes.
    """

    def __init__(self, record: Record, seat: int) -> None:
        self.record, self.seat = record, seat
        self._game = record.start()
        self._view = View.of(self._game, seat, record.players)
        self._agents: dict[int, Agent] = {
            index: make_agent(name, record.rules, self._seed(index))
            for index, name in enumerate(record.players)
            if index != seat
        }
        self._save_failed = False
        for action in record.actions:
            if getattr(self._agents.get(self._game.player), "stateful", False):
                self._agent_moved()  # it sees the match again; the record says what it played
            self._game.step(action)

    @property
    def over(self) -> bool:
        return self._game.done

    def play(self, file: SaveFile) -> None:
        """Until the match ends or the person quits."""
        _prepare_input()
        self._save(file)
        self._help()
        if self._game.player != self.seat:
            self._show_table()
        while not self.over:
            after = self._person_moved() if self._game.player == self.seat else self._agent_moved()
            if after is None:
                return
            before, self._game = self._game, after
            self.record = after.record(self.record.players)
            self._save(file)
            self._tell(before, after)

    def _seed(self, use: int) -> int:
        """A seed that says nothing of the deals."""
        return int(np.random.SeedSequence([self.record.seed, use]).generate_state(1)[0])

    def _save(self, file: SaveFile) -> None:
        path = file.path
        try:
            file.save(self.record)
        except OSError as error:
            if not self._save_failed:
                show(printable(f"The match cannot be saved for now: {error}"))
            self._save_failed = True
        if file.path != path:
            show(printable(f"{path} holds more than this match: saving to {file.path}."))

    def _tell(self, before: Game, after: Game) -> None:
        action = after.rules.action_id(self.record.actions[-1])
        show("  " + sentence(self._view, before, after, action))
        if after.round_done:
            show("\n" + table_text.scoring(self._view.showdown(after)))
            if not after.done and after.player != self.seat:
                self._show_table()

    def _show_table(self) -> None:
        show("\n" + table_text.table(self._view.scene(self._game)))

    def _help(self) -> None:
        lines = _HELP.format(forms=words_of(self._game.rules).actions.examples).splitlines()
        show("\n".join(textwrap.fill(line, 79, subsequent_indent="  ") for line in lines))

    def _agent_moved(self) -> Game:
        game, seat = self._game.copy(), self._game.player
        try:
            chosen = self._agents[seat].act(game.observe(seat)[None], game.action_mask()[None])
            if np.shape(chosen) != (1,):
                raise ValueError(f"act must give shape (1,) here, not {np.shape(chosen)}")
            game.step(np.asarray(chosen)[0])
        except Exception as error:
            who = f"agent {self.record.players[seat]} in seat {seat}"
            raise ValueError(f"{who} failed: {type(error).__name__}: {error}") from error
        return game

    def _person_moved(self) -> Game | None:
        """The game after a legal move, or None to quit."""
        commands = {"hint": self._hint, "table": self._show_table, "help": self._help}
        commands |= {"h": self._hint, "?": self._help}
        self._show_table()
        while True:
            show(self._choices())
            typed = " ".join(input("> ").replace("\ufeff", "").lower().split())
            if typed in ("quit", "q", "exit"):
                return None
            if typed in commands:
                commands[typed]()
            elif typed:
                game = self._game.copy()
                try:
                    game.step(self._meaning(typed))
                except IllegalActionError as error:
                    show(textwrap.fill(printable(f"No: {error}."), 79))
                else:
                    return game

    def _legal(self) -> Iterator[str]:
        return map(self._game.rules.action_name, self._game.legal_actions())

    def _choices(self) -> str:
        short = {"draw stock": "draw stock (s)", "draw discard": "draw discard (p)"}
        names = ("discard CARD" if n.startswith("discard") else n for n in self._legal())
        glued = (short.get(name, name).replace(" ", "\xa0") for name in dict.fromkeys(names))
        lines = textwrap.fill("You may: " + ", ".join(glued), 79, subsequent_indent="  ")
        return lines.replace("\xa0", " ")

    def _meaning(self, typed: str) -> str:
        """The action's own text for a short form. Anything else is left for the game to judge."""
        typed = typed.translate(str.maketrans("*[]", "   ")).strip()
        if typed in _SHORT_FORMS:
            return _SHORT_FORMS[typed]
        actions = words_of(self._game.rules).actions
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
        legal = [way for way in ways if way in self._legal()] or ways[:1] or [typed]
        if len(legal) > 1:
            raise IllegalActionError(f"{shown(typed)} can be `{'` or `'.join(legal)}`: say which")
        return legal[0]

    def _hint(self) -> None:
        from paynme_agents.advice import advise

        game = self._game
        moves = advise(game.rules, game.observe(self.seat), seed=self._seed(self.seat))[:_HINTS]
        rows = [("Move", "Points", "95% interval")]
        for move in moves:
            low, high = move.interval
            rows.append((move.name, f"{move.points:+.1f}", f"{low:+.1f} to {high:+.1f}"))
        show("  Expected points this round, less the others' mean. More is better.")
        for line in table_lines(rows, "<><"):
            show(f"  {line}")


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
