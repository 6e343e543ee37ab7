"""One match, played a step at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_env import cards
from paynme_env._core.bits import unpack
from paynme_env._core.engine import ALL_GOOD, MARGIN, mask_one, pay_one, reward_kind, shuffle_one
from paynme_env._core.state import MAX_SEATS, OVER
from paynme_env._history import Event, Replica, last_round
from paynme_env._rulebook import RoundResult, Snapshot
from paynme_env._util.checks import seed_or_random, shown, whole_number
from paynme_env.rules import Rules, checked_rules

_PLAIN_IDS = (int, np.int64)
_SEATS = [np.array([seat], np.int64) for seat in range(MAX_SEATS)]


class IllegalActionError(ValueError):
    """An action that the rules do not allow now. The game is as it was."""


@dataclass(frozen=True)
class Deal:
    """A chosen first deal, as `Game.from_deal` took it."""

    hands: tuple[tuple[int, ...], ...]
    face_up: int
    stock: tuple[int, ...]
    totals: tuple[int, ...] | None = None
    round: int | None = None


def refusal(rules: Rules, state: Any, action: int) -> str:
    if not 0 <= action < rules.num_actions:
        return f"there is no action {shown(action)}: ids run from 0 to {rules.num_actions - 1}"
    return f"`{rules.action_name(action)}` is not legal: {rules._words.why_not(state, action)}"


def imagine(
    rules: Rules,
    observation: ArrayLike,
    seeds: NDArray[np.int64],
    pile: cards.CardsLike | None = None,
) -> NDArray[Any]:
    """One state for each seed, which the observer cannot tell from the real one."""
    engine, options, layout = rules._compiled
    row, states = layout.checked_one(observation), np.zeros(len(seeds), engine.state)
    fits = engine.imagine_all(states, options, row, seeds) == ALL_GOOD
    if fits:  # fields that repeat one another must agree, and the game must be able to go on
        first = Game._from_states(rules, states[:1])
        goes_on = first.done or bool(states["legal"].any(axis=1).all())
        fits = goes_on and np.array_equal(first.observe(0), row)
    if not fits:
        raise ValueError("no deal fits this observation: its cards or its turn do not add up")
    told = None if pile is None else _checked_pile(first, pile)
    if likely := rules._likely_pile(layout.decode(row)):
        states["pile"][:, : len(likely)] = (told or likely)[::-1]
    return states


def _checked_pile(imagined: "Game", pile: cards.CardsLike) -> list[int]:
    told, other = cards.ids(pile), imagined.copy()
    if sorted(told) == sorted(imagined.snapshot().pile):
        other._states["pile"][0, : len(told)] = told[::-1]
        if np.array_equal(other.observe(0), imagined.observe(0)):
            return told
    raise ValueError(f"the observation's pile, top first, cannot be {cards.text(told) or 'empty'}")


class Game:
    """One match, played a step at a time.

    A game serves one calling thread at a time. Separate games share no random state, and can run
    at once. `copy.deepcopy` and pickle give a game that goes on identically. A pickle suits only
    the same version of paynme, so keep a match as a `record`.

    Args:
        seed: from 0 to 2⁶³ − 1. With none, one is drawn from the system, and `seed` tells it.
    """

    _make_record: ClassVar[Callable[..., Any]]  # `records` builds on this module, and sets it

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        engine, options, _ = checked_rules(rules)._compiled
        states = np.zeros(1, engine.state)
        engine.reset_all(states, options, np.array([seed_or_random(seed)], np.int64))
        self._adopt(rules, states, [])

    def _adopt(self, rules: Rules, states: NDArray[Any], history: list[int] | None) -> None:
        self._rules, self._states, self._history = rules, states, history
        self._first_deal: Deal | None = None
        self._replica: Replica | None = None  # made when `events` is first called
        self._player, self._round_done = int(states["player"][0]), bool(states["round_done"][0])
        self._done = bool(states["phase"][0] == OVER)

    @classmethod
    def _from_states(cls, rules: Rules, states: NDArray[Any]) -> Self:
        game = cls.__new__(cls)
        game._adopt(rules, states, None)
        return game

    @classmethod
    def from_deal(
        cls,
        rules: Rules,
        hands: Iterable[cards.CardsLike],
        face_up: int | cards.CardsLike,
        stock: cards.CardsLike = (),
        seed: int = 0,
        *,
        totals: Iterable[int] | None = None,
        round: int | None = None,
    ) -> Self:
        """Start from a chosen first deal, with seat 0 to play.

        Args:
            stock: the top cards of the stock.
            seed: orders the rest of the stock, and deals the later rounds.
            totals: each seat's so far. They must lie within the observation's bounds, so in
                Pay Me keep the full list of rounds and give `round`.
            round: the round at which the match is taken up.
        """
        game = cls(rules, seed)
        if isinstance(hands, str) or not isinstance(hands, Iterable):
            raise ValueError(f"hands must hold one hand for each seat, not {shown(hands)}")
        held = tuple(tuple(cards.ids(hand)) for hand in hands)
        turned_up = cards.ids(face_up if isinstance(face_up, Iterable) else [face_up])
        if len(turned_up) != 1:
            raise ValueError(f"one card is dealt face up, not {len(turned_up)}")
        state = game._states[0]
        if round is not None:
            state["rounds_played"] = rules.rounds_before(round)
            state["round"] = round = int(round)
        if totals is not None:
            state["seats"]["total"][: rules.players] = totals = rules.checked_totals(totals)
        deal = Deal(held, turned_up[0], tuple(cards.ids(stock)), totals, round)
        chosen = _in_dealing_order(deal, rules, rules.hand_size(state["round"]))
        shuffle_one(game._states, rules._compiled.options)
        rest = state["stock"][: len(rules.deck)].tolist()
        for card in chosen:
            rest.remove(card)
        state["stock"][: len(rules.deck)] = rest + chosen[::-1]
        state["dealer"] = rules.players - 1
        rules._compiled.engine.deal_chosen(game._states, rules._compiled.options)
        game._adopt(rules, game._states, [])
        game._first_deal = deal
        return game

    @classmethod
    def from_observation(
        cls,
        rules: Rules,
        observation: ArrayLike,
        seed: int | None = None,
        *,
        pile: cards.CardsLike | None = None,
    ) -> Self:
        """A game that the observer, now seat 0, cannot tell from the real one.

        What it knows is kept. The rest is dealt uniformly, among the deals in which every hand
        that was declared has no deadwood. If 20,000 deals in a row fail that test, cards are
        swapped at random until one passes. That is far slower, and only roughly uniform.

        The game has no `history` and no `last_round`. Rummy's melds may be in another order.

        Args:
            seed: deals the hidden cards and the later rounds.
            pile: the whole pile, top first, as `snapshot().pile` has it. It counts only under
                Pay Me's `open_last_turn`, without `must_discard`. Left out, the order is worked
                out from who discarded and passed over each card. That is a guess once a player
                has had several turns.

        Raises:
            ValueError: no deal fits the observation.
        """
        seeds = np.array([seed_or_random(seed)], np.int64)
        return cls._from_states(rules, imagine(checked_rules(rules), observation, seeds, pile))

    @property
    def rules(self) -> Rules:
        """The rules of the match."""
        return self._rules

    @property
    def seed(self) -> int:
        """The seed that deals the match."""
        return int(self._states["seed"][0])

    @property
    def player(self) -> int:
        """The seat to act."""
        return self._player

    @property
    def done(self) -> bool:
        """Whether the match is over."""
        return self._done

    @property
    def round_done(self) -> bool:
        """Whether the last step ended a round."""
        return self._round_done

    @property
    def scores(self) -> tuple[int, ...]:
        """Each seat's total, as the rules count it."""
        return tuple(self._states["seats"]["total"][0, : self._rules.players].tolist())

    @property
    def winners(self) -> tuple[int, ...]:
        """The seats that share the win; none until the match is over."""
        players = self._rules.players
        best = pay_one(self._states, self._rules._compiled.options, MARGIN, np.empty(players, "f4"))
        return tuple(seat for seat in range(players) if self._done and best >> seat & 1)

    @property
    def last_round(self) -> RoundResult | None:
        """The last finished round, or None in the first."""
        return last_round(self._rules, self._states) if self._states[0]["last_round"] else None

    @property
    def history(self) -> tuple[int, ...] | None:
        """The actions so far; None for a game that began in the middle of a match."""
        return None if self._history is None else tuple(self._history)

    @property
    def first_deal(self) -> Deal | None:
        """What `from_deal` was given; None if the seed dealt."""
        return self._first_deal

    def events(self, seat: int) -> tuple[Event, ...]:
        """All that a seat has seen happen, oldest first: a key with perfect recall.

        Raises:
            ValueError: for a game from `from_observation` or `BatchEnv.game`, which has no history.
        """
        seat = whole_number("the seat", seat, 0, self._rules.players - 1)
        if self._history is None:
            raise ValueError("this game began in the middle of a match, so it has no history")
        if self._replica is None:
            start = Game._at_the_start(self._rules, self.seed, self._first_deal)
            self._replica = Replica(self._rules, start._states)
        return self._replica.events(self._history, seat)

    def recent(self, seat: int, length: int) -> NDArray[np.int16]:
        """The round's last events as a seat saw them: (length, 3), a row of `Context.recent`."""
        self.events(seat)
        assert self._replica is not None
        return self._replica.recent(seat, length)

    @classmethod
    def _at_the_start(cls, rules: Rules, seed: int, deal: Deal | None) -> Self:
        if deal is None:
            return cls(rules, seed)
        return cls.from_deal(
            rules, deal.hands, deal.face_up, deal.stock, seed, totals=deal.totals, round=deal.round
        )

    def rewards(self, reward: str = "margin") -> NDArray[np.float32]:
        """What the last step paid each seat."""
        paid = np.empty(self._rules.players, np.float32)
        pay_one(self._states, self._rules._compiled.options, reward_kind(reward), paid)
        return paid

    def observe(self, seat: int) -> NDArray[np.int16]:
        """What a seat sees, on its turn or not."""
        rules = self._rules
        if type(seat) is not int or not 0 <= seat < rules.players:
            seat = whole_number("the seat", seat, 0, rules.players - 1)
        engine, _, layout = rules._compiled
        observation = np.empty((1, layout.size), np.int16)
        engine.observe_all(self._states, _SEATS[seat], observation)
        return observation[0]

    def action_mask(self) -> NDArray[np.int8]:
        """1 for each action that the player may take; all 0 once the match is over."""
        mask = np.empty(len(self._rules.action_names), np.int8)
        mask_one(self._states, mask)
        return mask

    def legal_actions(self) -> list[int]:
        """The ids that the player may take; none once the match is over."""
        return self.action_mask().nonzero()[0].tolist()

    def step(self, action: int | str) -> None:
        """Play an action, given as its id or its text. The step that ends a round deals the next.

        Raises:
            IllegalActionError: it says why not, and the game is as it was.
        """
        rules = self._rules
        chosen = int(action) if type(action) in _PLAIN_IDS else self._action_id(action)
        engine, options, _ = rules._compiled
        if 0 <= chosen < engine.num_actions:
            legal, self._player, self._round_done, self._done = engine.step_one(
                self._states, options, chosen
            )
            if legal:
                if self._history is not None:
                    self._history.append(chosen)
                return
        raise IllegalActionError(refusal(rules, self._states[0], chosen))

    def _action_id(self, action: Any) -> int:
        if isinstance(action, np.integer):
            return int(action)
        try:
            if isinstance(action, str):
                return self._rules.action_id(action)
            return whole_number("an action", action, 0, self._rules.num_actions - 1)
        except ValueError as error:
            raise IllegalActionError(str(error)) from None

    def snapshot(self) -> Snapshot:
        """Every card, hidden ones too."""
        state = self._states[0]
        return Snapshot(
            round=int(state["round"]),
            dealer=int(state["dealer"]),
            player=self._player,
            hands=tuple(unpack(hand) for hand in state["seats"]["hand"][: self._rules.players]),
            stock=tuple(state["stock"][: state["stock_size"]][::-1].tolist()),
            pile=tuple(state["pile"][: state["pile_size"]][::-1].tolist()),
            table=self._rules._table(self._states),
            scores=self.scores,
        )

    def record(self, players: Sequence[str] | None = None) -> Any:
        """The match so far as a `records.Record`, with the players' names by seat.

        A game from `from_observation` or `BatchEnv.game` has no history, and so no record.
        """
        return Game._make_record(self, players)

    def copy(self) -> Self:
        """An independent game that goes on identically."""
        other = self._from_states(self._rules, self._states.copy())
        other._history = None if self._history is None else list(self._history)
        other._first_deal = self._first_deal
        return other

    __copy__ = copy

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_replica": None}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        vars(self).update(stored, _states=stored["_states"].copy())  # Ray's arrays are read-only

    def __repr__(self) -> str:
        turn = "over" if self._done else f"seat {self._player} to act"
        return f"<Game of {self._rules.title}, seed {self.seed}, scores {self.scores}, {turn}>"


def _in_dealing_order(deal: Deal, rules: Rules, size: int) -> list[int]:
    """The cards of a possible deal, as they lie at the top of the deck."""
    if len(deal.hands) != rules.players:
        raise ValueError(f"{rules.players} players need as many hands, not {len(deal.hands)}")
    for seat, hand in enumerate(deal.hands):
        if len(hand) != size:
            raise ValueError(f"seat {seat} must be dealt {size} cards, not {len(hand)}")
    chosen = [*(card for hand in deal.hands for card in hand), deal.face_up, *deal.stock]
    for card, count in Counter(chosen).items():
        if count > (copies := rules.deck.count(card)):
            raise ValueError(f"the deal has {count} of {cards.NAMES[card]}, and the deck {copies}")
    return chosen
