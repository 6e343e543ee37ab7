"""`search`: Monte Carlo over deals of the hidden cards.

`search-v0` is one kernel, in which `expert` proposes moves and a script plays them out. In the
later versions a trained agent proposes, plays and judges.
"""

import abc
import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._core.profile import Guide, Policy, profile_of
from paynme_agents._core.scripted import CompiledAgent, check_masks
from paynme_agents._core.simulator import CHAIN, QUICK, Simulator, States, simulator_of
from paynme_agents._core.tactics import MOVES
from paynme_agents._judge import Judge, Worths
from paynme_agents.base import checked_mask
from paynme_agents.trained import champion
from paynme_env._core.compiler.jit import Array, Record, kernel, named
from paynme_env._core.engine import margin, share_of_win
from paynme_env._core.generator import derive
from paynme_env._core.intrinsics import copy_record, scratch
from paynme_env._core.state import DRAW, DRAW_DISCARD, DRAW_STOCK, PLAY
from paynme_env._util.checks import flag, seed_or_random, whole_number
from paynme_env.batch import batch_of
from paynme_env.rules import Rules, compiled

_MOST_PLAY_OUTS = 1_000_000


class SearchAgent:
    """The player `search`: Monte Carlo over deals of the hidden cards.

    The same seed, budget and position give the same move, alone or in a batch. `search-v0` gives it
    on any machine. The later versions' networks may round differently on another processor.

    `search-v0` builds on `expert-v0`, and like it may take a wild card that no meld has room for.

    1. It takes the moves that `expert` scores close to the best, eight at most. If there is only
       one, it plays that at no cost. It also leaves Pay Me's last turns to `expert`.
    2. It deals the hidden cards. An opponent's hand comes up in proportion to how well it explains
       that player's moves: a card taken has partners, and one thrown or passed over has none. One
       model serves for every opponent. `tools/fit_inference.py` fits it to a mix of scripted
       players.
    3. It plays every move on the same deal, to the end of the round. In Rummy and Gin every seat
       plays as `expert`. In Pay Me they play as the much faster `greedy`, but for its own last
       turn.
    4. A move's worth is its mean margin, with a bonus if the round wins the match. `expert`'s score
       counts as 200 to 400 more deals.
    5. The budget is spent in four stages. After each, the worse half of the moves goes, down to
       two. So does any move that is clearly behind.

    `search-v1` builds on `champion-v1`. Only Rummy has it.

    1. It takes the three moves that the champion rates highest, of those to which it gives at least
       3%. If there is only one, it plays that at no cost.
    2. It deals the hidden cards as `search-v0` does. If the last player passed over the face-up
       card, a hand with which the champion would have taken it counts a tenth.
    3. It plays every move on the same deal, with the champion in every seat, for two turns each. A
       draw from the pile buries a card of the stock, so that the later draws stay the same.
    4. A move's worth is the change in its chance of winning the match, as the champion's critic
       judges it. If the round has ended, a model fitted to 1,024 of the champion's own rounds
       judges instead. That fit takes a second or two, once in a process for each set of rules.
    5. The champion's preference counts as a head start. The budget is spent in two stages, and a
       move that is out of reach after the first is dropped.

    `search-v2` builds on `champion-v2` in every game. It plays out and judges as `search-v1` does.

    1. It takes the champion's move, and up to three more that the champion rates at least a 400th
       as highly. It leaves Pay Me's last turns to the champion.
    2. It guesses at the hidden cards as `search-v0` does. In Gin and in Rummy for two, a network
       then picks one guess in five, by how well its hand fits the other's moves. The last player's
       hand is weighed again by the chance that the champion would have thrown the face-up card from
       it. The next draws are spread evenly over the deals.
    3. It plays each move for one turn on 32 deals. Then the deals double at each stage, and the
       play-outs last two turns. A move that is out of reach is dropped.
    4. Another move replaces the champion's only if its mean lead, less half a standard error,
       exceeds a head start. That is greater the surer the champion is.
    5. If no card is hidden, as in Rummy for two once the pile has been turned over, it plays each
       move once, for up to 30 turns.

    Args:
        play_outs: the most that one move may take, up to a million. For `search-v0` the default is
            6,000 in Pay Me, 8,000 in Rummy and 2,400 in Gin. For `search-v1` it is 480. For
            `search-v2` it is 800 in Pay Me, 600 in Rummy and 1,000 in Gin. Each default is divided
            by the number of players.
        infer: whether to weigh the opponents' hands by their moves, or to deal them uniformly.
        version: the N of `search-vN`; by default the game's newest.
    """

    def __init__(
        self,
        rules: Rules,
        seed: int | None = 0,
        *,
        play_outs: int | None = None,
        infer: bool = True,
        version: int | None = None,
    ) -> None:
        self.rules, profile = rules, profile_of(rules)
        version = profile.checked_version("search", version)
        guide = profile.guides.get(version)
        if play_outs is None:
            play_outs = 2 * (guide or profile.temper).play_outs // rules.players
        budget = whole_number("play_outs", play_outs, 0, _MOST_PLAY_OUTS)
        how = flag("infer", infer), seed_or_random(seed)
        self.weights_sha256: str | None = None
        self._search: _ScriptedSearch | _GuidedSearch
        if guide is None:
            self._search = _ScriptedSearch(rules, budget, *how)
        else:
            agent = champion(rules, version=guide.champion)
            self.weights_sha256 = agent.weights_sha256
            if version == 1:
                judge = Judge(agent, *how, futures=_V1_FUTURES, least_futures=_V1_FUTURES)
                self._search = _SearchV1(judge, guide, budget)
            else:
                self._search = _SearchV2(Judge(agent, *how), guide, budget)

    def act(self, observation: ArrayLike, action_mask: ArrayLike) -> NDArray[np.int64]:
        """(N, size) observations and (N, actions) masks -> (N,) action ids."""
        return self._search.act(observation, action_mask)


