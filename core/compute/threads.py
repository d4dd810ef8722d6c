"""`parallel_for`: one team of threads for every kernel.

A solver enters thousands of short parallel regions a frame. numba's `prange` costs 5 to 90 µs a region, depending
on the threading layer that the host process happens to have, and seconds to compile. Here the caller posts a job and
starts on it at once; workers that are awake claim items too. Nobody waits for a thread that has no item, so a busy
machine degrades to serial speed. Items must not write what another item reads or writes: then the result does not
depend on who ran them.
"""

import ctypes
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .atomics import TASK_IR, WORD, acquire, call_task, exchange, fetch_add, now, peek, relax, release
from .cores import team_size
from .internals import call_routine, cgutils, define_words, intrinsic, ir, types
from .jit import inline, kernel, routine

MOST_THREADS = 64

# The job, in 64-bit words. Words that different threads write are a cache line (16 words on some chips) apart.
_LINE = 16
_TASK, _ARGUMENTS, _TEAM_SIZE, _LENT, _RANGES = range(
    5
)  # the last is how many threads this job's items were divided among
_BUSY, _FAILED, _DONE = _LINE, _LINE + 1, 2 * _LINE
_WORKERS = 3 * _LINE  # then two lines a thread. The caller is thread 0.
_RANGE, _ASLEEP, _SEMAPHORE = 0, _LINE, _LINE + 1  # a range of items is (end << 32) + next item
_ITEM_MASK = (1 << 32) - 1
_WORDS = _WORKERS + 2 * _LINE * MOST_THREADS

_SPIN_TIME = 2.5e-4  # s: longer than the Python between two kernels, and shorter than the gap between frames
_SPINS_A_READING = 32  # of the clock, which takes as long as a spin

# Kernels find the job by name, since an address could not be cached on disk.
_SYMBOL = "flotsam_job"
_address = define_words(_SYMBOL, _WORDS)
_job = np.ctypeslib.as_array((ctypes.c_int64 * _WORDS).from_address(_address))
_workers: list[threading.Thread] = []


@inline
def _worker(thread: int) -> int:
    return _WORKERS + 2 * _LINE * thread


@inline
def _has_items(items: int) -> bool:
    return items & _ITEM_MASK < items >> 32


@inline
def _wake(job: int, thread: int) -> None:
    if peek(job, _worker(thread) + _ASLEEP) and exchange(job, _worker(thread) + _ASLEEP, 0):
        release(peek(job, _worker(thread) + _SEMAPHORE))


@routine
def _work(job: int, thread: int) -> None:
    """Runs this thread's range, which keeps its data in its own cache, then helps the others."""
    ranges, finished = peek(job, _RANGES), 0
    # Waking costs microseconds, so it spreads down a binary tree, and only as far as work is left.
    for child in range(max(2 * thread, 1), min(2 * thread + 2, ranges)):
        if _has_items(peek(job, _worker(child) + _RANGE)):
            _wake(job, child)
    for offset in range(ranges):
        slot = _worker((thread - offset) % ranges) + _RANGE  # downwards, to the threads that wake last
        while _has_items(peek(job, slot)):
            claimed = fetch_add(job, slot, 1)
            if not _has_items(claimed):
                break
            # Read after the claim: the task cannot change while one of its items is unfinished.
            if call_task(peek(job, _TASK), peek(job, _ARGUMENTS), claimed & _ITEM_MASK):
                exchange(job, _FAILED, 1)
            finished += 1
    if finished:
        fetch_add(job, _DONE, finished)
        if thread:
            _wake(job, 0)


@inline
def _can_go_on(job: int, thread: int, count: int) -> bool:
    """A worker waits for items, and the caller for the end of all `count` of them."""
    return _has_items(peek(job, _worker(thread) + _RANGE)) if thread else peek(job, _DONE) >= count


@routine
def _spin_or_sleep(job: int, thread: int, count: int) -> None:
    """May return early. It takes no timed naps, which Windows would stretch to 15 ms."""
    deadline = 0.0
    while not deadline or now() < deadline:
        for _ in range(_SPINS_A_READING):
            if _can_go_on(job, thread, count):
                return
            relax()
        deadline = deadline or now() + _SPIN_TIME
    exchange(job, _worker(thread) + _ASLEEP, 1)
    # Whoever clears the flag owes a release, so it is waited for unless this thread takes the flag back itself.
    if not (_can_go_on(job, thread, count) and exchange(job, _worker(thread) + _ASLEEP, 0)):
        acquire(peek(job, _worker(thread) + _SEMAPHORE))


