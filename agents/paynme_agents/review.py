"""A seat's costliest decisions in a recorded match, and its luck. See docs/coach.md."""

import dataclasses
import textwrap
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paynme_agents._core.luck import Meter, margin_shares
from paynme_agents._core.profile import profile_of
from paynme_agents.advice import Ranking
from paynme_agents.coach import Reasons
from paynme_agents.estimates import mean_interval
from paynme_agents.playouts import Decision
from paynme_agents.session import first_own_move
from paynme_env import Game, Rules
from paynme_env._rulebook import counted
from paynme_env._util.checks import MAX_SEED, seed_or_random, shown, whole_number
from paynme_env.batch import batch_at
from paynme_env.records import Record
from paynme_env.records._record import Move
from paynme_env.render._scene import View
from paynme_env.render._text import table
from paynme_env.rules import INT16_MAX

_MOST_LISTED = 1_000_000


@dataclass(frozen=True)
class Mistake:
    """A decision where another move was better, by more than the noise.

    `played` and `better` are the two actions, as text. `reasons` has what can be said of one and
    not of the other, each after its move's name. `round` is the round's number. `move` counts from
    0, though the printed review counts from 1. A negative `cost` adds nothing to the review's
    `skill`.
    """

    move: int
    """The index into the record's actions."""
    place: int
    """Of its round in the record, from 1."""
    round: int
    played: str
    better: str
    cost: float
    """In points of the round's margin. It is negative if only the chance of winning suffered."""
    cost_interval: tuple[float, float]
    win_cost: float
    """In the chance of winning the match, from 0 to 1."""
    win_cost_interval: tuple[float, float]
    reasons: tuple[str, ...]
    position: str
    """The table as the seat saw it."""

    def __str__(self) -> str:
        low, high = self.cost_interval
        points = f"cost {self.cost:.1f} points (95% interval {low:z.1f} to {high:z.1f}), and"
        if self.cost < 0:
            points = f"gained {-self.cost:.1f} points, but cost"
        chance = "{:.1%} ({:z.1%} to {:z.1%})".format(self.win_cost, *self.win_cost_interval)
        return "\n".join(
            [
                f"Round {self.round}, move {self.move + 1}: {self.played}. Better: {self.better}.",
                f"It {points} {chance} in the chance of winning the match.",
                *(f"  {reason}" for reason in self.reasons),
                "",
                textwrap.indent(self.position, "    "),
            ]
        )


@dataclass(frozen=True)
class Review:
    """What a review found. As text, it is what `paynme review` prints.

    `margin`, `luck` and `skill` are in points: the seat's own, less the mean of the others'.
    `margin` is the real result of those rounds. `luck` is the estimate that the arena takes out of
    its margins. It counts everyone's deals and draws, and its expectation is 0.
    """

    decisions: int
    """The seat's moves where it had a choice."""
    mistakes: tuple[Mistake, ...]
    """The costliest first."""
    margin: float
    luck: float
    """What the deals and the draws from the stock were worth to the seat."""
    skill: float
    """Minus the points lost in all the confirmed mistakes, listed or not."""
    confirmed: int
    """How many mistakes there were, listed or not."""
    seat: int
    rounds: tuple[int, ...]
    """The places of the rounds that were reviewed."""

    def to_dict(self) -> dict[str, Any]:
        """The fields and the `version`, which is 1, as `paynme review --json` prints them."""
        return {"version": 1} | dataclasses.asdict(self)

    def __str__(self) -> str:
        if not self.rounds:
            return "No round is finished yet, so there is nothing to review."
        lines = [
            f"Seat {self.seat}: {counted(len(self.rounds), 'round')}, "
            f"{counted(self.decisions, 'decision')}, {counted(self.confirmed, 'clear mistake')}.",
            f"Margin {self.margin:+z7.1f}  your points less the others' mean",
            f"Luck   {self.luck:+z7.1f}  from the deals and the draws",
            f"Skill  {self.skill:+z7.1f}  lost in those mistakes",
        ]
        if 0 < len(self.mistakes) < self.confirmed:
            lines.append(f"Listed: the costliest {len(self.mistakes)} of {self.confirmed}.")
        return "\n\n".join(["\n".join(lines), *map(str, self.mistakes)])


# Going through a record


class _Step(NamedTuple):
    move: int
    place: int
    before: Game
    action: int
    margin: float  # that it paid the seat
    kept: Hashable


def kept_by(move: Move, place: int) -> Hashable:
    """The hand that a move leaves, in the round at a place. Mistakes that share it count as one."""
    seat = move.before.player
    return place, seat, move.after.snapshot().hands[seat]


