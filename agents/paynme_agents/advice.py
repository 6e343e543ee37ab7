"""Ranks the moves of a position by the points that they can expect, and the chance of winning.

A `Position` describes a real table, and makes its observation. A `Ranking` asks the champion, has
it play the moves out, and orders them; `advise`, the coach and the review all use it.
"""

import functools
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._core.profile import PROFILES, profile_of
from paynme_agents._core.simulator import win_chances
from paynme_agents.estimates import mean_interval
from paynme_agents.playouts import Decision, Forgotten, Seen
from paynme_agents.registry import AgentSpec, make_agent, resolve
from paynme_agents.trained import TrainedAgent
from paynme_env import Game, Rules, cards
from paynme_env._core.view import Decoded
from paynme_env._rulebook import counted
from paynme_env._util.checks import MAX_SEED, seed_or_random, shown, whole_number
from paynme_env.cards import CardsLike
from paynme_env.rules import words_of

# From a real table to an observation.

BEFORE, AFTER = "before", "after"


@dataclass(frozen=True, kw_only=True)
class Position:
    """Your turn at a real table, before the draw or after it.

    Cards are text or ids. Lists by opponent begin with the player after you. Any card that is not
    named may be in the stock or in another hand, or with `stock` deep in the pile. `face_up` is
    needed before the draw. Each field is also a flag of `paynme hint`, after the hand.

    An impossible position is refused, with a line that names the card or the count. So are totals
    that the earlier rounds cannot have made.

    A position cannot say that the stock was reshuffled or turned over. A game's observation can.

    The same cards can fit several `readings`. Five cards in Pay Me are round 3 before the draw, or
    round 2 after it. In Gin, a hand and a face-up card alone may be the offer of the first card,
    or an ordinary turn. The first of these is taken, unless `round` or `moment` says otherwise.
    """

    hand: CardsLike
    face_up: CardsLike | int = ()
    round: int | None = None
    """In Pay Me it sets the wild cards. By default it is the first that fits hand and totals."""
    moment: str | None = None
    """`"before"` or `"after"` the draw. Gin also has `"first-offer"` of the round's first card, and
    `"second-offer"` once the opponent has passed it."""
    gone: CardsLike = ()
    """Cards under the face-up card, the oldest first."""
    taken: Sequence[CardsLike] = ()
    """By opponent: the cards that it took from the pile and still holds."""
    thrown: Sequence[CardsLike] = ()
    """By opponent: its discards that are still in the pile. `gone` need not repeat them."""
    stock: int | None = None
    """How many cards it has. By default it has all that are not named, or in a hand. If it has
    fewer, the rest are at the bottom of the pile, and each play-out draws them anew."""
    turns: int = 0
    """The turns that you have finished this round, if more than the cards above show."""
    declarer: int | None = None
    """Pay Me: how many seats after you sits the player who said `pay me`."""
    table: Sequence[CardsLike] = ()
    """Rummy: every meld on the table."""
    mine: CardsLike = ()
    """Rummy: the cards on the table that you laid."""
    sizes: Sequence[int] = ()
    """Rummy, by opponent: how many cards it holds. By default they have laid equally many."""
    took: CardsLike | int = ()
    """Rummy and Gin: the card in your hand that you have just taken from the pile."""
    melded: bool = False
    """Rummy: you have made this turn's meld."""
    takes: int | None = None
    """Gin: the `draw discard`s that have counted toward `max_takes`. By default none have."""
    knock_limit: int | None = None
    """Gin: this round's. Under `oklahoma` it is needed, unless the first card is still on offer."""
    totals: Sequence[int] | None = None
    """The match's totals so far: yours, and then the opponents'. By default all are 0."""

    @classmethod
    def fields_in(cls, rules: Rules) -> list[str]:
        """The names of the fields that have a meaning in a game."""
        special = {name for profile in PROFILES.values() for name in profile.position_fields}
        foreign = special - set(profile_of(rules).position_fields)
        return [field.name for field in fields(cls) if field.name not in foreign]

    @staticmethod
    def moments_in(rules: Rules) -> dict[str, str]:
        """Each `moment` of a game, with its words."""
        own = dict(profile_of(rules).own_moments)
        return {BEFORE: "before the draw", AFTER: "after the draw"} | own

    def readings(self, rules: Rules) -> list[Self]:
        """This position with each `round` and `moment` that fit it. Advice is for the first."""
        own, moments = profile_of(rules), self.moments_in(rules)
        for other in PROFILES.values():
            for name in other.position_fields:
                if name not in own.position_fields and _is_given(getattr(self, name)):
                    raise ValueError(f"{name} has no meaning in {rules.title}")
        if self.moment not in (None, *moments):
            raise ValueError(f"the moment must be {' or '.join(moments)}, not {shown(self.moment)}")
        fitting = own.read_position(self, Places(self, rules), rules)
        found = [
            replace(self, round=n, moment=at) for n, at in fitting if self.moment in (None, at)
        ]
        if not found:
            number, moment = fitting[-1]
            raise ValueError(
                f"these cards fit round {number}, {moments[moment]}, and no turn "
                f"{moments[str(self.moment)]}: correct the cards or the moment"
            )
        return found

    def observation(self, rules: Rules) -> NDArray[np.int16]:
        """An impossible position raises, and says why.

        Cards of the pile that are not named get stand-ins, so give `advise` the position itself.
        """
        observation, _ = _seen(self.readings(rules)[0], rules, np.random.default_rng(0))
        try:
            Game.from_observation(rules, observation, seed=0)
        except ValueError:
            raise ValueError(
                "no deal fits this position: check the cards that were taken and thrown, and "
                "the moment of the turn"
            ) from None
        return observation

    def pile(self, rules: Rules) -> tuple[int, ...]:
        """The pile, top first. Pay Me's observation holds the order of two cards only."""
        return tuple(_seen(self.readings(rules)[0], rules, np.random.default_rng(0))[1])


