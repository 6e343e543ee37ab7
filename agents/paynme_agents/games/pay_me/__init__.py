"""Pay Me's `Profile`: what the shared agents need to know of the game."""

import contextlib
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents._core.inference import inference_from, set_traits
from paynme_agents._core.profile import Guide, Profile, Protocol, Sitting, Temper, register
from paynme_agents.advice import AFTER, BEFORE, Places, Position, set_fields
from paynme_agents.games.pay_me.players import SCRIPTS, greedy_pay_me
from paynme_env import PayMeRules, cards
from paynme_env._core.bits import distinct, get
from paynme_env._core.compiler.jit import Record, kernel
from paynme_env._core.intrinsics import copy_record, scratch
from paynme_env._core.solver import costs
from paynme_env._core.solver.layout import LAYOUT, arrange
from paynme_env._core.solver.search import ANSWER, EXACT
from paynme_env._core.state import DRAW, NO_CARD, NOBODY, PLAY
from paynme_env._util.checks import whole_number
from paynme_env.games.pay_me.engine import is_last_turn
from paynme_env.melds import card_costs

_FOLDER = Path(__file__).parent


@kernel
def pay_me_traits(game: Record, index: int, traits: Record) -> None:
    """One table for small deals, one for middling ones and one for large ones."""
    hand, answer = get(game.seats[index].hand), scratch(ANSWER)
    costs.after_discards(hand, game.meld_rules, distinct(hand), EXACT, EXACT, answer)
    loose = costs.loose_cards(answer, distinct(hand), game.meld_rules)
    set_traits(game, index, loose, int(answer.deadwood == 0), traits)
    traits.table = game.round // 4


@kernel
def look_at_pay_me(game: Record, options: Record, scene: Record) -> None:
    """Begin the scene for the estimate of luck."""
    scene.table.count, scene.stock_is_hidden = 0, True
    scene.last_turn = is_last_turn(game)
    for seat in range(game.players):
        scene.laid[seat] = 0
    if scene.last_turn and options.lay_offs:
        layout = scratch(LAYOUT)
        arrange(get(game.seats[game.declarer].hand), game.meld_rules, scene.table, 0, layout)
        copy_record(scene.table, layout.own)


# From a real table to an observation.


def _rounds_played(places: Places, rules: Any, number: int) -> int:
    """A round may come more than once. This is its first place that the totals allow."""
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


def _read_position(position: Position, places: Places, rules: Any) -> list[tuple[int, str]]:
    held, numbers = len(places.hand), rules.distinct_rounds
    if position.round is not None:
        rules.rounds_before(position.round)  # it refuses a round that is not played
        numbers = [position.round]
    first, *others = sorted(numbers, key=lambda n: abs(rules.hand_size(n) + 0.25 - held))
    if held - (dealt := rules.hand_size(first)) not in (0, 1):
        raise ValueError(
            f"in round {first} you hold {dealt} cards, or {dealt + 1} after the draw, not {held}"
        )
    found = [(first, AFTER if held > dealt else BEFORE)]
    for number in (n for n in others if rules.hand_size(n) + 1 == held):
        with contextlib.suppress(ValueError):  # the totals rule it out
            if position.moment is None:
                _rounds_played(places, rules, number)
            found.append((number, AFTER))
    return found


def _fill_position(position: Position, places: Places, rules: Any, row: NDArray[np.int16]) -> None:
    held, number = len(places.hand), position.round or 1
    dealt, played = rules.hand_size(number), _rounds_played(places, rules, number)
    seen = set_fields(
        rules,
        row,
        round=number,
        rounds_played=played,
        phase=PLAY if held > dealt else DRAW,
        hand_size=[held, *[dealt] * (rules.players - 1)],
        declarer=NOBODY,
    )
    if position.declarer is not None:
        seen.declarer[...] = whole_number("the declarer", position.declarer, 1, rules.players - 1)
        seen.said_pay_me[position.declarer] = 1
        if places.stock is not None:  # and some stand-ins would leave no hand to declare with
            raise ValueError("the stock's size does not matter in a last turn: leave it out")
    may_take = position.declarer is None or (rules.open_last_turn and places.pile)
    if seen.phase == DRAW and may_take:
        places.need_face_up()
    places.count_stock(rules, seen, least=1 if seen.phase == DRAW else 0)
    seen.pile[...] = cards.counts(places.pile)
    seen.under_top[...] = places.pile[-2] if len(places.pile) > 1 else NO_CARD


register(
    Profile(
        rules=PayMeRules,
        folder=_FOLDER,
        greedy=greedy_pay_me,
        experts=SCRIPTS,
        champions=range(3),
        inference=inference_from(pay_me_traits, _FOLDER / "inference.json"),
        temper=Temper(3000, noise=10.0, doubt=0.7, trust=1.0, haste=0.3, victory=15.0),
        guides={2: Guide(champion=2, play_outs=400, turns=2, trust=0.001)},
        look=look_at_pay_me,
        position_fields=("declarer",),
        read_position=_read_position,
        fill_position=_fill_position,
        protocols=(
            Protocol(
                "pay-me-1",
                ("greedy", "expert-v0", "champion-v0", "champion-v1"),
                (Sitting(PayMeRules(), 2000),),
            ),
            Protocol(
                "pay-me-2",
                ("greedy", "expert-v1", "champion-v2"),
                (
                    Sitting(PayMeRules(), 1000),
                    Sitting(PayMeRules(4), 200, "for 4"),
                    Sitting(PayMeRules(7), 100, "for 7"),
                ),
                seed=2_100_000_000,
            ),
        ),
        training={
            "width": 24,
            "lookahead": True,
            "learning_rate": 5e-3,
            "gae_lambda": 0.55,
            "entropy": 0.01,
            "reward_scale": 0.05,
        },
        self_play={},
    )
)
