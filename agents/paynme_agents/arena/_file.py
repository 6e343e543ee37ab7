"""The result file: JSON, with the settings, the figures, and the scores that they come from."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents._luck.meter import KINDS
from paynme_agents.arena._block import Block
from paynme_agents.arena._plan import Plan
from paynme_env import rules_from_dict
from paynme_env._support.checks import shown
from paynme_env.rules import INT16_MAX

FORMAT, VERSION = "paynme-arena", 1
_MAX_BYTES = 2**31


def settings(plan: Plan) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": VERSION,
        "rules": plan.rules.to_dict(),
        "seed": plan.seed,
        "luck": plan.luck,
        "sources": list(plan.sources),
        "tables": [list(table) for table in plan.tables],
        "planned_deals": plan.deals,
    }


def dumps(summary: dict[str, Any], blocks: Sequence[Block]) -> str:
    """A line for each key, and for each agent, pair and block."""
    stored = [
        {
            "scores": block.scores.tolist(),
            "luck": None if block.luck is None else block.luck.tolist(),
            "moves": block.moves,
            "seconds": block.seconds,
        }
        for block in blocks
    ]
    lines = []
    for key, value in (summary | {"blocks": stored}).items():
        if key in ("agents", "pairs", "blocks"):
            rows = (json.dumps(row, separators=(",", ":"), allow_nan=False) for row in value)
            lines.append(f'"{key}": [\n  ' + ",\n  ".join(rows) + "\n ]")
        else:
            lines.append(f'"{key}": {json.dumps(value)}')
    return "{\n " + ",\n ".join(lines) + "\n}\n"


def read(path: str | os.PathLike[str]) -> tuple[Plan, list[Block]]:
    """The figures in the file are not read: they follow from the rest."""
    file = Path(path)
    if file.stat().st_size > _MAX_BYTES or not file.is_file():
        raise ValueError(f"{path} is not an arena result: that is a file of at most 2 GB")
    try:
        stored = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not an arena result: it is not JSON: {error}") from error
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise ValueError(f'{path} is not an arena result: its "format" is not "{FORMAT}"')
    if stored.get("version") != VERSION:
        version = shown(stored.get("version"))
        raise ValueError(f"{path} has format version {version}; this paynme reads {VERSION}")
    if "blocks" not in stored:
        raise ValueError(f"{path} holds figures but no matches: only --out and save() keep those")
    try:
        return _parsed(stored)
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from error


def _field(owner: Any, key: str, kind: type = object) -> Any:
    if not isinstance(owner, dict) or key not in owner:
        raise ValueError(f'"{key}" is missing')
    if not isinstance(owner[key], kind):
        raise ValueError(f'"{key}" must be a {kind.__name__}, not {shown(owner[key])}')
    return owner[key]


def _numbers(
    owner: Any, key: str, shape: tuple[int, ...], kinds: str, low: float, high: float
) -> NDArray[Any]:
    listed = _field(owner, key, list)
    try:
        array = np.array(listed)
    except ValueError:  # ragged
        array = np.array(None)
    fits = array.shape == shape and array.dtype.kind in kinds
    if not (fits and ((array >= low) & (array <= high)).all()):
        what = "whole numbers" if kinds == "i" else "numbers"
        raise ValueError(f'"{key}" must be {what} from {low:g} to {high:g}, of shape {shape}')
    return array


def _parsed(stored: dict[str, Any]) -> tuple[Plan, list[Block]]:
    plan = Plan(
        rules_from_dict(_field(stored, "rules")),
        tuple(_field(agent, "name") for agent in _field(stored, "agents", list)),
        tuple(_field(stored, "sources", list)),
        _field(stored, "planned_deals"),
        _field(stored, "seed"),
        _field(stored, "luck"),
    )
    listed, players = _field(stored, "blocks", list), plan.rules.players
    if _field(stored, "tables") != settings(plan)["tables"]:
        raise ValueError('"tables" are not those of its agents and rules')
    if len(listed) > plan.tasks:
        raise ValueError(f"it has {len(listed)} blocks, and its deals make only {plan.tasks}")
    blocks = []
    for task, block in enumerate(listed):
        shape, luck = (len(plan.deals_of(task)), players), None
        try:
            scores = _numbers(block, "scores", (*shape, players), "i", -INT16_MAX, INT16_MAX)
            if plan.luck:
                luck = _numbers(block, "luck", (*shape, KINDS), "if", -1e9, 1e9) * 1.0
            moves = _numbers(block, "moves", (players,), "i", 0, 1e15)
            seconds = _numbers(block, "seconds", (players,), "if", 0, 1e15)
        except ValueError as error:
            raise ValueError(f"block {task}: {error}") from error
        blocks.append(Block(scores.astype(np.int32), luck, moves.tolist(), seconds.tolist()))
    return plan, blocks
