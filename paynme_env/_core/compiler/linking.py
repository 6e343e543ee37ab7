"""Turns LLVM code into machine code, and loads that into the process."""

from collections.abc import Iterable
from typing import Any

import llvmlite.binding as llvm
from numba import _dynfunc
from numba.core.environment import Environment
from numba.core.itanium_mangler import prepend_namespace
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from paynme_env._core.compiler.lowering import ENVIRONMENT

_ENVIRONMENT = Environment({})


def _wrapper(symbol: str) -> str:
    """The name that Numba gives the function through which Python calls a kernel."""
    return str(prepend_namespace(symbol, "cpython"))


def _environment(symbol: str) -> str:
    return f"{symbol}.environment"


def _hide_all_but(module: Any, *names: str) -> None:
    """What is hidden cannot clash with another unit's names, and is dropped once inlined."""
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in names:
            value.linkage = "internal"


def tidy(module: Any, symbol: str) -> None:
    """Clear a kernel's own code of Numba's scaffolding, once and not in every caller."""
    _hide_all_but(module, symbol, _wrapper(symbol), ENVIRONMENT)
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_dead_code_elimination_pass()
    passes.add_simplify_cfg_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, cpu_target.target_context.codegen()._pass_builder())
    if any(value.name.startswith("numba.dynamic.globals") for value in module.global_variables):
        raise TypeError(f"{symbol} holds an address: pass large or strided arrays as arguments")


def machine_code(module: Any, symbol: str, callees: Iterable[bytes]) -> bytes:
    """An object file of a kernel, optimised together with the bitcode of the kernels behind it."""
    for callee in callees:
        module.link_in(llvm.parse_bitcode(callee))
    module.get_global_variable(ENVIRONMENT).name = _environment(symbol)
    _hide_all_but(module, symbol, _wrapper(symbol), _environment(symbol))
    codegen = cpu_target.target_context.codegen()
    builder = codegen._pass_builder()
    builder.getModulePassManager().run(module, builder)
    return bytes(codegen._tm.emit_object(module))


def load(symbol: str, code: bytes) -> None:
    """Make an object file's kernel callable. The kernels that it calls must be loaded already."""
    rtsys.initialize(cpu_target.target_context)  # defines symbols that Numba's wrappers name
    codegen = cpu_target.target_context.codegen()
    codegen._engine._ee.add_object_file(llvm.ObjectFileRef.from_data(code))
    codegen._engine.finalize_object()
    codegen.set_env(_environment(symbol), _ENVIRONMENT)


def python_function(symbol: str, name: str) -> Any:
    """A loaded entry, as a function that takes Python objects."""
    address = cpu_target.target_context.codegen()._engine.get_function_address(_wrapper(symbol))
    keep_alive = ()
    return _dynfunc.make_function(_dynfunc, name, "", address, _ENVIRONMENT, keep_alive)
