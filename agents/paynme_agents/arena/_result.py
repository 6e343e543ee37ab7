"""What the arena gives back, and its file: the settings, the figures and the scores behind them."""

import contextlib
import functools
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from paynme_agents._core.luck import KINDS
from paynme_agents.arena import _report
from paynme_agents.arena._figures import Figures
from paynme_agents.arena._plan import BLOCK, Block, Plan
from paynme_agents.registry import as_stored
from paynme_env import Game, Rules, rules_from_dict
from paynme_env._util.files import write_atomically
from paynme_env._util.signals import Stopped
from paynme_env._util.stored import Format
from paynme_env.records import Identity
from paynme_env.rules import INT16_MAX

# The file:

_MAX_BYTES = 2**31
_Score = Annotated[int, msgspec.Meta(ge=-INT16_MAX, le=INT16_MAX)]
_Luck = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]
_Moves = Annotated[int, msgspec.Meta(ge=0, le=10**15)]
_Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e15)]


class _StoredAgent(msgspec.Struct):
    name: str
    full_name: str | None = None
    paynme_version: str | None = None
    weights_sha256: str | None = None
    signature: str | None = None

    def identity(self, source: str) -> Identity:
        full_name = self.full_name or as_stored(source, None)
        return Identity(full_name, self.paynme_version, self.weights_sha256)


class _StoredBlock(msgspec.Struct, kw_only=True):
    scores: list[list[list[_Score]]]  # (deals, rotations, agents)
    luck: list[list[list[_Luck]]] | None = None  # (deals, agents, kinds)
    moves: list[_Moves]  # (agents,)
    seconds: list[_Seconds]  # (agents,)
    faults: list[_Moves] | None = None  # (agents,)


class _StoredResult(msgspec.Struct, kw_only=True):
    """What is read of the file. The figures follow from these."""

    rules: dict[str, Any]
    seed: int
    luck: bool
    sources: list[str]
    tables: list[list[int]]
    planned_deals: int
    agents: list[_StoredAgent]
    blocks: list[_StoredBlock] | None = None  # `--json` prints none
    on_fault: str = "stop"
    block_deals: int = BLOCK
    blocks_ahead: dict[
        Annotated[str, msgspec.Meta(pattern="^[0-9]{1,9}$")], _StoredBlock
    ] = {}  # by task


_FORMAT = Format("an arena result", _StoredResult, "paynme-arena")


def _settings(plan: Plan) -> dict[str, Any]:
    return {
        **_FORMAT.header(),
        "rules": plan.rules.to_dict(),
        "seed": plan.seed,
        "luck": plan.luck,
        "sources": list(plan.sources),
        "tables": [list(table) for table in plan.tables],
        "planned_deals": plan.deals,
        "on_fault": plan.on_fault,
        "block_deals": plan.block,
    }


def _dumps(summary: dict[str, Any], blocks: Sequence[Block], ahead: Mapping[int, Block]) -> str:
    """A line for each key, and for each agent, pair and block."""
    stored: dict[str, Any] = {"blocks": [_stored_block(block) for block in blocks]}
    if ahead:
        stored["blocks_ahead"] = {task: _stored_block(block) for task, block in ahead.items()}
    lines = []
    for key, value in (summary | stored).items():
        if key in ("agents", "pairs", "blocks"):
            rows = (json.dumps(row, separators=(",", ":"), allow_nan=False) for row in value)
            lines.append(f'"{key}": [\n  ' + ",\n  ".join(rows) + "\n ]")
        else:
            lines.append(f'"{key}": {json.dumps(value)}')
    return "{\n " + ",\n ".join(lines) + "\n}\n"


def read(path: str | os.PathLike[str]) -> tuple[Plan, list[Block], dict[int, Block]]:
    file = Path(path)
    if file.stat().st_size > _MAX_BYTES or not file.is_file():
        raise ValueError(f"{path} is not an arena result: that is a file of at most 2 GB")
    stored = _FORMAT.from_json(file.read_bytes(), path)
    if stored.blocks is None:
        raise ValueError(f"{path} holds figures but no matches: only --out and save() keep those")
    try:
        plan = _plan(stored)
        if len(stored.blocks) > plan.tasks:
            count = len(stored.blocks)
            raise ValueError(f"it has {count} blocks, and its deals make only {plan.tasks}")
        ahead = {int(task): block for task, block in stored.blocks_ahead.items()}
        if any(not len(stored.blocks) < task < plan.tasks for task in ahead):
            raise ValueError('"blocks_ahead" has a block that is not ahead')
        blocks = [_block(plan, task, block) for task, block in enumerate(stored.blocks)]
        return plan, blocks, {task: _block(plan, task, block) for task, block in ahead.items()}
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from error


