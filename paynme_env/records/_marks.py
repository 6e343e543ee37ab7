"""What happened in a match beside its moves, such as a move taken back."""

from dataclasses import dataclass

from paynme_env._support.checks import MAX_SEED, shown, whole_number


@dataclass(frozen=True)
class Mark:
    """`move` counts the record's actions that came before it. `kind` is any text, as "undo"."""

    kind: str
    move: int

    def __post_init__(self) -> None:
        if not isinstance(self.kind, str):
            raise ValueError(f"a mark's kind must be text, not {shown(self.kind)}")
        object.__setattr__(self, "move", whole_number("a mark's move", self.move, 0, MAX_SEED))


def checked_marks(marks: tuple[Mark, ...], moves: int) -> tuple[Mark, ...]:
    for mark in marks:
        if not isinstance(mark, Mark):
            raise ValueError(f"marks must each be a Mark, not {shown(mark)}")
        whole_number("a mark's move", mark.move, 0, moves)
    return marks
