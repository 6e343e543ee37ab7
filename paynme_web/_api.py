"""All that the page may ask. Asking twice never does anything twice, so the page may retry."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from paynme_agents.session import PERSON, TAKEN_OVER, Move, Session, first_own_move, persons_seat
from paynme_agents.trained import TrainedAgent
from paynme_env import Game, cards, melds
from paynme_env._util.checks import whole_number
from paynme_env.records import Mark, Record
from paynme_env.render._scene import View
from paynme_env.rules import words_of
from paynme_web import _coaching, _offer, _scenes
from paynme_web._chances import course
from paynme_web._files import UPLOAD_LIMIT, Files
from paynme_web._listing import listing
from paynme_web._matches import Matches, check_open, is_open, version
from paynme_web._offer import Offer
from paynme_web._plain import running_agents
from paynme_web._scenes import Timeline, timeline

Answer = dict[str, Any]
CALLS = (
    *("games", "rules", "library", "page", "remove"),
    *("start", "state", "version", "move", "advance", "undo", "reveal", "download"),
    *("frame", "graph", "take_over", "hint", "review", "analyse"),
)
_LIKELIEST = 5  # moves in a trained agent's opinion

# A match in progress, as its player may see it.


def _state(session: Session) -> dict[str, Any]:
    record, game = session.record, session.game
    view, line = View.of(game, session.seat, record.players), timeline(record)
    place, way_out = len(line.starts) - 1, session.way_out()
    showdown, own = None, session.last_own_move
    if game.round_done and len(record.actions) > first_own_move(record):
        step = line.last_step - (not game.done)
        log = _log(view, line, line.place_of(step))
        showdown = {"scene": _scenes.drawn(line.scene(view, step)), "log": log}
    return {
        "version": version(record),
        "seat": session.seat,
        "over": session.over,
        "winners": game.winners,
        "your_turn": session.persons_turn,
        "scene": _scenes.drawn(line.scene(view, line.last_step)),
        "log": _log(view, line, place),
        "showdown": showdown,
        "moves": _legal_moves(session, bool(way_out)) if session.persons_turn else [],
        "way_out": way_out,
        "can_undo": own is not None,
        "undo_reopens": own is not None and (session.over or own < line.starts[place]),
        "sheet": line.sheet(),
        "marks": line.marks(),
        "lesson": _scenes.lesson(record.rules, line.numbers[place]),
    }


def _log(view: View, line: Timeline, place: int) -> list[dict[str, Any]]:
    """A round's moves. Those from before a take-over are `inherited`: others made them."""
    first = first_own_move(line.record)
    return [
        _scenes.told(view, move.before, move.after, move.action) | {"inherited": index < first}
        for index, move in enumerate(line.moves(place), line.starts[place])
    ]


def _legal_moves(session: Session, can_go_out: bool) -> list[dict[str, Any]]:
    """Those that leave the least deadwood come first."""
    game = session.game
    words, now = words_of(game.rules), game.snapshot()
    legal, held = game.legal_actions(), cards.counts(now.hands[session.seat])
    left = melds.deadwood(held - game.rules.action_cards[legal], game.rules.meld_rules(now.round))
    return [
        _scenes.action(game.rules, action)
        | {
            "deadwood": deadwood,
            "goes_out": words.goes_out(action, now),
            "gives_up": can_go_out and bool(session.missed_way_out(action)),
        }
        for deadwood, action in sorted(zip(left.tolist(), legal, strict=True))
    ]


# One step of a stored match, with its round's moves and a trained agent's opinion of them.


def _frame(
    line: Timeline, step: int, seat: int | None, judge: TrainedAgent | None
) -> dict[str, Any]:
    """`seat` is whose view it is, and None sees every hand."""
    step = min(step, line.last_step)
    view, place = View.of(line.game(0), seat, line.record.players), line.place_of(step)
    scene, moves = line.scene(view, step), list(line.moves(place))
    log = _log(view, line, place)
    seen = [index for index, move in enumerate(moves) if view.sees(move.before.player)]
    if judge and seen:
        for index, opinion in zip(seen, _opinions(judge, [moves[i] for i in seen]), strict=True):
            log[index]["opinion"] = opinion
    return {
        "step": step,
        "last_step": line.last_step,
        "move": step - place,
        "place": place,
        "rounds": line.rounds(),
        "finished_rounds": len(line.results),
        "over": line.over,
        "seat": seat,
        "scene": _scenes.drawn(scene),
        "log": log,
        "sheet": line.sheet(place + scene.scored),
        "marks": line.marks(),
        "critic": judge and judge.policy.critic,
    }


