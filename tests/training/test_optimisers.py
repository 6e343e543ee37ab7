import pytest
import torch

from paynme_training.optimisers import Optimiser

LIKE_ADAM = {"weight_decay": 0.0, "momentum": 0.9, "adjust_lr_fn": "match_rms_adamw"}


def weights(*shapes, dtype=None):
    return torch.nn.ParameterList(torch.zeros(shape, dtype=dtype) for shape in shapes)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=["kernel", "torch"])
@pytest.mark.parametrize("shape", [(16, 48), (48, 48), (96, 20)])
def test_muon_and_adam_step_as_torchs_own_do_but_for_rounding(shape, dtype):
    ours, theirs = (weights(shape, 7, dtype=dtype) for _ in range(2))
    optimiser, generator = Optimiser("muon", ours), torch.Generator().manual_seed(0)
    others = (
        torch.optim.Muon([theirs[0]], 0.01, **LIKE_ADAM),
        torch.optim.Adam([theirs[1]], 0.01, eps=1e-5),
    )
    for _ in range(3):
        for own, other in zip(ours, theirs, strict=True):
            other.grad = torch.randn(own.shape, generator=generator, dtype=dtype)
            own.grad += other.grad
        torch.nn.utils.clip_grad_norm_(theirs, 0.5)
        optimiser.step(0.01, 0.5)
        for other in others:
            other.step()
    assert (ours[0] - theirs[0]).norm() < 0.05 * theirs[0].norm()
    torch.testing.assert_close(ours[1], theirs[1])


@pytest.mark.parametrize("name", ["adam", "muon"])
def test_a_weight_without_a_gradient_stays(name):
    unused = weights((16, 16), 3)
    Optimiser(name, unused).step(0.01, 0.5)
    assert not any(weight.any() for weight in unused)
