"""The kernel of `search-v0`."""

import functools
import math

import numpy as np

from paynme_agents._planning.simulator import CHAIN, QUICK, Simulator
from paynme_agents._profile import Policy
from paynme_agents._scripted.moves import MOVES
from paynme_env._kit.engine import DRAW_DISCARD, DRAW_STOCK, rewards
from paynme_env._kit.kernels import Array, Record, copy_record, derive, kernel, named, scratch

_PLAY_OUTS, _INFERS = -2, -1  # places in `settings`, after expert's own
_STAGES, _WIDEST = 4, 8  # each stage has an equal share of the budget, and half as many moves
_CONFIDENT = 2.2  # standard errors behind the best at which a move is dropped

_FIELD = np.dtype([("count", "i8"), *((name, "i8", _WIDEST) for name in ("action", "reply")),
                   ("total", "f8", _WIDEST)])  # fmt: skip


@kernel
def _narrow(field: Record, width: int, lead: float) -> None:
    """Put the best totals first. Keep at most `width`, and none that trails by more than `lead`."""
    for i in range(1, field.count):
        for j in range(i, 0, -1):
            if field.total[j] > field.total[j - 1]:
                field.total[j], field.total[j - 1] = field.total[j - 1], field.total[j]
                field.action[j], field.action[j - 1] = field.action[j - 1], field.action[j]
                field.reply[j], field.reply[j - 1] = field.reply[j - 1], field.reply[j]
    field.count = min(field.count, width)
    while field.total[0] - field.total[field.count - 1] > lead:
        field.count -= 1


@kernel
def _position_seed(game: Record) -> int:
    """So that a move depends on the agent's seed and the position, and on no earlier call."""
    moment = (game.rounds_played << 16 | game.turns) << 1 | game.phase
    return derive(derive(game.seed, game.seats[0].hand.ones), moment)


@functools.cache
def search_policy(simulator: Simulator) -> Policy:
    engine, script = simulator.engine, simulator.profile.experts[0]
    prepare, deal, play_out = simulator.prepare, simulator.deal, simulator.play_out
    play, state, weigh, world_dtype = engine.play, engine.state, script.weigh, simulator.world
    _, noise, doubt, trust, haste, victory = simulator.profile.temper
    prior_deals = (noise / doubt) ** 2  # expert's score counts as the mean of so many deals

    @kernel
    @named(engine.name)
    def search(game: Record, options: Record, settings: Array) -> int:
        moves, field = scratch(MOVES), scratch(_FIELD)
        world, end = scratch(world_dtype), scratch(state)
        weigh(game, options, settings, moves)
        field.count = min(moves.count, _WIDEST)
        for i in range(field.count):
            field.action[i], field.reply[i] = moves.action[i], QUICK
            field.total[i] = prior_deals * trust * moves.score[i]
        _narrow(field, _WIDEST, _CONFIDENT * noise * math.sqrt(prior_deals))
        if field.count == 1:
            return field.action[0]
        if not prepare(game, options, settings[_INFERS] != 0, world):
            return -1
        if world.unseen.melded_seats:  # hands with no deadwood take too long to deal
            return field.action[0]
        for i in range(field.count):
            if field.action[i] == DRAW_DISCARD:  # what follows is the same in every deal
                copy_record(end, game)
                play(end, options, DRAW_DISCARD)
                weigh(end, options, settings, moves)
                field.reply[i] = moves.action[0]

        game.rng, deals = _position_seed(game), 0
        for stage in range(1, _STAGES + 1):
            for _ in range(int(settings[_PLAY_OUTS]) // (_STAGES * field.count)):
                if not deal(game, world, deals % CHAIN == 0):
                    return -1
                deals += 1
                for i in range(field.count):
                    play_out(game, world.options, settings, field.action[i], field.reply[i], end)
                    field.total[i] += rewards.margin(end, options, 0)
                    field.total[i] += victory * rewards.share_of_win(end, options, 0)
                    field.total[i] += haste * (field.action[i] == DRAW_STOCK)
            lead = _CONFIDENT * noise * math.sqrt(prior_deals + deals)
            _narrow(field, max(2, _WIDEST >> stage), lead)
            if field.count == 1:
                break
        return field.action[0]

    return search
