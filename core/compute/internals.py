"""All that Flotsam uses of numba's private parts.

The rest of this package takes its commonest names from here too, so that numba is checked before it is used.
"""

# ruff: noqa: E402
from .pinned import require_numba

require_numba()

import ctypes
import hashlib
import io
import pickle
import sys
from typing import Any

import llvmlite
import numba
from llvmlite import binding, ir
from numba import int64, types
from numba._dispatcher import compute_fingerprint
from numba.core import caching, cgutils, codegen, compiler, registry, serialize
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from .sources import PACKAGE

__all__ = ["cgutils", "compute_fingerprint", "int64", "intrinsic", "ir", "types"]

# Kernels are made for this level (AVX2 and FMA, from 2013 on) wherever it runs, so that they can be shipped.
COMMON_PROCESSOR = "x86-64-v3"
_COMMON_FEATURES = "avx avx2 bmi bmi2 cx16 f16c fma lzcnt movbe popcnt sahf sse4.2 ssse3 xsave"


class _Codegen(codegen.JITCPUCodegen):
    def _customize_tm_options(self, options: dict[str, Any]) -> None:
        super()._customize_tm_options(options)
        has_common = {f"+{name}" for name in _COMMON_FEATURES.split()} <= set(options["features"].split(","))
        if has_common and not numba.config.CPU_NAME:
            options.update(cpu=COMMON_PROCESSOR, features="")
        self.processor = options["cpu"], options["features"]


class _Target(registry.CPUTarget):
    """numba's own target, but with a code generator and a table of symbols that are ours alone.

    Loaded code stays in the process. In numba's table, an updated extension would find the old code by the same names.
    """

    typing_context = registry.cpu_target.typing_context
    with global_compiler_lock:
        target_context = registry.cpu_target.target_context.subtarget(_internal_codegen=_Codegen("flotsam"))


_codegen = _Target.target_context.codegen()
ctypes.pythonapi.Py_IncRef(ctypes.py_object(_codegen))  # daemon threads run its code until the process ends


def target_name() -> str:
    """Differs wherever compiled code must. That does not depend on the version of Python or of numpy."""
    recipe = binding.get_process_triple(), _codegen.processor, numba.__version__, llvmlite.__version__
    checked = bool(numba.config.BOUNDSCHECK)
    return f"{sys.platform}-{_codegen.processor[0]}-{hashlib.sha256(repr((recipe, checked)).encode()).hexdigest()[:8]}"


@global_compiler_lock
def define_words(symbol: str, count: int) -> int:
    """Makes zeroed 64-bit words that kernels can find by name, and that are never freed. Returns their address."""
    library = _codegen.create_library(symbol)
    module, kind = library.create_ir_module(symbol), ir.ArrayType(ir.IntType(64), count)
    words = ir.GlobalVariable(module, kind, symbol)
    words.initializer, words.align = kind(None), 128
    library.add_ir_module(module)
    library.finalize()
    return int(_codegen._engine.get_global_value_address(symbol))


class Compiled(registry.CPUDispatcher):
    """A function that is compiled for our target when it is first called."""

    targetdescr = _Target("cpu")

    def use_cache(self, cache: "Cache") -> None:
        self._cache = cache


def call_routine(context: Any, builder: Any, routine: Any, kinds: tuple[Any, ...], values: list[Any]) -> Any:
    """Emits a call that does not pass an error on. Returns the bit that says whether it raised, and its result."""
    routine.compile(kinds)
    callee = routine.overloads[kinds]
    context.add_linking_libs([callee.library])
    status, result = context.call_internal_no_propagate(builder, callee.fndesc, callee.signature, values)
    return status.is_error, result


class _Unloaded:
    """Stands in for the code generator where numba would write to loaded code."""

    def __getattr__(self, name: str) -> Any:
        return getattr(_codegen, name)

    def set_env(self, name: str, environment: Any) -> None:
        pass


class _PartLibrary(codegen.JITCodeLibrary):
    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class PartCompiler(compiler.Compiler):
    """Compiles the parts of kernels only as far as LLVM's intermediate code.

    numba makes machine code of every function, with all that it calls. For a function that only other kernels call,
    that work is thrown away and done again for each caller. Here it is done once, in the kernel.
    """

    def __init__(self, typing_context: Any, target_context: Any, library: Any, *rest: Any) -> None:
        super().__init__(typing_context, target_context, _PartLibrary(_Unloaded(), "part"), *rest)


class _Pickler(serialize.NumbaPickler):
    """Stores the names of our modules without the package's, so that a kernel loads under any."""

    def persistent_id(self, value: object) -> str | None:
        return value.removeprefix(PACKAGE) if type(value) is str and value.startswith(f"{PACKAGE}.") else None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, name: str) -> str:
        return PACKAGE + name


class Cache(caching.NullCache):
    """Turns one kernel's compiled code into bytes and back. A subclass keeps them, by the types of the arguments."""

    def read(self, kinds: tuple[Any, ...]) -> bytes | None:
        raise NotImplementedError

    def write(self, kinds: tuple[Any, ...], payload: bytes) -> None:
        raise NotImplementedError

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        payload = self.read(getattr(sig, "args", sig))
        return payload and compiler.CompileResult._rebuild(target_context, *_Unpickler(io.BytesIO(payload)).load())

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:
            raise TypeError(f"{cres.fndesc.qualname} holds an address of this process; pass it as an argument")
        payload = io.BytesIO()
        _Pickler(payload, protocol=4).dump(cres._replace(type_annotation="")._reduce())
        self.write(getattr(sig, "args", sig), payload.getvalue())
