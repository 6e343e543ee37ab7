"""Gin's `Profile`: what the shared agents need to know of the game."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents._core.inference import inference_from, set_traits
from paynme_agents._core.profile import Guide, Profile, Protocol, Sitting, Temper, register
from paynme_agents.advice import Places, Position, set_fields
from paynme_agents.games.gin.players import SCRIPT, greedy_gin
from paynme_env import GinRules
from paynme_env._core.compiler.jit import Record, kernel
from paynme_env._core.solver.meld_rules import pips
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


def _fill_position(position: Position, places: Places, rules: Any, row: NDArray[np.int16]) -> None:
    dealt = rules.cards_dealt
    most = max(dealt * DEAREST + rules.gin_bonus, DEAREST + rules.undercut_bonus)
    number = places.round_by_totals(position.round, rules, gain=most)
    held, took = len(places.hand), places.took
    if held - dealt not in (0, 1):
        raise ValueError(f"you hold {dealt} cards, or {dealt + 1} after the draw, not {held}")
    if rules.oklahoma:
        raise ValueError("under oklahoma, give this round's limit as knock_limit instead")
    drawn = held > dealt
    if took and not drawn:
        raise ValueError("took comes after the draw, which leaves you one card more")
    if not took:
        places.need_face_up()
    seen = set_fields(rules, row, round=number, rounds_played=number - 1)
    set_fields(rules, row, hand_size=[held, dealt], knock_limit=rules.knock_limit)
    if position.takes is not None:
        seen.takes[...] = whole_number("takes", position.takes, 0, rules.max_takes - 1)
    seen.pile[places.pile] = range(len(places.pile), 0, -1)
    seen.known[0, took] = 1
    places.count_stock(rules, seen, least=WALL)
    if seen.stock_size == WALL and not rules.take_at_wall and (took or not drawn):
        raise ValueError(
            f"these cards leave {WALL} in the stock, and under these rules that ends the round"
        )
    has_begun = position.turns or position.takes or any(places.taken + places.thrown)
    first_card = len(places.pile) == 1 and not has_begun
    before = OFFER if first_card or seen.stock_size == WALL else DRAW
    set_fields(rules, row, phase=PLAY if drawn else before, taken=took[0] if took else NO_CARD)


register(
    Profile(
        rules=GinRules,
        folder=_FOLDER,
        greedy=greedy_gin,
        experts=(SCRIPT,),
        champions=range(1, 2),
        inference=inference_from(gin_traits, _FOLDER / "inference.json"),
        temper=Temper(1200, noise=20.0, doubt=1.0, trust=0.7, haste=0.0, victory=30.0),
        guides={2: Guide(champion=1, play_outs=500, turns=2, trust=0.002)},
        look=look_at_gin,
        position_fields=("took", "takes"),
        fill_position=_fill_position,
        protocols=(
            Protocol("gin-1", ("greedy", "expert-v0", "champion-v1"), (Sitting(GinRules(), 2000),)),
        ),
        training={"learning_rate": 5e-3, "gae_lambda": 0.85, "entropy": 0.01, "reward_scale": 0.04},
        self_play={"entropy": 0.015, "doubt": 0.012},
    )
)
