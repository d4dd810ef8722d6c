"""Sends shots to a Dask cluster. Each worker runs a shot as this machine would: in a Blender of its own.

Shots are dealt out here and not by Dask, which would feed a broken worker fastest because it fails at once. When a
worker is lost its Blender ends too, and the next one finds the checkpoint.
"""

import dataclasses
import logging
import time
import uuid
from collections import Counter, deque
from contextlib import suppress
from typing import Any

from .console import Console
from .product import code_digest, version
from .runner import Endings, run_shot, threads_for_each
from .shots import Busy, MachineFault, Means, Progress, Result, Shot, UsageError

_PROGRESS_INTERVAL = 1.0  # s; the scheduler hears from every worker
_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.2
_PATIENCE = 300.0  # s: for workers to come, and for one that is cut off to let go of its shot
_MOST_LOSSES = 3  # workers that may be lost under one shot


def run_on_cluster(shots: list[Shot], means: Means, address: str, console: Console) -> Endings:
    try:
        from distributed import Client
    except ImportError as error:
        raise UsageError('--scheduler needs Dask: install the pip package with its extra, ".[cluster]"') from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # the same failures are told per shot
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise UsageError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        if not client.nthreads():
            console.note(f"The scheduler at {address} has no workers yet. Waiting up to {_PATIENCE:.0f} s for them.")
        yield from _Dealer(client, shots, means, console).run()


class _Dealer:
    def __init__(self, client: Any, shots: list[Shot], means: Means, console: Console) -> None:
        self._client, self._shots, self._means, self._console = client, shots, means, console
        self._topic, self._waiting = f"flotsam-{uuid.uuid4().hex}", deque(range(len(shots)))
        self._running: dict[int, tuple[Any, str]] = {}  # by shot: its future and its worker
        self._losses: dict[int, list[float]] = {}  # by shot: when
        self._faults: dict[str, str] = {}  # by worker, once it has been looked at; empty if it is sound
        client.subscribe_topic(self._topic, lambda event: console.progress(event[1][0], Progress(*event[1][1:])))

    def run(self) -> Endings:
        served = time.monotonic()
        try:
            while self._waiting or self._running:
                workers = self._client.nthreads()
                yield from self._collect(workers)
                self._deal(workers)
                served = time.monotonic() if self._running else served
                if self._waiting and not self._running and (workers or time.monotonic() - served > _PATIENCE):
                    faults = " ".join(dict.fromkeys(filter(None, self._faults.values())))
                    yield from self._give_up(f"No worker can run it. {faults}" if faults else "It has no workers.")
                time.sleep(_POLL_SECONDS)
        except OSError as error:
            yield from self._give_up(f"Its scheduler has gone: {error}")

    def _give_up(self, reason: str) -> Endings:
        left = sorted([*self._waiting, *self._running])
        self._waiting.clear()
        self._running.clear()
        for index in left:
            yield index, Result("failed", f"The cluster could not run it. {reason}")

    def _collect(self, workers: dict[str, int]) -> Endings:
        for index, (future, worker) in list(self._running.items()):
            if worker in workers and not future.done():
                continue
            del self._running[index]
            result, losses = _result(future) if worker in workers else None, self._losses.setdefault(index, [])
            future.cancel()
            if result is None:
                losses.append(time.monotonic())
            elif isinstance(result, MachineFault):
                self._retire(worker, result.error or "")
            elif not (isinstance(result, Busy) and losses and time.monotonic() - losses[-1] < _PATIENCE):
                yield index, result
                continue
            if len(losses) >= _MOST_LOSSES:
                yield index, Result("failed", f"{len(losses)} workers were lost while they ran it.")
            else:
                self._waiting.append(index)

    def _deal(self, workers: dict[str, int]) -> None:
        busy = Counter(worker for _, worker in self._running.values())
        for worker, threads in workers.items():
            if worker not in self._faults:
                self._vet(worker)
            for _ in range(0 if self._faults[worker] else min(threads - busy[worker], len(self._waiting))):
                index = self._waiting.popleft()
                task = _run_on_worker, index, self._shots[index], self._means, self._topic
                self._running[index] = self._client.submit(*task, workers=[worker], pure=False), worker

    def _vet(self, worker: str) -> None:
        self._faults[worker] = ""
        try:
            theirs = self._client.run(_identity, workers=[worker])[worker]
        except Exception as error:  # whatever keeps it from importing this module
            self._retire(worker, f"It lacks Flotsam {version()}: {error!r}.")
            return
        if tuple(theirs) != _identity():
            self._retire(worker, f"It has another build of Flotsam ({theirs[0]}) than this command ({version()}).")

    def _retire(self, worker: str, fault: str) -> None:
        self._faults[worker] = fault
        self._console.note(f"The worker {worker} gets no more shots. {fault}")


def _identity() -> tuple[str, str]:
    return version(), code_digest()


def _result(future: Any) -> Result | None:
    """None if the cluster lost it."""
    with suppress(Exception):
        return future.result()
    return None


def _run_on_worker(index: int, shot: Shot, means: Means, topic: str) -> Result:
    from distributed import get_worker

    worker, due = get_worker(), 0.0

    def tell(progress: Progress) -> None:
        nonlocal due
        if worker.status.name not in ("running", "paused"):  # it is cut off, and the shot goes to another
            raise InterruptedError(0, "the worker has left the cluster")
        if time.monotonic() >= due:
            due = time.monotonic() + _PROGRESS_INTERVAL
            worker.log_event(topic, [index, *progress])

    if not shot.source.exists():
        return MachineFault("failed", f"It does not see {shot.source}.")
    return run_shot(shot, dataclasses.replace(means, threads=threads_for_each(worker.state.nthreads)), tell)
