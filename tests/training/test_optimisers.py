import pytest
import torch

from paynme_training.ppo import Muon


@pytest.mark.parametrize("shape", [(16, 48), (48, 48), (96, 20)])
def test_muon_steps_as_torchs_own_does_but_for_its_rounding(shape):
    ours, theirs = (torch.nn.Parameter(torch.zeros(shape)) for _ in range(2))
    like_adam = {"weight_decay": 0.0, "momentum": 0.9, "adjust_lr_fn": "match_rms_adamw"}
    optimisers = Muon([ours], {"lr": 0.01}), torch.optim.Muon([theirs], 0.01, **like_adam)
    for gradient in torch.randn(3, *shape, generator=torch.Generator().manual_seed(0)):
        ours.grad, theirs.grad = gradient.clone(), gradient.clone()
        for optimiser in optimisers:
            optimiser.step()
    assert (ours - theirs).norm() < 0.05 * theirs.norm()


def test_a_matrix_without_a_gradient_stays():
    unused, flat = (torch.nn.Parameter(torch.ones(16, 16)) for _ in range(2))
    flat.grad = torch.zeros(16, 16)
    Muon([unused, flat], {"lr": 0.01}).step()
    assert (unused == 1).all() and (flat == 1).all()
