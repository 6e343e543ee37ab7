"""What the rules of every game offer: options, actions and the observation's layout."""

import abc
import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Mapping, Set
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_env import cards
from paynme_env._core.bits import pack
from paynme_env._core.engine import Compiled, Engine
from paynme_env._core.features import OwnFeatures
from paynme_env._core.solver.meld_rules import PIPS
from paynme_env._core.solver.types import Meld, MeldRules
from paynme_env._core.state import MAX_SEATS, PHASES
from paynme_env._core.view import Decoded, ObservationLayout
from paynme_env._rulebook import Actions, RoundResult, Words, counted
from paynme_env._util.checks import flag, shown, whole_number

INT16_MAX = 2**15 - 1
_HOUSE_RULE = "house rule"


def house_rule(default: Any) -> Any:
    """The field of an option that stored rules name only if it is in use."""
    return dataclasses.field(default=default, metadata={_HOUSE_RULE: True})


class Help(NamedTuple):
    """An option in a card player's words, for a form."""

    label: str
    line: str


SHARED_HELP = {
    "target": Help("Target", "The match ends after the round in which a total reaches this."),
    "max_rounds": Help("Round limit", "The match also ends after so many rounds."),
    "max_turns": Help("Turn limit", "A round stops once each player has had so many turns."),
    "ranks": Help("Ranks", "For a short pack: only so many ranks, from the ace up. 13 is all."),
    "suits": Help("Suits", "For a short pack: only the first so many of ♠ ♥ ♦ ♣."),
}


def lengths_by_target(*targets: int) -> dict[str, dict[str, Any]]:
    """The `_lengths` of a game that is played to a target."""
    lengths = {f"To {target}": {"target": target, "max_rounds": 100} for target in targets}
    return lengths | {"1 round": {"max_rounds": 1}}


