"""`parallel_for`: one team of threads for every kernel.

A solver enters thousands of short parallel regions a frame. numba's `prange` costs 5 to 90 µs a region, depending
on the threading layer that the host process happens to have, and seconds to compile. Here the caller posts a task on
a board and starts on it at once; workers that are awake claim items too. Nobody waits for a thread that has no item,
so a busy machine degrades to serial speed. Items must not write what another item reads or writes: then the result
does not depend on who ran them.
"""

import ctypes
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .atomics import TASK_IR, WORD, call_task, exchange, fetch_add, peek, relax, release, wait_for
from .jit import inline, kernel, routine
from .sources import PACKAGE

MOST_THREADS = 64

# The board, in 64-bit words. Words that different threads write are a cache line (16 words on some chips) apart.
_LINE = 16
_TASK, _ARGUMENTS, _TEAM_SIZE, _NEVER_RELEASED = range(4)
_BUSY, _FAILED, _DONE = _LINE, _LINE + 1, 2 * _LINE
_SEATS = 3 * _LINE  # then two lines a thread
_SHARE, _ASLEEP, _ALARM = 0, _LINE, _LINE + 1  # a share is (end << 32) + next item
_ITEM_MASK = (1 << 32) - 1

_SPINS_BEFORE_SLEEP = 10_000  # some 0.2 ms: bridges the Python between two kernels, not the gap between frames
_NAP = 20  # µs


def _held_lock() -> int:
    lock = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", ctypes.pythonapi))()
    ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int)(("PyThread_acquire_lock", ctypes.pythonapi))(lock, 0)
    return int(lock)


# Kernels find the board by name, since an address could not be cached on disk.
_SYMBOL = re.sub(r"\W", "_", PACKAGE) + "_thread_board"
_board = np.zeros(_SEATS + 2 * _LINE * MOST_THREADS, np.int64)
ctypes.pythonapi.Py_IncRef(ctypes.py_object(_board))  # daemon threads may look at it while Python shuts down
_board[_TEAM_SIZE], _board[_NEVER_RELEASED] = 1, _held_lock()
llvm.add_symbol(_SYMBOL, _board.ctypes.data)
_workers: list[threading.Thread] = []


@inline
def _seat(thread: int) -> int:
    return _SEATS + 2 * _LINE * thread


@routine
def _work(board: int, thread: int) -> int:
    """Runs this thread's share, which keeps its data in its own cache, then helps the others. Returns the count."""
    team, finished = peek(board, _TEAM_SIZE), 0
    for offset in range(team):
        slot = _seat((thread + offset) % team) + _SHARE
        while True:
            share = peek(board, slot)
            if share & _ITEM_MASK < share >> 32:
                share = fetch_add(board, slot, 1)
            if share & _ITEM_MASK >= share >> 32:
                break
            # Read after the claim: the task cannot change while one of its items is unfinished.
            if call_task(peek(board, _TASK), peek(board, _ARGUMENTS), share & _ITEM_MASK):
                exchange(board, _FAILED, 1)
            finished += 1
    if finished:
        fetch_add(board, _DONE, finished)
    return finished


@inline
def _wake(board: int, thread: int) -> None:
    if peek(board, _seat(thread) + _ASLEEP) and exchange(board, _seat(thread) + _ASLEEP, 0):
        release(peek(board, _seat(thread) + _ALARM))


@kernel
def _serve(board: int, thread: int) -> None:
    """A worker's whole life. It holds no Python object, and sleeps whenever nothing is being simulated."""
    seat, idle = _seat(thread), 0
    while True:
        share = peek(board, seat + _SHARE)
        if share & _ITEM_MASK < share >> 32:
            _work(board, thread)
            idle = 0
        elif idle < _SPINS_BEFORE_SLEEP:
            relax()
            idle += 1
        else:
            exchange(board, seat + _ASLEEP, 1)
            wait_for(peek(board, seat + _ALARM), -1)
            idle = 0


