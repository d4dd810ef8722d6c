"""Clocks, memory gauges and fresh processes."""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import psutil

_MB = 1e6
_LINUX_STATUS = Path("/proc/self/status")
_earlier_peak = 0.0


def stopwatch() -> Callable[[], float]:
    """Starts a clock. Calling the result gives the seconds since."""
    began = time.perf_counter()
    return lambda: time.perf_counter() - began


def ms_per_call(step: Callable[[], object], count: int) -> float:
    """The mean time of `count` calls. Run a small scene first, so that loading kernels is not counted."""
    seconds = stopwatch()
    for _ in range(count):
        step()
    return 1000 * seconds() / count


def memory() -> float:
    """MB that this process holds now."""
    return psutil.Process().memory_info().rss / _MB


def peak_memory() -> float:
    """The most MB that this process has held, since `reset_peak_memory` if that was called."""
    if _LINUX_STATUS.exists():  # getrusage would count the parent's memory at the fork
        return int(_LINUX_STATUS.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / _MB
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / _MB
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _MB


def reset_peak_memory() -> float:
    """Returns the MB held now, so that `peak_memory()` less this is what the work between needed.

    Only Linux can forget a peak. Elsewhere the difference is an upper bound.
    """
    global _earlier_peak
    _earlier_peak = max(_earlier_peak, peak_memory())
    if _LINUX_STATUS.exists():
        _LINUX_STATUS.with_name("clear_refs").write_text("5")
    return memory()


def in_fresh_process(function: Callable[..., Any], *arguments: Any, **variables: str) -> Any:
    """Calls a module-level function in a new Python, with these environment variables, and returns its result."""
    global _earlier_peak
    result, peak = measured_apart(function, *arguments, **variables)
    _earlier_peak = max(_earlier_peak, peak)
    return result


def measured_apart(function: Callable[..., Any], *arguments: Any, **variables: str) -> tuple[Any, float]:
    """The same, with the peak MB of the largest process that took part."""
    with tempfile.TemporaryDirectory() as folder:
        letter = Path(folder) / "call"
        letter.write_bytes(pickle.dumps((function, arguments)))
        command = [sys.executable, "-c", f"from {__name__} import _answer; _answer()", str(letter)]
        child = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, errors="replace")
        if not letter.with_name("answer").exists():
            raise RuntimeError(f"{function.__name__} ended with status {child.returncode}:\n{child.stderr[-4000:]}")
        return pickle.loads(letter.with_name("answer").read_bytes())


def _answer() -> None:
    letter = Path(sys.argv[1])
    function, arguments = pickle.loads(letter.read_bytes())
    result = function(*arguments)
    if isinstance(result, Iterator):
        result = list(result)
    letter.with_name("answer").write_bytes(pickle.dumps((result, max(_earlier_peak, peak_memory()))))
