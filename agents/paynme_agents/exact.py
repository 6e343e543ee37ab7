"""The exact exploitability of an agent, in one round for two with a short pack."""

import contextlib
import dataclasses
import functools
import math
import os
import threading
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from tqdm import tqdm

from paynme_agents._core.tree import Tree, Walk, count_hands, position_keys
from paynme_agents.base import (
    Context,
    concurrency_of,
    is_stateful,
    made_by,
    wants_context,
)
from paynme_agents.expert import ExpertAgent
from paynme_agents.greedy import GreedyAgent
from paynme_agents.random import RandomAgent
from paynme_agents.registry import AgentSpec, name_of, resolve
from paynme_agents.search import SearchAgent
from paynme_agents.trained import TrainedAgent
from paynme_env import Rules
from paynme_env._core.engine import REWARDS, reward_kind
from paynme_env._util.checks import flag, for_kernel, in_range, integer_array, shown, whole_number
from paynme_env._util.stored import checksum
from paynme_env._util.threads import each_in_threads
from paynme_env.rules import checked_rules, compiled

MOST_HANDS, MOST_POSITIONS, MOST_MOVES, MOST_THREADS = 8192, 300_000_000, 64, 8
_ZERO_SUM = ("margin", "win")
_SMALLER = "try pay-me-small or gin-small, which have a short pack and few turns"
_ESTIMATE_MARGIN = 1.5  # a walk stops when it has passed the limit by this factor
_CHECK_EVERY = 16  # the first so many batches are asked again, and then one in so many
_ROUNDING = 1e-4  # of an agent's probabilities


class Response:
    """A best response, as a factory: `response(rules, seed)`.

    It plays as `greedy` except where another move wins more. So it also plays as `greedy` after a
    move that its opponent would not have made.
    """

    def __init__(self, rules: Rules, moves: NDArray[np.int64]) -> None:
        self.rules, self._moves = rules, moves

    @functools.cached_property
    def weights_sha256(self) -> str:
        """Of its moves, so that a stored result tells one response from another."""
        return checksum({"moves": self._moves})

    def __call__(self, rules: Rules, seed: int | None = 0) -> "Response":
        if rules != self.rules:
            raise ValueError(f"this best response plays only by its own rules, {self.rules}")
        return self

    def act(
        self, observation: ArrayLike, action_mask: ArrayLike, context: Context | None = None
    ) -> NDArray[np.int64]:
        """(N, size) observations and (N, actions) masks -> (N,) action ids."""
        if context is None:
            raise ValueError("a best response reads the history, so it needs a `context`")
        rules, moves = self.rules, self._moves
        actions = GreedyAgent(rules).act(observation, action_mask)
        if not len(moves):
            return actions
        rows, keys = compiled(rules).layout.checked(observation), np.empty_like(actions)
        events = integer_array(
            "events", context.recent(MOST_MOVES + 1), (len(rows), MOST_MOVES + 1, 3)
        )
        position_keys(for_kernel(events, np.int16), rows, rules.num_actions, keys)
        stored = moves.take(moves.searchsorted(keys), mode="clip") - keys
        return np.where((stored >= 0) & (stored < rules.num_actions), stored, actions)


