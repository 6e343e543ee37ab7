"""One thing that a seat saw happen."""

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from paynme_env import cards
from paynme_env._rulebook.results import RoundResult
from paynme_env._rulebook.words import seat_name
from paynme_env.rules import Rules


@functools.total_ordering
@dataclass(frozen=True, eq=False, repr=False)
class Event:
    """A deal or a move. Seats are counted from the observer, in `result` too."""

    seat: int | None
    """Who moved; None for a deal."""
    action: int | None
    cards: tuple[int, ...]
    """Those that the observer saw move: its hand for a deal, none for another's hidden draw."""
    face_up: int | None = None
    """This and the next two belong to a deal."""
    round: int | None = None
    dealer: int | None = None
    _: dataclasses.KW_ONLY
    _rules: Rules
    _ending: Callable[[], RoundResult] | None = None  # laying out hands is slow, so it waits

    @functools.cached_property
    def result(self) -> RoundResult | None:
        """Of the move that ends a round: the scores, and every card shown."""
        return None if self._ending is None else self._ending()

    @functools.cached_property
    def _key(self) -> tuple[Any, ...]:
        result, numbers = (
            self.result,
            (self.seat, self.action, self.face_up, self.round, self.dealer),
        )
        ending = () if result is None else (result.number, result.scores, result.hands)
        return self._rules.game, *(-1 if n is None else n for n in numbers), self.cards, ending

    def __eq__(self, other: object) -> bool:
        return self._key == other._key if isinstance(other, Event) else NotImplemented

    def __lt__(self, other: object) -> bool:
        return self._key < other._key if isinstance(other, Event) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key)

    def __getstate__(self) -> dict[str, Any]:
        """What is stored must not hold the game's state, which has hidden cards."""
        return vars(self) | {"result": self.result, "_ending": None}

    def __str__(self) -> str:
        if self.action is None:
            return (
                f"Round {self.round}: {seat_name(self.dealer)} dealt, you got "
                f"{cards.text(self.cards)}, and {cards.NAMES[self.face_up or 0]} was turned up."
            )
        told = self._rules._actions.forms[self.action].told
        told = told.format(cards.text(self.cards)) if self.cards else told.replace("{} ", "")
        sentence = f"{seat_name(self.seat).capitalize()} {told}"
        if (result := self.result) is None:
            return f"{sentence}."
        seats = (
            f"{seat_name(seat)} scored {score} holding {cards.text(hand) or 'nothing'}"
            for seat, (score, hand) in enumerate(zip(result.scores, result.hands, strict=True))
        )
        return f"{sentence}, which ended round {result.number}: {'; '.join(seats)}."

    def __repr__(self) -> str:
        return f"<Event: {self}>"
