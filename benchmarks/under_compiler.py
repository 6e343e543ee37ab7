"""For cold_start.py: run `COMPILER COMMAND...`, then time Pay Me's steps, and print the figures.

`plain` is `numba.njit` with the options that our compiler uses. `widened` also compiles each kernel
for 64-bit integers only, as ours does. Both are spared garbage collection, as ours is, and neither
pays for writing a cache.
"""

import functools
import gc
import json
import sys
import time
import types

import numba
from numba.core.registry import CPUDispatcher

OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
SEED, TIMINGS, BATCHES = 2_000_000_000, 9, 50


class Widening(CPUDispatcher):
    def get_call_template(self, args, kws):
        kinds = numba.types
        wide = [kinds.int64 if isinstance(a, kinds.Integer) else kinds.unliteral(a) for a in args]
        return super().get_call_template(wide, kws)


def swap_in_njit(dispatcher):
    """Stand in for the module of the decorators, before anything imports it."""

    def inner(function, **more):
        options = {"nopython": True, "no_cpython_wrapper": True, **OPTIONS, **more}
        return dispatcher(function, targetoptions=options)

    jit = types.ModuleType("paynme_env._core.compiler.jit")
    jit.entry = numba.njit(nogil=True, **OPTIONS)
    jit.kernel = jit.standalone = inner
    jit.inline = functools.partial(inner, forceinline=True)
    jit.named = lambda prefix: lambda function: function
    jit.Record = jit.Array = object
    sys.modules[jit.__name__] = jit
    gc.disable()


def steps_per_second(batch):
    """Of the quickest of several timings, in processor time."""
    rates = []
    for _ in range(TIMINGS):
        before = time.process_time()
        steps = sum(batch() for _ in range(BATCHES))
        rates.append(steps / (time.process_time() - before))
    return max(rates)


def main():
    compiler, *command = sys.argv[1:]
    if compiler != "paynme":
        swap_in_njit({"plain": CPUDispatcher, "widened": Widening}[compiler])
    from paynme_cli.main import main as paynme

    if status := paynme(command):
        sys.exit(status)
    figures = {"cold": time.process_time()}

    from paynme_agents.speed import batch_steps
    from paynme_env import PayMeRules

    for agent in ("random", "greedy"):
        figures[agent] = steps_per_second(batch_steps(PayMeRules(), agent, SEED))
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