def _seen(position: Position, rules: Rules, rng: np.random.Generator) -> Seen:
    """Of one reading. `rng` draws the cards of the pile that are not named."""
    places, observation = Places(position, rules, rng), np.zeros(rules.observation_size, np.int16)
    profile_of(rules).fill_position(position, places, rules, observation)
    _shared(position, places, rules, rules.decode(observation))
    return observation, places.pile[::-1]


def stand_ins(position: Position, rules: Rules) -> tuple[int, ...]:
    """The cards that its observation has in the pile, and that were not named."""
    return position.pile(rules)[len(Places(position, rules).pile) :]


def decision_at(rules: Rules, given: ArrayLike | Position, pile: CardsLike | None) -> Decision:
    """Of a position, or of an observation and the pile's order."""
    if not isinstance(given, Position):
        return Decision(rules, given, pile=pile)
    if pile is not None:
        raise ValueError("a Position takes its pile as `face_up` and `gone`")
    observation, forgotten = given.observation(rules), None
    if unnamed := stand_ins(given, rules):
        forgotten = Forgotten(unnamed, functools.partial(_seen, given.readings(rules)[0], rules))
    return Decision(rules, observation, pile=given.pile(rules), forgotten=forgotten)


def _is_given(value: Any) -> bool:
    return len(value) > 0 if hasattr(value, "__len__") else value is not None and value is not False


def checked_list(name: str, values: Any, most: int) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{name} must be a list, not {shown(values)}")
    listed = list(values)
    if len(listed) > most:
        raise ValueError(f"{name} has {len(listed)} entries, and this table has room for {most}")
    return listed


def _at_most_one(name: str, named: Any) -> list[int]:
    found = cards.ids([int(named)] if isinstance(named, int | np.integer) else named)
    if len(found) > 1:
        raise ValueError(f"{name} is one card, not {cards.text(found)}")
    return found


