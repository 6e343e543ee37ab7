"""Pay Me's part of the way from a real table to an observation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents._planning.position import Places, Position, set_fields
from paynme_env import cards
from paynme_env._kit.checks import whole_number
from paynme_env._kit.engine import DRAW, NO_CARD, NOBODY, PLAY


def fill_position(position: Position, places: Places, rules: Any, row: NDArray[np.int16]) -> None:
    held, number = len(places.hand), position.round
    if number is None:
        number = min(rules.rounds, key=lambda n: abs(rules.hand_size(n) + 0.25 - held))
    dealt, played = rules.hand_size(number), rules.rounds_before(number)
    if held - dealt not in (0, 1):
        raise ValueError(
            f"in round {number} you hold {dealt} cards, or {dealt + 1} after the draw, not {held}"
        )
    seen = set_fields(
        rules,
        row,
        round=number,
        rounds_played=played,
        phase=PLAY if held > dealt else DRAW,
        hand_size=[held, *[dealt] * (rules.players - 1)],
        pile=cards.counts(places.pile),
        under_top=places.pile[-2] if len(places.pile) > 1 else NO_CARD,
        declarer=NOBODY,
    )
    if position.declarer is not None:
        seen.declarer[...] = whole_number("the declarer", position.declarer, 1, rules.players - 1)
        seen.said_pay_me[position.declarer] = 1
    elif seen.phase == DRAW:
        places.need_face_up()
    places.count_stock(rules, seen, least=1 if seen.phase == DRAW else 0)
