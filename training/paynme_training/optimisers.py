"""Adam, or Muon for the hidden matrices and Adam for the rest."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.optim.adam import adam

from paynme_agents._core.matrices import apply_quintic

_NARROW = 16  # a matrix with a side below this is no hidden layer
_MOMENTUM, _ITERATIONS = 0.9, 5
_QUINTIC = 3.4445, -4.7750, 2.0315  # Keller Jordan's: they take a singular value to about 1
_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-5, "weight_decay": 0.0}
_ADAM |= {"amsgrad": False, "maximize": False}


def _orthogonaliser(matrix: torch.Tensor) -> Callable[[], None]:
    """A call that takes all its singular values to near 1, by Newton-Schulz iterations.

    Torch's own Muon works in bfloat16, and takes a third of a run on a processor without that.
    """
    tall = matrix if len(matrix) >= matrix.shape[1] else matrix.T
    if tall.is_cpu and tall.dtype == torch.float32:  # a kernel takes half the time
        side = tall.shape[1]
        work = *np.empty((2, *tall.shape), np.float32), *np.empty((2, side, side), np.float32)
        return functools.partial(apply_quintic, tall.numpy(), _QUINTIC, _ITERATIONS, work)

    def in_torch() -> None:
        first, third, fifth = _QUINTIC
        tall.div_(tall.norm() + 1e-7)
        for _ in range(_ITERATIONS):
            square = tall.T @ tall
            tall.copy_(first * tall + tall @ (third * square + fifth * square @ square))

    return in_torch


class _Group:
    """Weights of one type that take one kind of step. They become views of one flat tensor."""

    def __init__(self, named: dict[str, torch.Tensor]) -> None:
        self._named = named
        self.weights = torch.cat([weight.detach().flatten() for weight in named.values()])
        self.gradient = torch.zeros_like(self.weights)
        for name, weight in named.items():
            weight.data, weight.grad = (
                self.parts(self.weights)[name],
                self.parts(self.gradient)[name],
            )

    def parts(self, flat: torch.Tensor, suffix: str = "") -> dict[str, torch.Tensor]:
        pieces = flat.split([weight.numel() for weight in self._named.values()])
        pairs = zip(self._named.items(), pieces, strict=True)
        return {name + suffix: piece.view(weight.shape) for (name, weight), piece in pairs}


class _Adam(_Group):
    def __init__(self, named: dict[str, torch.Tensor]) -> None:
        super().__init__(named)
        self._mean, self._square = torch.zeros_like(self.weights), torch.zeros_like(self.weights)
        self._count = torch.zeros((), device=self.weights.device)
        self.state = self.parts(self._mean, ".exp_avg") | self.parts(self._square, ".exp_avg_sq")
        self.state |= {f"{name}.step": self._count for name in named}

    def step(self, learning_rate: float) -> None:
        is_complex = self.weights.is_complex()
        how = {"fused": not is_complex, "has_complex": is_complex, "lr": learning_rate, **_ADAM}
        adam(
            [self.weights], [self.gradient], [self._mean], [self._square], [], [self._count], **how
        )


class _Muon(_Group):
    def __init__(self, named: dict[str, torch.Tensor]) -> None:
        super().__init__(named)
        self._mean, self._like_adam = torch.zeros_like(self.weights), torch.zeros_like(self.weights)
        for scale in self.parts(self._like_adam).values():  # so that both take one learning rate
            scale.fill_(0.2 * max(scale.shape) ** 0.5)
        self.state = self.parts(self._mean, ".momentum_buffer")
        self._orthogonalisers = list(map(_orthogonaliser, self.parts(self.gradient).values()))

    def step(self, learning_rate: float) -> None:
        self._mean.lerp_(self.gradient, 1 - _MOMENTUM)
        self.gradient.lerp_(self._mean, _MOMENTUM)
        for orthogonalise in self._orthogonalisers:
            orthogonalise()
        self.weights.addcmul_(self.gradient, self._like_adam, value=-learning_rate)


class Optimiser:
    """Of a module's trainable weights. A backward pass adds to its flat `gradients`."""

    def __init__(self, name: str, module: torch.nn.Module) -> None:
        kinds: dict[tuple[Any, torch.dtype], dict[str, torch.Tensor]] = {}
        for key, weight in module.named_parameters():
            is_hidden = weight.ndim == 2 and min(weight.shape) >= _NARROW
            kind = _Muon if name == "muon" and is_hidden and not weight.is_complex() else _Adam
            if weight.requires_grad:
                kinds.setdefault((kind, weight.dtype), {})[key] = weight
        self._groups = [kind(named) for (kind, _), named in kinds.items()]
        self.gradients = [group.gradient for group in self._groups]
        self.state = {key: own for group in self._groups for key, own in group.state.items()}

    def load(self, state: Mapping[str, NDArray[Any]]) -> None:
        """A weight that the state lacks starts afresh."""
        for key in sorted(self.state.keys() & state.keys()):
            self.state[key].copy_(torch.tensor(state[key]))

    def step(self, learning_rate: float, longest: float) -> None:
        """Follow the gradient, cut to that length, and clear it."""
        length = math.hypot(*(float(torch.linalg.vector_norm(own)) for own in self.gradients))
        for group in self._groups:
            group.gradient.mul_(min(1, longest / (length + 1e-6)))
            group.step(learning_rate)
            group.gradient.zero_()
