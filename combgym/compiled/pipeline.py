"""The passes of Numba and of LLVM that built-in kernels go through. Users' code keeps Numba's."""

import functools
import inspect
from typing import Any

from llvmlite import binding
from numba.core import codegen, compiler, config

from combgym.compiled.cache import private_hooks

_NUMBAS_DRAWS = "_ZN5numba2np6random"  # how the names in numba.np.random are mangled


class Compiler(compiler.Compiler):
    """Compiles a built-in function with no more work than it needs."""

    def compile_extra(self, function: Any) -> Any:
        if self.state.library is None:
            with private_hooks("compile quickly"):
                library = Library(self.state.targetctx.codegen(), function.__qualname__)
                library.enable_object_caching()
                self.state.library = library
        return super().compile_extra(function)

    def define_pipelines(self) -> Any:
        [pipeline] = super().define_pipelines()
        with private_hooks("compile quickly"):
            idle = {"nopython_rewrites"}  # it fuses arithmetic on whole arrays; kernels use loops
            if not any(map(inspect.iscode, self.state.func_id.code.co_consts)):
                idle.add("inline_closure_likes")
            pipeline.passes = [step for step in pipeline.passes if step[0].name() not in idle]
            pipeline.finalize()
        return [pipeline]


@functools.cache
def can_inline_later() -> bool:
    """Whether a kernel can be marked once its length is known. Old llvmlite misplaces the mark."""
    function = binding.parse_assembly("define void @f() { ret void }").get_function("f")
    function.add_function_attribute("alwaysinline")
    return "Function Attrs: alwaysinline" in str(function)


class Library(codegen.JITCodeLibrary):
    """Code that LLVM optimises once, at level 2, where Numba would make three passes up to 3."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        is_modern = self.tidy()
        if not is_modern or config.OPT < 2:
            return super()._optimize_final_module()
        for function in self._final_module.functions if can_inline_later() else ():
            # A call passes the whole generator, which costs as much as a quick draw.
            if function.name.startswith(_NUMBAS_DRAWS) and not function.is_declaration:
                function.add_function_attribute("alwaysinline")
        options = binding.create_pipeline_tuning_options(2)
        options.loop_vectorization, options.slp_vectorization = config.LOOP_VECTORIZE, False
        # Unrolling is worth a quarter of a round's time on 50 arms. Interleaving only adds code.
        options.loop_unrolling, options.loop_interleaving = True, False
        builder = binding.create_pass_builder(self._codegen._tm, options)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)

    def tidy(self) -> bool:
        """Inline the short callees, and drop the reference counts of arrays that have no owner.

        Returns whether LLVM's newer pass manager did it. Numba 0.61 has the older one.
        """
        manager = self._codegen._module_pass_manager(opt=0, loop_vectorize=False)
        if isinstance(manager, tuple):
            passes, *builder = manager
            passes.add_sroa_pass()
            passes.add_instruction_combine_pass()
            passes.add_simplify_cfg_pass()
            passes.add_global_dead_code_eliminate_pass()
        else:
            passes, builder = manager, []
            passes.add_sroa_pass()
            passes.add_instruction_combining_pass()
            passes.add_cfg_simplification_pass()
            passes.add_global_dce_pass()
        passes.add_refprune_pass()
        passes.run(self._final_module, *builder)
        return bool(builder)