def _stored_block(block: Block) -> dict[str, Any]:
    stored = _StoredBlock(
        scores=block.scores.tolist(),
        luck=None if block.luck is None else block.luck.tolist(),
        moves=block.moves,
        seconds=block.seconds,
        faults=block.faults,
    )
    return msgspec.structs.asdict(stored)


def _plan(stored: _StoredResult) -> Plan:
    plan = Plan(
        rules_from_dict(stored.rules),
        tuple(agent.name for agent in stored.agents),
        tuple(stored.sources),
        stored.planned_deals,
        stored.seed,
        stored.luck,
        tuple(map(_StoredAgent.identity, stored.agents, stored.sources)),
        stored.on_fault,
        stored.block_deals,
        signatures=tuple(agent.signature for agent in stored.agents),
    )
    if stored.tables != _settings(plan)["tables"]:
        raise ValueError('"tables" are not those of its agents and rules')
    return plan


def _block(plan: Plan, task: int, block: _StoredBlock) -> Block:
    deals, players = len(plan.deals_of(task)), plan.rules.players
    faults = [0] * players if block.faults is None else block.faults
    try:
        scores = _shaped("scores", block.scores, (deals, players, players))
        luck = _shaped("luck", block.luck, (deals, players, KINDS)) if plan.luck else None
        _shaped("moves", block.moves, (players,))
        _shaped("seconds", block.seconds, (players,))
        _shaped("faults", faults, (players,))
    except ValueError as error:
        raise ValueError(f"block {task}: {error}") from error
    return Block(scores.astype(np.int32), luck, block.moves, block.seconds, faults)


def _shaped(field: str, numbers: list[Any] | None, shape: tuple[int, ...]) -> NDArray[Any]:
    with contextlib.suppress(ValueError):  # ragged
        if (array := np.array(numbers)).shape == shape:
            return array
    raise ValueError(f'"{field}" must be a list of numbers of shape {shape}')


# The result, and the ways to stop early. Each of those keeps what was played.