class Places:
    """The cards of a position as ids, checked against the deck, and its totals."""

    def __init__(self, position: Position, rules: Rules, rng: Any = None) -> None:
        others, self._rng, self.stock = rules.players - 1, rng, position.stock
        if self.stock is not None:
            self.stock = whole_number("the stock's size", self.stock, 0, len(rules.deck))
        totals = [0] * rules.players if position.totals is None else position.totals
        self.totals = rules.checked_totals(totals)
        self.hand = cards.ids(position.hand)
        self.face_up = _at_most_one("the face-up card", position.face_up)
        self.took = _at_most_one("the card that you took", position.took)
        if self.took and self.took[0] not in self.hand:
            raise ValueError(
                f"you took {cards.text(self.took)}, but it is not in your hand: add it"
            )
        self.taken = [cards.ids(held) for held in checked_list("taken", position.taken, others)]
        self.thrown = [cards.ids(held) for held in checked_list("thrown", position.thrown, others)]
        self.table = [sorted(cards.ids(meld)) for meld in checked_list("table", position.table, 17)]
        self.on_table = [card for meld in self.table for card in meld]
        gone, thrown = cards.ids(position.gone), Counter(c for held in self.thrown for c in held)
        under = [*(thrown - Counter(gone + self.face_up)).elements(), *gone]
        self.pile = under + self.face_up
        self.least_turns = self.passes = 0  # a game sets these where the moment shows them
        places = {
            "in your hand": self.hand,
            "face up": self.face_up,
            "in the pile": under,
            "in an opponent's hand": [card for held in self.taken for card in held],
            "on the table": self.on_table,
        }
        self._named = Counter(card for held in places.values() for card in held)
        for card, count in self._named.items():
            if count > (copies := rules.deck.count(card)):
                where = [f"{held.count(card)} {at}" for at, held in places.items() if card in held]
                raise ValueError(
                    f"{words_of(rules).at_this_table()} has {copies or 'none'} of "
                    f"{cards.NAMES[card]}, but there is {' and '.join(where)}: take one away"
                )

    def need_face_up(self) -> None:
        if not self.face_up:
            raise ValueError("the position needs its face-up card: name the top of the pile")

    def cannot_have_totals(self, round: int, why: str) -> ValueError:
        totals = " ".join(map(str, self.totals))
        advice = "Correct the totals or the round"
        return ValueError(f"the totals cannot be {totals} in round {round}: {why}. {advice}")

    def round_by_totals(
        self, given: int | None, rules: Any, gain: int, loss: int | None = None
    ) -> int:
        """For a game whose rounds are alike: the round given, or the first that the totals allow.

        A round adds at most `gain` to a total, or takes `loss`. With no `loss`, one seat scores.
        """
        each = [math.ceil(max(total / gain, -total / (loss or 1))) for total in self.totals]
        fewest = sum(each) if loss is None else max(each)
        number = min(fewest + 1, rules.max_rounds) if given is None else given
        number = whole_number("the round", number, 1, rules.max_rounds)
        if number <= fewest:
            why = f"it takes at least {counted(fewest, 'finished round')} to make them"
            raise self.cannot_have_totals(number, why)
        return number

    def count_stock(self, rules: Rules, seen: Decoded, least: int) -> None:
        """Call once the hands' sizes are set. It completes the pile, if the stock was given."""
        stock = len(rules.deck) - seen.hand_size.sum() - len(self.pile) - len(self.on_table)
        if stock < least:
            raise ValueError("too many cards are gone to leave a stock: take some out of the pile")
        if self.stock is not None:
            if not least <= self.stock <= stock:
                raise ValueError(
                    f"with these cards the stock has from {least} to {stock}, not {self.stock}: "
                    "count it again, or correct the cards"
                )
            unnamed = list((Counter(rules.deck) - self._named).elements())
            self.pile = self._rng.permutation(unnamed)[: stock - self.stock].tolist() + self.pile
            stock = self.stock
        seen.stock_size[...], seen.pile_size[...] = stock, len(self.pile)


def set_fields(rules: Rules, observation: NDArray[np.int16], **values: Any) -> Decoded:
    seen = rules.decode(observation)
    for name, value in values.items():
        seen[name][...] = value
    return seen


