"""Keeps numpy's own threads asleep.

After one large product OpenBLAS's workers spin for a tenth of a second, on the cores that the solvers are about to use.
"""

import ctypes
import importlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

_SPELLINGS = ("scipy_openblas_{}_num_threads64_", "openblas_{}_num_threads64_", "openblas_{}_num_threads")


@cache
def _thread_controls() -> tuple[Any, Any] | None:
    """The getter and the setter, if numpy is linked to an OpenBLAS in which they can be found."""
    for spelling in _SPELLINGS:
        with suppress(ImportError, OSError, AttributeError):
            library = ctypes.CDLL(importlib.import_module("numpy.linalg._umath_linalg").__file__)
            return library[spelling.format("get")], library[spelling.format("set")]
    return None


@contextmanager
def blas_on_one_thread() -> Iterator[None]:
    if (controls := _thread_controls()) is None:
        yield
        return
    get_count, set_count = controls
    before = get_count()
    set_count(1)
    try:
        yield
    finally:
        set_count(before)
