"""Gin's `Profile`: what the shared agents need to know of the game."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents._core.inference import inference_from, set_traits
from paynme_agents._core.profile import Guide, Profile, Protocol, Sitting, Temper, register
from paynme_agents.advice import AFTER, BEFORE, Places, Position, set_fields
from paynme_agents.games.gin.players import SCRIPT, greedy_gin
from paynme_env import GinRules
from paynme_env._core.compiler.jit import Record, kernel
from paynme_env._core.solver.meld_rules import PIPS, pips
from paynme_env._core.state import DRAW, NO_CARD, PLAY
from paynme_env._util.checks import whole_number
from paynme_env.games.gin.engine import DEAREST, OFFER, WALL
from paynme_env.games.gin.features import loose_cards

_FOLDER = Path(__file__).parent


@kernel
def gin_traits(game: Record, index: int, traits: Record) -> None:
    """A hand is *ready* if it could have knocked."""
    loose = loose_cards(game.seats[index].hand.ones)
    set_traits(game, index, loose, int(pips(loose) <= game.knock_limit), traits)
    traits.table = 0


@kernel
def look_at_gin(game: Record, options: Record, scene: Record) -> None:
    """Begin the scene for the estimate of luck."""
    scene.table.count, scene.stock_is_hidden, scene.last_turn = 0, True, False
    for seat in range(game.players):
        scene.laid[seat] = 0


# From a real table to an observation.


_FIRST_OFFER, _SECOND_OFFER = "first-offer", "second-offer"


def _read_position(position: Position, places: Places, rules: Any) -> list[tuple[int, str]]:
    dealt, held = rules.cards_dealt, len(places.hand)
    most = max(dealt * DEAREST + rules.gin_bonus, DEAREST + rules.undercut_bonus)
    number = places.round_by_totals(position.round, rules, gain=most)
    if held - dealt not in (0, 1):
        raise ValueError(f"you hold {dealt} cards, or {dealt + 1} after the draw, not {held}")
    if held > dealt:
        return [(number, AFTER)]
    if not places.took:
        places.need_face_up()
    has_begun = position.turns or position.takes or any(places.taken + places.thrown)
    has_begun = has_begun or places.stock not in (None, len(rules.deck) - 2 * dealt - 1)
    offers = [_FIRST_OFFER, _SECOND_OFFER] if len(places.pile) == 1 and not has_begun else []
    return [(number, moment) for moment in (*offers, BEFORE)]


def _knock_limit(position: Position, places: Places, rules: Any) -> int:
    if position.knock_limit is not None:
        return whole_number("the round's knock limit", position.knock_limit, 0, DEAREST)
    if not rules.oklahoma:
        return int(rules.knock_limit)
    if position.moment in (BEFORE, AFTER):
        raise ValueError(
            "Oklahoma needs this round's knock limit: give the value of its first face-up card, "
            "or 0 for an ace"
        )
    rank = places.face_up[0] % len(PIPS)
    return PIPS[rank] if rank else 0


def _fill_position(position: Position, places: Places, rules: Any, row: NDArray[np.int16]) -> None:
    number, took, drawn = position.round or 1, places.took, position.moment == AFTER
    held, dealt = len(places.hand), rules.cards_dealt
    if took and not drawn:
        raise ValueError(
            f"a card just taken comes after the draw: name all {dealt + 1} that you hold"
        )
    if not took:
        places.need_face_up()
    seen = set_fields(rules, row, round=number, rounds_played=number - 1)
    set_fields(
        rules, row, hand_size=[held, dealt], knock_limit=_knock_limit(position, places, rules)
    )
    if position.takes is not None:
        most = rules.max_takes - 1
        seen.takes[...] = whole_number("the takes from the pile", position.takes, 0, most)
    places.count_stock(rules, seen, least=WALL)
    seen.pile[places.pile] = range(len(places.pile), 0, -1)
    seen.known[0, took] = 1
    if seen.stock_size == WALL and not rules.take_at_wall and (took or not drawn):
        raise ValueError(
            f"these cards leave {WALL} in the stock, which ends the round: check the pile"
        )
    places.least_turns = int(position.moment == BEFORE)
    seen.passes[...] = places.passes = int(position.moment == _SECOND_OFFER)
    before = DRAW if position.moment == BEFORE and seen.stock_size > WALL else OFFER
    set_fields(rules, row, phase=PLAY if drawn else before, taken=took[0] if took else NO_CARD)


register(
    Profile(
        rules=GinRules,
        folder=_FOLDER,
        greedy=greedy_gin,
        experts=(SCRIPT,),
        champions=range(1, 3),
        inference=inference_from(gin_traits, _FOLDER / "inference.json"),
        temper=Temper(1200, noise=20.0, doubt=1.0, trust=0.7, haste=0.0, victory=30.0),
        guides={2: Guide(champion=2, play_outs=500, turns=2, trust=0.001)},
        look=look_at_gin,
        position_fields=("took", "takes", "knock_limit"),
        own_moments=(
            (_FIRST_OFFER, "with the first card offered to you first"),
            (_SECOND_OFFER, "with the first card passed to you"),
        ),
        read_position=_read_position,
        fill_position=_fill_position,
        protocols=(
            Protocol("gin-1", ("greedy", "expert-v0", "champion-v1"), (Sitting(GinRules(), 2000),)),
            Protocol(
                "gin-2",
                ("greedy", "expert-v0", "champion-v2"),
                (Sitting(GinRules(), 1000), Sitting(GinRules.classic(), 1000, "classic")),
                seed=2_100_000_000,
            ),
        ),
        training={"learning_rate": 5e-3, "gae_lambda": 0.85, "entropy": 0.01, "reward_scale": 0.04},
        self_play={"entropy": 0.015, "doubt": 0.012},
    )
)