def review(
    record: Record,
    seat: int = 0,
    *,
    rounds: Iterable[int] | None = None,
    limit: int = 5,
    seed: int | None = 0,
    progress: Callable[[int, int], object] | None = None,
) -> Review:
    """Judge a seat's decisions in finished rounds, each by what the seat could see then.

    An unfinished round is never reviewed, so a review gives away none of its cards. A round gets
    the same verdicts alone as in its match. Moves from before a take-over are not judged, since
    others made them.

    The game's newest champion is the judge. It plays the moves out as for `advise`, with the hidden
    cards weighed by the opponents' moves. Choosing and measuring use separate deals:

    1. The four moves that the champion likes best are ranked, on up to 128 deals. Its own choice
       is first unless they overrule it. If the first is the move played, there is no mistake.
    2. Up to 1,024 fresh deals measure the first against the move played. They stop sooner if they
       show no promise, or leave no doubt.

    A move is a mistake if it loses more than half a point without helping the chance of winning the
    match. It is also one if it loses more than 1% of that chance. Either loss must be 3.5 standard
    errors above 0. A later move of that round which leaves the same hand is not counted again.
    A chance can be missed turn after turn, but is lost only once.

    Mistakes are listed by their cost in points. One that mostly hurts the chance of winning moves
    up the list. For that, a whole win counts as 15 points in Pay Me, 30 in Gin and 60 in Rummy.

    Args:
        rounds: places in the record, from 1, which can differ from the rounds' numbers. By default
            every finished round is reviewed.
        limit: the most mistakes to list. `skill` counts them all.
        seed: sets the deals of the play-outs.
        progress: called with the decisions judged so far and their number, from 0 on.
    """
    if not isinstance(record, Record):
        raise ValueError(f"a review is made from a Record, not {shown(record)}")
    seat = whole_number("the seat", seat, 0, record.rules.players - 1)
    limit, seed = whole_number("limit", limit, 0, _MOST_LISTED), seed_or_random(seed)
    if not (progress is None or callable(progress)):
        raise ValueError(f"progress must be a function of (done, total), not {shown(progress)}")
    played = list(_finished_rounds(record, seat))
    places = _places(rounds, len(played))
    steps = [step for place in places for step in played[place - 1]]
    first = first_own_move(record)
    own = (step for step in steps if step.before.player == seat and step.move >= first)
    decisions = [step for step in own if len(step.before.legal_actions()) > 1]

    mistakes, tell = [], progress or (lambda done, total: None)
    kept_wrongly = set()
    tell(0, len(decisions))
    for done, step in enumerate(decisions, 1):
        if step.kept not in kept_wrongly and (mistake := _mistake(record, step, seed)):
            mistakes.append(mistake)
            kept_wrongly.add(step.kept)
        tell(done, len(decisions))
    victory = profile_of(record.rules).temper.victory
    mistakes.sort(key=lambda mistake: -max(mistake.cost, victory * mistake.win_cost))
    return Review(
        decisions=len(decisions),
        mistakes=tuple(mistakes[:limit]),
        margin=float(sum(step.margin for step in steps)),
        luck=_luck(record, steps, seat),
        skill=0.0 - sum(max(mistake.cost, 0.0) for mistake in mistakes),
        confirmed=len(mistakes),
        seat=seat,
        rounds=places,
    )


def _finished_rounds(record: Record, seat: int) -> Iterator[list[_Step]]:
    place, steps = 1, []
    for index, move in enumerate(record._moves()):
        margin = float(move.after.rewards("margin")[seat])
        steps.append(_Step(index, place, move.before, move.action, margin, kept_by(move, place)))
        if move.after.round_done:
            yield steps
            place, steps = place + 1, []


def _places(rounds: Iterable[int] | None, finished: int) -> tuple[int, ...]:
    if rounds is None:
        return tuple(range(1, finished + 1))
    if isinstance(rounds, str | bytes) or not isinstance(rounds, Iterable):
        raise ValueError(f"rounds must list places in the match, like [1], not {shown(rounds)}")
    places = set()
    for place in rounds:
        if whole_number("each of rounds", place, 1, INT16_MAX) > finished:
            raise ValueError(
                f"round {place} cannot be reviewed: the match has "
                f"{counted(finished, 'finished round')}"
            )
        places.add(int(place))
    if not places:
        raise ValueError("rounds must list at least one round")
    return tuple(sorted(places))


