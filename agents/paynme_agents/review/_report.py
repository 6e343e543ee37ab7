"""A review as values, as JSON and as text."""

import dataclasses
import textwrap
from dataclasses import dataclass
from typing import Any

from paynme_env._kit.rulebook import counted


@dataclass(frozen=True)
class Mistake:
    """A decision where another move was better, by more than the noise."""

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
    reasons: tuple[str, ...]
    position: str
    """The table as the seat saw it."""

    def __str__(self) -> str:
        low, high = self.cost_interval
        points = f"cost {self.cost:.1f} points (95% interval {low:z.1f} to {high:z.1f}), and"
        if self.cost < 0:
            points = f"gained {-self.cost:.1f} points, but cost"
        return "\n".join(
            [
                f"Round {self.round}, move {self.move + 1}: {self.played}. Better: {self.better}.",
                f"It {points} {self.win_cost:.1%} in the chance of winning the match.",
                *(f"  {reason}" for reason in self.reasons),
                "",
                textwrap.indent(self.position, "    "),
            ]
        )


@dataclass(frozen=True)
class Review:
    """`margin`, `luck` and `skill` are in points: the seat's own, less the mean of the others'."""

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
        """Ready for JSON."""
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
