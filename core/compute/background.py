"""Runs solver work beside the caller's own. Kernels and Blender's evaluation release the GIL, so they overlap."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from .threads import lend_a_core

Result = TypeVar("Result")
_QUICK_TURN = 2e-5  # s, for Python's usual 5 ms


@cache
def _executor() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "flotsam-background")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_executor.cache_clear)


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """One piece of work runs at a time, in the order given. It leaves a core to the caller until `finish`."""

    def run() -> Result:
        try:
            return work()
        finally:
            lend_a_core(False)

    lend_a_core(True)
    return _executor().submit(run)


def finish(work: Future[Result]) -> None:
    lend_a_core(False)
    wait([work])


@contextmanager
def quick_turns() -> Iterator[None]:
    """For a long stretch of Python beside the work, which needs the GIL for a moment between any two kernels."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_QUICK_TURN)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)
