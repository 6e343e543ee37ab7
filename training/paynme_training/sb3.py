"""Stable-Baselines3: the games as a `VecEnv`, networks as policies, and models as agents."""

import functools
import itertools
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from sb3_contrib import MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from paynme_agents._core.torch_state import seeded, usual_torch
from paynme_agents.base import Context, checked_mask, is_by_round
from paynme_agents.gym_envs._seating import Opponents, Seating, Turn
from paynme_agents.gym_envs._single import FeatureSpace, Observer, infos
from paynme_env import GAMES, Rules
from paynme_env._util.checks import seed_or_random, shown
from paynme_env._util.stored import checksum
from paynme_env.cards import NUM_CARDS
from paynme_env.features import NEWEST, SolverFeatures
from paynme_training.networks import Choices

# The `VecEnv`, in which a finished episode restarts within the same step:

_DECIMALS = 6  # as `Monitor` rounds


class SharedVecEnv(VecEnv):
    """One object plays all the matches, so its attributes and methods are every match's."""

    def action_masks(self) -> NDArray[Any]:
        raise NotImplementedError

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._for_all(attr_name, indices)
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        if method_name == "action_masks":
            masks = self.action_masks()
            return masks if indices is None else masks[list(self._get_indices(indices))]
        self._for_all(method_name, indices)
        return [getattr(self, method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        """It passes for `Monitor`, so evaluations read `info["episode"]`, not scaled rewards."""
        return [issubclass(Monitor, wrapper_class) for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release."""

    def _for_all(self, name: str, indices: Any) -> None:
        if sorted(self._get_indices(indices)) != list(range(self.num_envs)):
            raise ValueError(f"{name} is shared by all the matches: give no indices")


class SeatVecEnv(SharedVecEnv):
    """The learner holds one seat of each match. `make_vec_env` makes one."""

    def __init__(
        self,
        rules: Rules,
        num_envs: int,
        opponent: Opponents,
        seed: int | None,
        reward: str,
        on_illegal: str,
        *,
        features: bool | SolverFeatures = False,
        episode: str = "match",
        illegal_penalty: float = 0,
    ) -> None:
        self.rules, self.render_mode = rules, None
        self._seating = Seating(
            rules,
            num_envs,
            opponent,
            reward,
            on_illegal,
            episode=episode,
            illegal_penalty=illegal_penalty,
        )
        self._observer = Observer(rules, features, episode)
        self.seed(seed)
        super().__init__(num_envs, self._observer.space(), spaces.Discrete(rules.num_actions))
        self._returns, self._made = np.zeros(num_envs), time.monotonic()

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Takes effect at the next `reset`. One generator serves all the matches."""
        chosen = seed_or_random(seed)
        self._next_rng = np.random.default_rng(chosen)
        return [chosen] * self._seating.env.num_envs

    def set_opponent(self, opponent: Opponents) -> None:
        """Applies to the matches that start later."""
        self._seating.set_opponent(opponent)

    def action_masks(self) -> NDArray[np.int8]:
        return self._seating.turn.action_mask.copy()

    def reset(self) -> NDArray[np.float32]:
        self._returns[:] = 0
        return self._observer(self._seating.reset(self._next_rng).observation)

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        turn = self._seating.step_all(self._actions)
        episodes, after = self._episodes(turn), self._seating.restart_finished()
        rows = infos(self.rules, turn) | {"action_mask": after.action_mask}
        rows["TimeLimit.truncated"] = turn.truncated
        columns = [each.copy() if each.ndim > 1 else each.tolist() for each in rows.values()]
        by_game = [dict(zip(rows, values, strict=True)) for values in zip(*columns, strict=True)]
        if episodes:
            last = self._observer(turn.observation[turn.terminated])
            for (game, episode), observation in zip(episodes.items(), last, strict=True):
                by_game[game] |= {"terminal_observation": observation, "episode": episode}
        return self._observer(after.observation), turn.reward, turn.terminated.copy(), by_game

    def _episodes(self, turn: Turn) -> dict[int, dict[str, Any]]:
        """Add up the rewards. Gives, by game, what `Monitor` says of an episode that has ended."""
        self._returns += turn.reward
        seconds = round(time.monotonic() - self._made, _DECIMALS)
        episodes = {
            game: {
                "r": round(float(self._returns[game]), _DECIMALS),
                "l": int(self._seating.steps[game]),
                "t": seconds,
            }
            for game in np.flatnonzero(turn.terminated).tolist()
        }
        self._returns[turn.terminated] = 0
        return episodes


# Any network as MaskablePPO's policy:


class NetworkPolicy(MaskableActorCriticPolicy):
    """A policy for MaskablePPO that is one torch module, such as `networks.Cards`.

    Give it as `policy_kwargs={"network": make}`. `make()` gives a module whose
    `forward(observation, action_mask)` returns (N, actions) logits and (N,) values. The values
    must not depend on the mask, since MaskablePPO asks for a rollout's last ones without it.
    """

    def __init__(self, *spaces_and_schedule: Any, network: Callable[[], Any], **more: Any) -> None:
        self._network = network
        super().__init__(*spaces_and_schedule, **more)

    def _build(self, lr_schedule: Any) -> None:
        self.net = self._network()
        self.optimizer = self.optimizer_class(
            self.parameters(), **{"lr": lr_schedule(1), **self.optimizer_kwargs}
        )
        reads, shows = getattr(self.net, "features", None), self.observation_space
        if isinstance(reads, SolverFeatures) and getattr(shows, "identity", None) != reads.identity:
            raise ValueError(f"the network reads {reads!r}: give the environment those features")

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"network": self._network}

    def _outputs(self, obs: Any, masks: Any) -> tuple[Any, Any, Any]:
        """The logits, the values, and the masks as a tensor."""
        if masks is None:
            masks = torch.ones(len(obs), self.action_space.n)  # type: ignore[attr-defined]
        masks = torch.as_tensor(masks, device=obs.device).bool().reshape(len(obs), -1)
        logits, values = self.net(obs.float(), masks)
        return logits, values[:, None], masks

    def _rate(self, obs: Any, masks: Any) -> tuple[Choices, Any]:
        logits, values, masks = self._outputs(obs, masks)
        return Choices(logits, masks), values

    def get_distribution(self, obs: Any, action_masks: Any = None) -> Any:
        logits, _, masks = self._outputs(obs, action_masks)
        distribution = self.action_dist.proba_distribution(logits)
        distribution.apply_masking(masks)
        return distribution

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> Any:
        choices, values = self._rate(obs, action_masks)
        actions = choices.best() if deterministic else choices.sample()
        return actions, values, choices.log_chance(actions)

    def evaluate_actions(self, obs: Any, actions: Any, action_masks: Any = None) -> Any:
        choices, values = self._rate(obs, action_masks)
        return values, choices.log_chance(actions), choices.entropy()

    def predict_values(self, obs: Any) -> Any:
        return self._rate(obs, None)[1]

    def _predict(
        self, observation: Any, deterministic: bool = False, action_masks: Any = None
    ) -> Any:
        return self.forward(observation, deterministic, action_masks)[0]


# Models as agents:

_KINDS = (MaskablePPO, PPO, A2C, DQN, RecurrentPPO)


@usual_torch()
def _copied_policy(model: Any) -> Any:
    """Built anew, on the processor: `deepcopy` refuses the tensors that training leaves behind."""
    with seeded(0):
        policy = model.policy_class(
            model.observation_space, model.action_space, lambda _: 0.0, **model.policy_kwargs
        )
    policy.load_state_dict(model.policy.state_dict())
    policy.set_training_mode(False)
    return policy


def _statistics(normalize: Any, shape: Any) -> dict[str, NDArray[np.float64]]:
    """What a `VecNormalize` does to observations; nothing, if it leaves them alone."""
    if normalize is not None and not isinstance(normalize, VecNormalize):
        raise ValueError(f"normalize must be a VecNormalize, not {shown(normalize)}")
    if normalize is None or not normalize.norm_obs:
        return {}
    seen: Any = normalize.obs_rms
    if normalize.observation_space.shape != shape:
        found = normalize.observation_space.shape
        raise ValueError(f"normalize is for observations of shape {found}, the model for {shape}")
    deviation = np.sqrt(seen.var + normalize.epsilon)
    return {"mean": seen.mean.copy(), "deviation": deviation, "clip": np.array(normalize.clip_obs)}


def _was_normalised(model: Any) -> bool:
    """A saved model keeps its last observations, and under `VecNormalize` the plain ones too."""
    if model._last_original_obs is None:
        return False
    if model._last_obs is None:  # loading with an environment drops them
        return not isinstance(model, DQN)
    # DQN keeps both in any case, and a `VecNormalize` may scale only rewards. But until they are
    # scaled, observations end in whole numbers, as do features.
    ends = model._last_obs[:, -NUM_CARDS:]
    return bool((ends != ends.round()).any())


def _episode_of(model: Any) -> str:
    """The kind that a recurrent model learnt in, as its observation space says."""
    seen = [getattr(holder, "observation_space", None) for holder in (model, model.env)]
    stated = {getattr(space, "episode", None) for space in seen} - {None}
    if len(stated) != 1:
        raise ValueError(
            "this recurrent model does not say when its memory was cleared: "
            'give as_agent the episode="match" or episode="round" that it learnt with'
        )
    return str(stated.pop())


def _features_of(model: Any, normalize: Any, given: Any) -> str | None:
    """The identity of the solver features that it learnt from, if anything states one."""
    if given is not None and not isinstance(given, SolverFeatures):
        raise ValueError(f"features must be a SolverFeatures, not {shown(given)}")
    holders = {"the model": model, "its environment": model.env, "normalize": normalize}
    seen = {name: getattr(holder, "observation_space", None) for name, holder in holders.items()}
    stated = {name: own.identity for name, own in seen.items() if isinstance(own, FeatureSpace)}
    stated |= {} if given is None else {"features": given.identity}
    if len(set(stated.values())) > 1:
        listed = ", ".join(f"{name} has {identity}" for name, identity in stated.items())
        raise ValueError(f"these are different solver features: {listed}")
    return next(iter(stated.values()), None)


class ModelFactory:
    """`factory(rules, seed)` gives an agent that plays the legal action that it rates highest."""

    def __init__(self, model: Any, normalize: Any, episode: str | None, features: Any) -> None:
        if not isinstance(model, _KINDS):
            kinds = ", ".join(kind.__name__ for kind in _KINDS)
            raise ValueError(f"as_agent takes a loaded model ({kinds}), not {shown(model)}")
        seen, actions = model.observation_space, model.action_space
        is_flat = isinstance(seen, spaces.Box) and len(seen.shape) == 1
        if not is_flat or not isinstance(actions, spaces.Discrete):
            raise ValueError(f"this model is not for a paynme game: it maps {seen} to {actions}")
        self.shape: Any = seen.shape
        self._actions, is_recurrent = int(actions.n), isinstance(model, RecurrentPPO)
        if episode is None:
            episode = _episode_of(model) if is_recurrent else "match"
        self.by_round = is_by_round(episode) and is_recurrent
        normalize = model.get_vec_normalize_env() if normalize is None else normalize
        if normalize is None and _was_normalised(model):
            raise ValueError(
                "this model learnt under a VecNormalize, whose statistics its file does not hold: "
                "give as_agent normalize=VecNormalize.load(path, venv)"
            )
        self.statistics = _statistics(normalize, self.shape)
        self._features = _features_of(model, normalize, features)
        self.policy, self.has_q_values = _copied_policy(model), isinstance(model, DQN)
        self._kind = _RecurrentAgent if is_recurrent else _ModelAgent

    @functools.cached_property
    def weights_sha256(self) -> str:
        """Of the weights, and of what changes its play as much: statistics, and when it forgets."""
        return self._hash({"episode.round": np.ones(1)} if self.by_round else {})

    @property
    def hash_in_0_2(self) -> str:
        return self._hash({})

    def _hash(self, more: dict[str, NDArray[Any]]) -> str:
        weights = {name: tensor.numpy() for name, tensor in self.policy.state_dict().items()}
        return checksum(weights | {f"normalize.{k}": v for k, v in self.statistics.items()} | more)

    def __call__(self, rules: Rules, seed: int | None = 0) -> Any:
        if rules.num_actions != self._actions:
            titles = [kind.title for kind in GAMES.values() if kind().num_actions == self._actions]
            trained = " or ".join(titles) or f"a game of {self._actions} actions"
            raise ValueError(f"this model was trained at {trained}, not {rules.title}")
        return self._kind(self, rules, self._observer(rules))

    def _observer(self, rules: Rules) -> Observer:
        """The one that shows what the model learnt from."""
        if self._features is None and self.shape == (rules.observation_size,):
            return Observer(rules, features=False)
        kinds = itertools.product(range(NEWEST + 1), (True, False))
        every = [SolverFeatures(rules, ahead, version=version) for version, ahead in kinds]
        fitting = {own.identity: own for own in every if (own.size,) == self.shape}
        if not fitting:
            raise ValueError(
                f"this model takes {self.shape[0]} numbers, but {rules.title} for {rules.players} "
                f"players shows {rules.observation_size}, or {every[0].size} solver "
                "features: it was trained for another number of players, or under a wrapper"
            )
        possible = [own for name, own in fitting.items() if self._features in (None, name)]
        if not possible:
            raise ValueError(f"this model reads {self._features}, which {rules.title} lacks")
        if len(possible) > 1:
            raise ValueError(
                "this model does not say which solver features it learnt from: give as_agent "
                + " or ".join(f"features={own!r}" for own in possible)
            )
        return Observer(rules, possible[0])


class _Player:
    def __init__(self, factory: ModelFactory, rules: Rules, observer: Observer) -> None:
        self.rules, self._factory, self._observer = rules, factory, observer

    def _read(self, observation: Any, action_mask: Any) -> tuple[torch.Tensor, torch.Tensor]:
        """The policy's inputs, and a mark on each illegal action."""
        illegal = checked_mask(self.rules, observation, action_mask) == 0
        inputs = self._observer(np.asarray(observation))
        if known := self._factory.statistics:
            scaled = (inputs - known["mean"]) / known["deviation"]
            inputs = np.clip(scaled, -known["clip"], known["clip"]).astype(np.float32)
        return torch.from_numpy(inputs), torch.from_numpy(illegal)


def _best(ratings: torch.Tensor, illegal: torch.Tensor) -> NDArray[np.int64]:
    return ratings.masked_fill(illegal, -torch.inf).argmax(dim=1).numpy()


class _ModelAgent(_Player):
    @usual_torch()
    @torch.no_grad()
    def act(self, observation: Any, action_mask: Any) -> NDArray[np.int64]:
        (inputs, illegal), policy = self._read(observation, action_mask), self._factory.policy
        if self._factory.has_q_values:
            return _best(policy.q_net(inputs), illegal)
        if isinstance(policy, NetworkPolicy):  # its network reads the mask
            return policy(inputs, deterministic=True, action_masks=~illegal)[0].numpy()
        return _best(policy.get_distribution(inputs).distribution.logits, illegal)


class _RecurrentAgent(_Player):
    """Keeps the LSTM's state for each slot."""

    @usual_torch()
    def __init__(self, factory: ModelFactory, rules: Rules, observer: Observer) -> None:
        super().__init__(factory, rules, observer)
        layers, _, width = factory.policy.lstm_hidden_state_shape
        self._memory = torch.zeros(2, layers, 0, width)  # hidden and cell; layer; slot

    @usual_torch()
    @torch.no_grad()
    def act(self, observation: Any, action_mask: Any, context: Context) -> NDArray[np.int64]:
        inputs, illegal = self._read(observation, action_mask)
        if (missing := context.num_slots - self._memory.shape[2]) > 0:
            self._memory = torch.nn.functional.pad(self._memory, (0, 0, 0, missing))
        starts: Any = context.is_first
        if self._factory.by_round:
            starts = [any(event.action is None for event in seen) for seen in context.events]
        slots = torch.tensor(context.slot)
        chances, memory = self._factory.policy.get_distribution(
            inputs, tuple(self._memory[:, :, slots]), torch.tensor(starts, dtype=torch.float32)
        )
        self._memory[:, :, slots] = torch.stack(memory)
        return _best(chances.distribution.logits, illegal)