@dataclasses.dataclass(frozen=True)
class Exploitability:
    """What `exploitability` found.

    Attributes:
        exploitability: the reward that a best response wins in a round, on average over the deals
            and both seats. It is 0 for an equilibrium, and never less.
        information_states: the positions in which the response has a choice against this agent.
            Two are one if the moves so far and its hand are the same.
        response: a factory for that best response. It plays wherever agents play.
    """

    exploitability: float
    information_states: int
    response: Response = dataclasses.field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The figures, ready for JSON."""
        return {
            "exploitability": self.exploitability,
            "information_states": self.information_states,
        }

    def __str__(self) -> str:
        return (
            f"Exploitability: {self.exploitability:z.4f} a round. That is what the best response "
            f"wins, from {self.information_states:,} information states."
        )


class _Policy:
    """An agent as the walk asks it: for each action's probability."""

    def __init__(self, agent: AgentSpec, rules: Rules, mixed: bool) -> None:
        self._name, self._rules, self._mixed = name_of(agent), rules, mixed
        factory = resolve(agent)
        if concurrency_of(factory) is not None:
            raise self._refusal("is a slow agent, such as a language model, with hidden chance")
        self._agent: Any = made_by(factory, rules, 0)
        kind: type = type(self._agent)
        if wants_context(self._agent):
            raise self._refusal("has memory: its `act` takes a `context`")
        if is_stateful(self._agent):
            raise self._refusal("has memory: it is `stateful`")
        if isinstance(self._agent, SearchAgent):
            raise self._refusal("has hidden chance: it deals the unseen cards at random")
        if mixed and kind is not RandomAgent and not hasattr(self._agent, "evaluate"):
            raise ValueError(f"{self._name} has no `evaluate`, so it cannot be played mixed")
        is_ours = kind in (RandomAgent, GreedyAgent, ExpertAgent) or (
            type(self._agent) is TrainedAgent and not self._agent.policy.architecture.is_code
        )
        self._twin = None if is_ours else made_by(factory, rules, 1)
        self._lock, self._batches = threading.Lock(), 0

    def __call__(self, rows: NDArray[np.int16], masks: NDArray[np.int8]) -> NDArray[np.float64]:
        if self._twin is None:
            return self._ask(self._agent, rows, masks)
        with self._lock:  # other people's code gets one call at a time, and is checked
            answers = self._ask(self._agent, rows.copy(), masks.copy())
            self._check(answers, masks)
            self._batches += 1
            if self._batches < _CHECK_EVERY or self._batches % _CHECK_EVERY == 0:
                for agent in (self._agent, self._twin):
                    again = self._ask(agent, rows.copy(), masks.copy())
                    if not np.allclose(again, answers, rtol=0, atol=_ROUNDING):
                        raise self._refusal(
                            "has hidden chance or memory: it gave two answers in one position"
                        )
        return answers / answers.sum(axis=1, keepdims=True)

    def _ask(self, agent: Any, rows: NDArray[Any], masks: NDArray[Any]) -> NDArray[np.float64]:
        if type(agent) is RandomAgent:
            return masks / masks.sum(axis=1, keepdims=True)
        if self._mixed:
            answer = agent.evaluate(rows, masks)
            if not (isinstance(answer, tuple | list) and np.shape(answer[:1]) == (1, *masks.shape)):
                raise ValueError(
                    f"the `evaluate` of {self._name} must return probabilities of the masks' "
                    "shape, and values"
                )
            return for_kernel(answer[0], np.float64)
        given = integer_array(f"the actions of {self._name}", agent.act(rows, masks), (len(rows),))
        actions = in_range(f"the action of {self._name}", given, 0, masks.shape[1] - 1)
        answers = np.zeros(masks.shape)
        answers[np.arange(len(actions)), actions] = 1
        return answers

    def _check(self, answers: NDArray[np.float64], masks: NDArray[np.int8]) -> None:
        if not ((answers >= 0).all() and (abs(answers.sum(axis=1) - 1) <= _ROUNDING).all()):
            raise ValueError(f"the probabilities of {self._name} must be from 0 to 1, and sum to 1")
        if (illegal := (answers > 0) & (masks == 0)).any():
            action = self._rules.action_name(illegal.any(axis=0).argmax())
            raise ValueError(f"{self._name} may play `{action}` where it is not legal")

    def _refusal(self, cause: str) -> ValueError:
        return ValueError(
            f"{self._name} {cause}. Exact exploitability is for an agent that decides from its "
            "observation alone, or gives its probabilities by `evaluate` and is played mixed"
        )


def _too_large(cause: str) -> ValueError:
    return ValueError(f"this game is too large for exact exploitability: {cause}; {_SMALLER}")


