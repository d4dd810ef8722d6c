"""Runs solver work beside the caller's own. Kernels and Blender's evaluation release the GIL, so they overlap."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Result = TypeVar("Result")


@cache
def _executor() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "flotsam-background")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_executor.cache_clear)


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """One piece of work runs at a time, in the order given."""
    return _executor().submit(work)