def _shared(position: Position, places: Places, rules: Rules, seen: Decoded) -> None:
    seen.hand[...], seen.top[places.pile[-1:]] = cards.counts(places.hand), 1
    seen.total[...] = places.totals
    for seat, held in enumerate(places.taken, 1):
        if len(held) > seen.hand_size[seat]:
            raise ValueError(
                f"a hand of {seen.hand_size[seat]} cannot hold {cards.text(held)}: "
                "name only the cards that the opponent still has"
            )
        seen.known[seat] = cards.counts(held)
    for seat, held in enumerate(places.thrown, 1):
        seen.discarded[seat, held] = 1
    own = whole_number("your finished turns", position.turns, 0, rules.max_turns - 1)
    shown_turns = len(places.pile) - 1 + sum(map(len, places.taken))  # each ended with a discard
    most = rules.players * rules.max_turns - 1
    uncounted = rules.players - (position.declarer or rules.players)  # the declaration, last turns
    if shown_turns - uncounted > most:
        raise ValueError(
            f"the pile and the cards taken show {shown_turns} turns, and a round ends after "
            f"{rules.max_turns} each: take some cards away, or raise the limit on turns"
        )
    turns = min(max(own * rules.players, shown_turns, places.least_turns), most)
    seen.turns[...], seen.dealer[...] = turns, (-turns - places.passes - 1) % rules.players


# From an observation to ranked moves.


DEALS, FEWEST_DEALS, _MOST_DEALS = 512, 64, 65_536
_SHARE_FOR_ALL = 8  # every move gets at least one deal in so many
_FIRST_BLOCK, _BLOCK = 32, 128  # deals between two looks at which moves are still in contention
_VIEWS = 64  # of a position with forgotten cards: the favourite is the move liked best over all
_HOPE = 1.5  # standard errors by which a move's lead may be short, and it stay in contention

# The play-outs guess the hidden hands, so they have errors that no number of deals removes. So the
# favourite has a head start on each move: so many standard deviations of one deal's difference
# between the two, for each unit by which the logarithms of their probabilities differ.
_HEAD_START, _MOST_UNITS = 0.02, 8
_MARGIN, _CHANCE, _OWN = range(3)  # what a play-out measures


@dataclass(frozen=True)
class Move:
    """A legal move, with 95% intervals. In every game more points are better."""

    action: int
    name: str
    points: float
    """The expected margin of this round: the player's points less the mean of the others'."""
    interval: tuple[float, float]
    own_points: float
    """The player's own expected points: its score, or in Pay Me minus its cost."""
    behind: tuple[float, float]
    """By how much it trails the first move. They share their deals, so this interval is narrow."""
    win_chance: float = math.nan
    """Of the match, from 0 to 1. A shared win counts as its share."""
    win_interval: tuple[float, float] = (math.nan, math.nan)
    win_behind: tuple[float, float] = (math.nan, math.nan)
    """By how much its chance trails the first move's."""
    deals: int = 0
    """How many it was played out on. A move that fell out of contention has fewer."""


