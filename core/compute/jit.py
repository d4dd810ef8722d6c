"""The only ways in which Flotsam compiles a function.

Kernels release the GIL, divide by zero as numpy does, and may fuse a multiply with an add. They never reorder sums
or assume that numbers are finite, so results repeat and NaN can be detected.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from .dispatch import Dispatcher
from .internals import Compiled, PartCompiler, types
from .kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}


class _KernelsOnly(Compiled):
    """Has no Python entry point, which is most of the compile time of a small function."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError(f"{self.py_func.__name__} can only be called from a kernel")

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """numba would compile it again for each constant that is passed, such as the 0 that a counter starts from."""
        return super().get_call_template([_without_constants(each) for each in args], kws)


def _without_constants(kind: Any) -> Any:
    if isinstance(kind, types.BaseAnonymousTuple):
        return types.Tuple([_without_constants(each) for each in kind])
    return types.unliteral(kind)


def kernel(function: Function) -> Function:
    """Callable from Python and from other kernels.

    It cannot allocate or return an array. In exchange it counts no references, so passing named tuples of arrays
    around is free.
    """
    return _whole(function, _nrt=False)


def allocating_kernel(function: Function) -> Function:
    """A kernel that may make and return arrays: for setting up, not for substeps."""
    return _whole(function, _nrt=True)


def inline(function: Function) -> Function:
    """A small part of a kernel, merged into each caller."""
    return _part(function, forceinline=True)


def routine(function: Function) -> Function:
    """A larger part of a kernel, or a task for `parallel_for`."""
    return _part(function)


def _whole(function: Function, **options: bool) -> Function:
    dispatcher = Dispatcher(function, locals={}, targetoptions={**_OPTIONS, **options})
    dispatcher.use_cache(KernelCache(function))
    return cast(Function, dispatcher)


def _part(function: Function, **options: bool) -> Function:
    chosen = {**_OPTIONS, "_nrt": False, "no_cpython_wrapper": True, **options}
    return cast(Function, _KernelsOnly(function, locals={}, targetoptions=chosen, pipeline_class=PartCompiler))
