"""Runs independent jobs on several threads. Their kernels release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache

from .threads import MOST_THREADS, team_kept_idle, thread_count

_WORTH_A_THREAD = 1e-3  # s; a shorter job is mostly Python, and would only wait for the GIL
_LOPSIDED = 0.65  # of all the work: a job larger than this gains more from having the team inside its kernels


@cache
def _executor() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MOST_THREADS, "flotsam-job")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_executor.cache_clear)


def side_by_side(jobs: Sequence[Callable[[], None]], costs: Sequence[float]) -> None:
    """`costs` are the seconds that each is expected to take. If any fail, it raises the error of the first."""
    workers = min(thread_count(), sum(cost > _WORTH_A_THREAD for cost in costs))
    if workers < 2 or max(costs) > _LOPSIDED * sum(costs):
        for job in jobs:
            job()
        return
    waiting, errors = deque(sorted(range(len(jobs)), key=lambda number: -costs[number])), dict[int, BaseException]()

    def work() -> None:
        while True:
            try:
                number = waiting.popleft()
            except IndexError:
                return
            try:
                jobs[number]()
            except BaseException as error:
                errors[number] = error

    # With a job on every core, the kernels' own team would only get in the way.
    with team_kept_idle() if workers == thread_count() else nullcontext():
        others = [_executor().submit(work) for _ in range(workers - 1)]
        work()
        for other in others:
            other.result()
    if errors:
        raise errors[min(errors)]