@dataclasses.dataclass(frozen=True)
class Rules(abc.ABC):
    """The base of every game's rules. They are frozen and hashable.

    A wrong option raises a `ValueError` that names it. No option changes an action's id or the
    observation's layout, and changing one compiles nothing. `paynme_env.GAMES` maps "pay-me",
    "rummy" and "gin" to the classes.

    Attributes:
        title: the game's name for people.
        verbs: what an action can do. Every game has "draw stock", "draw discard" and "discard".
            Pay Me adds "pay me". Rummy adds "lay off run", "lay off set", "rummy" and "meld".
            Gin adds "knock" and "pass".
    """

    game: ClassVar[str]
    """The game's name in `to_dict` and on the command line."""
    title: ClassVar[str]
    sign: ClassVar[int]
    """1 if the highest total wins, and -1 if the lowest does."""
    phases: ClassVar[tuple[str, ...]] = PHASES
    """The names of the values of an observation's `phase`."""
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """Named sets of options. Such a name goes wherever a game's does."""
    action_names: ClassVar[tuple[str, ...]]
    verbs: ClassVar[tuple[str, ...]]

    # Each game also fills in these, and the private methods at the end.
    _actions: ClassVar[Actions]
    _engine: ClassVar[Engine]
    _features: ClassVar[OwnFeatures]
    _words_kind: ClassVar[type[Words]]
    _help: ClassVar[Mapping[str, Help]]  # for each option but `players`
    _table_help: ClassVar[Mapping[str, str]]  # a line on the game, and on each preset
    _lengths: ClassVar[Mapping[str, Mapping[str, Any]]]  # the usual ones, and the options for each
    _preset_titles: ClassVar[Mapping[str, str]] = {}  # where a name in capitals will not do
    _most_played: ClassVar[str | None] = None  # a preset that people are offered before the game

    players: int = 2
    if TYPE_CHECKING:  # each game declares these in its own place among the options
        max_turns: int = 100
    ranks, suits = 13, 4  # a game that can have a short pack makes options of these

    def __init_subclass__(cls) -> None:
        if hasattr(cls, "_actions"):
            cls.action_names, cls.verbs = cls._actions.names, cls._actions.verbs

    def to_dict(self) -> dict[str, Any]:
        """The game's name and its options, ready for JSON. `rules_from_dict` is the way back.

        A house rule is left out while it has its default.
        """
        unused = {
            field.name
            for field in dataclasses.fields(self)
            if field.metadata.get(_HOUSE_RULE) and getattr(self, field.name) == field.default
        }
        options = [pair for pair in dataclasses.asdict(self).items() if pair[0] not in unused]
        return {"game": self.game} | {k: list(v) if isinstance(v, tuple) else v for k, v in options}

    @property
    def num_actions(self) -> int:
        """Ids run from 0 to one less than this."""
        return len(self.action_names)

    @property
    def action_verbs(self) -> NDArray[np.int64]:
        """(actions,): each action's index into `verbs`."""
        return self._actions.verb_index.copy()

    @property
    def action_cards(self) -> NDArray[np.bool_]:
        """(actions, 53): the cards that each action names."""
        return self._actions.card_table.copy()

    def action_name(self, action: int) -> str:
        """An action's text. A meld's cards are in ascending id."""
        return self.action_names[whole_number("an action id", action, 0, self.num_actions - 1)]

    def action_id(self, text: str) -> int:
        """The id of an action's text, in any case and spacing. A meld's cards go in any order."""
        if not isinstance(text, str):
            raise ValueError(f"an action's text must be a string, not {shown(text)}")
        action = self._actions.find(text)
        if action is None:
            examples = self._words.example_moves
            raise ValueError(f"{shown(text)} is no action of {self.title}, which has: {examples}")
        return action

    @property
    def observation_size(self) -> int:
        """An observation's length."""
        return self._compiled.layout.size

    @property
    def observation_bounds(self) -> tuple[NDArray[np.int16], NDArray[np.int16]]:
        """The lowest and the highest value of each element of an observation."""
        return self._compiled.layout.low.copy(), self._compiled.layout.high.copy()

    def decode(self, observation: ArrayLike) -> Decoded:
        """Named views of observations, of any leading shape, as int16 or float32.

        docs/observations.md has the names. In Rummy and Gin the joker's element is always 0.
        """
        return self._compiled.layout.decode(observation)

    def describe(self, observation: ArrayLike) -> str:
        """One observation as text. Seats are counted from the observer, which is "you"."""
        return self._words.describe(self.decode(self._compiled.layout.checked_one(observation)))

    def explain(self) -> str:
        """The rules in force and how moves are written, in plain words: a paragraph a line."""
        return self._words.explain()

    @property
    def distinct_rounds(self) -> tuple[int, ...]:
        """The numbers of the rounds that differ in their deal or their wild cards."""
        return (1,)

    def kind_of_round(self, place: int) -> int:
        """Which of `distinct_rounds` is played after so many rounds."""
        return 1

    def rounds_before(self, round: int) -> int:
        """How many are played before the round of that number."""
        return whole_number("the round", round, 1, self._own_options()["max_rounds"]) - 1

    def checked_totals(self, totals: Any) -> tuple[int, ...]:
        """One for each seat, with which a match goes on."""
        if isinstance(totals, str | bytes | Mapping | Set) or not np.iterable(totals):
            raise ValueError(f"totals must list a number for each seat, not {shown(totals)}")
        listed = tuple(itertools.islice(totals, self.players + 1))
        if len(listed) != self.players:
            raise ValueError(
                f"totals must be {self.players} numbers, one for each seat, not {shown([*listed])}"
            )
        limits, target = self._own_limits(), self._own_options().get("target")
        low, high = limits["lowest_total"], limits["highest_total"]
        high = min(high, INT16_MAX - high) if target is None else target - 1  # room to play on
        low = max(low, -INT16_MAX - low)
        return tuple(whole_number("each of the totals", total, low, high) for total in listed)

    @property
    @abc.abstractmethod
    def deck(self) -> tuple[int, ...]:
        """Every card in play, copies included."""

    @abc.abstractmethod
    def meld_rules(self, round: int) -> MeldRules:
        """What the solver needs to know of a round, by its number."""

    @abc.abstractmethod
    def hand_size(self, round: int) -> int:
        """How many cards a round deals to each seat."""

    @abc.abstractmethod
    def _own_options(self) -> dict[str, Any]:
        """`max_rounds`, and the values of the game's own fields in `engine.options`."""

    @abc.abstractmethod
    def _own_limits(self) -> dict[str, int]:
        """The bounds that the observation's fields name."""

    @abc.abstractmethod
    def _score_bounds(self, place: int) -> tuple[int, int]:
        """No seat scores less or more in the round that is played after so many."""

    @abc.abstractmethod
    def _round_result(self, states: NDArray[Any], **shared: Any) -> RoundResult:
        """The last finished round. `shared` has the fields of `RoundResult`."""

    @classmethod
    def _preset_title(cls, name: str) -> str:
        return cls._preset_titles.get(name, name.replace("-", " ").title())

    def _table(self, states: NDArray[Any]) -> tuple[Meld, ...]:
        return ()

    def _likely_pile(self, seen: Decoded) -> list[int] | None:
        """The pile, top first, if cards may come up whose order the observation does not hold."""
        return None

    def _check(self, name: str, low: int, high: int) -> None:
        object.__setattr__(self, name, whole_number(name, getattr(self, name), low, high))

    def _check_flags(self, *names: str) -> None:
        for name in names:
            object.__setattr__(self, name, flag(name, getattr(self, name)))

    def _check_table(self, most_players: int) -> None:
        self._check("players", 2, most_players)
        self._check("max_turns", 1, INT16_MAX // self.players)

    def _check_pack(self) -> None:
        self._check("ranks", 3, 13)
        self._check("suits", 1, 4)

    def _short_pack(self) -> str:
        """Its size, for a message. It is empty if the pack is full."""
        is_short = len(self._suited_cards()) < cards.JOKER
        return (
            f"{counted(self.ranks, 'rank')} and {counted(self.suits, 'suit')}" if is_short else ""
        )

    def _suited_cards(self) -> tuple[int, ...]:
        """Of one deck."""
        return tuple(13 * suit + rank for suit in range(self.suits) for rank in range(self.ranks))

    @functools.cached_property
    def _words(self) -> Words:
        return self._words_kind(self, self._actions)

    @functools.cached_property
    def _compiled(self) -> Compiled:
        engine, options = self._engine, np.zeros(1, self._engine.options)
        shared = {
            "players": self.players,
            "max_turns": self.max_turns,
            "sign": self.sign,
            "deck": pack(self.deck),
        }
        for name, value in (shared | self._own_options()).items():
            options[name] = value
        limits = {
            "cards": len(self.deck),
            "copies": np.maximum(cards.counts(self.deck), 1),  # a space's bounds should not meet
            "last_phase": len(self.phases) - 1,
            "last_seat": self.players - 1,
            "turns": self.players * self.max_turns,
        }
        layout = ObservationLayout(
            engine.head_fields, engine.seat_fields, self.players, limits | self._own_limits()
        )
        return Compiled(engine, options, layout)

    def __getstate__(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


class OneDeckRules(Rules):
    """Of a game with one deck and no wild cards, in which a card costs its number."""

    @property
    def deck(self) -> tuple[int, ...]:
        return self._suited_cards()

    def meld_rules(self, round: int = 1) -> MeldRules:
        whole_number("the round", round, 1, INT16_MAX)
        return MeldRules(costs=PIPS)


def engine_of(name: str, engine: ModuleType, observation: ModuleType, *more: Any) -> Engine:
    """From a game's two modules. Every game names their contents alike."""
    return Engine(
        name,
        engine.STATE,
        engine.OPTIONS,
        engine.NUM_ACTIONS,
        observation.HEAD_FIELDS,
        observation.SEAT_FIELDS,
        engine.start_round,
        engine.play,
        engine.update_legal,
        observation.observe,
        observation.read,
        observation.list_unseen,
        *more,
    )


@functools.lru_cache(maxsize=16)
def at_every_size(rules: Rules) -> tuple[Rules, ...]:
    """The same rules for each number of players that they allow, the fewest first."""
    tables = []
    for players in range(2, MAX_SEATS + 1):
        with contextlib.suppress(ValueError):
            tables.append(dataclasses.replace(rules, players=players))
    return tuple(tables)


def checked_rules(rules: object) -> Rules:
    if not isinstance(rules, Rules):
        raise ValueError(f"rules must be a game's, such as PayMeRules(), not {shown(rules)}")
    return rules


def compiled(rules: Rules) -> Compiled:
    """The engine, the options record and the observation's layout."""
    return checked_rules(rules)._compiled


def words_of(rules: Rules) -> Words:
    """The game's words, and through them its `actions`."""
    return rules._words
