"""Text in aligned columns. The libraries load with the first table, not at start-up."""

from collections.abc import Iterable, Sequence

_SIDES = {"<": "left", ">": "right"}


def table_lines(rows: Iterable[Sequence[str]], align: str) -> list[str]:
    """A line for each row, with two spaces between columns. A heading is a row like any other.

    `align` has `<` or `>` for each column. Cells stay as written, even if they look like numbers.
    """
    from tabulate import tabulate

    text = tabulate(
        rows,
        tablefmt="plain",
        colalign=[_SIDES[side] for side in align],
        disable_numparse=True,
        preserve_whitespace=True,
    )
    return text.split("\n")


def text_width(line: str) -> int:
    """The columns that a line takes in a terminal."""
    from wcwidth import wcswidth

    return wcswidth(line)
