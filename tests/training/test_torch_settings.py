"""Training in a program that has set torch's global settings."""

import contextlib

import pytest
import torch
from sb3_contrib import RecurrentPPO

from paynme_agents import arena
from paynme_training import as_agent, make_vec_env, resume, train
from support.small import PAY_ME, same_arrays, tiny

BACKENDS = torch.backends
LEVELS = (BACKENDS, BACKENDS.cudnn, BACKENDS.cuda.matmul, BACKENDS.mkldnn.matmul)
NETWORK = "support.nets:Assorted"
CHANGES = {
    "float64": lambda _: torch.set_default_dtype(torch.float64),
    "device": lambda _: torch.set_default_device("meta"),
    "no grad": lambda stack: stack.enter_context(torch.no_grad()),
    "inference": lambda stack: stack.enter_context(torch.inference_mode()),
    "autocast": lambda stack: stack.enter_context(torch.autocast("cpu")),
    "deterministic": lambda _: torch.use_deterministic_algorithms(True),
    "old precision": lambda _: torch.set_float32_matmul_precision("medium"),
    "allow_tf32": lambda _: setattr(BACKENDS.cuda.matmul, "allow_tf32", True),
    "new precision": lambda _: setattr(BACKENDS, "fp32_precision", "tf32"),
    "one backend": lambda _: setattr(BACKENDS.mkldnn.matmul, "fp32_precision", "bf16"),
}


@contextlib.contextmanager
def changed(name):
    try:
        with contextlib.ExitStack() as stack:
            CHANGES[name](stack)
            yield
    finally:
        torch.set_default_dtype(torch.float32)
        torch.set_default_device(None)
        torch.use_deterministic_algorithms(False)
        torch.set_float32_matmul_precision("highest")
        for level in LEVELS:
            level.fp32_precision = "none"


def state():
    try:
        old = torch.get_float32_matmul_precision()
    except RuntimeError:
        old = "at odds with the new settings"
    return (
        (torch.get_default_dtype(), torch.get_default_device(), torch.get_num_threads()),
        (torch.is_grad_enabled(), torch.is_inference_mode_enabled()),
        (torch.is_autocast_enabled("cpu"), torch.are_deterministic_algorithms_enabled()),
        (old, [level.fp32_precision for level in LEVELS], torch.get_rng_state().tolist()),
    )


def learnt(folder, policy):
    train(tiny(policy=policy, steps=256, evaluations=1, optimiser="muon"), folder, False)
    return resume(folder, False, steps=512, policy=policy)._checkpoint.weights


@pytest.fixture(scope="module", params=["cards", NETWORK])
def usual(request, tmp_path_factory):
    return request.param, learnt(tmp_path_factory.mktemp("usual"), request.param)


@pytest.mark.slow
@pytest.mark.parametrize("name", CHANGES)
def test_a_run_learns_the_same_and_leaves_the_setting_as_it_was(name, usual, tmp_path):
    policy, weights = usual
    with changed(name):
        before = state()
        assert same_arrays(learnt(tmp_path, policy), weights)
        assert state() == before


def test_a_precision_that_was_inherited_is_still_inherited(tmp_path):
    with changed("new precision"):
        learnt(tmp_path, "mlp")
        BACKENDS.fp32_precision = "ieee"
        assert {level.fp32_precision for level in LEVELS} == {"ieee"}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["float64", "device", "inference", "autocast"])
def test_agents_play_the_same(name, tmp_path):
    def margins():
        seats = [as_agent(model), f"{tmp_path}@{NETWORK}"]
        return arena.play(seats, PAY_ME, 2, luck=False).to_dict()["agents"][0]["margin"]

    small = {"net_arch": [8], "lstm_hidden_size": 8}
    model = RecurrentPPO("MlpLstmPolicy", make_vec_env(PAY_ME, 1), policy_kwargs=small, seed=0)
    train(tiny(policy=NETWORK, steps=256), tmp_path, False)
    expected = margins()
    with changed(name):
        assert margins() == expected
