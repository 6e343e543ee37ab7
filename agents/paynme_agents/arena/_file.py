"""The result file: JSON, with the settings, the figures, and the scores that they come from."""

import contextlib
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from paynme_agents._luck.meter import KINDS
from paynme_agents.arena._block import Block
from paynme_agents.arena._plan import BLOCK, Plan
from paynme_agents.registry import as_stored
from paynme_env import rules_from_dict
from paynme_env._kit.stored import Format
from paynme_env.records import Identity
from paynme_env.rules import INT16_MAX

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


def settings(plan: Plan) -> dict[str, Any]:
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


def dumps(summary: dict[str, Any], blocks: Sequence[Block], ahead: Mapping[int, Block]) -> str:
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
    if stored.tables != settings(plan)["tables"]:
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