class Result:
    """The matches of one table or of a tournament. Agents are in the order that they were named.

    The figures are those of the deals that every table has played. Each deal gives one value, the
    mean over its rotations and tables. The 95% intervals are made from those values:

    - A win rate has a normal interval, after adding 3.84 deals that are each won or lost outright,
      as Agresti and Coull do. They are won at the agent's own rate, but at no less than the fair
      share and no more than a half.
    - A margin has Student's interval, after adding the variance of a single match once to the sum
      of squares. With one deal it is the whole range that the rules allow.
    - Ratings are a Bradley-Terry model of the cross-table, fitted by `choix`, on the Elo scale.
      `greedy` is fixed at 0 if it plays, and otherwise the first agent is. The intervals are
      sandwich estimates over deals, with Student's t. Each pair is given half a deal won by either
      side, so an agent that wins or loses every match has a finite rating. Its interval is open on
      that side: the table shows `inf`, and JSON and CSV have ±9999.

    The cross-table says how often one agent finished ahead of another at the same table. A tie
    counts half. The time per move is the time in `act` for each row. It leaves out the first call
    of a block, which may compile.
    """

    def __init__(
        self, plan: Plan, blocks: Iterable[Block], ahead: Mapping[int, Block] | None = None
    ) -> None:
        self._plan, self._blocks = plan, tuple(blocks)
        self._ahead = dict(ahead or {})  # by task: finished, but after one that is not

    @functools.cached_property
    def _played(self) -> dict[int, Block]:
        return dict(enumerate(self._blocks)) | self._ahead

    @functools.cached_property
    def _figures(self) -> Figures:
        return Figures(self._plan, self._blocks)

    @property
    def rules(self) -> Rules:
        return self._plan.rules

    @property
    def names(self) -> tuple[str, ...]:
        return self._plan.names

    @property
    def deals(self) -> int:
        """How many deals have been played."""
        return self._figures.deals

    @property
    def started(self) -> bool:
        """Whether any table has played anything."""
        return bool(self._blocks or self._ahead)

    @property
    def complete(self) -> bool:
        return len(self._blocks) == self._plan.tasks

    @property
    def wins(self) -> NDArray[np.float64]:
        """(deals, agents): the mean share of the win, over a deal's rotations and tables."""
        return np.stack([agent.rate for agent in self._figures.agents], axis=1)

    @property
    def ahead(self) -> NDArray[np.float64]:
        """(deals, agents): how often it finished ahead of another, in the mean over the others.

        A tie counts half. At a table for two this is `wins`.
        """
        total = np.zeros((self.deals, len(self.names)))
        for (i, j), sample in self._figures.pairs.items():
            total[:, i] += sample.rate
            total[:, j] += 1 - sample.rate
        return total / (len(self.names) - 1)

    @property
    def margins(self) -> NDArray[np.float64]:
        """(deals, agents): the mean margin, over a deal's rotations and tables."""
        return np.stack([agent.margin for agent in self._figures.agents], axis=1)

    @property
    def adjusted_margins(self) -> NDArray[np.float64]:
        """(deals, agents): `margins`, less the luck of the deals and the draws.

        1. A small network sees every hand, and estimates the round's points for a seat and for the
           others. `tools/fit_luck.py` fitted it on `greedy` and `expert`.
        2. The luck of a draw from a hidden stock is that estimate for the card drawn, less its mean
           over the stock. The luck of a deal is the estimate for a seat's hand, less its mean over
           all the hands.
        3. A multiple of each agent's total luck is taken from each deal's margins. The multiples
           are fitted by ridge regression on all the other deals, never on the deal itself.

        The network affects only how steady the figure is, not what it estimates.
        """
        columns = [agent.adjusted for agent in self._figures.agents if agent.adjusted is not None]
        if not columns:
            raise ValueError("this run was played with luck=False, so it has no adjusted margins")
        return np.stack(columns, axis=1)

    def to_dict(self) -> dict[str, Any]:
        """The settings and the figures, as `paynme arena --json` prints them.

        An interval is `[low, high]`, under its figure's name with `_ci` added. A figure that was
        not measured is None. The keys are:

        - `format` and `version`: "paynme-arena" and 1.
        - `rules`, `seed`, `luck` and `on_fault`: the run's settings.
        - `block_deals`: 100, or 1 if a slow agent plays.
        - `sources`: what each agent was made from.
        - `tables`: the agents at each table, as indexes.
        - `planned_deals` and `deals`: those asked for, and those that every table has played.
        - `anchor`: the agent whose rating is fixed at 0.
        - `agents`: for each, its `name`, `matches`, `win_rate`, `margin`, `adjusted_margin`,
          `rating`, `seconds_per_move` and `faults`. Its `full_name`, `paynme_version`,
          `weights_sha256` and `signature` say exactly who it was.
        - `pairs`: for each ordered pair, the indexes `agent` and `opponent`, their `matches`, the
          `ahead_rate`, and the `margin` and `adjusted_margin` between the two.
        """
        agents = zip(self._figures.agent_rows(), self._plan.signatures, strict=True)
        return _settings(self._plan) | {
            "deals": self.deals,
            "anchor": self._figures.anchor,
            "agents": [row | {"signature": signature} for row, signature in agents],
            "pairs": self._figures.pair_rows(),
        }

    def to_csv(self) -> str:
        """A row for each agent, with an empty `opponent`, and then one for each ordered pair.

        The columns are `version`, `agent`, `opponent`, `matches`, each figure with its `_low` and
        `_high`, and `seconds_per_move`. The agents' versions, hashes and `faults` follow, unless
        the result is from paynme 0.1. A name that a spreadsheet would take for a formula gets an
        apostrophe before it.
        """
        return _report.as_csv(self.to_dict())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `to_dict()` and every match's scores, for `arena.load` and `arena.resume`.

        The file adds `blocks`, from which loading works the figures out again. There is one for
        each 100 deals at each table, with the tables of the first 100 deals first. A slow agent's
        blocks that finished early are in `blocks_ahead`, by their place. A block lists the agents
        in their table's order, and has:

        - `scores`: the final totals, as `[deal][rotation][agent]`.
        - `luck`: as `[deal][agent]`, the points that its hands were worth to it, its draws to it,
          and its draws to each other player.
        - `moves`, `seconds` and `faults`: each agent's timed moves, their time, and its faults.

        Like every file that paynme replaces, this follows a symbolic link and keeps the file's
        permissions. Another hard link keeps the old content. A pipe, a device, `/dev/stdout` or a
        file that is mounted by itself is written into, and so not all at once.
        """
        write_atomically(path, _dumps(self.to_dict(), self._blocks, self._ahead))

    def plot(self, path: str | os.PathLike[str] | None = None) -> Any:
        """A matplotlib figure of the figures and the cross-table. It needs matplotlib.

        Args:
            path: a `.png`, `.svg` or `.pdf` file to write it to.
        """
        return _report.plot(self.to_dict(), path)

    def __str__(self) -> str:
        return _report.tables(self.to_dict())

    __repr__ = __str__


class AgentError(ValueError):
    """An agent raised an error, gave something that is not actions, or played illegally."""

    agent: str | None = None
    """Its name. None if the workers failed, and so could not say which agent was to act."""
    game: Game | None = None
    """The match as it stood when the agent failed, if it had begun."""
    traceback: str = ""
    """That of the agent's own error, if it raised one."""
    result: Result | None = None
    """What was played before the failure."""
    failures: Mapping[str, Exception] = MappingProxyType({})
    """The error of each output that could not be written, by its path."""


class Interrupted(Stopped):
    """A `KeyboardInterrupt` for Ctrl-C, SIGTERM or SIGHUP. `signal` says which."""

    result: Result | None = None
    """What was played before it."""
    failures: Mapping[str, Exception] = MappingProxyType({})
    """The error of each output that could not be written, by its path."""
