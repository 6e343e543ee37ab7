"""A match in progress, as its player may see it."""

from typing import Any

from paynme_agents.session import Session
from paynme_env import cards, melds
from paynme_env._kit.rulebook import words_of
from paynme_env._kit.scenes import View
from paynme_web import _scenes
from paynme_web._matches import version
from paynme_web._timeline import Timeline, timeline


def state(session: Session) -> dict[str, Any]:
    record, game = session.record, session.game
    view, line = View.of(game, session.seat, record.players), timeline(record)
    place, way_out = len(line.starts) - 1, session.way_out()
    showdown = None
    if game.round_done:
        step = line.last_step - (not game.done)
        showdown = _scenes.drawn(line.scene(view, step)), _log(line, view, line.place_of(step))
    return {
        "version": version(record),
        "seat": session.seat,
        "over": session.over,
        "winners": game.winners,
        "your_turn": session.persons_turn,
        "scene": _scenes.drawn(line.scene(view, line.last_step)),
        "log": _log(line, view, place),
        "showdown": showdown and {"scene": showdown[0], "log": showdown[1]},
        "moves": _legal_moves(session, bool(way_out)) if session.persons_turn else [],
        "way_out": way_out,
        "can_undo": session.can_undo,
        "sheet": line.sheet(),
        "marks": line.marks(),
        "lesson": _scenes.lesson(record.rules, line.numbers[place]),
    }


def _log(line: Timeline, view: View, place: int) -> list[dict[str, Any]]:
    return [_scenes.told(view, move.before, move.after, move.action) for move in line.moves(place)]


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
