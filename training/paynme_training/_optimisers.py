"""Adam, or Muon for the hidden matrices and Adam for the rest."""

from typing import Any

import torch

_NARROW = 16  # a matrix with a side below this is no hidden layer
_MOMENTUM, _ITERATIONS = 0.9, 5
_QUINTIC = 3.4445, -4.7750, 2.0315  # Keller Jordan's: they take a singular value to about 1


def _orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """The matrix with all its singular values near 1, by Newton-Schulz iterations."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    first, third, fifth = _QUINTIC
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ITERATIONS):
        square = matrix @ matrix.T
        matrix = first * matrix + (third * square + fifth * square @ square) @ matrix
    return matrix


class Muon(torch.optim.Optimizer):
    """Torch's own works in bfloat16, and takes a third of a run on a processor without that."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in (own for own in group["params"] if own.grad is not None):
                if not (state := self.state[weight]):
                    state["momentum_buffer"] = torch.zeros_like(weight)
                mean = state["momentum_buffer"].lerp_(weight.grad, 1 - _MOMENTUM)
                like_adam = 0.2 * max(weight.shape) ** 0.5  # so that both take one learning rate
                ahead = weight.grad.lerp(mean, _MOMENTUM)
                weight.sub_(_orthogonalised(ahead), alpha=group["lr"] * like_adam)


def _adam(weights: list[torch.Tensor]) -> torch.optim.Optimizer:
    """The fused kernel reads each tensor's memory straight through, whatever its strides."""
    plain = all(weight.is_contiguous() and not weight.is_complex() for weight in weights)
    return torch.optim.Adam(weights, eps=1e-5, fused=plain)


class _Together(torch.optim.Optimizer):
    """Several optimisers as one. They share its groups and its state."""

    def __init__(self, *parts: torch.optim.Optimizer) -> None:
        super().__init__([group for part in parts for group in part.param_groups], {})
        self._parts = parts

    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for part, group in zip(self._parts, self.param_groups, strict=True):
            part.state, part.param_groups = self.state, [group]
            part.step()


def optimiser_for(name: str, weights: list[torch.Tensor]) -> torch.optim.Optimizer:
    """The trainer sets its learning rate."""
    hidden = {weight for weight in weights if weight.ndim == 2 and min(weight.shape) >= _NARROW}
    if name == "adam" or not 0 < len(hidden) < len(weights):
        return _adam(weights)
    muon = Muon([weight for weight in weights if weight in hidden], {"lr": 0.0})
    return _Together(muon, _adam([weight for weight in weights if weight not in hidden]))
