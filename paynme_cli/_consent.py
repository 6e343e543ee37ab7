"""Says what a language model's run will cost, and goes on only if that is wanted."""

import argparse
import sys

from paynme_agents import arena, costs

FEW_REQUESTS = 3000


def add_yes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--yes", action="store_true", help="do not ask before a language model's long run"
    )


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
