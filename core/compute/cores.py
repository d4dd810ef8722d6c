"""How many cores this process may keep busy. Imports no numba."""

import math
import os
from contextlib import suppress
from pathlib import Path

_GROUPS = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """NUMBA_NUM_THREADS if that is set. Otherwise all that there are."""
    asked = os.environ.get("NUMBA_NUM_THREADS", "")
    return max(int(asked), 1) if asked.isdecimal() else _all_cores()


def team_size(wish: int = 0) -> int:
    """Threads beyond the cores could only take turns, and the rest would wait for one that is stopped in an item."""
    return min(wish or usable_cores(), _all_cores())


def _all_cores() -> int:
    """Those that this process may run on, within a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(math.ceil(min(cores, quota_in(_GROUPS))), 1)


def quota_in(folder: Path) -> float:
    """In cores, from a control group of either version."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):  # "max" is no number
            allowed, period = map(int, " ".join((folder / name).read_text() for name in names).split())
            return allowed / period if allowed > 0 else math.inf
    return math.inf
