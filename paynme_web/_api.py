"""All that the page may ask. Asking twice never does anything twice, so the page may retry."""

import dataclasses
from collections.abc import Callable
from typing import Any

from paynme_agents.advice import Position
from paynme_agents.session import PERSON, Session, persons_seat
from paynme_env import Game, cards
from paynme_env._kit.checks import shown, whole_number
from paynme_env.records import Mark, Record
from paynme_web import _asked, _coaching, _playing, _replay, _scenes
from paynme_web._files import PAGE_SIZE, UPLOAD_LIMIT, Files
from paynme_web._matches import TAKEN_OVER, Matches, check_open, is_open, version
from paynme_web._offer import Offer
from paynme_web._timeline import timeline

Answer = dict[str, Any]
CALLS = (
    *("games", "rules", "library", "page"),
    *("start", "state", "version", "move", "advance", "undo", "reveal"),
    *("frame", "take_over", "hint", "review", "analyse"),
)


@dataclasses.dataclass(frozen=True)
class Api:
    offer: Offer
    matches: Matches
    files: Files

    # Choosing:

    def games(self, asked: _asked.Asked) -> Answer:
        return {"games": self.offer.games()}

    def rules(self, asked: _asked.Choice) -> Answer:
        return self.offer.about(self.offer.rules(asked))

    def library(self, asked: _asked.Asked) -> Answer:
        files = self.files.listed()
        return {"matches": self.matches.listed(), "files": files, "upload_limit": UPLOAD_LIMIT}

    def page(self, asked: _asked.Page) -> Answer:
        name, count, found = self.files.page(asked.file, asked.start)
        matches = [self._summary(record) for record in found]
        return {"name": name, "count": count, "page_size": PAGE_SIZE, "matches": matches}

    def _summary(self, record: Record | str) -> Answer:
        try:
            return {"fault": record} if isinstance(record, str) else self.matches.summary(record)
        except ValueError as error:
            return {"fault": str(error)}

    # Playing:

    def start(self, asked: _asked.NewMatch) -> Answer:
        rules = self.offer.rules(asked.choice)
        names = [PERSON, *self.offer.checked(rules, asked.opponents)]
        self.matches.start(asked.match, Game(rules).record(names))
        return {}

    def state(self, asked: _asked.Match) -> Answer:
        return self._after(asked.match, None, lambda session: None)

    def version(self, asked: _asked.Match) -> Answer:
        return {"version": version(self.matches.record(asked.match))}

    def move(self, asked: _asked.Move) -> Answer:
        return self._after(asked.match, asked.version, lambda s: s.person_moves(asked.move))

    def advance(self, asked: _asked.Turn) -> Answer:
        return self._after(asked.match, asked.version, Session.agent_moves)

    def undo(self, asked: _asked.Turn) -> Answer:
        return self._after(asked.match, asked.version, Session.undo)

    def _after(self, match: str, at: str | None, change: Callable[[Session], object]) -> Answer:
        with self.matches.session(match, at) as session:
            change(session)
            return _playing.state(session) | {"title": self.offer.title(session.record.rules)}

    def reveal(self, asked: _asked.Reveal) -> Answer:
        self.matches.reveal(asked.match, asked.what)
        return {}

    # Replaying:

    def _record(self, source: _asked.Source, seat: int | None) -> Record:
        """To be seen from a seat, or with None in full."""
        if source.match is None:
            return self.files.record(source.file or "", source.index)
        record = self.matches.record(source.match)
        if seat != persons_seat(record):
            check_open(record, "cards")
        return record

    def frame(self, asked: _asked.Frame) -> Answer:
        source, seat = asked.source, None if isinstance(asked.seat, str) else asked.seat
        if asked.seat == "own" and source.match is not None:
            seat = persons_seat(self.matches.record(source.match))
        record = self._record(source, seat)
        judges = self.offer.trained(record.rules)
        played = [name for name in self.offer.stand_ins(record) if name in judges]
        judge = next(iter([*played, *judges]), "") if asked.agent is None else asked.agent
        agent = self.offer.judge(judge, record.rules) if judge else None
        return _replay.frame(timeline(record), asked.step, seat, agent) | {
            "title": self.offer.title(record.rules),
            "own_seat": persons_seat(record),
            "open": source.match is None or is_open(record, "cards"),
            "judge": judge,
            "judges": judges,
            "agents": self.offer.agents(record.rules),
            "stand_ins": self.offer.stand_ins(record),
        }

    def take_over(self, asked: _asked.TakeOver) -> Answer:
        """The new match has the same deals, so it tells what an unfinished one hides."""
        record = self._record(asked.source, None)
        move = whole_number("the move", asked.move, 0, len(record.actions))
        game = timeline(record).game(move)
        if game.done:
            raise ValueError("the match is over at this point: step back, and take over there")
        names = self.offer.checked(record.rules, asked.opponents)
        names.insert(whole_number("the seat", asked.seat, 0, len(names)), PERSON)
        marks = [*(mark for mark in record.marks if mark.move < move), Mark(TAKEN_OVER, move)]
        self.matches.start(asked.match, dataclasses.replace(game.record(names), marks=marks))
        return {}

    # The coach:

    def hint(self, asked: _asked.Turn) -> Answer:
        with self.matches.session(asked.match, asked.version) as session:
            game, seat, may_ask = session.game, session.seat, session.persons_turn
        if not may_ask:
            raise ValueError("a hint is for your own turn")
        return _coaching.hint(game.rules, game.observe(seat), game.snapshot().pile)

    def review(self, asked: _asked.Review) -> Answer:
        return _coaching.reviewed(self._record(asked.source, asked.seat), asked.seat, asked.place)

    def analyse(self, asked: _asked.Analysis) -> Answer:
        rules = self.offer.rules(asked.choice)
        for name in asked.position.keys() - Position.fields_in(rules):
            raise ValueError(f"a position of {rules.title} has no {shown(name)}")
        given: dict[str, Any] = {"hand": ()} | asked.position
        position = Position(**given)
        observation, pile = position.observation(rules), position.pile(rules)
        seen = rules.decode(observation)
        hand = _scenes.arranged(rules, int(seen.round), cards.from_counts(seen.hand))
        return _coaching.hint(rules, observation, pile) | {"hand": hand, "round": seen.round}
