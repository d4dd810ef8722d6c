"""Compiles the parts of kernels only as far as LLVM's intermediate code.

numba makes machine code of every function, with all that it calls. For a function that only other kernels call,
that work is thrown away and done again for each caller. Here it is done once, in the kernel.
"""

from typing import Any

from numba.core import codegen, compiler


class _Unloaded:
    """Stands in for the code generator where numba would write to loaded code."""

    def __init__(self, generator: Any) -> None:
        self._generator = generator

    def __getattr__(self, name: str) -> Any:
        return getattr(self._generator, name)

    def set_env(self, name: str, environment: Any) -> None:
        pass


class _PartLibrary(codegen.JITCodeLibrary):
    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class PartCompiler(compiler.Compiler):
    def __init__(self, typing_context: Any, target_context: Any, library: Any, *rest: Any) -> None:
        super().__init__(
            typing_context, target_context, _PartLibrary(_Unloaded(target_context.codegen()), "part"), *rest
        )
