"""One step of a stored match, with its round's moves and a trained agent's opinion of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paynme_agents.session import Move
from paynme_agents.trained import MATCH_REWARD, TrainedAgent
from paynme_env._kit.scenes import View
from paynme_web import _scenes
from paynme_web._timeline import Timeline

_LIKELIEST = 5


def frame(
    line: Timeline, step: int, seat: int | None, judge: TrainedAgent | None
) -> dict[str, Any]:
    """`seat` is whose view it is, and None sees every hand."""
    step = min(step, line.last_step)
    view, place = View.of(line.game(0), seat, line.record.players), line.place_of(step)
    scene, moves = line.scene(view, step), list(line.moves(place))
    log = [_scenes.told(view, move.before, move.after, move.action) for move in moves]
    seen = [index for index, move in enumerate(moves) if view.sees(move.before.player)]
    if judge and seen:
        for index, opinion in zip(seen, _opinions(judge, [moves[i] for i in seen]), strict=True):
            log[index]["opinion"] = opinion
    critic = judge and judge.policy.critic
    return {
        "step": step,
        "last_step": line.last_step,
        "move": step - place,
        "place": place,
        "rounds": [
            {"round": number, "step": first}
            for number, first in zip(line.numbers, line.first_steps, strict=True)
        ],
        "finished_rounds": len(line.results),
        "over": line.over,
        "seat": seat,
        "scene": _scenes.drawn(scene),
        "log": log,
        "sheet": line.sheet(place + scene.scored),
        "marks": line.marks(),
        "value_unit": "reward" if critic and critic.reward == MATCH_REWARD else "points",
    }


def _opinions(judge: TrainedAgent, moves: Sequence[Move]) -> list[dict[str, Any]]:
    observations = np.stack([move.before.observe(move.before.player) for move in moves])
    masks = np.stack([move.before.action_mask() for move in moves])
    opinions = []
    for move, mask, odds, value in zip(
        moves, masks, *judge.evaluate(observations, masks), strict=True
    ):
        likeliest = sorted(np.flatnonzero(mask).tolist(), key=odds.__getitem__, reverse=True)
        shown = dict.fromkeys([*likeliest[:_LIKELIEST], move.action])
        choices = [
            {"name": judge.rules.action_name(a), "probability": odds[a], "played": a == move.action}
            for a in shown
        ]
        known = None if np.isnan(value) else value  # JSON has no NaN
        opinions.append({"value": known, "probability": odds[move.action], "choices": choices})
    return opinions