# `search-v0`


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
def _search_policy(simulator: Simulator) -> Policy:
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
                    field.total[i] += margin(end, options, 0)
                    field.total[i] += victory * share_of_win(end, options, 0)
                    field.total[i] += haste * (field.action[i] == DRAW_STOCK)
            lead = _CONFIDENT * noise * math.sqrt(prior_deals + deals)
            _narrow(field, max(2, _WIDEST >> stage), lead)
            if field.count == 1:
                break
        return field.action[0]

    return search


class _ScriptedSearch(CompiledAgent):
    _rows_at_once = 1

    def __init__(self, rules: Rules, play_outs: int, infer: bool, seed: int) -> None:
        settings = [*profile_of(rules).experts[0].settings(), play_outs, infer]
        super().__init__(rules, _search_policy(simulator_of(rules)), settings, seed)
        self._states["seed"] = self._states["rng"]


# The versions that stand on a champion


_MOST_AT_ONCE = 512  # play-outs


@dataclass(frozen=True, eq=False)
class _GuidedSearch(abc.ABC):
    judge: Judge
    guide: Guide
    play_outs: int

    def act(self, observation: ArrayLike, action_mask: ArrayLike) -> NDArray[np.int64]:
        """A finished match gets 0, as from the scripted agents."""
        rules = self.judge.agent.rules
        allowed = checked_mask(rules, observation, action_mask)
        check_masks(rules, rows := compiled(rules).layout.checked(observation), allowed)
        actions = np.zeros(len(rows), np.int64)
        for index in np.flatnonzero(allowed.any(axis=1)):
            (chances,), _ = self.judge.agent.evaluate(rows[index, None], allowed[index, None])
            actions[index] = self._move(rows[index], np.argsort(-chances, kind="stable"), chances)
        return actions

    @abc.abstractmethod
    def _move(self, row: NDArray[np.int16], moves: NDArray[np.intp], chances: Worths) -> int:
        """`moves` has every action, from the champion's favourite down."""


# `search-v2`


_V2_WIDEST, _LEAST_ODDS = 4, 1 / 400  # the moves in a shortlist, and their odds to the favourite
_FIRST_DEALS, _FEWEST_DEALS = 32, 8  # of a stage
_CAUTION, _HOPE = 0.5, 1.5  # standard errors: off a lead that overrules; onto one that stays in
_KNOWN_TURNS = 30  # of a play-out in which no card is hidden