def advise(
    rules: Rules,
    observation: ArrayLike | Position,
    seed: int | None = 0,
    *,
    deals: int = DEALS,
    player: AgentSpec | None = None,
    pile: CardsLike | None = None,
) -> list[Move]:
    """Rank the legal moves of a position, as the game's newest champion judges them.

    The champion plays each move out to the end of the round, in every seat, on the same deals. The
    opponents' hands are weighed by their moves, as `search-v0` weighs them. In Gin and in Rummy for
    two, a network then picks the likelier. A round that stalls is scored after 25 more turns each.

    The champion's own choice comes first, unless the play-outs overrule it. For that, the whole
    interval of a move's lead must exceed a head start, which is greater the surer the champion is.
    The move must not lower the chance of winning, either. So a later move may show better figures
    than the first.

    The other moves follow by their figures. While every total is 0, those are their points.
    Otherwise they are their chances of winning the match, since the move with the most points can
    be one that loses it.

    `paynme hint --json` prints the `version` 1, the `rules`, the `round`, whether you have `drawn`,
    the `readings` that fit, of which it took the first, and these `moves`.

    Args:
        observation: that of the player to act, or a `Position`.
        deals: how many the moves in contention get, from 64 to 65,536. The default is 512. The
            others get an eighth as many, and at least 64.
        player: the agent that takes the champion's place. Only a trained one has a head start for
            its own choice. With any other, every move gets all the deals, and the figures alone
            set the order.
        pile: its order, top first, as for `Game.from_observation`. A `Position` has its own.

    Returns:
        Every legal move, best first. The intervals cover the chance in the deals. They take it as
        given that the hands are as guessed, and that everyone plays on as in the play-outs.
    """
    decision = decision_at(rules, observation, pile)
    deals = whole_number("deals", deals, FEWEST_DEALS, _MOST_DEALS)
    ranking = Ranking(decision, seed, player, for_all=max(FEWEST_DEALS, deals // _SHARE_FOR_ALL))
    ranking.play_to(deals)
    return ranking.moves()


def ranks_by_chance(rules: Rules, observation: ArrayLike) -> bool:
    """Whether `advise` orders this position's moves by the chance of winning, or by points."""
    return bool(rules.decode(observation).total.any())


def is_placed_by_chance(move: Move, ranked_by_chance: bool) -> bool:
    """Points part a move from the first if their chances were alike on every deal."""
    return ranked_by_chance and any(move.win_behind)


def trailing(move: Move, ranked_by_chance: bool) -> tuple[float, float]:
    """How far it is behind the first, in the measure that sets its place."""
    return move.win_behind if is_placed_by_chance(move, ranked_by_chance) else move.behind


class Ranking:
    """A decision's moves, by the deals that have been played so far. The moves share each deal.

    The *favourite* is the move that a trained `player` would make. Another move is in contention
    while more deals might show that it overrules the favourite. Only those get more deals.

    Args:
        player: by default the champion.
        for_all: how many deals every move gets, in contention or not. It never changes which move
            comes first.
        widest: leave out all but so many moves that a trained `player` likes best.
        rough: let the fast script play, for figures at once. They never change the player's order.
    """

    def __init__(
        self,
        decision: Decision,
        seed: int | None,
        player: AgentSpec | None = None,
        *,
        for_all: int = 0,
        widest: int | None = None,
        rough: bool = False,
    ) -> None:
        self._decision, self._rng = decision, np.random.default_rng(seed_or_random(seed))
        self._player = resolve("champion" if player is None else player)
        self._for_all, self._is_rough = for_all, rough
        self._dislike = self._dislikes(widest)
        self.favourite = next(iter(self._dislike), None)
        self.contenders = list(self._dislike or decision.actions)
        self.deals, self.by_chance = 0, ranks_by_chance(decision.rules, decision.row)
        self._outcomes = {action: np.empty((3, 0)) for action in self.contenders}

    def _dislikes(self, widest: int | None) -> dict[int, float]:
        """How much less a trained player likes each move than its favourite, which is first."""
        rules, actions = self._decision.rules, sorted(self._decision.actions)
        agent = make_agent(self._player, rules)
        if not isinstance(agent, TrainedAgent) or agent.history:
            return {}
        rows = np.array([row for row, _ in self._decision.views(_VIEWS, seed=0)])
        allowed = np.zeros((len(rows), rules.num_actions), np.int8)
        allowed[:, actions] = 1
        chances = agent.evaluate(rows, allowed)[0].mean(axis=0)
        odds = np.maximum(chances / chances.max(), math.exp(-_MOST_UNITS))
        liked = sorted(actions, key=lambda action: -chances[action])
        return {action: -math.log(odds[action]) for action in liked[:widest]}

    def play_to(self, deals: int) -> None:
        """Until the moves in contention have had so many."""
        decision, player = self._decision, None if self._is_rough else self._player
        while self.deals < deals:
            block = deals if self._is_rough else min(max(self.deals, _FIRST_BLOCK), _BLOCK)
            block, seed = min(block, deals - self.deals), int(self._rng.integers(MAX_SEED))
            actions = list(self._outcomes) if self.deals < self._for_all else self.contenders
            played = decision.play_out(actions, block, seed, True, player, to_rank=True)
            chances = win_chances(decision.rules, decision.row, played.points, self.deals)
            new = np.stack([played.margins, chances, played.points[..., 0]])
            for column, action in enumerate(actions):
                self._outcomes[action] = np.hstack([self._outcomes[action], new[..., column]])
            self.deals += block
            self.contenders = list(filter(self._is_in_contention, self.contenders))

    def gains(self, action: int, over: int) -> NDArray[np.float64]:
        """(3, deals that both had): in the margin, the chance of winning, and the own points."""
        ours, theirs = self._outcomes[action], self._outcomes[over]
        shared = min(ours.shape[1], theirs.shape[1])
        return ours[:, :shared] - theirs[:, :shared]

    def _lead(self, action: int, favourite: int) -> tuple[int, NDArray[np.float64]]:
        """The measure that parts the two, and the lead in it on each deal, less the head start."""
        gains = self.gains(action, favourite)
        measure = _CHANCE if self.by_chance and gains[_CHANCE].any() else _MARGIN
        head_start = _HEAD_START * self._dislike[action] * gains[measure].std()
        return measure, gains[measure] - head_start

    def _is_in_contention(self, action: int) -> bool:
        if self.favourite is None:
            return True
        _, lead = self._lead(action, self.favourite)
        return bool(lead.mean() + _HOPE * lead.std() / math.sqrt(len(lead)) >= 0)

    def _overrules(self, action: int, favourite: int) -> bool:
        """It allows for one deal not yet seen, in which the move loses as much as the round can."""
        measure, lead = self._lead(action, favourite)
        rare = float(np.ptp(self._outcomes[favourite][measure]))
        least, _ = mean_interval(lead, spread=rare, among=len(self._outcomes) - 1)
        return least > 0 and bool(self.gains(action, favourite)[_CHANCE].mean() >= 0)

    def _order(self) -> list[int]:
        if self._is_rough:
            return list(self._outcomes)

        def figures(action: int) -> tuple[float, float]:
            gains = self.gains(action, self.contenders[0]).mean(axis=1)
            return gains[_CHANCE] * self.by_chance, gains[_MARGIN]

        order, favourite = sorted(self._outcomes, key=figures, reverse=True), self.favourite
        if favourite is None:
            return order
        rivals = (action for action in order if action in self.contenders[1:])
        first = next((action for action in rivals if self._overrules(action, favourite)), favourite)
        return [first, *(action for action in order if action != first)]

    def moves(self) -> list[Move]:
        """The best first."""
        order = self._order()
        rivals = max(1, len(order) - 1)  # any of them might have come first by luck
        moves = []
        for action in order:
            behind = self.gains(order[0], action)
            points, interval = self._estimate(action, _MARGIN)
            chance, (low, high) = self._estimate(action, _CHANCE, spread=1)
            move = Move(
                action=action,
                name=self._decision.rules.action_name(action),
                points=points,
                interval=interval,
                own_points=self._estimate(action, _OWN)[0],
                behind=mean_interval(behind[_MARGIN], among=rivals),
                win_chance=min(max(chance, 0.0), 1.0),
                win_interval=(max(low, 0.0), min(high, 1.0)),
                win_behind=mean_interval(behind[_CHANCE], among=rivals),
                deals=behind.shape[1],
            )
            moves.append(move)
        return moves

    def _estimate(
        self, action: int, measure: int, spread: float = 0
    ) -> tuple[float, tuple[float, float]]:
        """A move's mean and its interval, as if it had had all the deals.

        Its own deals may have been lucky ones. So it is placed by its gain on a move that had all.
        """
        complete, own = self.contenders[0], self._outcomes[action][measure]
        gains, share = self.gains(action, complete)[measure], len(own) / self.deals
        mean = float(self._outcomes[complete][measure].mean() + gains.mean())
        own_width, gain_width = np.ptp([mean_interval(own, spread), mean_interval(gains)], axis=1)
        reach = math.sqrt(share * own_width**2 + (1 - share) * gain_width**2) / 2
        return mean, (mean - reach, mean + reach)
