"""Many fast play-outs from one observation, for each move that the observer might make."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._core.profile import profile_of
from paynme_agents._core.seats import Matches, Player, Table
from paynme_agents._core.simulator import (
    HORIZON,
    PlayOutTable,
    States,
    each_on_each,
    is_shuffled,
    simulator_of,
    win_chances,
)
from paynme_agents._hands import guesses_for, picked
from paynme_agents.base import Agent
from paynme_agents.registry import AgentSpec, make_agent
from paynme_agents.trained import TrainedAgent, TrustedPlayer
from paynme_env import Game, Rules
from paynme_env._util.checks import flag, seed_or_random, shown, whole_number
from paynme_env.cards import CardsLike
from paynme_env.rules import compiled

_MOST_PLAY_OUTS = 10_000_000  # deals times actions
_BLOCK = 64  # deals in one call of the kernel, between which Ctrl-C is heard
_AGENTS_BLOCK = 512  # and in one batch for an agent
_RANKED_TURNS = 25  # in place of `HORIZON`, since a round that stalls holds up its whole batch
_NO_DEAL = "no deal was found in which the hands that were declared are melded"


@dataclass(frozen=True, eq=False)
class PlayOuts:
    """How the round ended, for each deal of the hidden cards and each first action."""

    actions: tuple[int, ...]
    points: NDArray[np.int16]
    """(deals, actions, players), the observer first. More is better in every game."""
    _position: tuple[Rules, NDArray[np.int16]] | None = field(default=None, repr=False)

    @property
    def margins(self) -> NDArray[np.float64]:
        """(deals, actions): the observer's points less the mean of the others'."""
        return self.points[..., 0] - self.points[..., 1:].mean(axis=-1)

    @functools.cached_property
    def win_chances(self) -> NDArray[np.float64]:
        """(deals, actions): the observer's chance of winning the match, once that round is over.

        The later rounds are taken to go as 4,096 rounds among the fast scripts did. So every seat
        counts as equally good.
        """
        if self._position is None:
            raise ValueError("only play-outs from `play_outs` know their match")
        return win_chances(*self._position, self.points)


def play_outs(
    rules: Rules,
    observation: ArrayLike,
    deals: int = 1000,
    seed: int | None = 0,
    *,
    actions: Iterable[int | str] | None = None,
    infer: bool = False,
    player: AgentSpec | None = None,
    pile: CardsLike | None = None,
) -> PlayOuts:
    """Deal the hidden cards many times, and in each deal play each action to the end of the round.

    The cards are dealt as `Game.from_observation` deals them. The deals are independent, and the
    actions share them. The last turns of Pay Me's long rounds are far slower to deal, because few
    hands have no deadwood.

    A round ends after 100 more turns each, even if `max_turns` allows more.

    Args:
        observation: that of the player to act.
        deals: how many. Deals times actions may be at most ten million.
        actions: ids or text; by default all the legal ones.
        infer: whether to weigh the opponents' hands by their moves, as `search-v0` does. They are
            not weighed after a declaration or a reshuffle.
        player: the agent that plays every seat, which is slower. It must need no history. By
            default the seats play as in `search-v0`, and `expert-v0` makes the move that follows a
            draw.
        pile: its order, top first, as for `Game.from_observation`.
    """
    infer = flag("infer", infer)
    decision = Decision(rules, observation, actions, pile)
    return decision.play_out(decision.actions, deals, seed, infer, player)


Seen = tuple[NDArray[np.int16], Sequence[int]]  # an observation, and the pile from its top


class Forgotten(NamedTuple):
    """The bottom of a pile that the observer cannot name."""

    stand_ins: tuple[int, ...]
    imagined: Callable[[np.random.Generator], Seen]  # the same position, with other stand-ins


class Decision:
    """An observer's turn, checked, and the actions to compare: by default all the legal ones."""

    def __init__(
        self,
        rules: Rules,
        observation: ArrayLike,
        actions: Iterable[int | str] | None = None,
        pile: CardsLike | None = None,
        forgotten: Forgotten | None = None,
    ) -> None:
        self.forgotten = forgotten
        self.rules, self.row = rules, compiled(rules).layout.checked_one(observation).copy()
        self.imagined = game = Game.from_observation(rules, self.row, seed=0, pile=pile)
        if game.done or game.player != 0:
            raise ValueError("the match is over" if game.done else "it is not the observer's turn")
        self.actions = tuple(game.legal_actions() if actions is None else _checked(game, actions))

    def views(self, count: int, seed: Any) -> list[Seen]:
        """So many ways that the position may be. Unless cards are forgotten, there is one."""
        if self.forgotten is None:
            return [(self.row, self.imagined.snapshot().pile)]
        rng = np.random.default_rng(seed)
        return [self.forgotten.imagined(rng) for _ in range(count)]

    def _parts(self, points: NDArray[np.int16], seed: int, first: int) -> Iterator[tuple[Any, ...]]:
        """For each view of a block of deals: its observation, pile, seeds and rows of `points`."""
        views = self.views(len(points), (seed, first))
        for place, part in enumerate(np.split(points, len(views))):
            row, pile = views[place]
            yield row, np.array(pile[::-1], np.int8), (seed, first + place), part

    def play_out(
        self,
        actions: Sequence[int],
        deals: int,
        seed: int | None,
        infer: bool,
        player: AgentSpec | None,
        to_rank: bool = False,
    ) -> PlayOuts:
        """An action meets the same deals, whatever the others are.

        Args:
            to_rank: whether an agent's play-outs should compare the actions at the least cost. Then
                a stalled round ends sooner, and a draw from the pile buries a card of the stock.
                If the stock's order is known, a trained agent samples its moves instead. With
                `infer`, each deal is also picked from several guesses.
        """
        rules, seed, ids = self.rules, seed_or_random(seed), np.array(actions, np.int64)
        deals = whole_number("deals", deals, 1, _MOST_PLAY_OUTS // len(ids))
        points = np.empty((deals, len(ids), rules.players), np.int16)
        play_all, own = simulator_of(rules).play_all, compiled(rules)
        games, settings = own.new_states(2), profile_of(rules).experts[0].settings()
        agent = None if player is None else make_agent(player, rules, seed)
        size = _BLOCK if agent is None else _AGENTS_BLOCK
        for first in range(0, deals, size):
            block, dealt = points[first : first + size], []
            for row, pile, seeds, part in self._parts(block, seed, first):
                if agent is not None:
                    dealt.append(_dealt(rules, row, pile, seeds, len(part), infer, to_rank))
                elif not play_all(games, own.options, settings, row, pile, ids, infer, seeds, part):
                    raise ValueError(_NO_DEAL)
            if agent is not None:
                block[:] = _played_by(agent, rules, np.concatenate(dealt), ids, to_rank)
        return PlayOuts(tuple(actions), points, (rules, self.row))


def _dealt(
    rules: Rules,
    row: NDArray[np.int16],
    pile: NDArray[np.int8],
    seeds: tuple[int, int],
    count: int,
    infer: bool,
    to_rank: bool,
) -> States:
    own, picks, deal_all = compiled(rules), infer and to_rank, simulator_of(rules).deal_all
    dealt = own.new_states(guesses_for(rules, count) if picks else count)
    if not deal_all(own.new_states(1), own.options, row, infer, 1, seeds, True, dealt):
        raise ValueError(_NO_DEAL)
    dealt["pile"][:, : len(pile)] = pile
    return picked(rules, dealt, np.random.default_rng(seeds)) if picks else dealt


class _Sampling(TrustedPlayer):
    """Draws each move by the policy's probabilities, for when the stock leaves nothing to chance.

    Every play-out would otherwise be the same one, and an accident in it would look certain.
    """

    def __init__(self, agent: TrainedAgent, seed: int) -> None:
        super().__init__(agent)
        self._rng = np.random.default_rng(seed)

    def act(self, table: Table, matches: Matches) -> NDArray[np.int64]:
        step = table.step
        chances, _ = self.agent.evaluate(step.observation[matches], step.action_mask[matches])
        below = chances.cumsum(axis=1)
        return (below > below[:, -1:] * self._rng.random((len(below), 1))).argmax(axis=1)


def _played_by(
    agent: Agent, rules: Rules, dealt: NDArray[Any], actions: NDArray[np.int64], to_rank: bool
) -> NDArray[np.int16]:
    """(deals, actions, players) points."""
    games, chosen = each_on_each(dealt, actions, buries=to_rank)
    player = TrustedPlayer(agent) if isinstance(agent, TrainedAgent) else Player(agent)
    if to_rank and isinstance(agent, TrainedAgent) and not is_shuffled(dealt):
        player = _Sampling(agent, abs(int(dealt["rng"][0])))
    last = int(dealt["turns"][0]) // rules.players + (_RANKED_TURNS if to_rank else HORIZON)
    if last < rules.max_turns and "max_turns" in (option.name for option in fields(rules)):
        rules = replace(rules, max_turns=last)
    PlayOutTable(rules, games, player, rules.max_turns + 1).play(chosen)
    scores = games["seats"]["score"][:, : rules.players]
    return rules.sign * scores.reshape(len(dealt), len(actions), -1)


def _checked(game: Game, actions: Iterable[int | str]) -> list[int]:
    if isinstance(actions, str | bytes) or not isinstance(actions, Iterable):
        raise ValueError(f"actions must be a list of ids or texts, not {shown(actions)}")
    chosen = []
    for action in actions:
        game.copy().step(action)  # an illegal one raises, and says why
        chosen.append(game.rules.action_id(action) if isinstance(action, str) else int(action))
    if not chosen:
        raise ValueError("actions must list at least one action")
    return chosen
