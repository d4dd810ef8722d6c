"""Sends shots to a Dask cluster. Each worker runs a shot as this machine would: in a Blender of its own.

When a worker dies its Blender ends too, Dask gives the shot to another, and that one finds the checkpoint.
"""

import dataclasses
import logging
import time
import uuid
from typing import Any

from .console import Console
from .runner import Endings, run_shot, threads_for_each
from .shots import Means, Progress, Result, Shot, UsageError

_PROGRESS_INTERVAL = 1.0  # s; the scheduler hears from every worker
_CONNECT_SECONDS = 10


def run_on_cluster(shots: list[Shot], means: Means, address: str, console: Console) -> Endings:
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise UsageError('--scheduler needs Dask: install the pip package with its extra, ".[cluster]"') from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # the same failures are told per shot
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise UsageError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        if not client.nthreads():
            console.note(f"The scheduler at {address} has no workers yet. Waiting for them.")
        topic = f"flotsam-{uuid.uuid4().hex}"
        client.subscribe_topic(topic, lambda event: console.progress(event[1][0], Progress(*event[1][1:])))
        futures = {
            client.submit(_run_on_worker, index, shot, means, topic, key=f"{topic}-{index}"): index
            for index, shot in enumerate(shots)
        }
        for future in as_completed(futures, loop=client.loop):
            yield futures[future], _result(future)


def _result(future: Any) -> Result:
    try:
        return future.result()
    except Exception as error:  # too many workers died under it, the scheduler went, or a worker lacks Flotsam
        return Result("failed", f"The cluster could not run it. {type(error).__name__}: {error}")


def _run_on_worker(index: int, shot: Shot, means: Means, topic: str) -> Result:
    from distributed import get_worker

    worker, due = get_worker(), 0.0

    def tell(progress: Progress) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _PROGRESS_INTERVAL
            worker.log_event(topic, [index, *progress])

    return run_shot(shot, dataclasses.replace(means, threads=threads_for_each(worker.state.nthreads)), tell)
