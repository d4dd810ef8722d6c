"""Runs solver work beside the caller's own. Kernels and Blender's evaluation release the GIL, so they overlap."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from .threads import thread_count

Result = TypeVar("Result")


@cache
def _executor() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "flotsam-background")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_executor.cache_clear)


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """One piece of work runs at a time, in the order given."""
    return _executor().submit(work)


def side_by_side(*works: Callable[[], Any]) -> list[Any]:
    """The results of independent pieces of numpy work, such as setting up. Give the longest first."""
    if thread_count() < 2:
        return [work() for work in works]
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(lambda work: work(), works))
