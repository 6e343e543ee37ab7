"""A run that costs money: what it will cost, whether that is wanted, and where it is kept."""

import argparse
import hashlib
import sys

from paynme_agents import arena, costs
from paynme_agents.registry import slow_signature

FEW_REQUESTS = 3000


def add_yes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--yes", action="store_true", help="do not ask before a language model's long run"
    )


def kept_as(form: str, agent: str, *more: object) -> str | None:
    """Where a slow agent's run is kept unasked, by a name that the same command finds again.

    `form` has `{}` for a hash of the agent and of `more`. It is None for any other agent.
    """
    if not (signature := slow_signature(agent)):
        return None
    who = ascii([agent, signature, *more])
    return form.format(hashlib.sha256(who.encode()).hexdigest()[:8])


def confirming(is_agreed: bool, size: str | None = "--deals N", then: str = "") -> arena.Confirm:
    """`size` is the flag that would set the run's size, if any. `then` is said if it goes on."""

    def confirm(tables: list[arena.Planned]) -> None:
        forecast = costs.forecast(tables)
        if forecast.requests > FEW_REQUESTS:
            ask(str(forecast), is_agreed, size)
        if then:
            print(then, file=sys.stderr)

    return confirm


def ask(cost: str, is_agreed: bool, size: str | None) -> None:
    """A pipe cannot agree, since what is in it was written before the cost was known."""
    print(cost, file=sys.stderr)
    if is_agreed:
        return
    if sys.stdin is not None and sys.stdin.isatty():
        print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() in ("y", "yes"):
            return
    smaller = f"give {size} to set the run's size, or " if size else "give "
    raise ValueError(f"no request was made: {smaller}--yes to go on as it is")