class _Tally:
    """Counts the positions of some walks, and stops them past the limits."""

    def __init__(self, most: float) -> None:
        self.positions, self._most, self._lock = 0.0, most, threading.Lock()

    def __call__(self, positions: float, depth: int, stop: threading.Event | None = None) -> None:
        if stop is not None and stop.is_set():
            raise InterruptedError
        with self._lock:
            self.positions += positions
        if depth > MOST_MOVES:
            raise _too_large(f"a round can last more moves than the limit of {MOST_MOVES}")
        if self.positions > self._most:
            raise _too_large(f"it has more positions than the limit of {MOST_POSITIONS:,}")


def check_game(rules: Rules, reward: str = "margin") -> None:
    """Refuse what can be refused without an agent."""
    if checked_rules(rules).players != 2:
        raise ValueError(f"exact exploitability is for two players, not {rules.players}")
    if reward not in _ZERO_SUM:
        cause = "is not zero-sum" if reward in REWARDS else "is no reward of a round"
        raise ValueError(f"{shown(reward)} {cause}: exact exploitability needs margin or win")
    if (rounds := compiled(rules).options["max_rounds"][0]) > 1:
        raise ValueError(
            f"exact exploitability is for one round, and these rules allow {rounds}: {_SMALLER}"
        )
    if (hands := count_hands(rules)) > MOST_HANDS:
        raise _too_large(f"it has {hands:,} different hands, and the limit is {MOST_HANDS:,}")


def check_any_policy(rules: Rules) -> None:
    """Refuse a game that is too large for a policy that may make any legal move."""
    check_game(rules)
    _check_size(Tree(rules, reward_kind("margin")), _Policy("random", rules, mixed=False))


def _check_size(tree: Tree, policy: _Policy) -> None:
    """By a sample of the positions."""
    trial, rng = Walk(tree, policy, _Tally(MOST_POSITIONS)), np.random.default_rng(0)
    for root in tree.roots:
        trial.sample(tree.root(*root), rng)


def exploitability(
    agent: AgentSpec,
    rules: Rules,
    mixed: bool = False,
    *,
    reward: str = "margin",
    threads: int | None = None,
    progress: bool = False,
) -> Exploitability:
    """What the best of all possible players wins against an agent, in one round for two.

    That player knows the agent's policy and remembers every move, but sees no hidden card. Nothing
    is sampled: the figure is exact but for rounding, and the threads never change it.

    Args:
        agent: a name or a factory, as for `make_agent`. Its moves must follow from its observation.
            `random` counts as playing each legal action equally often.
        rules: one round for two. The pack may make at most 8,192 different hands, and the round may
            last at most 64 moves. Against this agent it may have at most 300 million positions,
            where 100 pairs of hands at a round's end count as one. A sample judges that first.
        mixed: whether the agent plays the probabilities that its `evaluate` gives, and not `act`.
        reward: "margin", in points, or "win".
        threads: up to 8; by default one a core. An agent of your own gets one call at a time.
        progress: whether to show a progress bar on standard error.

    Raises:
        ValueError: the game is too large, the reward is not zero-sum, or the agent has memory or
            hidden chance. To find those, some positions are put twice to an agent of your own, and
            once more to one made with another seed.
    """
    check_game(rules, reward)
    threads = min(os.cpu_count() or 1, MOST_THREADS) if threads is None else threads
    threads = whole_number("threads", threads, 1, MOST_THREADS)
    policy, tree = _Policy(agent, rules, flag("mixed", mixed)), Tree(rules, reward_kind(reward))
    _check_size(tree, policy)
    tally = _Tally(_ESTIMATE_MARGIN * MOST_POSITIONS)

    def solve(root: tuple[int, int], stop: threading.Event) -> tuple[float, int, NDArray[np.int64]]:
        walk = Walk(tree, policy, functools.partial(tally, stop=stop))
        value = walk.solve(tree.root(*root))
        return value, walk.choices, np.concatenate([np.empty(0, np.int64), *walk.moves])

    with contextlib.closing(each_in_threads(solve, tree.roots, threads)) as solved:
        bar = tqdm(solved, "exact", len(tree.roots), False, unit=" parts", disable=not progress)
        values, choices, parts = zip(*(part for _, part in bar), strict=True)
    moves = np.concatenate(parts)
    moves.sort()
    return Exploitability(math.fsum(values), sum(choices), Response(rules, moves))
