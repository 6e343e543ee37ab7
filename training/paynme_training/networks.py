"""The built-in networks as torch modules, and a policy's distribution over the legal actions."""

import functools
import itertools
from collections.abc import Mapping
from typing import Any

import torch
from numpy.typing import NDArray
from torch.nn import functional

from paynme_agents._core.legal import legal_actions
from paynme_agents._core.network import (
    MAX_WIDTH,
    BuiltIn,
    CardNetwork,
    Network,
    OwnNetwork,
    Pass,
    Weights,
)
from paynme_env._util.checks import shown, whole_number
from paynme_env.features import SolverFeatures

__all__ = ["Cards", "Choices"]

_FORBIDDEN = -60.0  # below the best logit: its chance is nil, but no denormal number, which is slow


class _BuiltIn(torch.nn.Module):
    def __init__(self, network: BuiltIn) -> None:
        super().__init__()
        for name, array in network.initial_weights(int(torch.randint(2**31, ()))).items():
            self.register_parameter(name, torch.nn.Parameter(torch.from_numpy(array)))

    def _layer(self, name: str, inputs: torch.Tensor) -> torch.Tensor:
        weight, bias = getattr(self, f"{name}_weight"), getattr(self, f"{name}_bias")
        return functional.linear(inputs, weight, bias)


class _Plain(_BuiltIn):
    def forward(self, observation: torch.Tensor, action_mask: torch.Tensor) -> Any:
        shrunk = observation.abs().add(1).log2().copysign(observation)
        hidden = self._layer("second", self._layer("first", shrunk).relu_()).relu_()
        return self._layer("score", hidden), self._layer("value", hidden)[:, 0]


class _ByKernels(torch.autograd.Function):
    """Gives the outputs of a pass of the `cards` kernels their gradient."""

    @staticmethod
    def forward(ctx: Any, network: CardNetwork, arrays: Weights, done: Pass, *weights: Any) -> Any:
        ctx.gradient = functools.partial(network.gradient, arrays, done)
        ctx.save_for_backward(*weights)
        return torch.from_numpy(done.logits), torch.from_numpy(done.values)

    @staticmethod
    def backward(ctx: Any, logit_slopes: Any, value_slopes: Any) -> Any:
        _ = ctx.saved_tensors  # it raises if a weight has changed since
        found = ctx.gradient(logit_slopes.numpy(), value_slopes.numpy())
        return None, None, None, *map(torch.from_numpy, found.values())


class Cards(_BuiltIn):
    """The `cards` network, for a learner of your own.

    It applies one small network to each card in the hand, pools the results, and scores each card
    again in that light. On the processor it runs as compiled kernels. On another device, in another
    type than `float32`, or for a gradient by its inputs, it runs in torch.

    Args:
        features: those that it reads. Give the environment the same.
        width: of its layers.
    """

    def __init__(self, features: SolverFeatures, width: int = 32) -> None:
        if not isinstance(features, SolverFeatures):
            raise ValueError(f"features must be SolverFeatures(rules), not {shown(features)}")
        network = CardNetwork(whole_number("width", width, 1, MAX_WIDTH), features)
        super().__init__(network)
        self.features, self._network = features, network
        self._blocks: list[tuple[int, str]] = []  # of actions that share a verb, by id
        named, verbs = features.rules.action_cards, network.plan.verbs.tolist()
        for verb, actions in itertools.groupby(range(len(verbs)), verbs.__getitem__):
            ids = list(actions)
            self._blocks.append((verb, name := f"cards_from_{ids[0]}"))
            self.register_buffer(name, torch.tensor(named[ids].T.astype("f4")), persistent=False)

    def forward(self, observation: torch.Tensor, action_mask: torch.Tensor) -> Any:
        """(N, size) features and (N, actions) masks -> (N, actions) logits and (N,) values.

        An illegal action's logit means nothing.
        """
        if not self._suits_kernels(observation):
            return self.in_torch(observation)
        ids, real, logits, values = self._by_kernels(observation, action_mask)
        return logits.new_zeros(action_mask.shape).scatter_add(1, ids, logits * real), values

    def rate(self, observation: torch.Tensor, action_mask: torch.Tensor) -> tuple["Choices", Any]:
        """The `Choices` from `forward`'s logits, and the values. It is faster than making them."""
        if not self._suits_kernels(observation):
            logits, values = self.in_torch(observation)
            return Choices(logits, action_mask), values
        *of_legal, values = self._by_kernels(observation, action_mask)
        return Choices.__new__(Choices)._of_legal(*of_legal), values

    def _suits_kernels(self, observation: torch.Tensor) -> bool:
        if not (torch.is_tensor(observation) and observation.is_floating_point()):
            raise ValueError(
                "the network reads solver features as a torch tensor: give the environment "
                "features=, and pass torch.from_numpy(step.observation)"
            )
        is_usual = self.card_bias.dtype == observation.dtype == torch.float32
        return is_usual and self.card_bias.is_cpu and not observation.requires_grad

    def _by_kernels(self, observation: torch.Tensor, action_mask: torch.Tensor) -> Any:
        """The legal ids, which of them are no padding, their logits, and the values."""
        network, weights = self._network, self._parameters
        arrays = {name: weight.data.numpy() for name, weight in weights.items()}
        shown = observation.numpy(), action_mask.bool().numpy()
        done = network.forward(*network.laid_out(arrays), *shown)
        if torch.is_grad_enabled():
            rated = _ByKernels.apply(network, arrays, done, *weights.values())
        else:
            rated = torch.from_numpy(done.logits), torch.from_numpy(done.values)
        return torch.from_numpy(done.legal.ids), torch.from_numpy(done.legal.real), *rated

    def in_torch(self, observation: torch.Tensor) -> Any:
        """What `forward` gives, by torch's own operations."""
        layer, (table, cards, slots) = self._layer, self.features.split(observation)
        held, is_new = cards[:, :, :1], cards[:, :, self._network.plan.is_new, None]

        each = (layer("card", cards) + layer("table", table)[:, None]).relu_()
        pooled = torch.cat([(each * held).sum(1) / 4, (cards * is_new).sum(1), table], 1)
        summary = layer("summary", pooled).relu_()
        position = layer("position", summary).relu_()
        again = (layer("again", each) + layer("context", position)[:, None]).relu_()
        by_card = layer("card_score", again) + layer("direct_score", cards)
        by_verb = layer("verb_score", position)

        logits = [
            by_verb[:, verb, None]
            + by_card[:, :, verb].gather(1, slots.long()) @ getattr(self, named)
            for verb, named in self._blocks
        ]
        return torch.cat(logits, 1), layer("value", layer("critic", summary).relu_())[:, 0]


