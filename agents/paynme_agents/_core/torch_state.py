"""Torch's global state: set for a block, and then given back to the caller as it was."""

import contextlib
import random
import sys
from collections.abc import Iterator

import numpy as np

from paynme_env._util.imports import require


@contextlib.contextmanager
def usual_torch(device_name: str = "cpu") -> Iterator[None]:
    """New tensors are float32, and gradients are on. A default device gives way to this one."""
    torch = require("torch", "train")
    device = torch.device(device_name)
    with contextlib.ExitStack() as restoring:
        restoring.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        if torch.get_default_device().type != "cpu":  # any default slows every call of torch's
            restoring.enter_context(device)
        for kind in {"cpu", device.type}:
            if torch.is_autocast_enabled(kind):
                restoring.enter_context(torch.autocast(kind, enabled=False))
        restoring.enter_context(torch.inference_mode(False))
        restoring.enter_context(torch.enable_grad())
        yield


@contextlib.contextmanager
def threads_and_precision(threads: int, precision: str) -> Iterator[None]:
    """`precision` is as for `torch.set_float32_matmul_precision`.

    From 2.9 torch also has an `fp32_precision` at several levels. A level that is "none" reads as
    the one above it, and the older getter raises if the lowest ones contradict it. So they are
    read from the top down, and each is made neutral before the next is read.
    """
    torch = require("torch", "train")
    top = torch.backends
    with contextlib.ExitStack() as restoring:
        if hasattr(top, "fp32_precision"):
            upper = [(top, "none"), (top.cudnn, "none")]
            for level, neutral in [*upper, (top.cuda.matmul, "ieee"), (top.mkldnn.matmul, "ieee")]:
                restoring.callback(setattr, level, "fp32_precision", level.fp32_precision)
                level.fp32_precision = neutral
        restoring.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
        restoring.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_float32_matmul_precision(precision)
        torch.set_num_threads(threads)
        yield


@contextlib.contextmanager
def seeded(seed: int, device_name: str = "cpu") -> Iterator[None]:
    """The global generators of `random`, numpy and, if it is loaded, torch.

    `torch.manual_seed` is not used, since it reaches every device, even those not yet started.
    """
    with contextlib.ExitStack() as restoring:
        restoring.callback(random.setstate, random.getstate())
        restoring.callback(np.random.set_state, np.random.get_state(legacy=False))
        random.seed(seed)
        np.random.seed(seed % 2**32)
        if torch := sys.modules.get("torch"):
            restoring.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(seed)
            if (device := torch.device(device_name)).type != "cpu":
                backend = getattr(torch, device.type)
                restoring.callback(backend.set_rng_state, backend.get_rng_state(device), device)
                backend.set_rng_state(torch.Generator(device).manual_seed(seed).get_state(), device)
        yield