class _SearchV2(_GuidedSearch):
    def _move(self, row: NDArray[np.int16], moves: NDArray[np.intp], chances: Worths) -> int:
        odds = chances[moves[:_V2_WIDEST]] / chances[moves[0]]
        moves = moves[: (odds >= _LEAST_ODDS).sum()]
        head_start = -self.guide.trust * np.log(odds[: len(moves)])
        leads, best = np.empty((0, len(moves))), moves[0]  # over the favourite, which stays first
        left = self.play_outs
        while len(moves) > 1:
            count = min(max(_FIRST_DEALS, len(leads)), min(left, _MOST_AT_ONCE) // len(moves))
            if count < _FEWEST_DEALS or (dealt := self.judge.deals(row, count, left)) is None:
                break
            if len(dealt) == 1:
                return moves[(self.judge.worths(dealt, moves, _KNOWN_TURNS) - head_start).argmax()]
            worths = self.judge.worths(dealt, moves, self.guide.turns if len(leads) else 1)
            leads = np.vstack([leads, worths - worths[:, :1] - head_start])
            left -= worths.size
            place = _bound(leads, -_CAUTION).argmax()
            stays = _bound(leads - leads[:, place, None], _HOPE) >= 0
            best = moves[place]
            if stays.sum() == 1:
                break
            stays[0] = True
            moves, head_start, leads = moves[stays], head_start[stays], leads[:, stays]
        return best


def _bound(leads: Worths, errors: float) -> Worths:
    """Each move's mean, plus so many standard errors."""
    return leads.mean(axis=0) + errors * leads.std(axis=0) / math.sqrt(len(leads))


# `search-v1`


_V1_WIDEST = 3  # the moves in a shortlist,
_LEAST_CHANCE = 0.03  # and what the agent must give each
_V1_STAGES = 2  # the budget is spent in equal parts
_V1_CONFIDENT = 1.5  # a move may trail by so many spreads of what the rest could add
_V1_FUTURES = 1024
_DOUBT = 0.1  # the weight of a hand with which the agent would have played otherwise


class _SearchV1(_GuidedSearch):
    """Its head start is in the sum over the deals, where that of `search-v2` is in their mean."""

    def _move(self, row: NDArray[np.int16], moves: NDArray[np.intp], chances: Worths) -> int:
        moves = moves[:_V1_WIDEST]
        moves = moves[chances[moves] >= min(_LEAST_CHANCE, chances.max())]
        totals = self.guide.trust * np.log(chances[moves])
        part, left = min(self.play_outs // _V1_STAGES, _MOST_AT_ONCE), self.play_outs
        while 1 < len(moves) <= part <= left:
            dealt, rng = self.judge.guesses(row, part // len(moves), left)
            if dealt is None:
                break
            weights = self._weights(dealt) if self.judge.infer else np.ones(len(dealt))
            dealt = dealt[rng.random(len(dealt)) * weights.max() < weights]
            worth, left = self.judge.worths(dealt, moves, self.guide.turns), left - part
            totals += worth.sum(axis=0)
            spread = (worth - worth[:, totals.argmax(), None]).std(axis=0)
            reach = _V1_CONFIDENT * spread * math.sqrt(left / len(moves))
            in_reach = totals + reach >= totals.max()
            moves, totals = moves[in_reach], totals[in_reach]
        return int(moves[totals.argmax()])

    def _weights(self, dealt: States) -> NDArray[np.float64]:
        """If the last player refused the face-up card: would the agent, with that hand?"""
        agent, game, alike = self.judge.agent, dealt[0], np.ones(len(dealt))
        rules = agent.rules
        last = game["seats"][rules.players - 1]
        refused, size = int(last["discarded"] | last["passed"]), game["pile_size"]
        if not (size and refused >> int(game["pile"][size - 1]) & 1):
            return alike
        asked = dealt.copy()
        asked["seats"]["size"][:, 0] -= game["phase"] == PLAY
        asked["player"], asked["phase"] = rules.players - 1, DRAW
        draws = np.zeros((len(asked), rules.num_actions), np.int8)
        draws[:, [DRAW_STOCK, DRAW_DISCARD]] = 1
        try:
            drawn = agent.act(batch_of(rules, asked).observe(asked["player"]), draws)
        except ValueError:  # no turn can begin so, as when the observer has taken a card since
            return alike
        return np.where(drawn == DRAW_STOCK, 1, _DOUBT)
