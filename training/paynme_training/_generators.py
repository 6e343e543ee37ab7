"""The global random generators, which Stable-Baselines3 and torch draw from."""

import contextlib
import random
from collections.abc import Iterator

import numpy as np
import torch


@contextlib.contextmanager
def seeded(seed: int, device_name: str) -> Iterator[None]:
    """Seed them for a block, and then give the caller's states back.

    `torch.manual_seed` is not used, since it reaches every device, even those not yet started.
    """
    device = torch.device(device_name)
    with contextlib.ExitStack() as restoring:
        restoring.callback(random.setstate, random.getstate())
        restoring.callback(np.random.set_state, np.random.get_state(legacy=False))
        restoring.callback(torch.set_rng_state, torch.get_rng_state())
        random.seed(seed)
        np.random.seed(seed)
        torch.default_generator.manual_seed(seed)
        if device.type != "cpu":
            backend = getattr(torch, device.type)
            restoring.callback(backend.set_rng_state, backend.get_rng_state(device), device)
            backend.set_rng_state(torch.Generator(device).manual_seed(seed).get_state(), device)
        yield
