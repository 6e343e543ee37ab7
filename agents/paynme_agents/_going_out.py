"""Whether a player can go out in this turn. The game's words say which actions do."""

from collections import deque

from paynme_env import Game
from paynme_env._core.state import DRAW_DISCARD
from paynme_env.rules import words_of


def missed_way_out(game: Game, action: int) -> tuple[str, ...]:
    """A shortest way out, if there is one now and none is left after a legal action."""
    if words_of(game.rules).goes_out(action, game.snapshot()):
        return ()
    after = _in_the_same_turn(game, action)
    return () if after and way_out(after) else tuple(map(game.rules.action_name, way_out(game)))


def way_out(start: Game) -> tuple[int, ...]:
    """A shortest one. It tries no draw, since a warning must not tell what the stock holds."""
    words, seen = words_of(start.rules), set()
    waiting: deque[tuple[Game, tuple[int, ...]]] = deque([(start, ())])
    while waiting:
        game, way = waiting.popleft()
        now = game.snapshot()
        for action in (action for action in game.legal_actions() if action > DRAW_DISCARD):
            if words.goes_out(action, now):
                return (*way, action)
            after = _in_the_same_turn(game, action)
            if after and (position := after.observe(game.player).tobytes()) not in seen:
                seen.add(position)
                waiting.append((after, (*way, action)))
    return ()


def _in_the_same_turn(game: Game, action: int) -> Game | None:
    """The game after an action; None if that ends the turn."""
    after = game.copy()
    after.step(action)
    return after if after.player == game.player and not after.round_done else None
