"""Rummy's `Profile`: what the shared agents need to know of the game."""

from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents._core.inference import inference_from, set_traits
from paynme_agents._core.profile import Guide, Profile, Protocol, Sitting, Temper, register
from paynme_agents.advice import AFTER, BEFORE, Places, Position, checked_list, set_fields
from paynme_agents.games.rummy.players import SCRIPT, greedy_rummy, playable
from paynme_env import Rules, RummyRules, cards
from paynme_env._core.compiler.jit import Record, kernel
from paynme_env._core.intrinsics import popcount
from paynme_env._core.solver.meld_rules import pips
from paynme_env._core.state import DRAW, NO_CARD, PLAY
from paynme_env._util.checks import flag, whole_number
from paynme_env.games.rummy.engine import MELD_CARDS, fits_a_run, fits_a_set, list_table
from paynme_env.melds import card_costs

_FOLDER = Path(__file__).parent


@kernel
def rummy_traits(game: Record, index: int, traits: Record) -> None:
    """One table for a player who may be holding melds back, and one for a player who is not."""
    hand = game.seats[index].hand.ones
    ready = popcount(hand & (fits_a_run(game.runs) | fits_a_set(game.sets)))
    set_traits(game, index, hand & ~playable(game, hand), ready, traits)
    traits.table = game.seats[index].laid != 0


@kernel
def look_at_rummy(game: Record, options: Record, scene: Record) -> None:
    """Begin the scene for the estimate of luck."""
    scene.last_turn = False
    scene.stock_is_hidden = game.stock_size > 0 and not game.stock_is_public
    list_table(game, scene.table)
    for seat in range(game.players):
        scene.laid[seat] = pips(game.seats[seat].laid)


# From a real table to an observation.


def _others_sizes(position: Position, rules: Rules, laid: int) -> list[int]:
    others, dealt = rules.players - 1, rules.hand_size(1)
    given = [
        whole_number("a hand's size", n, 1, dealt) for n in checked_list("sizes", position.sizes, 9)
    ]
    held = others * dealt - laid
    if held < others:
        raise ValueError(
            f"the opponents cannot have laid {laid} cards and still be playing: "
            "name the cards on the table that are yours"
        )
    if given and (len(given), sum(given)) != (others, held):
        raise ValueError(
            f"give the size of every opponent's hand, or of none: they must add up to {held}, as "
            f"the opponents have laid {laid} cards"
        )
    return given or [(held + seat) // others for seat in range(others)]


def _round(position: Position, places: Places, rules: Any) -> int:
    dealt, dearest = rules.hand_size(), int(card_costs(rules.meld_rules()).max())
    loss = 2 * dearest * dealt  # to a rummy
    if rules.winner_collects:
        return places.round_by_totals(position.round, rules, gain=loss * (rules.players - 1))
    return places.round_by_totals(position.round, rules, gain=dearest * (dealt + 1), loss=loss)


def _could_begin(meld: list[int], laid: list[int]) -> bool:
    """Whether whoever laid those cards could have begun the meld."""
    return any(three in MELD_CARDS for three in combinations([c for c in meld if c in laid], 3))


def _read_position(position: Position, places: Places, rules: Any) -> list[tuple[int, str]]:
    number = _round(position, places, rules)
    for meld in places.table:
        if tuple(meld) not in MELD_CARDS:
            raise ValueError(
                f"[{cards.text(meld)}] on the table is no set and no run: give each meld by itself"
            )
    mine = sorted(set(cards.ids(position.mine)))
    if stray := [card for card in mine if card not in places.on_table]:
        raise ValueError(f"you laid {cards.text(stray)}, but no meld on the table holds it: add it")
    held, dealt = len(places.hand), rules.hand_size(number)
    if not held or held + len(mine) - dealt not in (0, 1):
        raise ValueError(
            f"you hold {held} cards and have laid {len(mine)}, but they must make {dealt}, or "
            f"{dealt + 1} after the draw, with one at least in hand: name your whole hand, and "
            "which cards on the table are yours"
        )
    return [(number, AFTER if held + len(mine) > dealt else BEFORE)]


def _fill_position(position: Position, places: Places, rules: Any, row: NDArray[np.int16]) -> None:
    number, drawn = position.round or 1, position.moment == AFTER
    seen = set_fields(rules, row, round=number, rounds_played=number - 1, taken=NO_CARD)
    for meld in places.table:
        if meld[1] == meld[0] + 1:
            seen.runs[meld] = [2, *[1] * (len(meld) - 1)]
        else:
            seen.sets[meld] = 1
    mine, took = sorted(set(cards.ids(position.mine))), places.took
    held, dealt = len(places.hand), rules.hand_size(number)
    if (flag("melded", position.melded) or took) and not drawn:
        raise ValueError(
            "a meld or a card just taken comes after the draw: add the card that you drew"
        )
    if position.melded and not any(_could_begin(meld, mine) for meld in places.table):
        raise ValueError("you have melded, so name the cards on the table that are yours")
    theirs = [card for card in places.on_table if card not in mine]
    for meld in places.table:
        if not (_could_begin(meld, mine) or _could_begin(meld, theirs)):
            raise ValueError(
                f"one player began [{cards.text(meld)}] with three cards, and nobody has laid "
                "three of it: correct which cards on the table are yours"
            )
    sizes = [held, *_others_sizes(position, rules, len(theirs))]
    seen.laid[0, mine] = 1
    for seat, size in enumerate(sizes[1:], 1):  # who laid which changes no margin
        seen.laid[seat, [theirs.pop() for _ in range(dealt - size)]] = 1
    seen.known[0, took] = 1
    set_fields(rules, row, phase=PLAY if drawn else DRAW, hand_size=sizes, melded=position.melded)
    set_fields(rules, row, opened=seen.laid.any(axis=1), taken=took[0] if took else NO_CARD)
    if not drawn:
        places.need_face_up()
    places.count_stock(rules, seen, least=0)
    seen.pile[places.pile] = range(len(places.pile), 0, -1)


register(
    Profile(
        rules=RummyRules,
        folder=_FOLDER,
        greedy=greedy_rummy,
        experts=(SCRIPT,),
        champions=range(3),
        inference=inference_from(rummy_traits, _FOLDER / "inference.json"),
        temper=Temper(4000, noise=45.0, doubt=3.0, trust=0.5, haste=0.0, victory=60.0),
        guides={
            1: Guide(champion=1, play_outs=240, turns=2, trust=0.5),
            2: Guide(champion=2, play_outs=300, turns=2, trust=0.001),
        },
        look=look_at_rummy,
        position_fields=("table", "mine", "sizes", "took", "melded"),
        read_position=_read_position,
        fill_position=_fill_position,
        protocols=(
            Protocol(
                "rummy-1",
                ("greedy", "expert-v0", "champion-v0", "champion-v1"),
                (Sitting(RummyRules(), 1000),),
            ),
            Protocol(
                "rummy-2",
                ("greedy", "expert-v0", "champion-v2"),
                (Sitting(RummyRules(), 1000), Sitting(RummyRules(4), 100, "for 4")),
                seed=2_100_000_000,
            ),
        ),
        training={"learning_rate": 6e-3, "gae_lambda": 0.88, "entropy": 0.01, "reward_scale": 0.02},
        self_play={"entropy": 0.03, "doubt": 0.008},
        held_back=("meld", "lay off run", "lay off set"),
    )
)
