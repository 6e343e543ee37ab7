"""What one viewer may see of a game. Text and pictures are made from this and nothing else."""

import dataclasses
import itertools
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Self

from paynme_env import cards, melds
from paynme_env._core.solver.meld_rules import SHORTEST
from paynme_env._core.solver.types import Layout, Meld
from paynme_env._rulebook import Part
from paynme_env._util.checks import shown, whole_number
from paynme_env._util.text import printable
from paynme_env.game import Game
from paynme_env.records._record import checked_names

FACE_DOWN = -1
_LONGEST_NAME = 24


class Group(NamedTuple):
    """Cards that lie together. `kind` is set, run, loose, laid off, seen or hidden."""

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
    lit: bool = False  # it is to act, or won the round or the match
    laid: tuple[Group, ...] = ()  # its share of the melds on the table
    parts: tuple[Part, ...] = ()  # of its score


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
    penalties: bool = False  # scores count against a seat
    goal: str = ""
    progress: str = ""  # such as "Round 2 of 11"


def plain_name(name: str) -> str:
    """A name that is safe to print, and short enough to leave room for the cards."""
    plain = printable(name).strip() or "?"
    return plain if len(plain) <= _LONGEST_NAME else "..." + plain[3 - _LONGEST_NAME :]


def _in_order(loose: Iterable[int], wild: frozenset[int]) -> tuple[int, ...]:
    """By rank, so that pairs and near runs lie together, and the wild cards last."""
    return tuple(sorted(loose, key=lambda card: (card in wild, card == cards.JOKER, card % 13)))


def groups_of(layout: Layout, wild: frozenset[int]) -> tuple[Group, ...]:
    rest = Group("laid off", layout.laid_off), Group("loose", _in_order(layout.loose, wild))
    return (*_melds(layout.melds), *(group for group in rest if group.cards))


def _melds(laid: Iterable[Meld]) -> tuple[Group, ...]:
    return tuple(Group(meld.kind, meld.cards) for meld in laid)


def share_of(table: Iterable[Meld], laid: Collection[int]) -> tuple[Group, ...]:
    """Some of the table's cards: those that are melds by themselves, then the rest as lay-offs."""
    own, laid_off = [], list[int]()
    for meld in table:
        in_line = meld.cards if meld.kind == "run" else [c for c in meld.cards if c in laid]
        for part in (tuple(p) for mine, p in itertools.groupby(in_line, laid.__contains__) if mine):
            if len(part) >= SHORTEST:
                own.append(Group(meld.kind, part))
            else:
                laid_off += part
    return (*own, Group("laid off", tuple(laid_off))) if laid_off else tuple(own)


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

        `before`, the game one step earlier, saves playing the match again to find the table.
        """
        result, ended = game.last_round, _as_it_ended(game, before)
        scene = self._in_play(ended or game)
        if result is None:  # a game made from the observation of a finished match
            return dataclasses.replace(scene, status=self._verdict(game))
        wild = game.rules.meld_rules(result.number).wild_cards
        words, seats, won = game.rules._words, [], game.winners
        for seat, (name, layout) in enumerate(zip(self.names, words.layouts(result), strict=True)):
            groups, notes = groups_of(layout, wild), words.score_notes(result, seat)
            share, parts = scene.seats[seat].laid, tuple(words.score_parts(result, seat))
            lit = seat in won if game.done else seat == words.round_winner(result)
            total, score = game.scores[seat], result.scores[seat]
            seats.append(Seat(name, total, groups, None, score, notes, lit, share, parts))
        table = scene.table
        if (laid := words.table_at_the_end(result)) is not None:
            table = _melds(laid)
        ending = f"Round {result.number} is over: {words.ending(result, self.names)}."
        place = int(game.rules.decode(game.observe(0)).rounds_played) - 1
        return dataclasses.replace(
            scene,
            heading=f"{game.rules.title}, round {result.number}",
            status=f"{ending} {self._verdict(game)}" if game.done else ending,
            wild=wild,
            wild_words=words.wild_cards(result.number),
            seats=tuple(seats),
            table=table,
            scored=True,
            progress=words.progress(result.number, place),
        )

    def _verdict(self, game: Game) -> str:
        names = " and ".join(self.names[seat] for seat in game.winners)
        return f"{'Winners' if len(game.winners) > 1 else 'Winner'}: {names}."

    def _in_play(self, game: Game) -> Scene:
        now, seen = game.snapshot(), game.rules.decode(game.observe(0))  # only its public fields
        meld_rules, words = game.rules.meld_rules(now.round), game.rules._words
        wild = meld_rules.wild_cards
        seats = []
        for seat, hand in enumerate(now.hands):
            if self.sees(seat):
                layout = melds.arrange(hand, meld_rules)
                groups, deadwood = groups_of(layout, wild), layout.cost
            else:
                known = _in_order(cards.from_counts(seen.known[seat]), wild)
                both = (
                    Group("seen", known),
                    Group("hidden", (FACE_DOWN,) * (len(hand) - len(known))),
                )
                groups, deadwood = tuple(group for group in both if group.cards), None
            notes = ("dealer",) * (seat == now.dealer) + words.seat_notes(seen, seat)
            lit, laid = seat == now.player, share_of(now.table, words.laid(seen, seat))
            seats.append(
                Seat(self.names[seat], now.scores[seat], groups, deadwood, None, notes, lit, laid)
            )
        status = f"To {game.rules.phases[seen.phase]}: {self.names[now.player]}"
        return Scene(
            heading=f"{game.rules.title}, round {now.round}",
            status=f"{status} ({note})" if (note := words.turn_note(seen)) else status,
            wild=wild,
            wild_words=words.wild_cards(now.round),
            seats=tuple(seats),
            near=self.seat or 0,
            stock=len(now.stock),
            pile=now.pile,
            table=_melds(now.table),
            penalties=game.rules.sign < 0,
            goal=words.goal(),
            progress=words.progress(now.round, int(seen.rounds_played) - game.done),
        )


# A round as it lay when it ended. The step that ends a round also deals the next.


def without_dealing(before: Game, action: int) -> Game:
    """The game after a legal action, played as if this round were the match's last."""
    engine, options, _ = before.rules._compiled
    states, last_round = before._states.copy(), options.copy()
    last_round["max_rounds"] = states["rounds_played"] + 1
    engine.step_one(states, last_round, action)
    return Game._from_states(before.rules, states)


def _as_it_ended(game: Game, before: Game | None = None) -> Game | None:
    """The round that the last step ended; None if the game has no history to tell it.

    `before`, the game one step earlier, saves playing the match again.
    """
    if game.done:
        return game
    if not (history := game.history):
        return None
    if before is None:
        before = game.record()._game_after(len(history) - 1)
    return without_dealing(before, history[-1])
