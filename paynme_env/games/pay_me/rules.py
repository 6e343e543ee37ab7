"""Pay Me's options."""

import dataclasses
import itertools
from collections.abc import Mapping, Set
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from paynme_env import cards
from paynme_env._core.solver import types
from paynme_env._core.solver.layout import LAYOUT
from paynme_env._core.solver.meld_rules import MAX_COST, PIPS
from paynme_env._core.solver.types import BY_FIVES, Layout, MeldRules, store_rules
from paynme_env._core.view import Decoded
from paynme_env._rulebook import RoundResult, counted
from paynme_env._util.checks import shown, whole_number
from paynme_env.games.pay_me import engine, observation
from paynme_env.games.pay_me.engine import MAX_ROUNDS_LISTED, ROUNDS
from paynme_env.games.pay_me.features import FEATURES
from paynme_env.games.pay_me.words import PayMeWords
from paynme_env.rules import INT16_MAX, SHARED_HELP, Help, Rules, engine_of, house_rule

_MOST_DECKS = 3
_THREE_THIRTEEN: dict[str, Any] = {
    "jokers_per_deck": 0,
    "wild_twos": False,
    "wild_limit": False,
    "free_sets": True,
    "costs": PIPS,
    "wild_cost": None,
    "must_discard": True,
    "open_last_turn": True,
    "lay_offs": False,
    "reshuffles": 1,
}
_SMALL: dict[str, Any] = {
    "rounds": (1,),
    "ranks": 5,
    "suits": 2,
    "jokers_per_deck": 0,
    "wild_twos": False,  # with four wild cards in ten, nearly every round would end 0 to 0
    "max_turns": 2,
}
_OF_MELDS = ("costs", "wild_cost", "joker_cost", "wild_twos", "wild_limit", "free_sets")
_LENGTHS = {counted(last, "round"): {"rounds": ROUNDS[:last]} for last in (11, 5, 3, 1)}
_HELP = SHARED_HELP | {
    "rounds": Help(
        "Rounds",
        "Which to play, as in 1-3 or 1, 5, 11. A lone 3 is only round 3, with 5 cards each.",
    ),
    "jokers_per_deck": Help("Jokers in a deck", "From 0 to 4. They are always wild."),
    "wild_as_natural": Help(
        "Wild cards can be natural",
        "A wild card in its own place in a meld does not count as wild.",
    ),
    "ace_high": Help("Ace high too", "An ace may also follow the king. A run never wraps round."),
    "lay_offs": Help("Lay-offs", "At the showdown, loose cards may join the declarer's melds."),
    "reshuffles": Help(
        "Reshuffles", "How often in a round the pile is shuffled to refill an empty stock."
    ),
    "wild_twos": Help("2s are wild", "In every round, as well as the round's own rank."),
    "wild_limit": Help("At most half wild", "No more than half of a meld may be wild cards."),
    "free_sets": Help("Sets may repeat a suit", "Any three or more cards of one rank are a set."),
    "costs": Help("Card costs", "What a loose card costs: 13 numbers, from the ace to the king."),
    "wild_cost": Help(
        "Wild card's cost", "For a loose one that is no joker. Leave it empty for its rank's cost."
    ),
    "joker_cost": Help("Joker's cost", "What a loose joker costs."),
    "decks": Help("Decks", "From 1 to 3. Leave it empty for as many as the seats need."),
    "must_discard": Help("Always discard", "You must discard to go out, even if every card melds."),
    "open_last_turn": Help(
        "Last turns may take the pile", "Without this, a last turn draws from the stock."
    ),
}


@dataclasses.dataclass(frozen=True)
class PayMeRound(RoundResult):
    """A `RoundResult` with each seat's `layouts`.

    `layouts[s].table` is the declarer's melds after that seat's lay-offs. It is empty for the
    declarer, and where there are no lay-offs.
    """

    layouts: tuple[Layout, ...]


