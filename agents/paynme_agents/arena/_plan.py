"""Who plays whom, on which deals and in which seats, and what one task of a run gives."""

import dataclasses
import functools
import hashlib
import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paynme_agents.registry import AgentSpec
from paynme_env import Rules
from paynme_env._util.checks import MAX_SEED, flag, shown, whole_number
from paynme_env.records import Identity
from paynme_env.rules import checked_rules

BLOCK = 100  # deals. Agents are made anew for each block, so changing this changes results.
ON_FAULT = ("stop", "random")
MAX_AGENTS, MAX_TABLES, MAX_MATCHES = 64, 2016, 10_000_000


class Planned(NamedTuple):
    """One table of a run that is about to begin or to go on.

    It has one of `agents` in each seat, and `played` of its `deals` are done.
    """

    rules: Rules
    agents: Sequence[AgentSpec]
    deals: int
    played: int = 0


Confirm = Callable[[list[Planned]], None]
"""It is shown a run's tables before anything is played or written. It raises to stop the run."""


@dataclasses.dataclass(frozen=True)
class Plan:
    """A run's settings. Its *tasks* are each block of deals at each table, block by block."""

    rules: Rules
    names: tuple[str, ...]
    sources: tuple[str, ...]  # what each agent was made from
    deals: int
    seed: int
    luck: bool
    identities: tuple[Identity, ...]
    on_fault: str = "stop"
    block: int = BLOCK  # or 1, when a slow agent plays: the deals and the seats are the same
    pilot: bool = False  # a pilot's deals are none of the run's own
    signatures: tuple[str | None, ...] = ()  # what tells an agent apart where its name cannot

    def __post_init__(self) -> None:
        players, agents = checked_rules(self.rules).players, len(self.sources)
        whole_number("the number of agents", agents, 2, MAX_AGENTS)
        if len(self.names) != agents:
            raise ValueError(f"{agents} agents need {agents} names, not {len(self.names)}")
        for name in (*self.names, *self.sources):
            if not isinstance(name, str):
                raise ValueError(f"an agent's name must be text, not {shown(name)}")
        tables = math.comb(agents, players % agents)
        if tables > MAX_TABLES:
            raise ValueError(
                f"{agents} agents make {tables:,} tables of {players}; the limit is {MAX_TABLES:,}"
            )
        most = MAX_MATCHES // (tables * players)
        object.__setattr__(self, "deals", whole_number("deals", self.deals, 1, most))
        object.__setattr__(self, "seed", whole_number("seed", self.seed, 0, MAX_SEED))
        object.__setattr__(self, "luck", flag("luck", self.luck))
        if self.on_fault not in ON_FAULT:
            raise ValueError(f"on_fault must be 'stop' or 'random', not {shown(self.on_fault)}")
        if self.block not in (1, BLOCK):
            raise ValueError(f"a block has 1 deal or {BLOCK}, not {shown(self.block)}")

    @functools.cached_property
    def tables(self) -> list[tuple[int, ...]]:
        """The agents at each table: every way to share its seats as evenly as they go."""
        agents = range(len(self.names))
        each, spare = divmod(self.rules.players, len(agents))
        return [
            tuple(sorted([*agents] * each + [*more]))
            for more in itertools.combinations(agents, spare)
        ]

    @property
    def tasks(self) -> int:
        return -(-self.deals // self.block) * len(self.tables)

    def table(self, task: int) -> tuple[int, ...]:
        return self.tables[task % len(self.tables)]

    def deals_of(self, task: int) -> range:
        first = task // len(self.tables) * self.block
        return range(first, min(first + self.block, self.deals))

    def deal_seeds(self, task: int) -> NDArray[np.int64]:
        """Every table plays the same deals."""
        return self._numbers(task, "deals {}", 1)

    def seating(self, task: int) -> NDArray[np.int64]:
        """(deals, rotations, seats): which of the table's agents sits where."""
        players = self.rules.players
        keys, seats = self._numbers(task, "orders {}", players), np.arange(players)
        orders = keys.reshape(-1, players).argsort(axis=1, kind="stable")
        return orders[:, (seats[:, None] + seats) % players]

    def agent_seeds(self, task: int, place: int) -> list[int]:
        """A seed for the agent in one place at the table, for each match of the block."""
        return (self._numbers(task, f"agents {{}} {place}", self.rules.players) >> 31).tolist()

    def fault_seed(self, task: int) -> int:
        """For the random moves that stand in for faults."""
        return int(self._numbers(task, "faults {}", 1)[0])

    def global_seed(self, task: int) -> int:
        """For agents that draw from a global generator, such as `np.random`."""
        return int(self._numbers(task, "globals {}", 1)[0])

    def _numbers(self, task: int, use: str, each: int) -> NDArray[np.int64]:
        """So many 63-bit numbers for each deal of a task, from a one-way hash.

        Those of one use say nothing of another's. `use` has a place for the first of BLOCK deals.
        """
        deals = self.deals_of(task)
        first = deals.start - deals.start % BLOCK
        key = f"paynme {'pilot' if self.pilot else 'arena'} {self.seed} {use.format(first)}"
        stream = hashlib.shake_256(key.encode()).digest(8 * each * (deals.stop - first))
        return (np.frombuffer(stream, "<u8")[each * (deals.start - first) :] >> 1).astype(np.int64)


@dataclasses.dataclass(frozen=True)
class Block:
    """What one task gives. Agents are in the table's order, wherever they sat."""

    scores: NDArray[np.int32]  # (deals, rotations, agents)
    luck: NDArray[np.float64] | None  # (deals, agents, kinds of luck), each with expectation 0
    moves: list[int]  # (agents,): those that were timed
    seconds: list[float]
    faults: list[int]  # the moves that were replaced by random ones
    actions: list[NDArray[np.int16]] | None = None  # of each match, if they are to be recorded