def module_of(network: Network, weights: Mapping[str, NDArray[Any]] | None = None) -> Any:
    """A run's network in torch, on the processor."""
    with torch.random.fork_rng(devices=[]):
        if isinstance(network, OwnNetwork):
            module = network.module()
        elif isinstance(network, CardNetwork):
            module = Cards(network.solver, network.layers["card"][0])
        else:
            module = _Plain(network)  # type: ignore[arg-type]
    if weights is not None:
        module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return module


class Choices:
    """A policy's distribution over the legal actions of N positions.

    Few of the actions are legal at once, so this is much faster than a masked `Categorical`.

    Args:
        logits: (N, actions). Those of illegal actions are ignored.
        masks: (N, actions). Each row must allow an action.

    Attributes:
        ids: (N, most legal), each row's legal actions side by side. Its first one pads the rest.
        real: which of those are no padding.
        log_chances: of each.
    """

    def __init__(self, logits: torch.Tensor, masks: torch.Tensor) -> None:
        masks = torch.as_tensor(masks, device=logits.device)
        if logits.ndim != 2 or logits.shape != masks.shape:
            shapes = f"{tuple(logits.shape)} and {tuple(masks.shape)}"
            raise ValueError(f"logits and masks must both have shape (N, actions), not {shapes}")
        ids, real = _side_by_side(masks.bool())
        self._of_legal(ids, real, logits.gather(1, ids))

    def _of_legal(self, ids: torch.Tensor, real: torch.Tensor, logits: torch.Tensor) -> "Choices":
        behind = (logits - logits.detach().amax(1, keepdim=True)).clamp(min=_FORBIDDEN)
        self.ids, self.real = ids, real
        self.log_chances = behind.where(real, _FORBIDDEN).log_softmax(1)
        return self

    def _at(self, columns: torch.Tensor) -> torch.Tensor:
        return self.ids.gather(1, columns[:, None])[:, 0]

    def best(self) -> torch.Tensor:
        """(N,): the likeliest actions."""
        return self._at(self.log_chances.argmax(1))

    def sample(self) -> torch.Tensor:
        """(N,): actions drawn by their chances."""
        below = self.log_chances.detach().exp().cumsum(1)
        drawn = torch.rand_like(below[:, -1:]) * below[:, -1:]
        return self._at((below < drawn).sum(1))

    def log_chance(self, actions: torch.Tensor) -> torch.Tensor:
        """(N,): of one action in each row. It is minus infinity for an illegal one."""
        is_legal, columns = (self.ids == actions[:, None]).max(1, keepdim=True)  # the first match
        return self.log_chances.gather(1, columns).where(is_legal, -torch.inf)[:, 0]

    def entropy(self) -> torch.Tensor:
        """(N,): in nats."""
        return -(self.log_chances.exp() * self.log_chances).sum(1)


def _side_by_side(masks: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """On the processor a kernel lists the legal actions, several times faster than torch."""
    if masks.is_cpu:
        legal = legal_actions(masks.numpy(), masks.shape[-1])
        return torch.from_numpy(legal.ids), torch.from_numpy(legal.real)
    real, ids = masks.to(torch.uint8).sort(dim=1, descending=True, stable=True)
    most = int(real.sum(1).max())
    return torch.where(real[:, :most] != 0, ids[:, :most], ids[:, :1]), real[:, :most] != 0