@dataclasses.dataclass(frozen=True)
class PayMeRules(Rules):
    """Pay Me. The options from `wild_twos` on are house rules.

    Args:
        players: 2 to 8.
        rounds: the rounds to play, in this order, each from 1 to 11. `(11,)` is one round of 13
            cards. Totals must fit an int16, so there are at most 728 rounds. Nor may they deal a
            player more cards than 32,767 ÷ the highest cost: by default, 168 deals of round 11.
        jokers_per_deck: 0 to 4.
        wild_as_natural: if False, a wild card counts as used wild even in its own place.
        ace_high: whether an ace may also follow the king. A run still has at most 13 cards, and
            does not wrap round.
        lay_offs: if False, everyone scores their own deadwood.
        reshuffles: how often in a round an empty stock is refilled as a turn begins, by shuffling
            the pile under its top card. Up to 32,767.
        max_turns: for each player in a round. Up to 32,767 ÷ `players`.
        wild_twos: if False, 2s are ordinary cards.
        wild_limit: if False, any number of a meld's cards may be used wild, even all.
        free_sets: if True, a set is three or more cards that fill one rank, whatever their suits.
        costs: what a loose card of each rank costs, the ace first. Each is from 1 to 50.
        wild_cost: 1 to 50, for a loose wild card that is no joker. With None, its rank's cost.
        joker_cost: 1 to 50.
        decks: 1 to 3, or None to follow the players. There must be more cards than
            `players` × (the largest deal + 1).
        must_discard: if True, a bare `pay me` is never legal, not in a last turn either.
        open_last_turn: if True, a last turn may `draw discard`, if the pile has a card.
        ranks: 3 to 13. Each deck has only so many ranks, from the ace up. A wild card may still
            stand for a card that the pack lacks.
        suits: 1 to 4. Each deck has only the first so many of S, H, D and C, and its jokers.
    """

    rounds: tuple[int, ...] = ROUNDS
    jokers_per_deck: int = 2
    wild_as_natural: bool = True
    ace_high: bool = False
    lay_offs: bool = True
    reshuffles: int = 0
    max_turns: int = 100
    wild_twos: bool = house_rule(True)
    wild_limit: bool = house_rule(True)
    free_sets: bool = house_rule(False)
    costs: tuple[int, ...] = house_rule(BY_FIVES)
    wild_cost: int | None = house_rule(15)
    joker_cost: int = house_rule(15)
    decks: int | None = house_rule(None)
    must_discard: bool = house_rule(False)
    open_last_turn: bool = house_rule(False)
    ranks: int = house_rule(13)
    suits: int = house_rule(4)

    game: ClassVar = "pay-me"
    title: ClassVar = "Pay Me"
    sign: ClassVar = -1
    presets: ClassVar = {"three-thirteen": _THREE_THIRTEEN, "pay-me-small": _SMALL}
    _actions: ClassVar = engine.ACTIONS
    _features: ClassVar = FEATURES
    _words_kind: ClassVar = PayMeWords
    _help: ClassVar = _HELP
    _table_help: ClassVar = {
        "pay-me": "Meld your whole hand, with wild cards. Hands grow each round. Low score wins.",
        "three-thirteen": "Like Pay Me, with no jokers, no wild 2s and no lay-offs.",
        "pay-me-small": "A toy for study: one short round with a pack of ten cards.",
    }
    _lengths: ClassVar = _LENGTHS
    _engine: ClassVar = engine_of(
        "pay_me", engine, observation, engine.check_legal, engine.swap_hand
    )

    def __post_init__(self) -> None:
        self._check_table(engine.MAX_PLAYERS)
        self._check_pack()
        self._check("jokers_per_deck", 0, 4)
        self._check("reshuffles", 0, INT16_MAX)
        self._check_flags("wild_as_natural", "ace_high", "lay_offs", "wild_twos", "wild_limit")
        self._check_flags("free_sets", "must_discard", "open_last_turn")
        object.__setattr__(self, "costs", types.checked_costs(self.costs))
        self._check("joker_cost", 1, MAX_COST)
        if self.wild_cost is not None:
            self._check("wild_cost", 1, MAX_COST)
        if self.decks is not None:
            self._check("decks", 1, _MOST_DECKS)
        if isinstance(self.rounds, str | bytes | Set | Mapping) or not np.iterable(self.rounds):
            raise ValueError(
                f"rounds must list the numbers of the rounds to play, not {shown(self.rounds)}"
            )
        listed = itertools.islice(self.rounds, MAX_ROUNDS_LISTED + 1)
        rounds = tuple(whole_number("each of rounds", number, 1, ROUNDS[-1]) for number in listed)
        object.__setattr__(self, "rounds", rounds)
        if not rounds:
            raise ValueError("rounds must list at least one round")
        if self._highest_total() > INT16_MAX:
            raise ValueError(
                f"a total could pass {INT16_MAX}: play fewer rounds, or lower the costs"
            )
        needed = self.players * (self.hand_size(max(rounds)) + 1) + 1
        if len(self.deck) < needed:
            pack = f"a pack of {short}" if (short := self._short_pack()) else "the pack"
            raise ValueError(
                f"{pack} has {len(self.deck)} cards, and {self.players} players need "
                f"{needed} in round {max(rounds)}: add decks, or play rounds with fewer cards"
            )

    @classmethod
    def three_thirteen(cls, players: int = 2, **options: Any) -> Self:
        """Three Thirteen, as a set of house rules. Any option overrides its own.

        It sets `jokers_per_deck=0`, `wild_twos=False`, `wild_limit=False`, `free_sets=True`,
        Rummy's values as `costs`, `wild_cost=None`, `must_discard=True`, `open_last_turn=True`,
        `lay_offs=False` and `reshuffles=1`. Its `game` stays "pay-me".
        """
        return cls(players, **_THREE_THIRTEEN | options)

    @property
    def deck(self) -> tuple[int, ...]:
        decks = self.decks or (1 if self.players == 2 else 2 if self.players <= 4 else 3)
        return (*self._suited_cards(), *[cards.JOKER] * self.jokers_per_deck) * decks

    @property
    def distinct_rounds(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(self.rounds))

    def kind_of_round(self, place: int) -> int:
        return self.rounds[place]

    def rounds_before(self, round: int) -> int:
        if whole_number("the round", round, 1, ROUNDS[-1]) not in self.rounds:
            raise ValueError(f"these rules have no round {round}: choose one that is played")
        return self.rounds.index(round)

    def meld_rules(self, round: int) -> MeldRules:
        wild_rank = self.hand_size(round) - 1
        options = {name: getattr(self, name) for name in _OF_MELDS}
        return MeldRules(wild_rank, self.wild_as_natural, self.ace_high, **options)

    def hand_size(self, round: int) -> int:
        return whole_number("the round", round, 1, ROUNDS[-1]) + 2

    def _highest_total(self) -> int:
        return sum(self._score_bounds(place)[1] for place in range(len(self.rounds)))

    def _score_bounds(self, place: int) -> tuple[int, int]:
        dearest = max(
            *self.costs, self.wild_cost or 0, self.joker_cost * (self.jokers_per_deck > 0)
        )
        return 0, dearest * self.hand_size(self.rounds[place])

    def _own_options(self) -> dict[str, Any]:
        return {
            "rounds": np.pad(self.rounds, (0, MAX_ROUNDS_LISTED - len(self.rounds))),
            "max_rounds": len(self.rounds),
            "meld_rules": np.concatenate([store_rules(self.meld_rules(n)) for n in (1, *ROUNDS)]),
            "lay_offs": self.lay_offs,
            "reshuffles": self.reshuffles,
            "must_discard": self.must_discard,
            "open_last_turn": self.open_last_turn,
        }

    def _own_limits(self) -> dict[str, int]:
        return {
            "last_round": ROUNDS[-1],
            "rounds": len(self.rounds),
            "lowest_total": 0,
            "highest_total": self._highest_total(),
            "reshuffles": max(1, self.reshuffles),
        }

    def _likely_pile(self, seen: Decoded) -> list[int] | None:
        """Each player can dig one card, by taking it and saying `pay me` with no discard.

        A discard most often covers a card that its thrower passed over. The first card is lowest.
        """
        if not self.open_last_turn or self.must_discard or self.players == 2 or seen.pile_size < 3:
            return None
        order, rest = [int(seen.top.argmax()), int(seen.under_top)], [*cards.from_counts(seen.pile)]
        for card in order:
            rest.remove(card)
        while rest:
            passed = seen.discarded[:, order[-1]] @ seen.passed[:, rest] > 0
            thrown = seen.discarded[:, rest].any(axis=0)
            order.append(rest.pop(np.argmax(2 * thrown + passed)))
        return order

    def _round_result(self, states: NDArray[Any], **shared: Any) -> PayMeRound:
        stored = np.zeros(self.players, LAYOUT)
        engine.show_last_round(states, self._compiled.options, stored)
        pairs = zip(stored, shared["hands"], strict=True)
        layouts = tuple(types.load_layout(layout, hand, self.free_sets) for layout, hand in pairs)
        return PayMeRound(**shared, layouts=layouts)
