"""Adam, or Muon for the hidden matrices and Adam for the rest."""

from typing import Any

import torch

_NARROW = 16  # a matrix with a side below this is no hidden layer


def _adam(weights: list[torch.Tensor]) -> torch.optim.Optimizer:
    return torch.optim.Adam(weights, eps=1e-5, fused=True)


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
    matrices = [weight for weight in weights if weight in hidden]
    muon = torch.optim.Muon(
        matrices, weight_decay=0.0, momentum=0.9, adjust_lr_fn="match_rms_adamw"
    )
    return _Together(muon, _adam([weight for weight in weights if weight not in hidden]))
