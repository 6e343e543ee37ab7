"""What one viewer may see of a game. Text and pictures are made from this and nothing else."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from paynme_env import cards, melds
from paynme_env._engine.state import DRAW, NOBODY
from paynme_env._solver.types import Layout, Meld, MeldRules
from paynme_env._support.checks import shown, whole_number
from paynme_env.game import Game
from paynme_env.records._record import checked_names
from paynme_env.rules import RoundResult, Rules

FACE_DOWN = -1
_LONGEST_NAME = 24
_RANK_WORDS = (*cards.RANKS[:10], "jack", "queen", "king")


class Group(NamedTuple):
    """Cards that lie together. `kind` is set, run, loose, laid off, played, seen or hidden."""

    kind: str
    cards: tuple[int, ...]

    @property
    def is_meld(self) -> bool:
        return self.kind in ("set", "run")


@dataclasses.dataclass(frozen=True)
class Seat:
    name: str
    total: int
    groups: tuple[Group, ...]
    deadwood: int | None = None  # of a hand that is shown
    score: int | None = None  # once the round is scored
    notes: tuple[str, ...] = ()
    lit: bool = False  # it is to act, went out, or won


@dataclasses.dataclass(frozen=True)
class Scene:
    heading: str
    status: str
    wild: frozenset[int]
    wild_words: str
    seats: tuple[Seat, ...]
    near: int  # the seat at the viewer's edge of the table
    stock: int
    pile: tuple[int, ...]  # top first
    table: tuple[Group, ...]
    scored: bool = False


def plain_name(name: str) -> str:
    """A name that is safe to print, and short enough to leave room for the cards."""
    plain = "".join(c if c.isprintable() else "?" for c in name).strip() or "?"
    return plain if len(plain) <= _LONGEST_NAME else "..." + plain[3 - _LONGEST_NAME :]


def wild_words(rules: Rules, round: int) -> str:
    rank = rules.meld_rules(round).wild_rank
    if rank is None:
        return ""
    return f"{'jokers, ' if cards.JOKER in rules.deck else ''}2s and {_RANK_WORDS[rank]}s"


def in_order(loose: Iterable[int], wild: frozenset[int]) -> tuple[int, ...]:
    """By rank, so that pairs and near runs lie together, and the wild cards last."""
    return tuple(sorted(loose, key=lambda card: (card in wild, card == cards.JOKER, card % 13)))


def groups_of(layout: Layout, wild: frozenset[int]) -> tuple[Group, ...]:
    rest = Group("laid off", layout.laid_off), Group("loose", in_order(layout.loose, wild))
    return (*_melds(layout.melds), *(group for group in rest if group.cards))


def _melds(laid: Iterable[Meld]) -> tuple[Group, ...]:
    return tuple(Group(meld.kind, meld.cards) for meld in laid)


@dataclasses.dataclass(frozen=True)
class View:
    """Who is looking (`None` sees every hand), and what the seats are called."""

    seat: int | None
    names: tuple[str, ...]

    @classmethod
    def of(cls, game: Game, seat: int | None, players: Sequence[str] | None) -> Self:
        if not isinstance(game, Game):
            raise ValueError(f"only a Game can be shown, not {shown(game)}")
        count = game.rules.players
        if players is None:
            players = [f"seat {index}" for index in range(count)]
        names = [plain_name(name) for name in checked_names(players, count)]
        return cls(
            None if seat is None else whole_number("the seat", seat, 0, count - 1),
            tuple(f"{name} {i}" if names.count(name) > 1 else name for i, name in enumerate(names)),
        )

    def sees(self, seat: int) -> bool:
        return self.seat in (None, seat)

    def scene(self, game: Game) -> Scene:
        """The position now. A finished match shows its last round's scoring."""
        return self.showdown(game) if game.done else self._in_play(game)

    def showdown(self, game: Game, before: Game | None = None) -> Scene:
        """The round that the last step ended, with every hand shown as it was scored.

        That step has dealt again. `before`, the game one step earlier, supplies the table.
        """
        result = game.last_round
        scene = self._in_play(game if game.done or before is None else before)
        if result is None:  # a game made from the observation of a finished match
            return dataclasses.replace(scene, status=self._verdict(game))
        rules, went_out = game.rules.meld_rules(result.number), result.went_out
        layouts = getattr(result, "layouts", None)
        seats, won = [], game.winners
        for seat, name in enumerate(self.names):
            layout = layouts[seat] if layouts else melds.arrange(result.hands[seat], rules)
            groups, notes = groups_of(layout, rules.wild_cards), _how_scored(result, seat, rules)
            if before and not groups and not game.done:  # these are not on `before`'s table yet
                groups = (Group("played", before.snapshot().hands[seat]),)
            lit = seat in won if game.done else seat == went_out
            seats.append(
                Seat(name, game.scores[seat], groups, None, result.scores[seat], notes, lit)
            )
        table = scene.table if game.done or before else ()
        if layouts and went_out is not None:  # the seat before the declarer laid off last
            table = _melds(layouts[went_out - 1].table)
        ending = "nobody went out" if went_out is None else f"{self.names[went_out]} went out"
        ending = f"Round {result.number} is over: {ending}."
        return dataclasses.replace(
            scene,
            heading=f"{game.rules.title}, round {result.number}",
            status=f"{ending} {self._verdict(game)}" if game.done else ending,
            wild=rules.wild_cards,
            wild_words=wild_words(game.rules, result.number),
            seats=tuple(seats),
            table=table,
            scored=True,
        )

    def _verdict(self, game: Game) -> str:
        names = " and ".join(self.names[seat] for seat in game.winners)
        return f"{'Winners' if len(game.winners) > 1 else 'Winner'}: {names}."

    def _in_play(self, game: Game) -> Scene:
        now, seen = game.snapshot(), game.rules.decode(game.observe(0))  # only its public fields
        rules = game.rules.meld_rules(now.round)
        declarer = int(seen.get("declarer", NOBODY))
        seats = []
        for seat, hand in enumerate(now.hands):
            if self.sees(seat):
                layout = melds.arrange(hand, rules)
                groups, deadwood = groups_of(layout, rules.wild_cards), layout.cost
            else:
                known = in_order(cards.from_counts(seen.known[seat]), rules.wild_cards)
                both = (
                    Group("seen", known),
                    Group("hidden", (FACE_DOWN,) * (len(hand) - len(known))),
                )
                groups, deadwood = tuple(group for group in both if group.cards), None
            notes = ("dealer",) * (seat == now.dealer) + ("said pay me",) * (seat == declarer)
            lit = seat == now.player
            seats.append(
                Seat(self.names[seat], now.scores[seat], groups, deadwood, None, notes, lit)
            )
        status = f"To {'draw' if seen.phase == DRAW else 'play'}: {self.names[now.player]}"
        return Scene(
            heading=f"{game.rules.title}, round {now.round}",
            status=status + ("" if declarer == NOBODY else " (last turn)"),
            wild=rules.wild_cards,
            wild_words=wild_words(game.rules, now.round),
            seats=tuple(seats),
            near=self.seat or 0,
            stock=len(now.stock),
            pile=now.pile,
            table=_melds(now.table),
        )


def _how_scored(result: RoundResult, seat: int, rules: MeldRules) -> tuple[str, ...]:
    """A round with layouts is scored by its loose cards; one without, by what was laid and held."""
    rummy = getattr(result, "rummy", False)
    if seat == result.went_out:
        return ("rummy",) if rummy else ("went out",)
    if hasattr(result, "layouts"):
        return ()
    held = int(melds.card_costs(rules)[list(result.hands[seat])].sum())
    laid = result.scores[seat] + held * (2 if rummy else 1)
    return (f"laid {laid}, held {held}" + (" x 2" if rummy else ""),)
