"""From a Python function to LLVM code, and from that to machine code in this process.

Left to itself, Numba would optimise each function and generate machine code for it, and do both
again inside every caller. Here a small kernel stays bitcode until a caller needs machine code.
"""

from collections.abc import Iterable
from typing import Any

import llvmlite.binding as llvm
from numba import _dynfunc
from numba.core import compiler, lowering, typed_passes, untyped_passes
from numba.core.codegen import CodeLibrary
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.environment import Environment
from numba.core.itanium_mangler import prepend_namespace
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from paynme_env._core.compiler.cache import Call

_ENVIRONMENT = Environment({})  # through which code reaches Python, as `print` does
_ENVIRONMENT_NAME = "paynme.environment"

# All kinds of kernel share these, since Numba compiles `min`, `max` and the like once for each set.
_OPTIONS = {
    "nopython": True,
    "_nrt": False,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


class Draft(CodeLibrary):
    """Collects one kernel's code as Numba writes it. Unlike Numba's library, it compiles none."""

    def __init__(self, symbol: str, kind: str) -> None:
        super().__init__(cpu_target.target_context.codegen(), symbol)
        self.kind = kind
        self.module = llvm.parse_assembly(str(self.create_ir_module(symbol)))
        self.calls: dict[Call, None] = {}  # an ordered set, so that the same code always results
        self._helpers: dict[Any, None] = {}

    def add_ir_module(self, ir_module: Any) -> None:
        self.module.link_in(llvm.parse_assembly(str(ir_module)))

    def add_linking_library(self, library: Any) -> None:
        """Note a kernel that this one calls, or one of Numba's own functions."""
        if isinstance(library, Call):
            self.calls[library] = None
        else:
            self._helpers[library] = None

    def finalize(self) -> None:
        for helper in self._helpers:
            self.module.link_in(helper._get_module_for_linking(), preserve=True)
        self.module.verify()

    def get_function(self, name: str) -> Any:
        return self.module.get_function(name)

    def get_llvm_str(self) -> str:
        return str(self.module)

    def get_asm_str(self) -> str:
        raise NotImplementedError("a draft has no machine code")


class _Lower(lowering.Lower):
    def init(self) -> None:
        super().init()
        # Numba's own names hold counters, which mean something else in another process.
        self.fndesc.mangled_name = self.library.name
        self.fndesc.env_name = _ENVIRONMENT_NAME
        self.fndesc.inline = self.library.kind == "inline"

    def lower(self) -> None:
        super().lower()
        if self.library.kind == "entry":
            self.create_cpython_wrapper(release_gil=True)
        if self.env.consts:
            raise TypeError(f"{self.fndesc.qualname} can hand only numbers and tuples to Python")


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "paynme_lowering"
    lowering_class = _Lower


# Left out: `with` blocks, inner functions, generators, array expressions and `literal_unroll`.
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.RewriteSemanticConstants,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.InlineOverloads,
    typed_passes.IRLegalization,
    _Lowering,
    typed_passes.NoPythonBackend,
)


class _Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        manager = PassManager("nopython")
        for step in _PASSES:
            manager.add_pass(step, step.name())
        manager.finalize()
        return [manager]


def lower(function: Any, argument_types: tuple[Any, ...], draft: Draft) -> Any:
    """Write the function's code into `draft`, and return the type of its result."""
    flags = cpu_target.options.parse_as_flags(compiler.Flags(), _OPTIONS)
    flags.no_compile = True
    contexts = cpu_target.typing_context, cpu_target.target_context
    result = _Pipeline(*contexts, draft, argument_types, None, flags, {}).compile_extra(function)
    draft.finalize()
    _tidy(draft.module, draft.name)
    return result.signature.return_type


def _hide_all_but(module: Any, *names: str) -> None:
    """What is hidden cannot clash with another unit's names, and is dropped once inlined."""
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in names:
            value.linkage = "internal"


def _tidy(module: Any, symbol: str) -> None:
    """Clear a kernel's own code of Numba's scaffolding, once and not in every caller."""
    _hide_all_but(module, symbol, _wrapper(symbol), _ENVIRONMENT_NAME)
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
    module.get_global_variable(_ENVIRONMENT_NAME).name = f"{symbol}.environment"
    _hide_all_but(module, symbol, _wrapper(symbol), f"{symbol}.environment")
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
    codegen.set_env(f"{symbol}.environment", _ENVIRONMENT)


def python_function(symbol: str, name: str) -> Any:
    """A loaded entry, as a function that takes Python objects."""
    address = cpu_target.target_context.codegen()._engine.get_function_address(_wrapper(symbol))
    keep_alive = ()
    return _dynfunc.make_function(_dynfunc, name, "", address, _ENVIRONMENT, keep_alive)


def _wrapper(symbol: str) -> str:
    """The name that Numba gives the function through which Python calls a kernel."""
    return str(prepend_namespace(symbol, "cpython"))
