"""The space of prompts and of answers, and how `AsyncVectorEnv` shares prompts between processes.

Gymnasium reads a shared `Text` only once, before anything is written, and so never shows a prompt.
"""

import ctypes
import multiprocessing
import string
from collections.abc import Sequence
from typing import Any

from gymnasium import spaces
from gymnasium.vector import utils

_BYTES_A_CHARACTER = 4


class AnyText(spaces.Text):
    """It holds every string. Its `max_length` and its characters only shape what it samples."""

    def __init__(self, max_length: int) -> None:
        super().__init__(max_length, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    def __repr__(self) -> str:
        return f"AnyText({self.max_length})"


class _SharedTexts(Sequence[str]):
    """Whatever the workers wrote last. A copy, which is what a step returns, is a tuple."""

    def __init__(self, buffers: list[Any]) -> None:
        self._buffers = buffers

    def __len__(self) -> int:
        return len(self._buffers)

    def __getitem__(self, index: Any) -> Any:
        return self._buffers[index].value.decode()

    def __deepcopy__(self, memo: Any) -> tuple[str, ...]:
        return tuple(self)


@utils.create_shared_memory.register(AnyText)
def _create(space: AnyText, n: int = 1, ctx: Any = multiprocessing) -> list[Any]:
    return [ctx.Array(ctypes.c_char, _BYTES_A_CHARACTER * space.max_length) for _ in range(n)]


@utils.read_from_shared_memory.register(AnyText)
def _read(space: AnyText, shared_memory: list[Any], n: int = 1) -> _SharedTexts:
    return _SharedTexts(shared_memory)


@utils.write_to_shared_memory.register(AnyText)
def _write(space: AnyText, index: int, value: str, shared_memory: list[Any]) -> None:
    shared_memory[index].value = value.encode()