def _mistake(record: Record, step: _Step, seed: int) -> Mistake | None:
    rules, game = record.rules, step.before
    verdict = judge_move(game, step.action, step.move, seed)
    if verdict is None:
        return None
    said = Reasons(Decision(rules, game.observe(game.player)))
    ours, theirs = said.of(verdict.better), said.of(step.action)
    played, better = rules.action_name(step.action), rules.action_name(verdict.better)
    shared = set(ours) & set(theirs) if set(ours) != set(theirs) else set()
    return Mistake(
        move=step.move,
        place=step.place,
        round=game.snapshot().round,
        played=played,
        better=better,
        cost=verdict.cost,
        cost_interval=verdict.cost_interval,
        win_cost=verdict.win_cost,
        win_cost_interval=verdict.win_cost_interval,
        reasons=tuple(
            f"{name}: {reason}"
            for name, reasons in ((better, ours), (played, theirs))
            for reason in reasons
            if reason not in shared
        ),
        position=table(View.of(game, game.player, record.players).scene(game)),
    )


def _luck(record: Record, steps: list[_Step], seat: int) -> float:
    meter = Meter(record.rules, 1)
    for step in steps:
        meter.add(batch_at(step.before), np.array([step.action], np.int64))
    return float(meter.totals.reshape(-1) @ margin_shares(record.rules.players)[:, seat])


# Judging one decision


_SHORTLIST, _SHORTLIST_DEALS = 4, (32, 64, 128)
_LOOKS = {64: -0.5, 128: 0.25, 256: 0.75, 512: 1.5, 1024: 0}  # fresh deals: the least promise
_SURE, _BEYOND_DOUBT = 3.5, 6.0  # like the promise, in standard errors
_FEWEST = 256  # fresh deals behind a mistake
_PICKED_FROM = 10  # about one decision in so many is reported, for how its deals came out
_LEAST_COST, _LEAST_WIN_COST = 0.5, 0.01  # anything smaller is not worth a player's attention


class Verdict(NamedTuple):
    better: int
    cost: float
    cost_interval: tuple[float, float]
    win_cost: float
    win_cost_interval: tuple[float, float]


def judge_move(game: Game, played: int, move: int, seed: int = 0) -> Verdict | None:
    """Each `move` of a record has its own deals, so it is judged alike alone and in its match."""
    observation, rng = game.observe(game.player), np.random.default_rng([seed, move])
    return judge(game.rules, observation, game.legal_actions(), played, rng, game.snapshot().pile)


def judge(
    rules: Rules,
    observation: NDArray[np.int16],
    legal: list[int],
    played: int,
    rng: np.random.Generator,
    pile: Sequence[int] | None = None,
) -> Verdict | None:
    """From what the player could see. None if no move is clearly better than the one played.

    The best of many noisy moves looks better than it is. So some deals choose one rival to the move
    that was played, and only fresh deals measure the two.
    """
    decision, seeds = Decision(rules, observation, legal, pile), rng.integers(MAX_SEED, size=2)
    shortlist = Ranking(decision, int(seeds[0]), widest=_SHORTLIST)
    for deals in _SHORTLIST_DEALS:
        shortlist.play_to(deals)
        if len(shortlist.contenders) == 1:
            break
    rival = shortlist.moves()[0].action
    if rival == played:
        return None
    pair = Decision(rules, observation, [rival, played], pile)
    fresh = Ranking(pair, int(seeds[1]), for_all=max(_LOOKS))
    for deals, promise in _LOOKS.items():
        fresh.play_to(deals)
        points, chances, _ = fresh.gains(rival, played)
        if not (_shows(points, -np.inf, promise) or _shows(chances, -np.inf, promise)):
            return None
        if deals >= _FEWEST and _is_mistake(points, chances, _BEYOND_DOUBT):
            break
    if not _is_mistake(points, chances, _SURE):
        return None
    in_points, in_chances = (mean_interval(own, among=_PICKED_FROM) for own in (points, chances))
    return Verdict(rival, float(points.mean()), in_points, float(chances.mean()), in_chances)


def _is_mistake(points: NDArray[np.float64], chances: NDArray[np.float64], errors: float) -> bool:
    lost_points = _shows(points, _LEAST_COST, errors) and chances.mean() >= 0
    return bool(lost_points or _shows(chances, _LEAST_WIN_COST, errors))


def _shows(gains: NDArray[np.float64], least: float, errors: float) -> bool:
    """Whether the mean is above `least`, and so many standard errors above 0."""
    return bool(gains.mean() > max(least, errors * gains.std(ddof=1) / np.sqrt(len(gains))))