@routine
def _run(board: int, task: int, arguments: int, count: int) -> int:
    """Returns 1 if an item raised."""
    team, failed = min(peek(board, _TEAM_SIZE), count), 0
    if team < 2 or exchange(board, _BUSY, 1):  # busy: this is a region within a region
        for item in range(count):
            failed |= call_task(task, arguments, item)
        return failed
    exchange(board, _TASK, task)
    exchange(board, _ARGUMENTS, arguments)
    exchange(board, _DONE, 0)
    for thread in range(team):
        exchange(board, _seat(thread) + _SHARE, ((count * (thread + 1) // team) << 32) + count * thread // team)
        _wake(board, thread)
    _work(board, 0)
    spins = 0
    while peek(board, _DONE) < count:
        spins += 1
        if spins < _SPINS_BEFORE_SLEEP:
            relax()
        else:  # the worker may be waiting for this very core
            wait_for(peek(board, _NEVER_RELEASED), _NAP)
    failed = exchange(board, _FAILED, 0)
    exchange(board, _BUSY, 0)
    return failed


def _compiled(context: Any, dispatcher: Any, argument_types: tuple[Any, ...]) -> Any:
    dispatcher.compile(argument_types)
    result = dispatcher.overloads[argument_types]
    context.add_linking_libs([result.library])
    return result


@intrinsic
def parallel_for(_: Any, task: Any, count: Any, arguments: Any) -> Any:
    """Inside a kernel: calls the routine `task(item, *arguments)` for each item below `count`, on all threads.

    A region costs about half a microsecond and an item some 10 ns, so give an item a few microseconds of work.
    """
    packed = types.Tuple([types.unliteral(each) for each in arguments])
    task_types = (types.int64, *packed)
    task.dispatcher.compile(task_types)  # here, so that its typing errors read as usual

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        module, callee = builder.module, _compiled(context, task.dispatcher, task_types)
        adapter = ir.Function(module, TASK_IR, module.get_unique_name("task"))
        adapter.linkage = "internal"
        inner = ir.IRBuilder(adapter.append_basic_block())
        shared = inner.load(inner.inttoptr(adapter.args[0], values[2].type.as_pointer()))
        given = [adapter.args[1], *cgutils.unpack_tuple(inner, shared, len(packed))]
        status, _ = context.call_internal_no_propagate(inner, callee.fndesc, callee.signature, given)
        inner.ret(inner.zext(status.is_error, WORD))

        board = module.globals.get(_SYMBOL) or ir.GlobalVariable(module, WORD, _SYMBOL)
        addresses = [
            builder.ptrtoint(each, WORD) for each in (board, adapter, cgutils.alloca_once_value(builder, values[2]))
        ]
        run = _compiled(context, _run, (types.int64,) * 4)
        failed = context.call_internal(builder, run.fndesc, run.signature, [*addresses, values[1]])
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, failed)):
            context.call_conv.return_user_exc(builder, RuntimeError, (f"{task.dispatcher.__name__} raised an error",))
        return context.get_dummy_value()

    return types.none(task, types.int64, packed), emit


def thread_count() -> int:
    return int(_board[_TEAM_SIZE])


def set_thread_count(count: int | None = None) -> None:
    """Sizes the team, between kernels. The default is every core this process may use, or NUMBA_NUM_THREADS."""
    count = max(1, min(count or numba.config.NUMBA_NUM_THREADS, MOST_THREADS))
    for thread in range(len(_workers) + 1, count):
        _board[_seat.py_func(thread) + _ALARM] = _held_lock()  # type: ignore[attr-defined]
        _serve.compile((types.int64, types.int64))  # type: ignore[attr-defined]
        _workers.append(threading.Thread(target=_serve, args=(_board.ctypes.data, thread), name="flotsam", daemon=True))
        _workers[-1].start()
    _board[_TEAM_SIZE] = count


@contextmanager
def limited_to(count: int) -> Iterator[None]:
    before = thread_count()
    set_thread_count(count)
    try:
        yield
    finally:
        set_thread_count(before)


def _forget_workers() -> None:
    _workers.clear()
    _board[_TEAM_SIZE] = 1


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_workers)
set_thread_count()
