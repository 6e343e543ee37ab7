"""Turns one Python function into LLVM code, with the part of Numba's pipeline that kernels need."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from numba.core import compiler, lowering, typed_passes, untyped_passes
from numba.core.codegen import CodeLibrary
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.registry import cpu_target

from paynme_env._core.compiler.unit import Call

ENVIRONMENT = "paynme.environment"  # the global through which code reaches Python, as `print` does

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

    def __init__(self, symbol: str, always_inline: bool, python_calls_it: bool) -> None:
        super().__init__(cpu_target.target_context.codegen(), symbol)
        self.always_inline = always_inline
        self.python_calls_it = python_calls_it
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
        self.fndesc.env_name = ENVIRONMENT
        self.fndesc.inline = self.library.always_inline

    def lower(self) -> None:
        super().lower()
        if self.library.python_calls_it:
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


def lower(function: Callable[..., Any], argument_types: tuple[Any, ...], draft: Draft) -> Any:
    """Write the function's code into `draft`, and return the type of its result."""
    flags = cpu_target.options.parse_as_flags(compiler.Flags(), _OPTIONS)
    flags.no_compile = True
    contexts = cpu_target.typing_context, cpu_target.target_context
    pipeline = _Pipeline(*contexts, draft, argument_types, None, flags, {})
    result = pipeline.compile_extra(function)
    draft.finalize()
    return result.signature.return_type
