"""Gin's part of the way from a real table to an observation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents._planning.position import Places, Position, set_fields
from paynme_env._kit.engine import DRAW, NO_CARD, PLAY
from paynme_env.games.gin.kit import DEAREST, HAND_SIZE, OFFER, WALL


def fill_position(position: Position, places: Places, rules: Any, row: NDArray[np.int16]) -> None:
    most = max(HAND_SIZE * DEAREST + rules.gin_bonus, DEAREST + rules.undercut_bonus)
    number = places.round_by_totals(position.round, rules, gain=most)
    held, took = len(places.hand), places.took
    if held - HAND_SIZE not in (0, 1):
        raise ValueError(
            f"you hold {HAND_SIZE} cards, or {HAND_SIZE + 1} after the draw, not {held}"
        )
    if rules.oklahoma:
        raise ValueError("under oklahoma, give this round's limit as knock_limit instead")
    drawn = held > HAND_SIZE
    if took and not drawn:
        raise ValueError("took comes after the draw, which leaves you one card more")
    if not took:
        places.need_face_up()
    seen = set_fields(rules, row, round=number, rounds_played=number - 1)
    set_fields(rules, row, hand_size=[held, HAND_SIZE], knock_limit=rules.knock_limit)
    seen.pile[places.pile] = range(len(places.pile), 0, -1)
    seen.known[0, took] = 1
    places.count_stock(rules, seen, least=WALL)
    first_card = len(places.pile) == 1 and not (position.turns or any(places.taken + places.thrown))
    before = OFFER if first_card or seen.stock_size == WALL else DRAW
    set_fields(rules, row, phase=PLAY if drawn else before, taken=took[0] if took else NO_CARD)