@kernel
def _serve(job: int, thread: int) -> None:
    """A worker's whole life. It holds no Python object, and sleeps whenever nothing is being simulated."""
    while thread:
        _spin_or_sleep(job, thread, 0)
        if _can_go_on(job, thread, 0):
            _work(job, thread)


@routine
def _run(job: int, task: int, arguments: int, count: int) -> int:
    """Returns 1 if an item raised."""
    ranges, failed = min(peek(job, _TEAM_SIZE) - peek(job, _LENT), count), 0
    if ranges < 2 or exchange(job, _BUSY, 1):  # busy: this is a region within a region
        for item in range(count):
            failed |= call_task(task, arguments, item)
        return failed
    exchange(job, _TASK, task)
    exchange(job, _ARGUMENTS, arguments)
    exchange(job, _RANGES, ranges)
    exchange(job, _DONE, 0)
    for thread in range(ranges):
        exchange(job, _worker(thread) + _RANGE, ((count * (thread + 1) // ranges) << 32) + count * thread // ranges)
    _work(job, 0)
    while peek(job, _DONE) < count:
        _spin_or_sleep(job, 0, count)
    failed = exchange(job, _FAILED, 0)
    exchange(job, _BUSY, 0)
    return failed


@intrinsic
def parallel_for(_: Any, task: Any, count: Any, arguments: Any) -> Any:
    """Inside a kernel: calls the routine `task(item, *arguments)` for each item below `count`, on all threads.

    A region costs about half a microsecond and an item some 10 ns, so give an item a few microseconds of work.
    """
    packed = types.Tuple([types.unliteral(each) for each in arguments])
    task_types = (types.int64, *packed)
    task.dispatcher.compile(task_types)  # here, so that its typing errors read as usual

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        module = builder.module
        adapter = ir.Function(module, TASK_IR, module.get_unique_name("task"))
        adapter.linkage = "internal"
        inner = ir.IRBuilder(adapter.append_basic_block())
        shared = inner.load(inner.inttoptr(adapter.args[0], values[2].type.as_pointer()))
        given = [adapter.args[1], *cgutils.unpack_tuple(inner, shared, len(packed))]
        has_raised, _ = call_routine(context, inner, task.dispatcher, task_types, given)
        inner.ret(inner.zext(has_raised, WORD))

        job = module.globals.get(_SYMBOL) or ir.GlobalVariable(module, WORD, _SYMBOL)
        addresses = [
            builder.ptrtoint(each, WORD) for each in (job, adapter, cgutils.alloca_once_value(builder, values[2]))
        ]
        _, failed = call_routine(context, builder, _run, (types.int64,) * 4, [*addresses, values[1]])
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, failed)):
            context.call_conv.return_user_exc(builder, RuntimeError, (f"{task.dispatcher.__name__} raised an error",))
        return context.get_dummy_value()

    return types.none(task, types.int64, packed), emit


@kernel
def _swap_busy(job: int, value: int) -> int:
    return exchange(job, _BUSY, value)


@contextmanager
def team_kept_idle() -> Iterator[None]:
    """Meanwhile each region runs on the thread that enters it."""
    was_busy = _swap_busy(_address, 1)
    try:
        yield
    finally:
        if not was_busy:
            _swap_busy(_address, 0)


def warm_up() -> None:
    _serve(_address, 0)
    with team_kept_idle():
        pass


def thread_count() -> int:
    return int(_job[_TEAM_SIZE])


def lend_a_core(is_lent: bool) -> None:
    """While the host has work of its own, a team on every core would wait for a thread that is stopped in an item."""
    _job[_LENT] = is_lent


def set_thread_count(count: int) -> None:
    """Sizes the team, between kernels."""
    count = max(1, min(count, MOST_THREADS))
    for thread in range(len(_workers) + 1, count):
        _serve(_address, 0)  # returns at once, compiled
        _give_semaphore(thread)
        _workers.append(threading.Thread(target=_serve, args=(_address, thread), name="flotsam", daemon=True))
        _workers[-1].start()
    _job[_TEAM_SIZE] = count


@contextmanager
def limited_to(count: int) -> Iterator[None]:
    before = thread_count()
    set_thread_count(count)
    try:
        yield
    finally:
        set_thread_count(before)


def _give_semaphore(thread: int) -> None:
    """One of Python's portable locks, held: any thread may release it."""
    lock = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", ctypes.pythonapi))()
    ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int)(("PyThread_acquire_lock", ctypes.pythonapi))(lock, 0)
    _job[_worker.py_func(thread) + _SEMAPHORE] = lock  # type: ignore[attr-defined]


def _start_alone() -> None:
    _workers.clear()
    _job[:] = 0
    _job[_TEAM_SIZE] = 1
    _give_semaphore(0)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_alone)
_start_alone()
set_thread_count(team_size())
