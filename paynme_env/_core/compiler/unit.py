"""One kernel, compiled for one list of argument types."""

from dataclasses import dataclass
from typing import Any, NamedTuple


class Call(NamedTuple):
    """Names a unit in a way that holds in every process."""

    fingerprint: str
    argument_types: tuple[Any, ...]


@dataclass(frozen=True)
class Unit:
    """What the cache stores. It holds no address, so any process can use it."""

    symbol: str
    return_type: Any
    is_machine_code: bool  # else LLVM bitcode, which is linked into each caller
    code: bytes
    needs: tuple[Call, ...]  # the units whose symbols the code leaves undefined
