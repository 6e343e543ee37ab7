"""Pay Me's part of the way from a real table to an observation."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents._planning.position import Places, Position, set_fields
from paynme_env import cards
from paynme_env._kit.checks import whole_number
from paynme_env._kit.engine import DRAW, NO_CARD, NOBODY, PLAY
from paynme_env.melds import card_costs


def _rounds_played(places: Places, rules: Any, number: int) -> int:
    """A round may come more than once. This is its first place that the totals allow."""
    rules.rounds_before(number)  # it refuses a round that is not played
    costs = {n: card_costs(rules.meld_rules(n))[list(rules.deck)] for n in rules.distinct_rounds}
    most = step = 0  # the earlier rounds' dearest hands, and what all their costs are multiples of
    for place, then in enumerate(rules.rounds):
        if then == number:
            if max(places.totals) > most:
                why = f"the rounds before it cost at most {most}" if most else "it is the first"
            elif step and any(total % step for total in places.totals):
                why = f"every card has cost a multiple of {step}"
            else:
                return place
        most += int(np.sort(costs[then])[-rules.hand_size(then) :].sum())
        step = math.gcd(step, *costs[then].tolist())
    raise places.cannot_have_totals(number, why)


def fill_position(position: Position, places: Places, rules: Any, row: NDArray[np.int16]) -> None:
    held, number = len(places.hand), position.round
    if number is None:
        number = min(rules.rounds, key=lambda n: abs(rules.hand_size(n) + 0.25 - held))
    dealt, played = rules.hand_size(number), _rounds_played(places, rules, number)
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
    may_take = position.declarer is None or (rules.open_last_turn and places.pile)
    if seen.phase == DRAW and may_take:
        places.need_face_up()
    places.count_stock(rules, seen, least=1 if seen.phase == DRAW else 0)
