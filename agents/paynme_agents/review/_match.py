"""Goes through a record: each decision to the judge, and each deal and draw to the luck meter."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from paynme_agents._luck.meter import Meter, margin_shares
from paynme_agents._profile import profile_of
from paynme_agents.coach._reasons import Reasons
from paynme_agents.review._judge import judge
from paynme_agents.review._report import Mistake, Review
from paynme_env import Game
from paynme_env._kit.checks import seed_or_random, shown, whole_number
from paynme_env._kit.engine import batch_at
from paynme_env._kit.rulebook import counted
from paynme_env._kit.scenes import View, table_text
from paynme_env.records import Record
from paynme_env.rules import INT16_MAX

_MOST_LISTED = 1_000_000


class _Step(NamedTuple):
    move: int
    place: int
    before: Game
    action: int
    margin: float  # that it paid the seat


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

    Args:
        rounds: places in the record, from 1; by default every finished round.
        limit: the most mistakes to list. `skill` counts them all.
        progress: called with the decisions judged so far and their number, from 0 on.
    """
    if not isinstance(record, Record):
        raise ValueError(f"a review is made from a Record, not {shown(record)}")
    seat = whole_number("the seat", seat, 0, record.rules.players - 1)
    limit, seed = whole_number("limit", limit, 0, _MOST_LISTED), seed_or_random(seed)
    if not (progress is None or callable(progress)):
        raise ValueError(f"progress must be a function of (done, total), not {shown(progress)}")
    record.replay()
    played = list(_finished_rounds(record, seat))
    places = _places(rounds, len(played))
    steps = [step for place in places for step in played[place - 1]]
    decisions = [s for s in steps if s.before.player == seat and len(s.before.legal_actions()) > 1]

    mistakes, tell = [], progress or (lambda done, total: None)
    tell(0, len(decisions))
    for done, step in enumerate(decisions, 1):
        if mistake := _mistake(record, step, seed):
            mistakes.append(mistake)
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
    game, place, steps = record.start(), 1, []
    for move, name in enumerate(record.actions):
        before, action = game.copy(), record.rules.action_id(name)
        game.step(action)
        steps.append(_Step(move, place, before, action, float(game.rewards("margin")[seat])))
        if game.round_done:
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
    """Each decision has its own deals, so a round is judged alike alone and in its match."""
    rules, game = record.rules, step.before
    observation, rng = game.observe(game.player), np.random.default_rng([seed, step.move])
    pile = game.snapshot().pile
    verdict = judge(rules, observation, game.legal_actions(), step.action, rng, pile)
    if verdict is None:
        return None
    said = Reasons(rules, observation)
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
        reasons=tuple(
            f"{name}: {reason}"
            for name, reasons in ((better, ours), (played, theirs))
            for reason in reasons
            if reason not in shared
        ),
        position=table_text.table(View.of(game, game.player, record.players).scene(game)),
    )


def _luck(record: Record, steps: list[_Step], seat: int) -> float:
    meter, match = Meter(record.rules, 1), np.zeros(1, np.int64)
    for step in steps:
        meter.add(batch_at(step.before), match, np.array([step.action], np.int64))
    return float(meter.totals.reshape(-1) @ margin_shares(record.rules.players)[:, seat])