def _opinions(judge: TrainedAgent, moves: Sequence[Move]) -> list[dict[str, Any]]:
    observations = np.stack([move.before.observe(move.before.player) for move in moves])
    masks = np.stack([move.before.action_mask() for move in moves])
    events = None
    if judge.history:
        events = [move.before.recent(move.before.player, judge.history) for move in moves]
    opinions = []
    for move, mask, odds, value in zip(
        moves, masks, *judge.evaluate(observations, masks, events), strict=True
    ):
        likeliest = sorted(np.flatnonzero(mask).tolist(), key=odds.__getitem__, reverse=True)
        shown = dict.fromkeys([*likeliest[:_LIKELIEST], move.action])
        choices = [
            {"name": judge.rules.action_name(a), "probability": odds[a], "played": a == move.action}
            for a in shown
        ]
        known = None if np.isnan(value) else value  # JSON has no NaN
        opinions.append({"value": known, "probability": odds[move.action], "choices": choices})
    return opinions


# The calls


@dataclasses.dataclass(frozen=True)
class Api:
    offer: Offer
    matches: Matches
    files: Files

    # Choosing:

    def games(self, asked: _offer.Asked) -> Answer:
        return {"games": self.offer.games()}

    def rules(self, asked: _offer.Choice) -> Answer:
        return self.offer.about(self.offer.rules(asked))

    def library(self, asked: _offer.Asked) -> Answer:
        files = self.files.listed()
        return {"matches": self.matches.listed(), "files": files, "upload_limit": UPLOAD_LIMIT}

    def page(self, asked: _offer.Page) -> Answer:
        page = listing(self.files.opened(asked.file), self.offer).page(asked)
        return page | {"name": self.files.name(asked.file)}

    def remove(self, asked: _offer.File) -> Answer:
        self.files.remove(asked.file)
        return {}

    # Playing:

    def start(self, asked: _offer.NewMatch) -> Answer:
        rules = self.offer.rules(asked.choice)
        names = [PERSON, *self.offer.checked(rules, asked.opponents)]
        self.matches.start(asked.match, Game(rules).record(names))
        return {}

    def state(self, asked: _offer.Match) -> Answer:
        return self._after(asked.match, None, lambda session: None)

    def version(self, asked: _offer.Match) -> Answer:
        return {"version": version(self.matches.record(asked.match))}

    def move(self, asked: _offer.Move) -> Answer:
        return self._after(asked.match, asked.version, lambda s: s.person_moves(asked.move))

    def advance(self, asked: _offer.Turn) -> Answer:
        return self._after(asked.match, asked.version, Session.agent_moves)

    def undo(self, asked: _offer.Turn) -> Answer:
        return self._after(asked.match, asked.version, Session.undo)

    def _after(self, match: str, at: str | None, change: Callable[[Session], object]) -> Answer:
        with self.matches.session(match, at) as session:
            with running_agents():
                change(session)
            return _state(session) | {"title": self.offer.title(session.record.rules)}

    def reveal(self, asked: _offer.Reveal) -> Answer:
        self.matches.reveal(asked.match, asked.what)
        return {}

    def download(self, asked: _offer.Match) -> Answer:
        return {"text": self.matches.file(asked.match)}

    # Replaying:

    def _record(self, source: _offer.Source, seat: int | None) -> Record:
        """To be seen from a seat, or with None in full."""
        if source.match is None:
            return self.files.record(source.file or "", source.index)
        record = self.matches.record(source.match)
        if seat != persons_seat(record):
            check_open(record, "cards")
        return record

    def frame(self, asked: _offer.Frame) -> Answer:
        source, seat = asked.source, None if isinstance(asked.seat, str) else asked.seat
        if asked.seat == "own" and source.match is not None:
            seat = persons_seat(self.matches.record(source.match))
        record = self._record(source, seat)
        judges = self.offer.trained(record.rules)
        played = [name for name in self.offer.stand_ins(record) if name in judges]
        judge = next(iter([*played, *judges]), "") if asked.agent is None else asked.agent
        agent = self.offer.judge(judge, record.rules) if judge else None
        return _frame(timeline(record), asked.step, seat, agent) | {
            "title": self.offer.title(record.rules),
            "own_seat": persons_seat(record),
            "open": source.match is None or is_open(record, "cards"),
            "judge": judge,
            "judges": judges,
            "agents": self.offer.agents(record.rules),
            "stand_ins": self.offer.stand_ins(record),
        }

    def graph(self, asked: _offer.Graph) -> Answer:
        found = course(self._record(asked.source, asked.seat), asked.seat)
        if asked.judge:
            found.judge_some()
        return found.drawn()

    def take_over(self, asked: _offer.TakeOver) -> Answer:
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

    def hint(self, asked: _offer.Turn) -> Answer:
        with self.matches.session(asked.match, asked.version) as session:
            game, seat, may_ask = session.game, session.seat, session.persons_turn
        if not may_ask:
            raise ValueError("a hint is for your own turn: ask again then")
        return _coaching.hint(game.rules, game.observe(seat), game.snapshot().pile)

    def review(self, asked: _offer.Review) -> Answer:
        return _coaching.reviewed(self._record(asked.source, asked.seat), asked.seat, asked.place)

    def analyse(self, asked: _offer.Analysis) -> Answer:
        return _coaching.analysis(self.offer.rules(asked.choice), asked.position)
